"""Small workspaces for tests, made through the store's own operations."""

from veri_desktop.domain.queues import QueueSettings
from veri_desktop.domain.reviews import Review
from veri_desktop.domain.score_configs import ConfigSpec, numbered_labels
from veri_desktop.domain.targets import Content, NewTarget, digest_of
from veri_desktop.store import items, queues, reviewers, reviews, score_configs, targets

TONE = ConfigSpec(type="categorical", labels=numbered_labels(["Bad", "Average", "Good"]))
CORRECT = ConfigSpec(type="boolean", pass_when=True)
HELPFUL = ConfigSpec(type="numeric", min=0, max=5)
RUBRIC = {"tone": TONE, "correct": CORRECT, "helpful": HELPFUL}


def exchanges(count):
    return [Content.of(input=f"question {n}", output=f"answer {n}") for n in range(1, count + 1)]


def add_items(tx, queue, contents, kind="trace"):
    first = queues.counts(tx, queue.id).total + 1
    new = [
        NewTarget(f"req_{n}", digest_of(content.source), content, kind, preview=f"item {n}")
        for n, content in enumerate(contents, first)
    ]
    return items.add(tx, queue, targets.add(tx, new).ids, {"by": "test"})


def make_queue(db, contents=3, rubric=RUBRIC, name="refunds", **settings):
    """`contents` is a list of `Content`, or how many plain exchanges to make."""
    with db.write() as tx:
        pins = [score_configs.matching(tx, config, spec) for config, spec in rubric.items()]
        queue = queues.create(tx, QueueSettings(name=name, **settings), pins)
        contents = exchanges(contents) if isinstance(contents, int) else contents
        add_items(tx, queue, contents, queue.settings.target_type)
    return queue


def review_of(tx, queue, position, answers=("Good", True, 4), by="ana", **fields):
    """The next revision of that person's review, with `answers` in the rubric's order."""
    item, reviewer = items.at(tx, queue.id, position), reviewers.named(tx, by)
    if earlier := reviews.standing(tx, item.id, reviewer.id):
        fields = {"id": earlier.id, "revision": earlier.revision + 1} | fields
    by_version = dict(zip((pin.version_id for pin in queue.pins), answers, strict=False))
    return Review(item_id=item.id, reviewer_id=reviewer.id, answers=by_version, **fields)


def finish(db, queue, position, *arguments, **fields):
    with db.write() as tx:
        review = review_of(tx, queue, position, *arguments, **fields)
        reviews.submit(tx, queue, review)
    return review
