from collections import Counter
from datetime import timedelta
from functools import partial
from itertools import product

import pytest
from sqlalchemy import select

from tests.support.history import APPLICATIONS, History
from veri_desktop.domain.errors import NotFound
from veri_desktop.domain.filters import TraceFilter
from veri_desktop.domain.selection import ScoreFilter
from veri_desktop.store import browsing, narrowing, score_summaries, scores, search, tables, targets

ON_SCORES = [ScoreFilter(), ScoreFilter(evaluator="helpful", min=3), ScoreFilter(label="true")]
ON_SCORES += [ScoreFilter(evaluator="tone", passed=passed) for passed in (True, False)]
ON_SCORES += [ScoreFilter(evaluator="fault", label=label) for label in ("Rude", "Wrong\0", "?")]


def some_filter(rng, now):
    moments = [now - timedelta(hours=hours) for hours in (-9, 3, 30, 60, 999)]
    options = {
        "kinds": [("thread",), ("trace", "thread")],
        "application": ["default", "shop", "unknown"],
        "status": ["ok", "error"],
        "search": ["apple"],
        **dict.fromkeys(("since", "until"), moments),
        **dict.fromkeys(("min_latency_ms", "max_latency_ms", "min_cost", "max_cost"), (1, 2)),
        "score": ON_SCORES,
    }
    names = rng.sample([*options, "score", "score"], rng.randint(0, 3))
    return TraceFilter(**{name: rng.choice(options[name]) for name in names})


def between(low, value, high):
    if low is None and high is None:
        return True
    return value is not None and (low is None or low <= value) and (high is None or value <= high)


def score_fits(score, wanted):
    spec, answer = score.config.spec, score.answer
    known = answer is not None
    return (
        wanted.evaluator in (None, score.config.name)
        and wanted.passed in (None, spec.passes(answer) if known else None)
        and wanted.label in (None, "true" if answer is True else str(answer))
        and between(wanted.min, spec.number_of(answer) if known else None, None)
    )


def fits(tx, row, wanted):
    if wanted.score:
        on_it = scores.on_target(tx, row.id) if row.connection_id == tables.LOCAL else []
        if not any(score_fits(score, wanted.score) for score in on_it):
            return False
    return (
        row.kind in wanted.kinds
        and wanted.application in (None, row.application or "default")
        and wanted.status in (None, row.status)
        and wanted.search in targets.get(tx, row.id).content.source
        and between(wanted.since, row.occurred_at or row.created_at, wanted.until)
        and between(wanted.min_latency_ms, row.latency_ms, wanted.max_latency_ms)
        and between(wanted.min_cost, row.cost, wanted.max_cost)
    )


def visible(tx):
    query = select(tables.targets).where(targets.published(tables.targets))
    return tx.all(query.order_by(tables.targets.c.id.desc()))


@pytest.mark.parametrize("few", [0, 8, 5000])
def test_pages_hold_each_match_once_whichever_index_leads(db, clock, monkeypatch, few):
    monkeypatch.setattr(narrowing, "_FEW", few)
    monkeypatch.setattr(narrowing, "_NEWEST", 4)
    history, matched = History(db, clock, few), 0
    history.go_on(100)
    search.update_index(db)
    history.go_on(100)
    for _ in range(80):
        wanted, listed = some_filter(history.rng, clock()), []
        while rows := browsing.page(db, wanted, listed[-1] if listed else None, limit=7):
            listed += [row.id for row in rows]
        with db.read() as tx:
            assert listed == [row.id for row in visible(tx) if fits(tx, row, wanted)], wanted
        matched += len(listed)
    assert matched > 200


@pytest.mark.parametrize("few", [0, 5000])
def test_pages_of_scores_hold_each_match_once(db, clock, monkeypatch, few):
    monkeypatch.setattr(narrowing, "_FEW", few)
    history, matched = History(db, clock, few), 0
    history.go_on(150)
    with db.read() as tx:
        ours = {row.id: row for row in visible(tx) if row.connection_id == tables.LOCAL}
        every = [score for found in scores.on_targets(tx, list(ours)).values() for score in found]
        every.sort(key=lambda score: score.id, reverse=True)
        first = ours[history.target_ids[0]]
        for wanted, source, (about, fits_target) in product(
            ON_SCORES,
            (None, "judge"),
            (
                ({}, bool),
                ({"deployment_id": "shop"}, lambda target: target.application == "shop"),
                ({"target_type": "thread"}, lambda target: target.kind == "thread"),
                ({"request_id": first.external_id}, lambda target: target == first),
            ),
        ):
            page, listed = partial(score_summaries.page, tx, wanted.changed(**about), limit=40), []
            while rows := page(source=source, after=listed[-1] if listed else None):
                listed += [row.score.id for row in rows]
            such = [s for s in every if score_fits(s, wanted) and source in (None, s.source)]
            assert listed == [s.id for s in such if fits_target(ours[s.target_id])]
            matched += len(listed)
    assert matched > 200


def test_counts_by_application_equal_a_recount(db, clock):
    History(db, clock, 1).go_on(200)
    with db.read() as tx:
        rows = visible(tx)
        assert browsing.applications(tx) == Counter(row.application for row in rows)
        ours = [row for row in rows if (row.connection_id, row.kind) == (tables.LOCAL, "trace")]
        for name in APPLICATIONS[1:]:
            its = [row for row in ours if (row.application or "default") == name]
            assert browsing.total(tx, "trace", name) == len(its) > 0


def test_going_on_from_an_unknown_target_is_refused(db):
    with pytest.raises(NotFound, match="no target with the id “typo”"):
        browsing.page(db, TraceFilter(), after="typo")
