from tests.support.api import OURS, check_out, codes, entry, ok, refusal, send, submit
from tests.support.build import TONE
from veri_desktop.domain import wire
from veri_desktop.domain.queues import QueueSettings
from veri_desktop.domain.score_configs import ConfigSpec, numbered_labels
from veri_desktop.domain.targets import Content
from veri_desktop.domain.traces import source_of, trace_target


def test_an_admin_publishes_a_queue_and_answers_begun_on_an_old_version_count(admin, ana):
    def configs(response):
        return wire.ConfigList.model_validate(ok(response)).configs

    for name, spec in (("tone", TONE), ("why", ConfigSpec(type="text"))):
        configs(send(admin.post, "/v1/desktop/configs", wire.NewConfig(name=name, spec=spec)))
    settings = QueueSettings(name="refunds", instructions="Be fair")
    change = wire.QueueChange(settings=settings, pins=["tone", "why@1"], reviewers=["Ana"])
    view = wire.QueueView.model_validate(ok(send(admin.post, "/v1/desktop/queues", change)))
    assert [reviewer.name for reviewer in view.reviewers] == ["ana"]

    content = Content('{"q":  1.10}', {"input": {"path": ["q"]}})
    judged = wire.UploadedScore(pin="tone", answer="Bad", author="judge-1")
    packed = wire.PackedContent.of(content)
    span = wire.UploadedTarget(external_id="s", kind="span", content=packed, scores=[judged])
    upload = wire.Upload(targets=[span], queue="refunds")
    first, again = (ok(send(admin.post, "/v1/desktop/targets", upload)) for _ in range(2))
    assert again == first | {"new_targets": 0, "new_items": 0}
    (item,) = check_out(ana).items
    assert ([item.id], item.target.content.unpacked()) == (first["item_ids"], content)

    renamed = wire.ConfigChange(spec=TONE.changed(labels=numbered_labels(["OK", "Bad"])))
    assert [c.version for c in configs(send(admin.patch, "/v1/desktop/configs/tone", renamed))] == [
        1,
        2,
    ]
    ok(send(admin.put, OURS, change.changed(archived=True)))
    (listed,) = wire.QueueList.model_validate(
        ok(ana.get("/v1/desktop/queues?include_archived=true"))
    ).queues
    assert [pin.pin for pin in listed.queue.pins] == ["tone@2", "why@1"]
    assert codes(submit(ana, entry(view.queue, item.id, ("Good", "Polite")))) == [None]
    scores = ok(admin.get("/v1/scores?target_type=span"))["data"]
    assert [score["value"] for score in scores] == ["Polite", "Good", "Bad"]


def test_an_upload_that_could_not_be_opened_later_is_refused_whole(admin):
    good = {"external_id": "fine", "application": "app", "input": 1}
    for source, layout in [
        ("{", "{}"),
        ("{}", "[]"),
        ("{}", '{"input": 1}'),
        ("{}", '{"spans": [1]}'),
        ("{}", '{"spans": [["a", null, 0, "chat", "llm", "1", 2, "ok", 3, 4, null, []]]}'),
    ]:
        bad = {"external_id": "bad", "content": {"source": source, "layout": layout}}
        response = admin.post("/v1/desktop/targets", json={"targets": [good, bad]})
        assert refusal(response) == (400, "invalid")
        assert "“bad”" in response.text
    assert ok(admin.get("/v1/deployments/app/traces"))["data"] == []


def test_a_trace_s_own_layout_passes_those_checks(admin):
    span = {"traceId": "a" * 32, "spanId": "b" * 16, "startTimeUnixNano": "1750000000000000001"}
    record = {"spans": [span]}
    content = wire.PackedContent.of(trace_target(record, source_of(record)).content)
    upload = wire.Upload(targets=[wire.UploadedTarget(external_id="t", content=content)])
    assert "1750000000000000001" in content.layout
    assert ok(send(admin.post, "/v1/desktop/targets", upload))["new_targets"] == 1
