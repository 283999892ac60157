"""What the screen reads, on the loader's thread. NumPy is first imported there too."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from veri_desktop.domain.calibration import Judge, Part
from veri_desktop.domain.score_configs import ScoreConfig
from veri_desktop.store import score_configs, settings
from veri_desktop.store.database import Database, Transaction

if TYPE_CHECKING:
    from veri_desktop.domain.agreement import Ratings
    from veri_desktop.domain.statistics import Array
    from veri_desktop.store.calibration import Calibration, Version
    from veri_desktop.store.cases import Readable


class Subject(NamedTuple):
    """What the person chose to look at. Whatever they did not choose is the latest."""

    config_id: str | None = None
    judge: Judge | None = None
    part: Part = "all"


@dataclass(frozen=True, slots=True)
class Loaded:
    found: "Calibration"
    latest: ScoreConfig
    disagreements: "Readable"
    hold_out: bool
    known_random: bool


@dataclass(frozen=True, slots=True)
class Walk:
    """Items to read one by one. With no judges, they are disputes to settle."""

    title: str
    ratings: "Ratings"
    judges: list[Judge]
    items: "Readable"


def comparable(tx: Transaction) -> list[ScoreConfig]:
    return [config for config in score_configs.latest(tx) if config.spec.type != "text"]


def random_setting(config: ScoreConfig) -> str:
    return f"known_random.{config.id}"


def load(database: Database, subject: Subject, reviewer_id: str) -> Loaded | None:
    from veri_desktop.store import calibration, cases, ratings

    with database.read() as tx:
        configs = {config.id: config for config in comparable(tx)}
        if not configs:
            return None
        config_id, judge = subject.config_id, subject.judge
        if config_id not in configs:
            config_id, judge = ratings.last_judged_config(tx, list(configs)), None
        latest = configs[config_id or next(iter(configs))]
        known_random = bool(settings.load(tx).get(random_setting(latest)))
        hold_out = cases.holds_out(tx, latest)
    pin, author = (
        (f"{latest.id}@{judge.config.version}", judge.author) if judge else (latest.id, None)
    )
    found = calibration.work_out(database, pin, author, subject.part, known_random=known_random)
    places = found.only_counted(found.ratings.disagreements(found.verdicts))
    with database.read() as tx:
        listed = cases.readable(tx, found.ratings, places, reviewer_id, hold_out=hold_out)
    return Loaded(found, latest, listed, hold_out, known_random)


def versions(database: Database, config: ScoreConfig) -> tuple["Ratings", list["Version"]]:
    from veri_desktop.store import calibration

    with database.read() as tx:
        return calibration.versions(tx, config)


def readable(
    database: Database, ratings: "Ratings", places: "Array", reviewer_id: str, hold_out: bool
) -> "Readable":
    from veri_desktop.store import cases

    with database.read() as tx:
        return cases.readable(tx, ratings, places, reviewer_id, hold_out=hold_out)
