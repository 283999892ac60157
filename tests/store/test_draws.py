import pytest

from tests.support.build import finish, make_queue
from tests.support.calibrating import add_scores, add_targets, scored, target_ids_of
from veri_desktop.domain.calibration import NOT_RANDOM
from veri_desktop.domain.filters import Sample, TraceFilter
from veri_desktop.domain.selection import ScoreFilter
from veri_desktop.store import (
    filling,
    score_configs,
)
from veri_desktop.store.calibration import work_out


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
