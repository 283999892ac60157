"""Times each of the store's reads, and one Enter, on a large workspace of varied traces.

    python -m benchmarks.store [--items 1000000] [--postgres] [--keep FOLDER] [WORD]

A tenth of the items are reviewed, over a year, and judged. 5,000 are checked out. Filters are
chosen to be awkward: their matches are few, or all old. WORD picks the reads to time.
"""

import argparse
import random
import statistics
import tempfile
import time
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from benchmarks.workload import VOCABULARY
from tests.support.build import make_queue
from tests.support.postgres import throwaway_cluster
from veri_desktop.domain.fields import metadata_line
from veri_desktop.domain.filters import Sample, TraceFilter
from veri_desktop.domain.reviews import NewScore, Review
from veri_desktop.domain.selection import ScoreFilter
from veri_desktop.domain.targets import Content, Facts, NewTarget
from veri_desktop.store import (
    browsing,
    calibration,
    cases,
    dataset_sources,
    datasets,
    filling,
    holds,
    items,
    queues,
    ratings,
    reviewers,
    reviews,
    score_summaries,
    scores,
    search,
    selection,
    tables,
    targets,
)
from veri_desktop.store.workspace import FILE_NAME, open_workspace
from veri_desktop.ui.review.flow import ReviewFlow

START, YEAR = datetime(2025, 1, 1, tzinfo=UTC), timedelta(days=365)
RUNS = 3


def trace(rng, number, count):
    asked, said = (" ".join(rng.choices(VOCABULARY, k=10)) for _ in range(2))
    application = "rare" if number % 50_000 == 7 else rng.choice(["", "shop"])
    facts = Facts(
        name=f"agent-{number % 20}",
        status="error" if number % 50_000 == 1 else "ok",
        latency_ms=rng.expovariate(1 / 800),
        cost=rng.random() / 10,
        metadata=metadata_line("user", str(number % 100_000)),
    )
    return NewTarget(
        f"req_{number}",
        str(number),
        Content.of(input=asked, output=said),
        application="retired" if number < count // 20 else application,
        preview=asked,
        occurred_at=START + YEAR * number / count,
        facts=facts,
    )


