"""What others have said on a server's targets: comments, scores, reviews and dataset rows."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from sqlalchemy import ColumnElement, bindparam, select

from veri_desktop.domain.datasets import Dataset
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.queues import Queue
from veri_desktop.domain.remote import RemoteConfig, RemoteItem, RemoteReview, RemoteScore
from veri_desktop.domain.reviews import NewScore
from veri_desktop.domain.score_configs import ScoreConfig
from veri_desktop.domain.targets import digest_of
from veri_desktop.store import cache, datasets, names, reviewers, scores, targets
from veri_desktop.store import tables as t
from veri_desktop.store.database import Transaction

_OF_AUTHOR = [t.scores.c[name] == bindparam(f"its_{name}") for name in ("target_id", "author")]
_LOOSE = t.scores.delete().where(
    *_OF_AUTHOR,
    t.scores.c.version_id == bindparam("its_version_id"),
    t.scores.c.review_id.is_(None),
)
_IN_A_REVIEW = select(t.scores.c.version_id).where(*_OF_AUTHOR, t.scores.c.review_id.is_not(None))
_SUPERSEDE = (
    t.scores.update()
    .where(t.scores.c.target_id == bindparam("target"), t.scores.c.review_id == bindparam("review"))
    .values(superseded=True)
)
_REVIEWS = select(t.reviews).where(t.reviews.c.id.in_(bindparam("ids", expanding=True)))


class Writer:
    """For one transaction, in which each config and person is looked up once."""

    def __init__(self, tx: Transaction, queue: Queue) -> None:
        self._tx, self._queue = tx, queue
        self._configs: dict[tuple[str, int | None], ScoreConfig] = {}
        self._people: dict[str | None, str] = {}

    def _config(self, config: RemoteConfig) -> ScoreConfig:
        if (key := (config.id, config.version)) not in self._configs:
            self._configs[key] = cache.store_config(self._tx, self._queue.connection_id, config)
        return self._configs[key]

    def _person(self, name: str | None) -> str:
        if name not in self._people and name is None:
            self._people[name] = reviewers.me(self._tx).id
        elif name not in self._people:
            self._people[name] = digest_of(f"{self._queue.connection_id} {name}")
            self._tx.insert_new(t.reviewers, {"id": self._people[name], "name": name})
        return self._people[name]

    def add_reviewed(self, found: Sequence[RemoteItem]) -> None:
        """Their targets, and no items: only what this person has taken is in the queue here."""
        new = [item.target for item in found]
        target_ids = targets.add(self._tx, new, connection_id=self._queue.connection_id).ids
        self._add_reviews(
            [
                (key, said)
                for key, item in zip(target_ids, found, strict=True)
                for said in item.reviews
            ]
        )
        for target_id, item in zip(target_ids, found, strict=True):
            self.add_around(target_id, item)

    def add_around(self, target_id: str, item: RemoteItem) -> None:
        tx = self._tx
        if item.deleted:
            targets.delete_content(tx, target_id)
        for comment in item.comments:
            # One written here keeps its id. Another workspace's may be served by this very file.
            ours = select(t.comments.c.target_id).where(t.comments.c.id == comment.id)
            if tx.scalar(ours) != target_id:
                row = {"id": digest_of(f"{target_id} {comment.id}"), "target_id": target_id}
                said = {"body": comment.body, "created_at": comment.created_at}
                author = self._person(comment.author.name)
                tx.insert_new(t.comments, row | said | {"author_id": author})
        self.add_scores(target_id, item.scores)

    def add_scores(self, target_id: str, found: Sequence[RemoteScore]) -> None:
        """An author's new answer replaces their old one. One that fits no config is left out."""
        tx = self._tx
        for score in found:
            if score.error is None and not score.config.spec.accepts(score.answer):
                continue
            if score.review_id and tx.first(_REVIEWS, ids=[score.review_id]):
                continue  # One person must not count as two.
            config, is_human = self._config(score.config), score.source == "human"
            author = self._person(score.author) if is_human else score.author
            new = NewScore(config, score.answer, score.source, author, score.reasoning, score.error)
            row = scores.to_row(tx, target_id, new)
            # Only the review itself says which of its answers were blind.
            if is_human and (config.version_id,) in tx.all(_IN_A_REVIEW, **_its(row)):
                continue
            tx.run(_LOOSE, **_its(row))
            tx.insert(t.scores, row)

    def _add_reviews(self, found: Sequence[tuple[str, RemoteReview]]) -> None:
        """Takes each review's revisions in order. One whose item is here is left to the sync."""
        tx = self._tx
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
            author = self._person(name)
            fields: dict[str, Any] = asdict(review) | {"reviewer_id": author, "item_id": None}
            heads[review.id] = _columns(t.reviews.c.keys(), fields | {"target_id": target_id})
            answers = [(self._config(configs[key]), value) for key, value in review.answers.items()]
            fields["answers"] = json.dumps({config.version_id: value for config, value in answers})
            fields |= {"review_id": review.id, "queue_id": self._queue.id, "undoable": False}
            revision_rows.append(_columns(t.revisions.c.keys(), fields))
            origin = _columns(("review_id", "revision"), fields) | {
                "created_at": review.completed_at,
                "superseded": review.revision < latest[review.id],
            }
            for config, answer in answers:
                score = NewScore(config, answer, "human", author)
                score_rows.append(scores.to_row(tx, target_id, score, **origin))
        amended = [{"target": here[key].target_id, "review": key} for key in heads.keys() & here]
        tx.run_for_each(_SUPERSEDE, amended)
        tx.run_for_each(_LOOSE, list(map(_its, score_rows)))
        tx.upsert_all(t.reviews, list(heads.values()))
        tx.insert(t.revisions, *revision_rows)
        tx.insert(t.scores, *score_rows)


