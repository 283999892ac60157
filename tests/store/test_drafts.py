from tests.support.build import finish, make_queue
from veri_desktop.domain.reviews import Draft
from veri_desktop.store import drafts, items, reviewers


def test_a_draft_comes_back_as_it_was_typed(db):
    queue = make_queue(db)
    draft = Draft({"v": "1,", "w": False}, "half a \0 \ud83d", "{", True, "golden", "hm", 1.5)
    with db.write() as tx:
        item, ana = items.at(tx, queue.id, 1).id, reviewers.named(tx, "ana").id
        drafts.save(tx, item, ana, draft)
        assert drafts.load(tx, item, ana) == draft
        assert drafts.load(tx, item, reviewers.named(tx, "ben").id) is None


def test_edits_of_completed_items_are_only_ones_own_in_this_queue(db):
    queue, other = make_queue(db, 5), make_queue(db, 1, name="other")
    done = [finish(db, queue, 3), finish(db, queue, 1), finish(db, other, 1)]
    done += [finish(db, queue, 2, outcome="skipped"), finish(db, queue, 4, by="ben")]
    finish(db, queue, 5)
    ana = done[0].reviewer_id
    with db.write() as tx:
        for review in done:
            for reviewer_id in {ana, review.reviewer_id}:
                drafts.save(tx, review.item_id, reviewer_id, Draft(note=review.id))
        found = drafts.on_completed(tx, queue.id, ana)
    assert [(position, draft.note, review.id) for position, draft, review in found] == [
        (1, done[1].id, done[1].id),
        (3, done[0].id, done[0].id),
    ]