def build(database, count):
    rng, queue = random.Random(1), make_queue(database, 0, name="bench")
    for first in range(0, count, 1000):
        with database.write() as tx:
            ids = targets.add(tx, [trace(rng, n, count) for n in range(first, first + 1000)]).ids
            items.add(tx, queue, ids, {"by": "targets"})
            if first < count // 10:
                review(tx, queue, rng, first, count // 10)
    with database.write() as tx:
        holds.check_out(tx, queue, reviewers.named(tx, "away").id, "trip", 5000, minutes=1440)
        if not tx.is_sqlite:
            tx.connection.exec_driver_sql("ANALYZE")
    search.update_index(database)


def review(tx, queue, rng, first, total):
    me, batch, verdicts = reviewers.me(tx).id, [], []
    for item in items.page(tx, queue.id, after=first, limit=1000):
        tone = "Bad" if item.position % 10_000 == 1 else rng.choice(["Average", "Good"])
        answers = (tone, rng.random() < 0.8, rng.randint(1, 5))
        batch.append(
            Review(
                item_id=item.id,
                reviewer_id=me,
                answers={pin.version_id: a for pin, a in zip(queue.pins, answers, strict=True)},
                dataset="golden" if item.position % 10 == 0 else None,
                completed_at=START + YEAR * item.position / total,
            )
        )
        verdict = NewScore(queue.pins[1], answers[1] ^ (rng.random() < 0.1), "judge", "model")
        verdicts.append(scores.to_row(tx, item.target_id, verdict, reasoning="Why. " * 30))
    reviews.submit_many(tx, queue, batch)
    tx.insert(tables.scores, *verdicts)


def reads(database):
    """Each takes a transaction."""
    with database.read() as tx:
        queue, me = queues.find(tx, "bench"), reviewers.me(tx).id
        size, golden = queues.counts(tx, queue.id).total, datasets.find(tx, "golden")
        early = items.at(tx, queue.id, 300).target_id
        old_score = scores.on_target(tx, early)[0].id
    week = START + timedelta(days=7)
    on_scores = {
        "any": ScoreFilter(),
        "one config": ScoreFilter(evaluator="tone"),
        "a rare label": ScoreFilter(evaluator="tone", label="Bad"),
        "failed": ScoreFilter(evaluator="correct", passed=False),
        "no number so low": ScoreFilter(evaluator="helpful", max=0.5),
        "the first week": ScoreFilter(until=week),
        "a rare application": ScoreFilter(deployment_id="rare"),
        "one trace": ScoreFilter(request_id="req_5"),
    }
    on_traces = {
        "all": TraceFilter(),
        "threads": TraceFilter(kinds=("thread",)),
        "errors": TraceFilter(status="error"),
        "a rare application": TraceFilter(application="rare"),
        "a retired application": TraceFilter(application="retired"),
        "the default application": TraceFilter(application="default"),
        "the first week": TraceFilter(until=week),
        "tomorrow": TraceFilter(since=START + YEAR),
        "very slow": TraceFilter(min_latency_ms=9000),
        "usual latency": TraceFilter(min_latency_ms=1, max_latency_ms=5000),
        "very cheap": TraceFilter(max_cost=1e-6),
        "an unknown name": TraceFilter(name="nobody"),
        "one user's metadata": TraceFilter(metadata={"user": "7"}),
        "a common word": TraceFilter(search=VOCABULARY[0]),
        "a common word, in errors": TraceFilter(search=VOCABULARY[0], status="error"),
        **{f"scored, {name}": TraceFilter(score=wanted) for name, wanted in on_scores.items()},
    }

    def traces(wanted, _tx, after=None):
        return browsing.page(database, wanted, after)

    def calibrate(name, tx):
        ratings.last_judged_config(tx, [pin.id for pin in queue.pins])
        found = calibration.work_out(database, name)
        places = found.ratings.disagreements(found.verdicts)
        return cases.readable(tx, found.ratings, places, me, hold_out=False)

    for name, wanted in on_traces.items():
        yield f"traces: {name}", partial(traces, wanted)
    yield "traces: a deep page", partial(traces, TraceFilter(), after=early)
    yield "traces: the last page", partial(traces, TraceFilter(since=week), after=early)
    yield "traces: counts by application", browsing.applications
    for name, wanted in on_scores.items():
        yield f"scores: {name}", partial(score_summaries.page, wanted=wanted)
        yield f"summaries: {name}", partial(score_summaries.summaries, wanted=wanted)
    every = partial(score_summaries.page, wanted=ScoreFilter())
    yield "scores: a deep page", partial(every, after=old_score)
    yield "scores: an unused source", partial(every, source="api")
    yield "scores: 1,000 to queue", lambda tx: selection.from_scores(tx, queue, ScoreFilter(), 1000)
    for status in (None, "pending", "reserved", "completed", "skipped"):
        yield f"items: {status or 'all'}", partial(items.page, queue_id=queue.id, status=status)
    yield "items: a deep page", partial(items.page, queue_id=queue.id, after=size - 300)
    yield "queues: with counts", queues.summaries
    yield "queues: counts", partial(queues.counts, queue_id=queue.id)
    yield "reviews: changes", lambda tx: reviews.changed_since(tx, queue.id, None, limit=100)
    yield "datasets: sizes", dataset_sources.live_counts
    yield "datasets: a deep page", lambda tx: datasets.rows(tx, golden.id, after=size // 100 - 99)
    yield "calibration: with a judge", partial(calibrate, "correct")
    yield "calibration: people alone", partial(calibrate, "helpful")
    yield "sample: 100", lambda _: filling.plan(database, queue.id, TraceFilter(), Sample(size=100))


def time_reads(database, word):
    for name, read in reads(database):
        if word in name:
            runs = []
            for _ in range(RUNS):
                started = time.perf_counter()
                with database.read() as tx:
                    read(tx)
                runs.append(time.perf_counter() - started)
            print(f"{name:45}{min(runs) * 1000:9.1f} ms")


def time_enter(database):
    with database.write() as tx:
        flow = ReviewFlow(database, queues.find(tx, "bench").id, reviewers.me(tx))
    flow.start()
    runs = []
    for _ in range(300):
        for index, answer in enumerate(("Good", True, 4)):
            flow.sheet.choose(index, answer)
        flow.touch()
        flow.save()
        started = time.process_time()
        flow.complete()
        runs.append(time.process_time() - started)
    flow.release()
    print(f"{'Enter, median CPU time':45}{statistics.median(runs) * 1000:9.2f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("word", nargs="?", default="")
    parser.add_argument("--items", type=int, default=1_000_000)
    parser.add_argument("--postgres", action="store_true")
    parser.add_argument("--keep", type=Path, help="build the workspace here, once")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        location = folder / FILE_NAME
        is_new = options.postgres or not location.exists()
        if options.postgres:
            location = stack.enter_context(throwaway_cluster()).new_database()
        database = stack.enter_context(closing(open_workspace(location)))
        if is_new:
            build(database, options.items)
        time_reads(database, options.word)
        time_enter(database)


if __name__ == "__main__":
    main()
