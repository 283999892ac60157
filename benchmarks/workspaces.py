"""A workspace of any size that has been worked in, so that every screen has something to show."""

import json
import random
from contextlib import closing

from benchmarks.review import command, make_rubric
from benchmarks.workload import VOCABULARY
from veri_desktop.domain.reviews import Review
from veri_desktop.store import items, queues, reviewers, reviews, search
from veri_desktop.store.workspace import FILE_NAME, open_workspace

BATCH = 100


def write_records(path, count, prefix="req"):
    """Short exchanges. A judge has scored the first tenth, and a second person a tenth of those."""
    rng = random.Random(1)
    with path.open("w") as file:
        for number in range(count):
            asked, said = (" ".join(rng.choices(VOCABULARY, k=25)) for _ in range(2))
            record = {"id": f"{prefix}_{number}", "input": asked, "output": said}
            record["judge"] = rng.random() < 0.8 if number < count // 10 else None
            record["second"] = rng.random() < 0.8 if number < count // 100 else None
            file.write(json.dumps(record) + "\n")


def build(home, count):
    """The first tenth of the queue `bench` is reviewed, and a tenth of that is in a dataset."""
    home.mkdir(parents=True)
    rng, source = random.Random(2), home / "items.jsonl"
    write_records(source, count)
    make_rubric(home)
    scores = ("--judge-score", "safe=judge", "--human-score", "safe=second")
    command(home, "import", source, "--queue", "bench", *scores)
    source.unlink()
    with closing(open_workspace(home / FILE_NAME)) as database:
        for start in range(0, count // 10, BATCH):
            with database.write() as tx:
                queue, me = queues.find(tx, "bench"), reviewers.me(tx).id
                versions = [pin.version_id for pin in queue.pins]
                batch = []
                for item in items.page(tx, queue.id, after=start, limit=BATCH):
                    said = (rng.choice("abcd"), rng.random() < 0.8, rng.randint(1, 5))
                    answers = dict(zip(versions, said, strict=True))
                    dataset = None if item.position % 10 else "golden"
                    batch.append(
                        Review(item_id=item.id, reviewer_id=me, answers=answers, dataset=dataset)
                    )
                reviews.submit_many(tx, queue, batch)
        search.update_index(database)