def _its(score_row: Mapping[str, Any]) -> dict[str, Any]:
    return {f"its_{name}": score_row[name] for name in ("target_id", "version_id", "author")}


def _columns(wanted: Sequence[str], fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: fields[name] for name in wanted if name in fields}


def copied_from(connection_id: str, dataset: str = "") -> ColumnElement[bool]:
    """The dataset rows that are copies of a server's, or of those in one of its datasets."""
    start = _origin(connection_id, dataset)
    return t.dataset_rows.c.client_id.between(start, start + "\U0010ffff")


def _origin(connection_id: str, dataset: str) -> str:
    return f"{connection_id}/{dataset and dataset.casefold() + '/'}"


class DatasetCopy:
    """A local dataset that follows one on a server. Rows added or removed here stay so."""

    def __init__(self, tx: Transaction, connection_id: str, name: str) -> None:
        self._origin = _origin(connection_id, name)
        rows = t.dataset_rows.c
        query = select(rows.dataset_id, rows.client_id, rows.row_id, rows.hidden_by)
        earlier = tx.all(query.where(copied_from(connection_id, name)))
        self._known = {row.client_id for row in earlier}
        self._unseen = {row.client_id: row.row_id for row in earlier if not row.hidden_by}
        self._name = name
        self.dataset: Dataset | None = datasets.find(tx, earlier[0].dataset_id) if earlier else None

    def missing(self, rows: Mapping[int, Json]) -> list[tuple[str, Json]]:
        """Takes the server's live rows by their ids there, and gives those for `add`."""
        named = {f"{self._origin}{row_id}": row for row_id, row in rows.items()}
        for key in named:
            self._unseen.pop(key, None)
        return [(key, row) for key, row in named.items() if key not in self._known]

    def add(self, tx: Transaction, rows: Sequence[tuple[str, Json]]) -> None:
        if self.dataset is None:
            name = names.unused(tx, t.datasets, self._name, t.LOCAL)
            self.dataset = datasets.create(tx, name, "eval")
        for key, row in rows:
            datasets.append_once(tx, self.dataset.id, row, key)

    def finish(self, tx: Transaction) -> None:
        """Removes the rows that the server no longer has."""
        for row_id in self._unseen.values():
            assert self.dataset
            datasets.tombstone(tx, self.dataset.id, row_id, "It was removed on the server.")
