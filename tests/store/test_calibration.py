import random
from collections import Counter

import pytest
from sklearn.metrics import cohen_kappa_score, confusion_matrix, recall_score

from tests.support.build import CORRECT, HELPFUL, TONE
from tests.support.calibrating import JUDGE, JUDGED, PEOPLE, add_scores, scored
from veri_desktop.domain import verdict
from veri_desktop.domain.score_configs import ConfigSpec, numbered_labels
from veri_desktop.domain.targets import Content, NewTarget
from veri_desktop.judge.prompt import with_prompt
from veri_desktop.store import (
    score_configs,
    targets,
)
from veri_desktop.store.calibration import versions, work_out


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
