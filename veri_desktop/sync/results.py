"""Brings a whole team's work on a queue to an admin's computer, to calibrate and export there."""

from dataclasses import dataclass, field

from veri_desktop.domain.progress import Progress, Report, silently
from veri_desktop.domain.queues import Queue
from veri_desktop.domain.wording import counted
from veri_desktop.remotes.veri import admin
from veri_desktop.store import cache, cached_datasets, cached_results, queues
from veri_desktop.store.database import Database
from veri_desktop.sync import engine, pull
from veri_desktop.sync.keys import HeldKeys
from veri_desktop.sync.link import Link
from veri_desktop.sync.managing import as_admin
from veri_desktop.sync.push import push


@dataclass(slots=True)
class Fetched:
    items: int = 0
    reviews: int = 0
    datasets: list[str] = field(default_factory=list)  # The names of the copies here.

    @property
    def summary(self) -> str:
        if not self.reviews:
            return "Nobody has completed an item in this queue yet."
        copies = "".join(f" Corrections are in the dataset “{name}”." for name in self.datasets)
        work = f"{counted(self.reviews, 'review')} of {counted(self.items, 'item')}"
        return f"This computer has the team’s {work}.{copies}"


def fetch(database: Database, queue_id: str, held: HeldKeys, report: Report = silently) -> Fetched:
    """It can run as a job. Running it again takes in what has changed, and doubles nothing."""
    connection = engine.server_of(database, queue_id)
    with as_admin(database, connection.id, "results", held, report) as link:
        push(link, hurry=True, report=report)
        pull.everything(link)
        with database.read() as tx:
            queue = queues.get(tx, queue_id)
        done, dataset_names = _reviews(link, queue, report)
        for name in sorted(dataset_names):
            done.datasets += _copy_dataset(link, name, report)
    return done


def _reviews(link: Link, queue: Queue, report: Report) -> tuple[Fetched, set[str]]:
    """Also gives the datasets that they went to."""
    there, done = cache.queue_for_remote(link.database, queue.id), Fetched()
    total, dataset_names = there.counts.completed if there.counts else 0, set[str]()
    writer = cached_results.Writer(queue)
    for page in admin.reviewed(link.remote.http, there):
        report(Progress(done.items / max(total, done.items + 1), counted(done.items, "item")))
        for some in link.in_steps(page, lambda item: len(item.target.content.source)):
            with link.write() as tx:
                writer.add_reviewed(tx, some)
        for item in page:
            latest = {said.review.id: said.review for said in item.reviews}
            completed = sum(review.outcome == "completed" for review in latest.values())
            done.items, done.reviews = done.items + bool(completed), done.reviews + completed
            dataset_names.update(filter(None, (said.review.dataset for said in item.reviews)))
    return done, dataset_names


def _copy_dataset(link: Link, name: str, report: Report) -> list[str]:
    with link.database.read() as tx:
        copy = cached_datasets.DatasetCopy(tx, link.connection.id, name)
    for page in admin.dataset_rows(link.remote.http, name):
        report(Progress(1, f"Copying “{name}”"))
        for some in link.in_steps(copy.missing(page)):
            with link.write() as tx:
                copy.add(tx, some)
    with link.write() as tx:
        copy.finish(tx)
    return [copy.dataset.name] if copy.dataset else []
