"""Choosing a queue or a dataset to send something to."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from veri_desktop.domain.targets import TargetKind
from veri_desktop.store import datasets, items, queues
from veri_desktop.store.database import Transaction
from veri_desktop.store.tables import LOCAL
from veri_desktop.ui.context import Context
from veri_desktop.ui.widgets.picker import Option, Picker, matching


def pick_queue(
    parent: QWidget, context: Context, kind: TargetKind, target_id: Callable[[Transaction], str]
) -> None:
    noun = kind.replace("_", " ")

    def add(queue_id: str) -> None:
        with context.database.write() as tx:
            queue = queues.get(tx, queue_id)
            added = items.add(tx, queue, [target_id(tx)], {"by": "targets"})
        context.changed.emit()
        context.said.emit(f"This {noun} {'is now' if added else 'was already'} in “{queue.name}”.")

    def make_one() -> None:
        from veri_desktop.ui.queues.editor import QueueEditor

        editor = QueueEditor(parent, context, on_saved=add)
        editor.target_type.setCurrentIndex(editor.target_type.findData(kind))

    with context.database.read() as tx:
        fitting = [
            s.queue for s in queues.summaries(tx, connection_id=LOCAL) if s.queue.takes(kind)
        ]
    options = [Option(queue.name, partial(add, queue.id)) for queue in fitting]
    options.append(Option("New queue…", make_one))
    Picker(parent.window(), f"Add this {noun} to which queue?", partial(matching, options))


def pick_dataset(
    parent: QWidget,
    context: Context,
    question: str,
    choose: Callable[[str], object],
    *,
    connection_id: str = LOCAL,
    first: str | None = None,
    more: Sequence[Option] = (),
) -> None:
    """Offers the datasets that take eval rows, and a new one under the name being typed."""
    with context.database.read() as tx:
        names = [d.name for d in datasets.listing(tx, connection_id) if d.format in (None, "eval")]
    names.sort(key=lambda name: name != first)
    pick_name(parent, question, names, choose, noun="dataset", usual="golden", more=more)


def pick_name(
    parent: QWidget,
    question: str,
    names: Sequence[str],
    choose: Callable[[str], object],
    *,
    noun: str,
    usual: str,
    more: Sequence[Option] = (),
) -> None:
    """Offers `names`, and a new one as it is typed. With no names, it suggests `usual`."""
    known = [Option(name, partial(choose, name)) for name in names]

    def options_for(typed: str) -> list[Option]:
        options, new = matching(known, typed), typed.strip() or ("" if names else usual)
        if new and new.casefold() not in map(str.casefold, names):
            options.append(Option(f"New {noun} “{new}”", partial(choose, new)))
        return [*options, *more]

    picker = Picker(parent.window(), question, options_for)
    picker.box.setPlaceholderText(f"Type a name to find a {noun}, or to make one")
