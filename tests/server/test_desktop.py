from datetime import timedelta

from tests.support.api import OURS, check_out, codes, entry, ok, refusal, submit
from tests.support.build import TONE, make_queue
from veri_desktop.domain import wire
from veri_desktop.domain.base import new_id
from veri_desktop.domain.queues import Counts, QueueSettings
from veri_desktop.domain.score_configs import ConfigSpec, numbered_labels
from veri_desktop.domain.targets import Content
from veri_desktop.store import items, served, targets


def counts(client):
    return wire.QueueView.model_validate(ok(client.get(OURS))).counts


def ids(taken):
    return [item.id for item in taken.items]


def reviews_of(client, **query):
    return wire.ReviewPage.model_validate(ok(client.get(f"{OURS}/reviews", params=query)))


def send(call, path, model):
    return call(path, json=model.model_dump(mode="json", exclude_unset=True))


def test_capabilities_give_the_caller_and_the_servers_time(clock, ana):
    clock.advance(days=3)
    said = wire.Capabilities.model_validate(ok(ana.get(wire.CAPABILITIES_PATH)))
    assert (said.user.name, said.user.role, said.protocol) == ("ana", "reviewer", 1)
    assert abs(said.now - clock()) < timedelta(minutes=1)


def test_a_checkout_brings_content_and_asking_again_strands_nothing(db, ana, ben):
    queue = make_queue(db, 5)
    taken = check_out(ana, id="flight-001", count=3, minutes=3 * 24 * 60)
    assert taken.queue.queue.pins == queue.pins
    assert taken.items[0].target.content.unpacked().read().output == "answer 1"
    assert {item.held_until - taken.now for item in taken.items} == {timedelta(days=3)}
    assert ids(check_out(ana, id="flight-001", count=3)) == ids(taken)
    assert [item.position for item in check_out(ana).items] == [4]
    assert [item.position for item in check_out(ben, count=9).items] == [5]
    held = wire.Holds.model_validate(ok(ana.get(f"{OURS}/holds"))).held
    assert held[taken.items[0].id] == taken.items[0].held_until


def test_a_large_checkout_stops_short_and_holds_only_what_it_sent(db, ana, monkeypatch):
    monkeypatch.setattr(served, "CONTENT_PER_REPLY", 2500)
    make_queue(db, [Content.of(input="x" * 1000, output=n) for n in range(5)])
    taken = check_out(ana, count=5)
    assert (len(taken.items), taken.cut_short, counts(ana)) == (2, True, Counts(3, 2, 0, 0))


def test_renewing_releasing_and_taking_an_item_again(db, clock, ana, ben):
    make_queue(db)
    first, second, third = ids(check_out(ana, count=3))
    clock.advance(minutes=20)
    assert ids(check_out(ben)) == [first]
    renewal = wire.Renewal(item_ids=[first, second, "x"], minutes=60)
    renewed = wire.Holds.model_validate(ok(send(ana.post, f"{OURS}/renew", renewal)))
    assert renewed.held == {second: renewed.now + timedelta(hours=1)}
    assert renewed.lost == {first: "reserved", "x": "gone"}
    assert ok(ana.post(f"{OURS}/release", json={"item_ids": [first, second]}))["held"] == {}
    assert counts(ana) == Counts(2, 1, 0, 0)
    assert ids(check_out(ana, item_ids=[first, third])) == [third]


def test_a_batch_gets_a_result_per_entry_and_sending_it_again_is_harmless(db, admin, ana):
    queue = make_queue(db, 5)
    one, two, three, four, five = ids(check_out(ana, count=5))
    about = {"queue_id": queue.id, "item_id": one}
    row = '{"input": 1.10, "expected": "", "metadata": {"reviewer": "ben"}}'
    entries = [
        entry(queue, one, correction="1.10", dataset="golden", note="é"),
        entry(queue, two, ("Great", True, 1)),
        entry(queue, three, outcome="skipped"),
        entry(queue, four, correction="{"),
        entry(queue, "gone"),
        entry(queue, four).changed(queue_id="gone"),
        entry(queue, one),
        wire.CommentEntry(id=new_id(), body="Odd", **about),
        wire.CommentEntry(id=new_id(), body=" ", **about),
        wire.RowEntry(id=new_id(), dataset="golden", row=row, **about),
        wire.RowEntry(id=new_id(), dataset="golden", row="[]", **about),
        wire.ReleaseEntry(queue_id=queue.id, item_id=five),
    ]
    for _ in range(2):
        assert codes(submit(ana, *entries)) == [
            *(None, "invalid", None, "invalid", "not_found", "not_found", "already_reviewed"),
            *(None, "invalid", None, "dataset_format", None),
        ]
        assert counts(ana) == Counts(1, 2, 1, 1)
        assert len(ok(admin.get("/v1/scores"))["data"]) == 3
        rows = admin.get("/v1/datasets/golden/rows")
        assert [r["row"]["metadata"]["reviewer"] for r in rows.json()["rows"]] == ["ana", "ana"]
        assert rows.text.count("1.10") == 2
        (item,) = wire.Items.model_validate(ok(ana.get(f"{OURS}/items", params={"id": one}))).items
        assert [(c.author.name, c.body) for c in item.comments] == [("ana", "Odd")]


