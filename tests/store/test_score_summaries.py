from tests.support.build import finish, make_queue
from veri_desktop.domain.selection import ScoreFilter
from veri_desktop.store import score_summaries


def test_figures_use_each_persons_latest_score_once_across_queues(db, clock):
    queue, again = make_queue(db, 3), make_queue(db, 3, name="again")
    finish(db, queue, 1, ("Bad", True, 1))
    finish(db, queue, 1, ("Average", True, 2))
    finish(db, queue, 2, ("Bad", True, 5))
    clock.advance(days=1)
    finish(db, again, 2, ("Good", False, 0))
    finish(db, again, 2, ("Good", False, 4.5), by="ben")
    with db.read() as tx:
        correct, helpful, tone = score_summaries.summaries(tx, ScoreFilter())
        assert score_summaries.summaries(tx, ScoreFilter(), source="judge") == []
    assert (correct.distribution, correct.pass_rate) == ({"False": 2, "True": 1}, 1 / 3)
    assert (tone.distribution, tone.pass_rate) == ({"Bad": 0, "Average": 1, "Good": 2}, None)
    assert [(day.scores, day.average) for day in helpful.days] == [(1, 2), (2, 2.25)]
    filled = [name for name, count in helpful.distribution.items() if count]
    assert filled == ["0–0.5", "2–2.5", "4.5–5"]


def test_scores_are_paged_newest_first_with_author_and_target(db):
    queue = make_queue(db, 3)
    for position in (1, 2, 3):
        finish(db, queue, position, ("Good", True, position))
    wanted = ScoreFilter(evaluator="helpful")
    with db.read() as tx:
        rows = score_summaries.page(tx, wanted, limit=2)
        rows += score_summaries.page(tx, wanted, after=rows[-1].score.id)
    assert [(r.external_id, r.score.answer, r.score.author_name) for r in rows] == [
        (f"req_{n}", n, "ana") for n in (3, 2, 1)
    ]
