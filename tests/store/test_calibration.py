import json
import random
from collections import Counter

import pytest
from sklearn.metrics import cohen_kappa_score, confusion_matrix, recall_score

from tests.support.build import CORRECT, HELPFUL, TONE, finish, make_queue
from tests.support.calibrating import JUDGE, JUDGED, PEOPLE, add_scores, add_targets, scored
from veri_desktop.domain import verdict
from veri_desktop.domain.calibration import NOT_RANDOM
from veri_desktop.domain.errors import Invalid, NotFound
from veri_desktop.domain.filters import Sample, TraceFilter
from veri_desktop.domain.queues import QueueSettings
from veri_desktop.domain.reviews import NewScore
from veri_desktop.domain.score_configs import ConfigSpec, numbered_labels
from veri_desktop.domain.selection import ScoreFilter
from veri_desktop.domain.targets import Content, NewTarget
from veri_desktop.judge.prompt import with_prompt
from veri_desktop.store import (
    case_sending,
    cases,
    datasets,
    filling,
    items,
    queues,
    reviewers,
    reviews,
    score_configs,
    scores,
    targets,
)
from veri_desktop.store.calibration import versions, work_out


def target_ids_of(db, queue):
    with db.read() as tx:
        return [item.target_id for item in items.page(tx, queue.id, limit=10_000)]


def test_the_figures_of_a_judge_that_misses_half_the_failures(db):
    scored(db, PEOPLE, JUDGE)
    found = work_out(db, "policy")
    assert verdict.judge_cards(CORRECT, found.figures) == [
        ("Agreement", "75%", "95% interval 67–82%"),
        ("Cohen's kappa", "0.40", "1 is perfect, 0 is chance"),
        ("Failures it catches", "50%", "20 of 40"),
        ("Passes it confirms", "88%", "70 of 80"),
    ]
    assert found.figures.confusion.counts == [[70, 10], [20, 20]]
    assert found.verdict.sentence.startswith(
        "Do not rely on this judge yet. It agrees with people on 75% of items, below the 80% bar, "
        "and it misses 20 of 40 failures."
    )


@pytest.mark.parametrize(
    ("people", "judge", "warns", "words"),
    [
        ([], [], False, "Nothing to compare"),
        ([True] * 9, [False] * 9, False, "Too few items"),
        ([True] * 10, [False] * 10, True, "Do not rely"),
        (
            [True, False] * 5,
            [False] + [False, True] * 3 + [False, False, False],
            False,
            "too small",
        ),
        ([True] * 95 + [False] * 5, [True] * 100, False, "always passes would score as well"),
        ([True] * 90 + [False] * 10, [True] * 98 + [False] * 2, False, "misses 8 of 10 failures"),
        ([True, False] * 50, [True, False] * 50, False, "can be relied on"),
        ([True] * 500, [True] * 399 + [False] * 101, True, "on 79.8% of items, below the 80%"),
    ],
)
def test_the_leading_sentence(workspace, people, judge, warns, words):
    scored(workspace, people, judge)
    found = work_out(workspace, "policy")
    assert found.figures.warning == warns
    assert words in found.verdict.sentence


def test_what_is_undefined_is_said_in_words(workspace):
    scored(workspace, {"ana": [True] * 12, "ben": [True] * 12}, [True] * 12)
    found = work_out(workspace, "policy")
    assert (found.figures.kappa, found.figures.failures_caught.rate, found.people.alpha) == (
        None,
    ) * 3
    values = {card.title: card.value for card in verdict.judge_cards(CORRECT, found.figures)}
    assert values["Cohen's kappa"] == values["Failures it catches"] == "Not defined"


@pytest.mark.parametrize("seed", range(5))
def test_stored_labels_give_what_scikit_learn_gives(db, seed):
    generator, names = random.Random(seed), ["Bad", "Fair", "Good", "Great"]
    labels = numbered_labels(["Good=5", "Bad=0", "Great=9", "Fair=1"])
    spec = ConfigSpec(type="categorical", labels=labels, ordered=True, pass_labels=names[2:])
    *people, judge = (generator.choices([*names, None], k=150) for _ in range(5))
    scored(db, dict(zip("abcd", people, strict=True)), judge, spec)
    truth, guess, ties = [], [], 0
    for said, answers in zip(judge, zip(*people, strict=True), strict=True):
        votes = Counter(filter(None, answers)).most_common(2)
        if said and len(votes) == 2 and votes[0][1] == votes[1][1]:
            ties += 1
        elif said and votes:
            truth.append(votes[0][0])
            guess.append(said)
    figures = work_out(db, "policy").figures
    assert (figures.n, figures.ties) == (len(truth), ties)
    assert figures.confusion.counts == confusion_matrix(truth, guess, labels=names).tolist()
    assert figures.kappa == pytest.approx(cohen_kappa_score(truth, guess))
    weighted = cohen_kappa_score(truth, guess, labels=names, weights="quadratic")
    assert figures.weighted_kappa == pytest.approx(weighted)
    failed = ([label in names[:2] for label in side] for side in (truth, guess))
    assert figures.failures_caught.rate == pytest.approx(recall_score(*failed))


