"""Every score, and each score config's figures as charts."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget

from veri_desktop.domain.progress import Report
from veri_desktop.domain.reviews import Source
from veri_desktop.domain.selection import ScoreFilter
from veri_desktop.domain.wording import counted
from veri_desktop.store import blindness, score_configs, score_summaries
from veri_desktop.store.database import Database
from veri_desktop.store.score_summaries import ScoreRow, Summary
from veri_desktop.store.tables import LOCAL
from veri_desktop.ui.commands import Actions
from veri_desktop.ui.context import Context, Screen
from veri_desktop.ui.loader import Loader
from veri_desktop.ui.scores.charts import SOURCES, Distribution, Trend
from veri_desktop.ui.widgets.basics import (
    Label,
    LineLabel,
    centred,
    choice_box,
    column,
    date_and_time,
    frame,
    row,
    set_choices,
    step_choice,
)
from veri_desktop.ui.widgets.dialogs import Question
from veri_desktop.ui.widgets.table import PAGE_ROWS, Cell, Table

_HEADERS = ("Target", "Id", "Score config", "Answer", "Source", "Author", "When")


def _page(
    database: Database, _report: Report, pin: str | None, source: Source | None, after: str | None
) -> list[ScoreRow]:
    with database.read() as tx:
        wanted = ScoreFilter(evaluator=pin)
        return score_summaries.page(tx, wanted, source=source, after=after, limit=PAGE_ROWS)


def _summaries(
    database: Database, _report: Report, pin: str, source: Source | None
) -> list[Summary]:
    offset = datetime.now().astimezone().utcoffset() or timedelta()
    with database.read() as tx:
        wanted = ScoreFilter(evaluator=pin)
        return score_summaries.summaries(tx, wanted, source=source, utc_offset=offset)


class ScoresScreen(Screen):
    name = "scores"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.rows: list[ScoreRow] = []
        self._revealed = False
        self._pins: dict[str | None, str] = {}
        self.loader, self.chart_loader = (
            Loader(context.database, self),
            Loader(context.database, self),
        )
        self.config = choice_box("Score config", {})
        self.source = choice_box("Source", {None: "From anyone", **SOURCES})
        for box in (self.config, self.source):
            box.setMinimumContentsLength(16)
            box.activated.connect(self._load)
        self.reveal_button = context.button("Show others' answers", "scores.reveal")
        self.figures = LineLabel(look="muted")
        self.distribution, self.trend = Distribution(), Trend()
        self._charts = frame(
            column(
                self.figures,
                row(self.distribution, self.trend, spacing=12),
                margins=(22, 12, 22, 8),
            )
        )
        self.table = Table("Scores", _HEADERS, stretch=(0,), row_height=38)
        self.table.near_end.connect(self._load_more)
        self._empty = centred(
            Label("No scores here yet", "hero"),
            Label(
                "They come from reviewing, from judges, and from files that carry them.", "muted"
            ),
        )
        self._pages = QStackedWidget()
        self._full = frame(column(self._charts, self.table, spacing=0))
        self._pages.addWidget(self._full)
        self._pages.addWidget(self._empty)
        header = row(
            Label("Scores", "title"),
            None,
            self.config,
            self.source,
            self.reveal_button,
            margins=(22, 12, 22, 12),
        )
        self.setLayout(column(frame(header, "header"), self._pages, spacing=0))

    def commands(self) -> Actions:
        return {
            "scores.reveal": self._ask_to_reveal,
            "scores.previous": partial(step_choice, self.config, -1),
            "scores.next": partial(step_choice, self.config, 1),
            "scores.source": partial(step_choice, self.source, 1),
        }

    def take_focus(self) -> None:
        (self.table if self.rows else self).setFocus()

    def leave(self) -> None:
        self._revealed = False
        self._pins = {}

    def refresh(self) -> None:
        with self.context.database.read() as tx:
            configs = score_configs.latest(tx, include_archived=True, connection_id=LOCAL)
        pins: dict[str | None, str] = {
            f"{c.id}@{n}": c.name if c.latest_version == 1 else f"{c.name}, version {n}"
            for c in configs
            for n in range(c.latest_version, 0, -1)
        } | {None: "All score configs"}
        just_opened, self._pins = not self._pins, pins
        current = self.config.currentData() if self.config.count() > 1 else next(iter(pins))
        set_choices(self.config, pins, current)
        if just_opened or (self.table.currentIndex().row() <= 0 and not self.chart_loader.busy):
            self._load()

    def _load(self) -> None:
        pin, source = self.config.currentData(), self.source.currentData()
        self.loader.load(partial(_page, pin=pin, source=source, after=None), self._replace)
        if pin:
            self.chart_loader.load(partial(_summaries, pin=pin, source=source), self._show_charts)
        else:
            self.chart_loader.cancel()
            self._show_charts([])

    def _load_more(self) -> None:
        if not self.loader.busy and self.rows and len(self.rows) % PAGE_ROWS == 0:
            pin, source, after = (
                self.config.currentData(),
                self.source.currentData(),
                self.rows[-1].score.id,
            )
            self.loader.load(partial(_page, pin=pin, source=source, after=after), self._append)

    def _replace(self, rows: list[ScoreRow]) -> None:
        had_focus = self.window().focusWidget() in (self, self.table)
        self.rows = rows
        self.table.show_rows(self._cells(rows))
        self._pages.setCurrentWidget(self._full if rows else self._empty)
        hidden = not self._revealed and any(
            r.score.author != self.context.reviewer.id for r in rows
        )
        self.reveal_button.setVisible(hidden)
        if had_focus:
            self.take_focus()

    def _append(self, rows: list[ScoreRow]) -> None:
        self.rows += rows
        self.table.cells.add_rows(self._cells(rows))

    def _show_charts(self, summaries: list[Summary]) -> None:
        drawn = [summary for summary in summaries if summary.distribution]
        self._charts.setVisible(bool(drawn))
        self.distribution.show_summaries(drawn)
        self.trend.show_summaries(drawn)
        self.figures.setText("        ".join(map(_figures, drawn)))

    def _ask_to_reveal(self) -> None:
        def reveal() -> None:
            self._revealed = True
            self._replace(self.rows)

        message = (
            "If you then review or amend a listed item, your answer is recorded as not blind. "
            "Items that wait for your review in a blind queue stay hidden."
        )
        Question(self, "Show other people's and judges' answers?", message, "Show them", reveal)

    def _cells(self, rows: Sequence[ScoreRow]) -> list[Sequence[Cell]]:
        me, seen = self.context.reviewer.id, set()
        if self._revealed:
            with self.context.database.write() as tx:
                seen = blindness.admit(
                    tx, {r.score.target_id for r in rows if r.score.author != me}, me
                )
        cells: list[Sequence[Cell]] = []
        for score, external_id, kind, _, preview in rows:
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
    words = [
        f"{SOURCES[summary.source]}: {counted(summary.scores, 'score')}",
        f"average {summary.average:.3g}",
    ]
    if summary.pass_rate is not None:
        words.append(f"{summary.pass_rate:.0%} pass")
    return ", ".join(words)
