from datetime import timedelta

from tests.support.api import OURS, check_out, codes, counts, entry, ids, ok, submit
from tests.support.build import make_queue
from veri_desktop.domain import wire
from veri_desktop.domain.base import new_id
from veri_desktop.domain.queues import Counts
from veri_desktop.store import items, targets


def reviews_of(client, **query):
    return wire.ReviewPage.model_validate(ok(client.get(f"{OURS}/reviews", params=query)))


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


def test_an_erased_target_can_still_be_finished_and_refuses_only_its_dataset_row(db, ana):
    queue = make_queue(db, 2)
    with db.write() as tx:
        targets.delete_content(tx, items.at(tx, queue.id, 1).target_id)
    erased, whole = check_out(ana, count=2).items
    assert erased.target.content is None
    entries = [entry(queue, item.id, correction="1", dataset="golden") for item in (erased, whole)]
    assert codes(submit(ana, *entries)) == ["content_deleted", None]
    assert codes(submit(ana, entries[0].changed(dataset=None))) == [None]