def test_numbers_use_the_mean_and_the_pass_mark(db):
    spec = HELPFUL.changed(pass_threshold=2.5, higher_is_better=False)
    scored(db, {"ana": [0, 2, 5], "ben": [0, 3, 4]}, [0, 3, 5], spec)
    figures = work_out(db, "policy").figures
    assert (figures.n, figures.agree) == (3, 2)
    assert figures.bias == figures.mean_abs_error == pytest.approx(1 / 3)
    assert (figures.failures_caught.of, figures.passes_confirmed.of) == (1, 2)


def test_a_span_is_compared_only_with_the_same_span(db):
    config, (trace,) = scored(db, [True])
    with db.write() as tx:
        span = NewTarget("req_0", "d", Content.of(output="x"), "span", parent_id=trace)
        add_scores(tx, config, targets.add(tx, [span]).ids, [True], "model")
    assert work_out(db, "policy").figures.n == 0


def test_each_person_counts_once_with_their_latest_blind_answer(db, clock):
    queue = make_queue(db, 4, {"policy": CORRECT})
    ids = target_ids_of(db, queue)
    for position in (1, 2, 3):
        finish(db, queue, position, [False])
    clock.advance(seconds=1)
    finish(db, queue, 1, [True])  # Amended while still blind.
    with db.write() as tx:
        add_scores(tx, queue.pins[0], ids, [True] * 4, "model")
        ana = reviewers.named(tx, "ana").id
        for key in ids:
            scores.mark_verdict_seen(tx, key, ana)
    finish(db, queue, 2, [True])  # Swayed by the judge.
    finish(db, queue, 4, [True])  # Never blind.
    finish(db, queue, 3, [], outcome="skipped")
    found = work_out(db, "policy")
    assert (found.figures.confusion.counts, found.people.not_blind) == ([[1, 0], [1, 0]], 2)

    with db.write() as tx:
        (case,) = cases.read(tx, found.ratings, [found.judge], [ids[1]])
        assert [said.answer for said in case.people] == [False]
        again = queues.create(tx, QueueSettings(name="again"), queue.pins)
        items.add(tx, again, ids[:1], {})
    finish(db, again, 1, [False], by="ben")
    assert work_out(db, "policy").people.ties == 1
    with db.write() as tx:
        reviews.undo(tx, again, reviewers.named(tx, "ben").id)
    assert work_out(db, "policy").people.count == 1


def test_a_settled_answer_beats_the_majority_and_breaks_a_tie(db):
    people = {"ana": [True, True, True], "ben": [False, True, True], "cy": [None, False, True]}
    _, ids = scored(db, people, [False, False, True])
    found = work_out(db, "policy")
    assert (found.figures.n, found.figures.agree, found.figures.ties) == (2, 1, 1)
    with db.write() as tx:
        me = reviewers.me(tx).id
        for key in ids[:2]:
            cases.settle(tx, found.ratings, key, False, me)
        with pytest.raises(Invalid, match="nothing to settle"):
            cases.settle(tx, found.ratings, ids[2], False, me)
    settled = work_out(db, "policy")
    assert (settled.figures.n, settled.figures.agree, settled.people.settled) == (3, 3, 2)
    assert settled.people.alpha == found.people.alpha


def test_versions_share_labels_until_the_scale_changes(db):
    first, ids = scored(db, PEOPLE, JUDGE, JUDGED)
    with db.write() as tx:
        second = score_configs.revise(tx, first.id, with_prompt(JUDGED, "Better {{output}}", {}))
    assert work_out(db, "policy").judge.config.version == 1
    with db.write() as tx:
        add_scores(tx, second, ids, [False] * 3 + PEOPLE[3:], "model")
        _, (_, newer) = versions(tx, second)
    assert (len(newer.fixed), len(newer.broken)) == (30, 3)
    assert newer.tuning.n + newer.held_out.n == newer.every.n == 120
    assert 15 < newer.held_out.n < 60
    assert work_out(db, "policy").figures.agree == 117
    assert work_out(db, "policy@1").figures.agree == 90
    with db.write() as tx:
        add_scores(tx, score_configs.revise(tx, first.id, TONE), ids, ["Good"] * 120, "model")
    assert work_out(db, "policy").figures.n == 0


