"""Imports all of a file, or none."""

import gc
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from veri_desktop.domain import fields, spans, traces
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.progress import Progress, Report, silently
from veri_desktop.domain.records import Choices
from veri_desktop.domain.reviews import Source as ScoreSource
from veri_desktop.domain.targets import TargetKind, value_at
from veri_desktop.domain.wording import counted, printable, shortened
from veri_desktop.formats import reading, sources
from veri_desktop.formats.labels import Labels, Mapping, Verdict
from veri_desktop.formats.problems import Problems
from veri_desktop.formats.reading import Found
from veri_desktop.formats.sources import BadLine, Records
from veri_desktop.store import bulk, items, queues, score_configs, targets
from veri_desktop.store.database import Database, Transaction

_LABELS_ONLY = "labels"  # The digest of a target that has an id and no content yet.


@dataclass(frozen=True, slots=True)
class ImportOptions:
    """A field left as None is found by convention, and one given as "" is not looked for."""

    id_field: str | None = None
    input_field: str | None = None
    output_field: str | None = None
    expected_field: str | None = None
    thread_field: str | None = None
    skip_bad_lines: bool = False
    application: str | None = None  # For experiment items, the experiment.
    human_scores: tuple[tuple[str, str], ...] = ()  # Each a score config and a field.
    judge_scores: tuple[tuple[str, str], ...] = ()
    target_type: TargetKind = "trace"  # A queue's own target type wins.
    sheet: str | None = None
    encoding: str | None = None

    @property
    def choices(self) -> Choices:
        return Choices(
            self.id_field,
            self.input_field,
            self.output_field,
            self.expected_field,
            self.thread_field,
        )


@dataclass(frozen=True, slots=True)
class ImportResult:
    records: int
    new_targets: int
    added_items: int
    bad_lines: int
    summary: str
    scores: int = 0


class _Entry(NamedTuple):
    found: Found
    verdicts: list[Verdict]


def _remark_on_time(found: Found) -> list[str]:
    written = fields.as_label(value_at(found.record, found.paths["time"]))
    if written is None:
        return []
    return [
        f"Line {found.line}: “{shortened(written, 40)}” is not a clear date such as 2026-03-04. "
        "Records with such a time are listed under the time of this import."
    ]


def import_file(
    database: Database,
    path: Path,
    queue_id: str | None,
    options: ImportOptions,
    report: Report = silently,
) -> ImportResult:
    """Raises `Invalid` with the code `bad_lines` where skipping those lines would help."""
    with database.read() as tx:
        queue = queues.get(tx, queue_id) if queue_id else None
        mappings = _mappings(tx, options)
    if queue:
        options = replace(options, target_type=queue.settings.target_type)
    with (
        _collecting_rarely(),
        closing(Labels(mappings)) as labels,
        sources.opened(path, options.encoding) as source,
        closing(reading.records_in(source, options.sheet)) as found,
        bulk.batch(database, queue_id, report) as batch,
    ):
        run = _Import(source, options, labels, batch, report)
        run.write_targets(found)
        if not run.records:
            raise run.problems.nothing_read()
        run.write_scores()
        report(Progress(1, "Finishing"))
        with database.write() as tx:
            added = batch.publish(tx, {"by": "file", "file": path.name})
    sentences = [f"Read {counted(run.records, 'record')} from {path.name}"]
    if known := run.records - run.new_records:
        sentences[0] += f", of which {known:,} {'was' if known == 1 else 'were'} already here"
    if queue:
        sentences.append(f"Added {counted(added, 'item')} to “{queue.name}”")
    if batch.new_scores:
        sentences.append(f"Stored {counted(batch.new_scores, 'score')}")
    if batch.changed_scores:
        sentences.append(f"Replaced {counted(len(batch.changed_scores), 'earlier score')}")
    if run.problems.count:
        sentences.append(f"Skipped {counted(run.problems.count, 'bad line')}")
    remarks = [*run.problems.named, *source.remarks, *run.unread_time]
    summary = "\n".join([". ".join(sentences) + ".", *remarks])
    return ImportResult(
        run.records, run.new_records, added, run.problems.count, summary, batch.new_scores
    )


@contextmanager
def _collecting_rarely() -> Iterator[None]:
    """Parsed records hold no cycles, and looking for some takes a tenth of an import's time."""
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def _mappings(tx: Transaction, options: ImportOptions) -> list[Mapping]:
    by_source: dict[ScoreSource, tuple[tuple[str, str], ...]] = {
        "human": options.human_scores,
        "judge": options.judge_scores,
    }
    return [
        Mapping(score_configs.find(tx, config), field, source)
        for source, pairs in by_source.items()
        for config, field in pairs
    ]


