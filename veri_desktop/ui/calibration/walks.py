"""The sets of items that can be read one by one. Each is worked out on the loader's thread."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from veri_desktop.domain.calibration import Judge
from veri_desktop.domain.progress import Report
from veri_desktop.store.database import Database

if TYPE_CHECKING:
    from veri_desktop.domain.agreement import Ratings
    from veri_desktop.domain.statistics import Array
    from veri_desktop.store.calibration import Calibration, Version
    from veri_desktop.store.cases import Readable


@dataclass(frozen=True, slots=True)
class Walk:
    """With no judges, its items are disputes to settle."""

    title: str
    ratings: Ratings
    judges: list[Judge]
    places: Array

    def readable(
        self, database: Database, _report: Report, *, reviewer_id: str, hold_out: bool
    ) -> Readable:
        from veri_desktop.store import cases

        with database.read() as tx:
            hold_out = hold_out and bool(self.judges)
            return cases.readable(tx, self.ratings, self.places, reviewer_id, hold_out=hold_out)


def disagreements(found: Calibration) -> Walk:
    places = found.only_counted(found.ratings.disagreements(found.verdicts))
    return Walk("Disagreements", found.ratings, [found.judge], places)


def cell(found: Calibration, people: int, judge: int) -> Walk:
    assert found.figures.confusion
    labels = found.figures.confusion.labels
    places = found.only_counted(found.ratings.cell(found.verdicts, people, judge))
    title = f"People: {labels[people]}, judge: {labels[judge]}"
    return Walk(title, found.ratings, [found.judge], places)


def disputes(found: Calibration) -> Walk:
    return Walk("Disputed items", found.ratings, [], found.ratings.disputes())


def changes(ratings: Ratings, version: Version, *, fixed: bool) -> Walk:
    title = f"{'Fixed' if fixed else 'Broken'} by version {version.judge.config.version}"
    judges = [judge for judge in (version.before, version.judge) if judge]
    return Walk(title, ratings, judges, version.fixed if fixed else version.broken)
