"""What others have said on a server's targets: comments, scores and reviews."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from operator import attrgetter, itemgetter
from typing import Any

from sqlalchemy import bindparam, select

from veri_desktop.domain.queues import Queue
from veri_desktop.domain.remote import RemoteConfig, RemoteItem, RemoteReview, RemoteScore
from veri_desktop.domain.reviews import Comment, NewScore
from veri_desktop.domain.score_configs import ScoreConfig
from veri_desktop.domain.targets import digest_of
from veri_desktop.domain.wording import printable
from veri_desktop.store import cache, reviewers, scores, targets
from veri_desktop.store import tables as t
from veri_desktop.store.database import Transaction
from veri_desktop.store.prepared import Prepared
from veri_desktop.store.steering import unindexed

_WHOSE = ("target_id", "version_id", "author")
_WHAT = ("number", "label", "reasoning", "error", "verdict_seen")
_LOOSE = Prepared(
    t.scores.delete().where(
        t.scores.c.target_id == bindparam("target"),
        unindexed(t.scores.c.version_id) == bindparam("version"),
        t.scores.c.author == bindparam("by"),
        t.scores.c.review_id.is_(None),
    )
)
_SCORES = select(*t.scores.c[*_WHOSE, *_WHAT, "review_id"]).where(
    t.scores.c.target_id.in_(bindparam("ids", expanding=True))
)
_SUPERSEDE = (
    t.scores.update()
    .where(t.scores.c.target_id == bindparam("target"), t.scores.c.review_id == bindparam("review"))
    .values(superseded=True)
)
_REVIEWS = select(t.reviews).where(t.reviews.c.id.in_(bindparam("ids", expanding=True)))


class Writer:
    """It looks up each config and person once, so after a failed transaction make another."""

    def __init__(self, queue: Queue) -> None:
        self._queue = queue
        self._configs: dict[tuple[str, int | None], ScoreConfig] = {}
        self._people: dict[str, str] = {}

    def _config(self, tx: Transaction, config: RemoteConfig) -> ScoreConfig:
        if (key := (config.id, config.version)) not in self._configs:
            self._configs[key] = cache.store_config(tx, self._queue.connection_id, config)
        return self._configs[key]

    def _person(self, tx: Transaction, name: str | None) -> str:
        """None is the person whose workspace this is."""
        if name is None:
            return reviewers.me(tx).id
        if name not in self._people:
            self._people[name] = digest_of(f"{self._queue.connection_id} {name}")
            tx.insert_new(t.reviewers, {"id": self._people[name], "name": name})
        return self._people[name]

    def add_reviewed(self, tx: Transaction, found: Sequence[RemoteItem]) -> None:
        """Their targets, and no items: only what this person has taken is in the queue here."""
        new = [item.target for item in found]
        target_ids = targets.add(tx, new, connection_id=self._queue.connection_id).ids
        by_target = dict(zip(target_ids, found, strict=True))
        self._add_reviews(tx, [(k, said) for k, item in by_target.items() for said in item.reviews])
        self.add_around(tx, by_target)

    def add_around(self, tx: Transaction, by_target: Mapping[str, RemoteItem]) -> None:
        for target_id, item in by_target.items():
            if item.deleted:
                targets.delete_content(tx, target_id)
            for comment in item.comments:
                self._add_comment(tx, target_id, comment)
        self.add_scores(tx, {key: item.scores for key, item in by_target.items() if item.scores})

    def _add_comment(self, tx: Transaction, target_id: str, comment: Comment) -> None:
        # One written here keeps its id. Another workspace's may be served by this very file.
        ours = select(t.comments.c.target_id).where(t.comments.c.id == comment.id)
        if tx.scalar(ours) != target_id:
            row = {"id": digest_of(f"{target_id} {comment.id}"), "target_id": target_id}
            said = {"body": comment.body, "created_at": comment.created_at}
            author = self._person(tx, comment.author.name)
            tx.insert_new(t.comments, row | said | {"author_id": author})

    def add_scores(self, tx: Transaction, by_target: Mapping[str, Sequence[RemoteScore]]) -> None:
        """An author's new answer replaces their old one. One that fits no config is left out."""
        rows: dict[tuple[Any, ...], dict[str, Any]] = {}
        for target_id, score in ((key, s) for key, found in by_target.items() for s in found):
            if score.error is None and not score.config.spec.accepts(score.answer):
                continue
            if score.review_id and tx.first(_REVIEWS, ids=[score.review_id]):
                continue  # One person must not count as two.
            config = self._config(tx, score.config)
            author = self._person(tx, score.author) if score.source == "human" else score.author
            said = (score.answer, score.source, printable(author), score.reasoning, score.error)
            row = scores.to_row(tx, target_id, NewScore(config, *said, score.verdict_seen))
            rows[itemgetter(*_WHOSE)(row)] = row
        for old in tx.all(_SCORES, ids=list(by_target)) if rows else ():
            new = rows.get(key := attrgetter(*_WHOSE)(old))
            # A review that is here also has its earlier, blind answers, so it stays as it is.
            if new and (old.review_id or itemgetter(*_WHAT)(new) == attrgetter(*_WHAT)(old)):
                del rows[key]
        _replace_scores(tx, list(rows.values()))

    def _add_reviews(self, tx: Transaction, found: Sequence[tuple[str, RemoteReview]]) -> None:
        """Takes each review's revisions in order. One whose item is here is left to the sync."""
        here = {row.id: row for row in tx.all(_REVIEWS, ids=[said.review.id for _, said in found])}
        latest = {said.review.id: said.review.revision for _, said in found}
        heads: dict[str, dict[str, Any]] = {}
        revision_rows, score_rows = [], []
        for target_id, (review, configs, name) in found:
            known = here.get(review.id)
            if known and (
                known.item_id or known.target_id != target_id or known.revision >= review.revision
            ):
                continue
            author = self._person(tx, name)
            fields: dict[str, Any] = asdict(review) | {"reviewer_id": author, "item_id": None}
            heads[review.id] = _columns(t.reviews.c.keys(), fields | {"target_id": target_id})
            answers = [
                (self._config(tx, configs[key]), value) for key, value in review.answers.items()
            ]
            fields["answers"] = json.dumps({config.version_id: value for config, value in answers})
            fields |= {"review_id": review.id, "queue_id": self._queue.id, "undoable": False}
            revision_rows.append(_columns(t.revisions.c.keys(), fields))
            origin = _columns(("review_id", "revision", "verdict_seen"), fields) | {
                "created_at": review.completed_at,
                "superseded": review.revision < latest[review.id],
            }
            for config, answer in answers:
                score = NewScore(config, answer, "human", author)
                score_rows.append(scores.to_row(tx, target_id, score, **origin))
        amended = [{"target": here[key].target_id, "review": key} for key in heads.keys() & here]
        tx.run_for_each(_SUPERSEDE, amended)
        tx.upsert_all(t.reviews, list(heads.values()))
        tx.insert(t.revisions, *revision_rows)
        _replace_scores(tx, score_rows)


def _replace_scores(tx: Transaction, rows: Sequence[Mapping[str, Any]]) -> None:
    """Each takes the place of what its author said outside any review."""
    whose = [
        {"target": r["target_id"], "version": r["version_id"], "by": r["author"]} for r in rows
    ]
    tx.run_for_each(_LOOSE, whose)
    tx.insert(t.scores, *rows)


def _columns(wanted: Sequence[str], fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: fields[name] for name in wanted if name in fields}
