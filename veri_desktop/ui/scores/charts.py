"""A score config's answers, and its average over time, with a colour for each source."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRect, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from veri_desktop.domain.reviews import Source
from veri_desktop.domain.score_configs import ConfigSpec
from veri_desktop.store.score_summaries import Summary
from veri_desktop.ui import theme
from veri_desktop.ui.theme import px
from veri_desktop.ui.widgets.buttons import CENTRED, draw_box

SOURCES: dict[Source, str] = {"human": "People", "judge": "Judges", "api": "Programs"}
_LINE = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine
_MOST_BARS = 21


def _colour(source: Source) -> str:
    c = theme.colours
    return {"human": c.accent, "judge": c.number, "api": c.good}[source]


class _Chart(QWidget):
    def __init__(self, title: str) -> None:
        super().__init__()
        self.setAccessibleName(title)
        self.summaries: Sequence[Summary] = []

    def show_summaries(self, summaries: Sequence[Summary]) -> None:
        self.summaries = summaries
        self.setFixedHeight(px(200))
        self.update()

    def draw(self, painter: QPainter, plot: QRect) -> None:
        raise NotImplementedError

    def paintEvent(self, event: QPaintEvent) -> None:
        c = theme.colours
        with QPainter(self) as painter:
            draw_box(painter, self.rect(), c.page, c.border, 8)
            heading = QRect(14, 8, self.width() - 28, px(22))
            painter.setFont(theme.font(bold=True))
            painter.setPen(QColor(c.text))
            painter.drawText(heading, _LINE, self.accessibleName())
            painter.setFont(theme.font(11))
            for summary in reversed(self.summaries):
                name = f"●  {SOURCES[summary.source]}"
                painter.setPen(
                    QColor(c.accent_text if summary.source == "human" else _colour(summary.source))
                )
                painter.drawText(heading, _LINE | Qt.AlignmentFlag.AlignRight, name)
                heading.setRight(
                    heading.right() - painter.fontMetrics().horizontalAdvance(name) - 14
                )
            if self.summaries:
                self.draw(painter, self.rect().adjusted(14, px(52), -14, -px(30)))


def _caption(painter: QPainter, box: QRect, text: str) -> None:
    painter.setPen(QColor(theme.colours.muted))
    line = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, box.width())
    painter.drawText(box, CENTRED, line)


class Distribution(_Chart):
    def __init__(self) -> None:
        super().__init__("Share of answers")

    def bars(self) -> dict[str, list[float]]:
        """Each answer's share, by source. Past what fits, the rarest answers are put together."""
        names = list(dict.fromkeys(name for s in self.summaries for name in s.distribution))
        shares = {n: [s.distribution.get(n, 0) / s.scores for s in self.summaries] for n in names}
        if len(shares) <= _MOST_BARS:
            return shares
        common = sorted(names, key=lambda name: -sum(shares[name]))
        rest = [sum(column) for column in zip(*(shares[n] for n in common[8:]), strict=True)]
        return {name: shares[name] for name in common[:8]} | {f"{len(common) - 8} others": rest}

    def draw(self, painter: QPainter, plot: QRect) -> None:
        bars = self.bars()
        tallest, slot = max(map(max, bars.values())), plot.width() / len(bars)
        width = min(px(44), int(slot * 0.8 / len(self.summaries)))
        for place, (name, shares) in enumerate(bars.items()):
            start = plot.left() + round(place * slot)
            _caption(painter, QRect(start, plot.bottom() + 4, int(slot), px(20)), name)
            left = start + (int(slot) - width * len(shares)) // 2
            for number, (summary, share) in enumerate(zip(self.summaries, shares, strict=True)):
                height, colour = round(plot.height() * share / tallest), _colour(summary.source)
                bar = QRect(left + number * width + 1, plot.bottom() - height, width - 2, height)
                if height:
                    draw_box(painter, bar, colour, colour, 3)
                if width >= px(26):
                    _caption(
                        painter,
                        QRect(bar.left() - 6, bar.top() - px(17), width + 10, px(16)),
                        f"{share:.0%}",
                    )
        painter.fillRect(plot.left(), plot.bottom(), plot.width(), 1, QColor(theme.colours.border))


def _scale(spec: ConfigSpec) -> tuple[float, float]:
    values = [label.value for label in spec.labels]
    low, high = (min(values), max(values)) if values else spec.bounds
    return low, high if high > low else low + 1


class Trend(_Chart):
    def __init__(self) -> None:
        super().__init__("Average by day")

    def draw(self, painter: QPainter, plot: QRect) -> None:
        low, high = _scale(self.summaries[0].config.spec)
        plot = plot.adjusted(px(40), 0, -px(30), 0)
        for part in (0, 0.5, 1):
            y = plot.bottom() - round(plot.height() * part)
            painter.fillRect(plot.left(), y, plot.width(), 1, QColor(theme.colours.border))
            _caption(painter, QRect(6, y - 8, px(44), 16), f"{low + (high - low) * part:.3g}")
        days = sorted(day.day for summary in self.summaries for day in summary.days)
        span = (days[-1] - days[0]).days

        def x_of(offset: int) -> float:
            return plot.left() + plot.width() * (offset / span if span else 0.5)

        for day in {days[0], days[-1]}:
            box = QRect(
                round(x_of((day - days[0]).days)) - px(40), plot.bottom() + 6, px(80), px(20)
            )
            _caption(painter, box, f"{day.day} {day:%b %Y}")
        for summary in self.summaries:
            points = [
                QPointF(
                    x_of((d.day - days[0]).days),
                    plot.bottom() - plot.height() * (d.average - low) / (high - low),
                )
                for d in summary.days
                if d.average is not None
            ]
            colour = QColor(_colour(summary.source))
            painter.setPen(QPen(colour, 2))
            painter.setBrush(colour)
            painter.drawPolyline(points)
            for point in points if len(points) < 60 else ():
                painter.drawEllipse(point, 2.5, 2.5)
