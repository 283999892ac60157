"""Menus and the command palette, both made from the table of commands."""

import sys
from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QMenuBar, QWidget

from veri_desktop.ui.commands import COMMANDS, Actions, Command
from veri_desktop.ui.context import Context
from veri_desktop.ui.keys import key_cap
from veri_desktop.ui.widgets.picker import Option, Picker, matching

# macOS moves these into the application's own menu. Left to guess, Qt goes by an entry's words.
_ROLES = {"app.about": QAction.MenuRole.AboutRole, "app.quit": QAction.MenuRole.QuitRole}


def add_command(menu: QMenu, command: Command, context: Context) -> QAction:
    # The key is only shown here. `KeyRouter` acts on it, as it knows when a key is text.
    key = context.keymap.first_key(command.id)
    action = QAction(f"{command.title}\t{key_cap(key) if sys.platform == 'darwin' else key}", menu)
    action.setMenuRole(_ROLES.get(command.id, QAction.MenuRole.NoRole))
    menu.addAction(action)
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
            if sys.platform == "darwin":
                # It hides an empty menu, and needs About and Quit before any menu has opened.
                for command in COMMANDS:
                    if command.menu == title:
                        add_command(menu, command, context)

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
