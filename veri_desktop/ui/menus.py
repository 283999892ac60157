"""Menus and the command palette, both made from the table of commands."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QMenuBar, QWidget

from veri_desktop.ui.commands import COMMANDS, Actions, Command
from veri_desktop.ui.context import Context
from veri_desktop.ui.keys import key_cap
from veri_desktop.ui.widgets.picker import Option, Picker, matching


def add_command(menu: QMenu, command: Command, context: Context) -> QAction:
    # The key is only shown here. `KeyRouter` acts on it, as it knows when a key is text.
    action = menu.addAction(f"{command.title}\t{context.keymap.first_key(command.id)}")
    action.triggered.connect(lambda: context.command.emit(command.id))
    return action


class Menus:
    """Each menu is filled as it opens, with what can be done at that moment."""

    def __init__(
        self,
        bar: QMenuBar,
        context: Context,
        available: Callable[[], Actions],
        ticked: Callable[[], set[str]],
    ) -> None:
        self._context, self._available, self._ticked = context, available, ticked
        self._menus: dict[str, QMenu] = {}
        for title in dict.fromkeys(command.menu for command in COMMANDS if command.menu):
            self._menus[title] = menu = bar.addMenu(f"&{title}")
            menu.aboutToShow.connect(partial(self._fill, title))

    def show_for(self, screen: str) -> None:
        titles = {command.menu for command in COMMANDS if command.works_on(screen)}
        for title, menu in self._menus.items():
            menu.menuAction().setVisible(title in titles)

    def _fill(self, title: str) -> None:
        menu, available, ticked = self._menus[title], self._available(), self._ticked()
        menu.clear()
        for command in COMMANDS:
            if command.menu == title and command.id in available:
                action = add_command(menu, command, self._context)
                action.setCheckable(command.id in ticked)
                action.setChecked(command.id in ticked)


def open_palette(window: QWidget, context: Context, available: Actions, more: list[Option]) -> None:
    listed = sorted(
        (c for c in COMMANDS if c.menu and c.id in available), key=lambda c: c.screen == "app"
    )
    options = [
        Option(
            c.title, partial(context.command.emit, c.id), key_cap(context.keymap.first_key(c.id))
        )
        for c in listed
    ]
    Picker(window, "What do you want to do?", partial(matching, options + more))
