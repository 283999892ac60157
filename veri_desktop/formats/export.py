"""Exports a queue as JSON Lines, CSV or a workbook."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from veri_desktop.domain import exact_json
from veri_desktop.domain.conversation import answer_of
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.exact_json import Json, Raw
from veri_desktop.domain.progress import Progress, Report, silently
from veri_desktop.domain.reviews import Review, Score
from veri_desktop.domain.score_configs import ScoreConfig
from veri_desktop.domain.targets import ABSENT, Content, Parts
from veri_desktop.domain.wording import counted, plain_number
from veri_desktop.formats import spreadsheets
from veri_desktop.formats.atomic import replacing
from veri_desktop.store import queues, results
from veri_desktop.store.database import Database, Transaction
from veri_desktop.store.results import Result

SUFFIXES = (".jsonl", ".csv", ".xlsx")
Configs = dict[str, ScoreConfig]  # By version id.

_NO_PARTS = Parts("", ABSENT, ABSENT, ABSENT, ABSENT, ABSENT)


def export_queue(database: Database, queue_id: str, path: Path, report: Report = silently) -> int:
    """Writes every item in order, in the format that `path` ends with, and says how many."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise Invalid(f"{path.name} must end in .jsonl, .csv or .xlsx.")
    with (
        database.read() as tx,
        replacing(path, database) as file,
        reported_results(tx, queue_id, report) as found,
    ):
        total = queues.counts(tx, queue_id).total
        pinned = {pin.version_id: pin for pin in queues.get(tx, queue_id).pins}
        configs = pinned | queues.ever_pinned(tx, queue_id)
        if suffix == ".jsonl":
            for result in found:
                line = _line(result, result.target.read() or _NO_PARTS, configs)
                file.write(exact_json.encoded(line) + b"\n")
        else:
            table = _Table(configs, results.other_score_columns(tx, queue_id))
            rows = (row for result in found for row in table.rows(result))
            write = spreadsheets.write_csv if suffix == ".csv" else spreadsheets.write_xlsx
            write(file, table.header, rows)
    return total


@contextmanager
def reported_results(tx: Transaction, queue_id: str, report: Report) -> Iterator[Iterator[Result]]:
    """Leaving ends the walk, so that no cursor outlives the transaction."""
    with closing(results.of_queue(tx, queue_id)) as every:
        yield _reported(every, queues.counts(tx, queue_id).total, report)


def _reported(found: Iterable[Result], total: int, report: Report) -> Iterator[Result]:
    for done, result in enumerate(found):
        if done % 200 == 0:
            report(Progress(done / total, f"Written {counted(done, 'item')}"))
        yield result


def _line(result: Result, parts: Parts, configs: Configs) -> dict[str, Json]:
    target = result.target
    line = {
        "id": target.external_id,
        "status": result.status,
        "input": None if parts.input is ABSENT else parts.input,
        "output": None if parts.output is ABSENT else parts.output,
        "reviews": [_review(name, review, configs) for name, review in result.reviews],
    }
    further = {
        "expected": parts.expected,
        "after": parts.after,
        "documents": parts.documents,
        "application": target.application or ABSENT,
        "timestamp": target.occurred_at.isoformat() if target.occurred_at else ABSENT,
        "fields": _other_fields(target.content, parts),
        "other_scores": [_score(score) for score in result.scores] or ABSENT,
        "comments": [{"author": c.author.name, "body": c.body} for c in result.comments] or ABSENT,
    }
    return line | {name: value for name, value in further.items() if value is not ABSENT}


def _other_fields(content: Content | None, parts: Parts) -> Json:
    """What the record holds beside its parts, so that results can be joined to it again."""
    if content is None or "spans" in content.layout:
        return ABSENT
    if parts.input is ABSENT and parts.output is ABSENT:
        return parts.record
    used: list[str | int] = ["traces"] if "value" in content.layout.get("input", ()) else []
    for part in ("input", "output", "expected", "documents"):
        place: Json = content.layout.get(part, {})
        used += place.get("fields") or place.get("path", [])[:1]
    if not isinstance(parts.record, dict):
        return ABSENT
    return {name: value for name, value in parts.record.items() if name not in used} or ABSENT


def _review(reviewer: str, review: Review, configs: Configs) -> dict[str, Json]:
    answered = [(configs[version_id], answer) for version_id, answer in review.answers.items()]
    numbers = ((config.name, config.spec.number_of(answer)) for config, answer in answered)
    return {
        "reviewer": reviewer,
        "completed_at": review.completed_at.isoformat() if review.completed_at else None,
        "note": review.note,
        "correction": None if review.correction is None else _on_one_line(review.correction),
        "scores": {config.name: answer for config, answer in answered},
        "outcome": review.outcome,
        "numbers": {name: plain_number(number) for name, number in numbers if number is not None},
        "versions": {config.name: config.version for config, _ in answered},
        "seconds": round(review.seconds, 3),
        "blind": not review.verdict_seen,
    }


def _on_one_line(json_text: str) -> Raw:
    return Raw(exact_json.dumps(exact_json.loads(json_text)))


def _score(score: Score) -> dict[str, Json]:
    return {
        "config": score.config.name,
        "version": score.config.version,
        "value": score.answer,
        "source": score.source,
        "author": score.author_name,
        "reasoning": score.reasoning,
        "error": score.error,
    }


class _Table:
    """A row for each review, and one for each item that has none."""

    _BEFORE = ("id", "status", "input", "output", "expected", "reviewer", "outcome", "completed_at")
    _AFTER = ("note", "correction", "seconds", "comments", "fields")

    def __init__(self, configs: Configs, other_scores: list[Score]) -> None:
        self._configs = configs
        self._names = list(dict.fromkeys(config.name for config in configs.values()))
        self._labelled = {c.name for c in configs.values() if c.spec.type == "categorical"}
        self._others = list(dict.fromkeys(map(self._title, other_scores)))
        self.header = list(self._BEFORE)
        for name in self._names:
            taken = name.casefold() in self._BEFORE + self._AFTER
            self.header.append(f"{name} (score)" if taken else name)
            self.header += [f"{name} (number)"] if name in self._labelled else []
        self.header += [*self._AFTER, *self._others]

    @staticmethod
    def _title(score: Score) -> str:
        return f"{score.config.name} ({score.source}: {score.author_name})"

    def rows(self, result: Result) -> Iterator[list[Json]]:
        parts = result.target.read() or _NO_PARTS
        line = _line(result, parts, self._configs)
        comments = "\n".join(f"{c.author.name}: {c.body}" for c in result.comments)
        others = {self._title(score): score.answer for score in result.scores}
        said = (parts.input, answer_of(parts.output), parts.expected)
        item = [line["id"], line["status"], *map(_text, said)]
        for review in line["reviews"] or [{"scores": {}, "numbers": {}}]:
            row = [*item, *map(review.get, ("reviewer", "outcome", "completed_at"))]
            for name in self._names:
                row.append(review["scores"].get(name))
                row += [review["numbers"].get(name)] if name in self._labelled else []
            correction = review.get("correction")
            correction = ABSENT if correction is None else exact_json.loads(str(correction))
            row += [review.get("note"), _text(correction), review.get("seconds")]
            yield [
                *row,
                comments,
                _text(line.get("fields", ABSENT)),
                *map(others.get, self._others),
            ]


def _text(value: Json) -> str | None:
    """A record's numbers go in as text, since a spreadsheet would round the long ones."""
    if value is ABSENT:
        return None
    return value if isinstance(value, str) else exact_json.dumps(value)