class _Import:
    def __init__(
        self,
        source: sources.Source,
        options: ImportOptions,
        labels: Labels,
        batch: bulk.Batch,
        report: Report,
    ) -> None:
        self.records = 0
        self.new_records = 0
        self.problems = Problems(source.name, tolerated=options.skip_bad_lines)
        self.unread_time: list[str] = []  # A remark on the first, if there is one.
        self._source = source
        self._options = options
        self._labels = labels
        self._batch = batch
        self._report = report
        self._next_report = 0.0

    def _tick(self) -> None:
        if (now := time.monotonic()) >= self._next_report:
            self._next_report = now + 0.05
            message = f"Imported {counted(self.records, 'record')}"
            self._report(Progress(self._source.fraction, message))

    def write_targets(self, found: Records) -> None:
        options = self._options
        reader = reading.Reader(options.choices, self.problems.add, self._tick)
        shaped = reader.targets(found, options.target_type, options.application)
        pacer = self._batch.pacer
        for chunk in pacer.chunks(
            self._entries(shaped), lambda e: len(e.found.target.content.source)
        ):
            self._tick()
            with pacer.step() as tx:
                self._write(tx, chunk)
        if self.problems.fatal:
            raise self.problems.refusal()
        if self.records and (unseen := reader.unseen | self._labels.unseen):
            raise Invalid(reader.lacking(min(unseen)), "no_such_field")

    def _entries(self, shaped: Iterator[Found]) -> Iterator[_Entry]:
        for found in shaped:
            try:
                verdicts = self._labels.verdicts(found)
            except Invalid as error:
                self.problems.add(BadLine(found.line, str(error)))
                continue
            if "time" in found.paths and not (found.target.occurred_at or self.unread_time):
                self.unread_time = _remark_on_time(found)
            if self._labels.are_all_of(found):
                found.target.digest = _LABELS_ONLY
            if not (verdicts and any(verdict.span_id for verdict in verdicts)):
                found.record = None  # A whole chunk of parsed records would not fit a CPU's cache.
            # After a bad line, the rest is read only to name the other bad lines.
            if not self.problems.fatal:
                yield _Entry(found, verdicts)

    def _write(self, tx: Transaction, chunk: list[_Entry]) -> None:
        batch, before = self._batch, self._batch.new_targets
        rows = {n: e.found for n, e in enumerate(chunk) if e.found.target.digest == _LABELS_ONLY}
        own = [entry.found.target for place, entry in enumerate(chunk) if place not in rows]
        own_ids = batch.add_targets(tx, own)
        if batch.new_targets - before < len(own):
            layouts = zip(own_ids, (target.content.layout for target in own), strict=True)
            targets.withhold(tx, {i: v for i, layout in layouts if (v := layout.get("withheld"))})
        joined = self._joined(tx, rows) if rows else {}
        self.new_records += batch.new_targets - before
        next_id = iter(own_ids).__next__
        ids = [joined[place] if place in rows else next_id() for place in range(len(chunk))]
        kept = [(i, entry) for i, entry in zip(ids, chunk, strict=True) if i]
        batch.enqueue(tx, [target_id for target_id, _ in kept])
        self._labels.keep(
            [
                (self._scored(tx, target_id, entry.found, verdict.span_id), verdict)
                for target_id, entry in kept
                for verdict in entry.verdicts
            ]
        )
        self.records += len(kept)

    def _joined(self, tx: Transaction, rows: dict[int, Found]) -> dict[int, str | None]:
        """The targets that rows of labels belong to, by place. None if that is unclear."""
        namesakes = targets.called(tx, [one.target.external_id for one in rows.values()])
        joined: dict[int, str | None] = {}
        for place, one in rows.items():
            row = one.target
            matches = [
                other
                for other in namesakes.get(printable(row.external_id), ())
                if other.kind == row.kind and row.application in ("", other.application)
            ]
            ids = [m.id for m in matches if m.digest != _LABELS_ONLY] or [m.id for m in matches]
            if len(ids) > 1 and self._batch.queue_id:
                ids = list(items.of_targets(tx, self._batch.queue_id, ids)) or ids
            if len(ids) > 1:
                cause = (
                    f"{len(ids)} different targets have the id “{shortened(row.external_id, 60)}”."
                )
                self.problems.add(BadLine(one.line, f"{cause} Name their queue or application."))
            if ids:
                joined[place] = ids[0] if len(ids) == 1 else None
        empty = {place: one.target for place, one in rows.items() if place not in joined}
        made = self._batch.add_targets(tx, list(empty.values()))
        return joined | dict(zip(empty, made, strict=True))

    def _scored(self, tx: Transaction, target_id: str, found: Found, span_id: str | None) -> str:
        """A score that names a span is stored against that span."""
        trace = found.target
        for span in spans.outline(trace.content) if span_id else ():
            if span.id == span_id:
                own = traces.span_target(found.record, span, trace.application, target_id)
                return self._batch.add_targets(tx, [own])[0]
        return target_id

    def write_scores(self) -> None:
        pacer = self._batch.pacer
        with pacer.step() as tx:
            self._labels.prepare(tx, self._batch)
        for chunk in pacer.chunks(self._labels.scores()):
            self._report(Progress(1, f"Stored {counted(self._batch.new_scores, 'score')}"))
            with pacer.step() as tx:
                self._batch.add_scores(tx, chunk)
