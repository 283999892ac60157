import random
from collections import Counter
from datetime import timedelta

import pytest

from tests.support.build import finish, make_queue
from tests.support.calibrating import add_scores, add_targets
from tests.support.history import SERVER, History
from veri_desktop.domain.calibration import categories
from veri_desktop.domain.score_configs import ConfigSpec
from veri_desktop.domain.selection import ScoreFilter
from veri_desktop.store import score_configs, score_counts, score_summaries
from veri_desktop.store.tables import LOCAL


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


def recount(tx, wanted, source, connection_id, same_scale):
    """From the list of scores, one at a time."""
    options = {"source": source, "connection_id": connection_id, "same_scale": same_scale}
    latest = {}
    for row in score_summaries.page(tx, ScoreFilter(), limit=9999, **options):
        score = row.score
        config = score.config
        if wanted.evaluator:
            named = score_configs.find(tx, wanted.evaluator)
            config = named if same_scale and named.id == config.id else config
            if config != named:
                continue
        if score.error is None:
            latest.setdefault((config.version_id, score.source, score.author, score.target_id), row)
    groups = {}
    for (version_id, origin, *_), row in latest.items():
        if wanted.deployment_id in (None, row.application) and (
            wanted.since is None or row.score.created_at >= wanted.since
        ):
            groups.setdefault((version_id, origin), []).append(row.score)
    return groups


@pytest.mark.parametrize("seed", range(3))
def test_summaries_equal_a_recount_whatever_has_happened(db, clock, monkeypatch, seed):
    monkeypatch.setattr(score_counts, "_MOST_NUMBERS", 500 if seed else 0)
    history, offset, compared = History(db, clock, seed), timedelta(hours=5, minutes=45), 0
    for _ in range(5):
        history.go_on(30)
        recently = clock() - timedelta(days=1)
        for wanted, source, connection_id, same_scale in (
            (ScoreFilter(), None, LOCAL, False),
            (ScoreFilter(), None, SERVER, False),
            (ScoreFilter(deployment_id="shop"), "human", LOCAL, False),
            (ScoreFilter(since=recently), "judge", LOCAL, False),
            (ScoreFilter(evaluator="tone@1"), None, LOCAL, False),
            (ScoreFilter(evaluator="tone@2"), None, LOCAL, True),
        ):
            with db.read() as tx:
                groups = recount(tx, wanted, source, connection_id, same_scale)
                found = score_summaries.summaries(
                    tx,
                    wanted,
                    source=source,
                    utc_offset=offset,
                    connection_id=connection_id,
                    same_scale=same_scale,
                )
            assert {(one.config.version_id, one.source) for one in found} == groups.keys()
            for one in found:
                spec, given = one.config.spec, groups[one.config.version_id, one.source]
                days = Counter((score.created_at + offset).date() for score in given)
                assert {day.day: day.scores for day in one.days} == days
                assert one.scores == len(given)
                assert one.average == mean_of(spec.number_of(score.answer) for score in given)
                assert one.pass_rate == mean_of(spec.passes(score.answer) for score in given)
                if categories(spec):
                    assert +Counter(one.distribution) == Counter(str(s.answer) for s in given)
                compared += 1
    assert compared > 100


def mean_of(values):
    known = [value for value in values if value is not None]
    return pytest.approx(sum(known) / len(known)) if known else None


def test_counting_near_numbers_together_changes_no_figure(db, clock, monkeypatch):
    rng, spec = random.Random(0), ConfigSpec(type="numeric", min=0, max=1, pass_threshold=0.35)
    with db.write() as tx:
        config, ids = score_configs.create(tx, "cosine", spec), add_targets(tx, 900)
    for some in (ids[:450], ids[450:]):
        clock.advance(days=1)
        answers = [rng.choice([0, 0.3, 0.35, 0.7, 1, *[rng.random()] * 12]) for _ in some]
        with db.write() as tx:
            add_scores(tx, config, some, answers, "model")
    with db.read() as tx:
        (near,) = score_summaries.summaries(tx, ScoreFilter())
        monkeypatch.setattr(score_counts, "_MOST_NUMBERS", 9999)
        (exact,) = score_summaries.summaries(tx, ScoreFilter())
        third = score_summaries.page(tx, ScoreFilter(min=0.3, max=0.4), limit=999)
    assert (near.distribution, near.pass_rate) == (exact.distribution, exact.pass_rate)
    assert near.distribution["0.3–0.4"] == len(third)
    assert [day[1:] for day in near.days] == [pytest.approx(day[1:]) for day in exact.days]
