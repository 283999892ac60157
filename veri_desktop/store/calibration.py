"""One score config's calibration, worked out from the workspace."""

from dataclasses import dataclass

import numpy as np

from veri_desktop.domain import verdict
from veri_desktop.domain.agreement import Point, Ratings, Verdicts
from veri_desktop.domain.calibration import Consistency, Figures, Judge, Part, PassRate, prompt_of
from veri_desktop.domain.errors import NotFound
from veri_desktop.domain.pass_rate import pass_rate
from veri_desktop.domain.score_configs import ScoreConfig
from veri_desktop.domain.statistics import Array
from veri_desktop.domain.wording import shortened
from veri_desktop.store import draws, score_configs
from veri_desktop.store import ratings as rating_store
from veri_desktop.store.database import Database, Transaction


@dataclass(frozen=True, slots=True)
class Calibration:
    ratings: Ratings
    verdicts: Verdicts  # With no judge yet, an empty one.
    part: Part
    figures: Figures
    held_out: Figures | None  # Once the prompt has been revised.
    scatter: list[Point]
    pass_rate: PassRate
    people: Consistency

    @property
    def judge(self) -> Judge:
        return self.verdicts.judge

    @property
    def verdict(self) -> verdict.Verdict:
        return verdict.on_judge(self.figures, self.held_out)

    def only_counted(self, places: Array) -> Array:
        counted: Array = places[self.ratings.within(self.part)[places]]
        return counted

    @property
    def subject(self) -> str:
        part = "" if self.part == "all" else f", {self.part} labels only"
        return (
            f"judge {self.judge.title} against people{part}"
            if self.judge.author
            else "no judge yet"
        )


@dataclass(frozen=True, slots=True)
class Version:
    """A judge beside the one before it."""

    judge: Judge
    before: Judge | None
    every: Figures
    tuning: Figures
    held_out: Figures
    fixed: Array
    broken: Array


def work_out(
    database: Database,
    pin: str,
    judge: str | None = None,
    part: Part = "all",
    *,
    known_random: bool = False,
) -> Calibration:
    with database.read() as tx:
        ratings, verdicts = judged(tx, pin, judge)
        config, scored = ratings.config, ratings.ids(np.flatnonzero(~np.isnan(verdicts.values)))
        drawn = draws.of_config(database, tx, config, scored)
        rate = pass_rate(ratings, verdicts, drawn, known_random=known_random)
        earlier = (v for v in score_configs.on_scale(tx, config) if v.version < config.version)
        revised = any(prompt_of(v.spec) not in ("", prompt_of(config.spec)) for v in earlier)
    return Calibration(
        ratings,
        verdicts,
        part,
        ratings.figures(verdicts, part),
        ratings.figures(verdicts, "held-out") if revised and part == "all" else None,
        ratings.scatter(verdicts, part),
        rate,
        ratings.consistency(part),
    )


def judged(tx: Transaction, pin: str, name: str | None = None) -> tuple[Ratings, Verdicts]:
    """`pin` is NAME@N, or NAME for the latest version that has been judged."""
    config = score_configs.find(tx, pin)
    ratings = rating_store.load(
        tx, config if "@" in pin else rating_store.latest_judged(tx, config)
    )
    return ratings, _chosen(ratings, name)


def _chosen(ratings: Ratings, name: str | None) -> Verdicts:
    if name is None:
        nobody = Judge(ratings.config, "", "")
        empty = Verdicts(nobody, np.full(len(ratings.target_ids), np.nan), 0)
        return ratings.judges[-1] if ratings.judges else empty
    for verdicts in ratings.judges:
        if name in (verdicts.judge.author, verdicts.judge.name):
            return verdicts
    known = ", ".join(verdicts.judge.name for verdicts in ratings.judges) or "none"
    raise NotFound(
        f"{ratings.config.pin} has no judge called “{shortened(name, 120)}”. It has: {known}."
    )


def versions(tx: Transaction, config: ScoreConfig) -> tuple[Ratings, list[Version]]:
    """Every judge on this scale, oldest first, against the same labels."""
    ratings = rating_store.load(tx, config, every_version=True)
    found, nothing = [], np.zeros(0, int)
    for place, verdicts in enumerate(ratings.judges):
        earlier = ratings.judges[:place]
        # Against the same model where there is one, so that only the prompt differs.
        same = [other for other in earlier if other.judge.author == verdicts.judge.author]
        before = (same or earlier)[-1] if earlier else None
        found.append(
            Version(
                verdicts.judge,
                before.judge if before else None,
                ratings.figures(verdicts),
                ratings.figures(verdicts, "tuning"),
                ratings.figures(verdicts, "held-out"),
                *(ratings.changes(before, verdicts) if before else (nothing, nothing)),
            )
        )
    return ratings, found
