"""What the screen reads, on the loader's thread. NumPy is first imported there too."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from veri_desktop.domain.calibration import Case, Judge, Part
from veri_desktop.domain.progress import Report
from veri_desktop.domain.remote import Connection
from veri_desktop.domain.score_configs import ScoreConfig
from veri_desktop.store import score_configs, settings
from veri_desktop.store.database import Database, Transaction
from veri_desktop.ui.calibration import walks

if TYPE_CHECKING:
    from veri_desktop.domain.agreement import Ratings
    from veri_desktop.store.calibration import Calibration, Version
    from veri_desktop.store.cases import Readable

_LISTED = 20


class Subject(NamedTuple):
    """What the person chose to look at. Whatever they did not choose is the latest."""

    config_id: str | None = None
    judge: Judge | None = None
    part: Part = "all"


@dataclass(frozen=True, slots=True)
class Loaded:
    found: Calibration
    latest: ScoreConfig
    server: Connection | None
    disagreements: Readable
    listed: list[Case]  # The first of them. Showing these makes later answers on them not blind.
    hold_out: bool
    known_random: bool


def comparable(tx: Transaction) -> list[ScoreConfig]:
    return [config for config in score_configs.latest(tx) if config.spec.type != "text"]


def random_setting(config: ScoreConfig) -> str:
    return f"known_random.{config.id}"


def load(database: Database, report: Report, subject: Subject, reviewer_id: str) -> Loaded | None:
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
        hold_out, server = cases.holds_out(tx, latest), score_configs.server_of(tx, latest.id)
    pin = f"{latest.id}@{judge.config.version}" if judge else latest.id
    author = judge.author if judge else None
    found = calibration.work_out(database, pin, author, subject.part, known_random=known_random)
    walk = walks.disagreements(found)
    items = walk.readable(database, report, reviewer_id=reviewer_id, hold_out=hold_out)
    with database.read() as tx:
        listed = cases.read(tx, found.ratings, walk.judges, items.target_ids[:_LISTED])
    return Loaded(found, latest, server, items, listed, hold_out, known_random)


def versions(
    database: Database, _report: Report, config: ScoreConfig
) -> tuple[Ratings, list[Version]]:
    from veri_desktop.store import calibration

    with database.read() as tx:
        return calibration.versions(tx, config)