def test_amending_retracting_and_reading_back(db, clock, admin, ana, ben):
    queue = make_queue(db)
    one, two = ids(check_out(ana, count=2))
    first, other = entry(queue, one), entry(queue, two, completed_at=clock() + timedelta(days=9))
    amended = entry(queue, one, ("Bad", False, 0), id=first.id, revision=2)
    assert codes(submit(ana, first, amended, other, first)) == [None] * 4
    page = reviews_of(ana, limit=1)
    (stored,) = page.reviews
    assert wire.ReviewEntry.of(stored, queue.id, completed_at=None) == amended
    assert page.has_more
    rest = reviews_of(ana, after=page.cursor)
    assert [(r.id, r.completed_at <= clock()) for r in rest.reviews] == [(other.id, True)]

    assert codes(submit(ana, amended.changed(note="from another laptop"))) == ["revision_conflict"]
    assert codes(submit(ben, amended.changed(revision=3))) == ["review_id_taken"]
    assert codes(submit(ana, amended.changed(revision=3, outcome="retracted"))) == [None]
    assert [r.outcome for r in reviews_of(ana, after=rest.cursor).reviews] == ["retracted"]
    assert counts(ana) == Counts(2, 0, 1, 0)
    assert [r.id for r in reviews_of(ana, id=other.id).reviews] == [other.id]
    assert reviews_of(ben, id=other.id).reviews == reviews_of(admin).reviews == []
    everyone = ok(admin.get(f"{OURS}/results"))
    assert sorted(everyone["others"].values()) == ["ana"]


def test_a_late_review_is_accepted_or_kept_as_a_second_opinion(db, clock, admin, ana, ben):
    queue = make_queue(db, 2)
    one, two = ids(check_out(ana, count=2))
    clock.advance(days=2)
    submit(ben, entry(queue, one))
    results = submit(ana, entry(queue, one), entry(queue, two))
    assert [(r.refused, r.second_opinion) for r in results] == [(None, True), (None, False)]
    assert counts(ana) == Counts(0, 0, 2, 0)
    assert len(ok(admin.get("/v1/scores?request_id=req_1"))["data"]) == 6


def test_two_reviews_per_item_give_two_slots(db, server, ana, ben):
    queue = make_queue(db, 1, reviews_per_item=2)
    (item,) = ids(check_out(ana))
    assert ids(check_out(ben)) == [item]
    assert ids(check_out(server.client("cy"))) == []
    submit(ana, entry(queue, item))
    assert (ids(check_out(ana)), counts(ana)) == ([], Counts(0, 1, 0, 0))
    assert not submit(ben, entry(queue, item))[0].second_opinion
    assert counts(ana) == Counts(0, 0, 1, 0)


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
    ]:
        bad = {"external_id": "bad", "content": {"source": source, "layout": layout}}
        response = admin.post("/v1/desktop/targets", json={"targets": [good, bad]})
        assert refusal(response) == (400, "invalid")
        assert "“bad”" in response.text
    assert ok(admin.get("/v1/deployments/app/traces"))["data"] == []


def test_an_erased_target_can_still_be_finished_and_refuses_only_its_dataset_row(db, ana):
    queue = make_queue(db, 2)
    with db.write() as tx:
        targets.delete_content(tx, items.at(tx, queue.id, 1).target_id)
    erased, whole = check_out(ana, count=2).items
    assert erased.target.content is None
    entries = [entry(queue, item.id, correction="1", dataset="golden") for item in (erased, whole)]
    assert codes(submit(ana, *entries)) == ["content_deleted", None]
    assert codes(submit(ana, entries[0].changed(dataset=None))) == [None]