def test_a_judge_tuned_to_the_visible_labels_is_not_called_good(workspace):
    truth = [True, False] * 200
    first, ids = scored(workspace, truth, truth, JUDGED)
    ratings = work_out(workspace, "policy").ratings
    held = [key for key in ids if ratings.held_out[ratings.places[key]]]
    wrong = held[: len(held) // 3]
    with workspace.write() as tx:
        second = score_configs.revise(tx, first.id, with_prompt(JUDGED, "Tuned {{output}}", {}))
        add_scores(
            tx,
            second,
            ids,
            [a != (key in wrong) for key, a in zip(ids, truth, strict=True)],
            "model",
        )
    found = work_out(workspace, "policy")
    assert found.figures.interval[0] > 0.8
    assert "on the held-out labels it reaches only 6" in found.verdict.sentence


def test_errors_are_counted_apart_and_judges_are_never_mixed(db):
    config, ids = scored(db, [True] * 4, [True] * 3)
    with db.write() as tx:
        scores.add(tx, ids[3], NewScore(config, None, "judge", "model", error="Unreadable."))
        add_scores(tx, config, ids, [False] * 4, "other", "api")
    assert work_out(db, "policy").judge.name == "other"
    figures = work_out(db, "policy", "model").figures
    assert (figures.n, figures.agree, figures.errors) == (3, 3, 1)
    with pytest.raises(NotFound, match="It has: model, other"):
        work_out(db, "policy", "third")


class TestPassRate:
    """600 items, of which people would pass 400 and the judge passes 500."""

    @pytest.fixture
    def review(self, workspace):
        config, ids = scored(workspace, [], [n % 6 > 0 for n in range(600)])
        truth = {key: n % 6 > 1 for n, key in enumerate(ids)}

        def review(sample, wanted=None, limit=None):
            queue = make_queue(
                workspace, 0, {"policy": config.spec}, f"queue {sample} {limit}"[:90]
            )
            filling.fill(
                workspace,
                queue.id,
                filling.plan(workspace, queue.id, wanted or TraceFilter(), sample, limit),
            )
            for position, key in enumerate(target_ids_of(workspace, queue), 1):
                finish(workspace, queue, position, [truth[key]])
            return work_out(workspace, "policy").pass_rate

        return review

    def test_a_random_sample_corrects_the_judge(self, review):
        rate = review(Sample(size=120))
        assert rate.interval[0] < 4 / 6 < rate.interval[1] < rate.judge_rate == 5 / 6
        assert (rate.judged, rate.labelled) == (600, 120)

    def test_samples_of_the_same_items_are_pooled(self, review):
        review(Sample(size=30))
        assert 50 < review(Sample(size=30, seed=1)).labelled <= 60

    def test_the_judges_failures_neither_give_a_rate_nor_bend_one(self, review):
        failures = TraceFilter(score=ScoreFilter(evaluator="policy", passed=False))
        assert "No item that the judge passed" in review(Sample(size=30), failures).withheld
        assert review(Sample(size=60)).labelled == 60

    def test_the_latest_items_are_not_a_sample(self, review, workspace):
        assert review(None, limit=60).withheld == NOT_RANDOM
        assert work_out(workspace, "policy", known_random=True).pass_rate.estimate == 4 / 6

    def test_a_sample_of_a_part_does_not_speak_for_the_whole(self, review):
        assert review(Sample(size=40), TraceFilter(search="question 1")).withheld == NOT_RANDOM

    @pytest.mark.parametrize("equal", [False, True])
    def test_strata_must_keep_their_shares(self, review, equal):
        rate = review(Sample(size=60, stratify_by="score:policy", equal=equal))
        assert (rate.estimate is None) == equal

    def test_newer_traffic_is_left_out_and_counted(self, review, workspace):
        before = review(Sample(size=60))
        with workspace.write() as tx:
            add_scores(
                tx,
                score_configs.find(tx, "policy"),
                add_targets(tx, 50, 600),
                [False] * 50,
                "model",
            )
        after = work_out(workspace, "policy").pass_rate
        assert (after.estimate, after.arrived_later) == (before.estimate, 50)


def test_items_that_wait_for_my_review_stay_hidden_and_shown_ones_are_marked(db):
    queue = make_queue(db, 3, {"policy": CORRECT}, reviews_per_item=3)
    ids = target_ids_of(db, queue)
    for position in (1, 2, 3):
        finish(db, queue, position, [True])
    finish(db, queue, 2, [True], by="me")
    with db.write() as tx:
        add_scores(tx, queue.pins[0], ids, [False] * 3, "model")
    found = work_out(db, "policy")
    places = found.ratings.disagreements(found.verdicts)
    with db.write() as tx:
        me = reviewers.named(tx, "me").id
        assert cases.readable(tx, found.ratings, places, me, hold_out=False) == ([ids[1]], 0, 2)
        cases.show(tx, found.ratings, [found.judge], [ids[1]], me)
        assert scores.verdicts_seen(tx, ids) == {(ids[1], me)}
        queues.set_archived(tx, queue.id, True)
        assert cases.readable(tx, found.ratings, places, me, hold_out=False).waiting == 0


def test_a_failed_output_never_becomes_a_datasets_expected_answer(db):
    queue = make_queue(db, 3, {"policy": CORRECT})
    finish(db, queue, 1, [True])
    finish(db, queue, 2, [False])
    finish(db, queue, 3, [False], correction='"better"')
    arguments = (db, "golden", queue.pins[0], None, target_ids_of(db, queue))
    assert [case_sending.to_dataset(*arguments) for _ in range(2)] == [3, 0]
    with db.read() as tx:
        rows = [json.loads(row.body) for row in datasets.rows(tx, datasets.find(tx, "golden").id)]
    assert [row["expected"] for row in rows] == ["answer 1", None, "better"]
    assert rows[1]["metadata"]["output"] == "answer 2"
