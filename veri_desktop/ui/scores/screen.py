"""Every score, and each score config's figures as charts."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple

from veri_desktop.domain.calibration import same_scale
from veri_desktop.domain.progress import Report
from veri_desktop.domain.reviews import Source
from veri_desktop.domain.selection import ScoreFilter
from veri_desktop.domain.wording import counted
from veri_desktop.store import blindness, score_configs, score_summaries
from veri_desktop.store.database import Database, Transaction
from veri_desktop.store.score_summaries import ScoreRow, Summary
from veri_desktop.store.tables import LOCAL
from veri_desktop.ui.commands import Actions
from veri_desktop.ui.context import Context
from veri_desktop.ui.loader import Loader
from veri_desktop.ui.scores.charts import SOURCES, Distribution, Trend
from veri_desktop.ui.widgets.basics import (
    LineLabel,
    choice_box,
    column,
    date_and_time,
    frame,
    row,
    set_choices,
    step_choice,
)
from veri_desktop.ui.widgets.dialogs import Question
from veri_desktop.ui.widgets.list_screen import EmptyState
from veri_desktop.ui.widgets.paged_screen import PagedScreen
from veri_desktop.ui.widgets.table import Cell, Table

_HEADERS = ("Item", "Id", "Score config", "Answer", "Source", "Author", "When")


class _Choice(NamedTuple):
    words: str
    pin: str | None  # None for every score config.
    connection_id: str = LOCAL


def _choices(tx: Transaction) -> dict[str, _Choice]:
    """One for each scale that a config has had, as answers on two scales cannot share a chart."""
    choices = {}
    for config in score_configs.latest(tx, include_archived=True):
        server, scales = score_configs.server_of(tx, config.id), [config]
        for version in score_configs.versions(tx, config.id)[::-1] if config.version > 1 else ():
            if not any(same_scale(version.spec, newer.spec) for newer in scales):
                scales.append(version)
        name = f"{config.name} on {server.name}" if server else config.name
        for version in scales:
            pin = f"{config.id}@{version.version}"
            words = name if version is config else f"{name}, up to version {version.version}"
            key = config.id if version is config else pin
            choices[key] = _Choice(words, pin, server.id if server else LOCAL)
    if sum(choice.connection_id == LOCAL for choice in choices.values()) != 1:
        choices["all"] = _Choice("All on this computer", None)
    return choices


def _page(
    choice: _Choice,
    source: Source | None,
    database: Database,
    _report: Report,
    last: ScoreRow | None,
    limit: int,
) -> list[ScoreRow]:
    with database.read() as tx:
        return score_summaries.page(
            tx,
            ScoreFilter(evaluator=choice.pin),
            source=source,
            after=last.score.id if last else None,
            limit=limit,
            same_scale=True,
            connection_id=choice.connection_id,
        )


def _summaries(
    choice: _Choice, source: Source | None, database: Database, _report: Report
) -> list[Summary]:
    with database.read() as tx:
        return score_summaries.summaries(
            tx,
            ScoreFilter(evaluator=choice.pin),
            source=source,
            utc_offset=datetime.now().astimezone().utcoffset() or timedelta(),
            same_scale=True,
            connection_id=choice.connection_id,
        )


class ScoresScreen(PagedScreen[ScoreRow]):
    name = "scores"

    def __init__(self, context: Context) -> None:
        self.config = choice_box("Score config", {})
        self.source = choice_box("Source", {None: "From anyone", **SOURCES})
        self._reveal = context.button("Show others' answers", "scores.reveal")
        self.figures = LineLabel(look="muted")
        self.distribution, self.trend = Distribution(), Trend()
        charts = row(self.distribution, self.trend, spacing=12)
        self._charts = frame(column(self.figures, charts, margins=(22, 12, 22, 8)))
        table = Table("Scores", _HEADERS, stretch=(0,), row_height=38)
        full = frame(column(self._charts, table, spacing=0))
        buttons = [self._reveal, self.config, self.source]
        super().__init__(context, "Scores", buttons, table, EmptyState(), full)
        self._revealed = False
        self._choices: dict[str, _Choice] = {}
        self._charted: tuple[_Choice, Source | None] | None = None
        self._chart_loader = Loader(context.database, self, lambda _: self._show_charts([]))
        table.doubleClicked.connect(self._open)
        self._reveal.hide()
        self._show_charts([])
        for box, length in ((self.config, 22), (self.source, 11)):
            box.setMinimumContentsLength(length)
            box.activated.connect(lambda: self._load(keep_place=False))

    def commands(self) -> Actions:
        return {
            "scores.open": self._open,
            "scores.reveal": self._ask_to_reveal,
            "scores.previous": partial(step_choice, self.config, -1),
            "scores.next": partial(step_choice, self.config, 1),
            "scores.source": partial(step_choice, self.source, 1),
        }

    def _open(self) -> None:
        if entry := self.selected:
            title = entry.preview or entry.external_id
            self.context.trace_requested.emit(entry.score.target_id, title)

    def leave(self) -> None:
        self._revealed = False
        self._choices = {}
        self.clear()  # What was revealed is not there on the way back.

    def refresh(self) -> None:
        just_opened = not self._choices
        current = self.config.currentData() if self.config.count() > 1 else None
        with self.context.database.read() as tx:
            self._choices = _choices(tx)
        set_choices(self.config, {key: c.words for key, c in self._choices.items()}, current)
        if just_opened or (self.table.currentIndex().row() <= 0 and not self._chart_loader.busy):
            self._load(keep_place=not just_opened)

    def _load(self, *, keep_place: bool) -> None:
        choice, source = self._choices[self.config.currentData()], self.source.currentData()
        self.load(partial(_page, choice, source), keep_place=keep_place)
        if choice.pin:
            if (choice, source) != self._charted:  # Their room is kept, so the list does not jump.
                self._show_charts([])
                self.figures.setText("Adding them up…")
                self._charts.show()
            self._chart_loader.load(partial(_summaries, choice, source), self._show_charts)
        else:
            self._chart_loader.cancel()
            self._show_charts([])
        self._charted = (choice, source)

    def describe(self) -> None:
        me = self.context.reviewer.id
        others = any(entry.score.author != me for entry in self.entries)
        self._reveal.setVisible(others and not self._revealed)
        for box in (self.config, self.source):
            box.setVisible(any(choice.pin for choice in self._choices.values()))
        whose = f"from {self.source.currentText().lower()} " if self.source.currentData() else ""
        self.empty.say(
            f"No scores {whose}here yet",
            "They come from reviewing, from judges, and from files that carry them.",
        )

    def _show_charts(self, summaries: list[Summary]) -> None:
        drawn = [summary for summary in summaries if summary.distribution]
        self._charts.setVisible(bool(drawn))
        self.distribution.show_summaries(drawn)
        self.trend.show_summaries(drawn)
        self.figures.setText("        ".join(map(_figures, drawn)))

    def _ask_to_reveal(self) -> None:
        def reveal() -> None:
            self._revealed = True
            self.show_entries(self.entries, self.cells(self.entries))
            self.describe()

        message = (
            "If you then review or amend a listed item, your answer is recorded as not blind. "
            "Items that wait for your review in a blind queue stay hidden."
        )
        Question(self, "Show other people's and judges' answers?", message, "Show them", reveal)

    def cells(self, entries: Sequence[ScoreRow]) -> Sequence[Sequence[Cell]]:
        me, seen = self.context.reviewer.id, set()
        if self._revealed:
            with self.context.database.write() as tx:
                seen = blindness.admit(
                    tx, {r.score.target_id for r in entries if r.score.author != me}, me
                )
        cells: list[Sequence[Cell]] = []
        for score, external_id, kind, _, preview in entries:
            shown = score.author == me or score.target_id in seen
            answer = "no verdict" if score.answer is None else str(score.answer)
            cells.append(
                (
                    Cell(preview if kind == "trace" else f"{kind.replace('_', ' ')}: {preview}"),
                    Cell(external_id, muted=True, widest=110),
                    Cell(
                        score.config.pin if score.config.latest_version > 1 else score.config.name,
                        widest=140,
                    ),
                    Cell(answer if shown else "hidden", muted=not shown, bold=shown, widest=160),
                    Cell({"human": "Person", "judge": "Judge", "api": "Program"}[score.source]),
                    Cell(score.author_name, widest=140),
                    Cell(date_and_time(score.created_at), muted=True),
                )
            )
        return cells


def _figures(summary: Summary) -> str:
    words = [f"{SOURCES[summary.source]}: {counted(summary.scores, 'score')}"]
    if summary.config.spec.type != "boolean" or summary.pass_rate is None:
        words.append(f"average {summary.average:.3g}")
    if summary.pass_rate is not None:
        words.append(f"{summary.pass_rate:.0%} pass")
    return ", ".join(words)
