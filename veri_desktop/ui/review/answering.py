"""Turns keys and clicks into answers on the sheet, and keeps the panel and the focus in step."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from veri_desktop.domain.score_configs import Answer
from veri_desktop.ui.commands import Actions
from veri_desktop.ui.review.panel import Panel
from veri_desktop.ui.review.sheet import Sheet, keyed_answers


class Answering(QObject):
    edited = Signal()
    finished = Signal()  # The last answer has just been given.

    def __init__(self, screen: QWidget, panel: Panel, sheet: Callable[[], Sheet]) -> None:
        super().__init__(screen)
        self._screen, self._panel, self._sheet = screen, panel, sheet
        panel.chosen.connect(self._choose)
        panel.typed.connect(self._type)
        panel.pressed.connect(self._activate)

    @property
    def sheet(self) -> Sheet:
        return self._sheet()

    def commands(self) -> Actions:
        return {
            **{f"review.digit_{n}": partial(self._press_digit, n) for n in range(10)},
            "review.true": partial(self._press_truth, True),
            "review.false": partial(self._press_truth, False),
            "review.decimal": self._open_decimal,
            "review.clear": self._clear,
            "review.up": partial(self._move, -1),
            "review.down": partial(self._move, 1),
        }

    def focus_active(self) -> None:
        control = self._panel.controls[self.sheet.active]
        if control.box and not control.buttons:
            control.focus_box()
        else:
            self._screen.setFocus()
        self._panel.show_active(self.sheet.active)

    def _choose(self, index: int, answer: Answer) -> None:
        was_last = self.sheet.choose(index, answer)
        self._panel.show_sheet(self.sheet)
        if self.sheet.answer(self.sheet.active) is None:
            self.focus_active()
        else:
            self._screen.setFocus()
        self.edited.emit()
        if was_last:
            self.finished.emit()

    def _type(self, index: int, text: str) -> None:
        self.sheet.set_answer(index, text)
        self._panel.controls[index].show_answer(text or None, in_box=True)
        self._panel.show_active(index)
        self.edited.emit()

    def _activate(self, index: int) -> None:
        self.sheet.active = index
        self.focus_active()

    def _move(self, offset: int) -> None:
        self.sheet.move(offset)
        self.focus_active()

    def _press_digit(self, digit: int) -> None:
        index, control = self.sheet.active, self._panel.controls[self.sheet.active]
        keyed = keyed_answers(control.config.spec)
        if digit in keyed:
            self._choose(index, keyed[digit])
        elif not keyed:
            self.focus_active()
            control.start_with(str(digit))

    def _press_truth(self, answer: bool) -> None:
        if self.sheet.questions[self.sheet.active].spec.type == "boolean":
            self._choose(self.sheet.active, answer)

    def _open_decimal(self) -> None:
        if (index := self.sheet.question_for_decimal()) is not None:
            whole = self.sheet.answer(index)
            self._activate(index)
            self._panel.controls[index].start_with(f"{whole}." if isinstance(whole, int) else "")

    def _clear(self) -> None:
        self.sheet.set_answer(self.sheet.active, None)
        self._panel.show_sheet(self.sheet)
        self.edited.emit()
