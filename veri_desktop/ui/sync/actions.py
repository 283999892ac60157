"""The window's commands about servers. Each is offered only where it can be done."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from veri_desktop.domain.errors import VeriError
from veri_desktop.domain.filters import TraceFilter
from veri_desktop.domain.queues import Queue
from veri_desktop.domain.remote import Connection
from veri_desktop.domain.score_configs import ScoreConfig
from veri_desktop.domain.wording import counted
from veri_desktop.store import cache, cached_items, queues, users
from veri_desktop.store.tables import LOCAL
from veri_desktop.ui.commands import Actions
from veri_desktop.ui.context import Context
from veri_desktop.ui.jobs import Job
from veri_desktop.ui.widgets.dialogs import Question
from veri_desktop.ui.widgets.picker import Option, Picker, matching


def available(window: QWidget, context: Context, queue_id: str | None, owner: str) -> Actions:
    """`owner` is the id of the queue's connection."""
    sync = context.sync
    actions: dict[str, Callable[[], object]] = {"app.people": partial(_people, window, context)}
    if sync.statuses:
        actions["app.sync_now"] = partial(_sync_now, window, context)

    def on_one(servers: Sequence[Connection], then: Callable[[Connection], object]) -> None:
        _on_one(window, [Option(server.name, partial(then, server)) for server in servers])

    if able := sync.able_to("manage_queues"):
        actions["app.new_server_queue"] = partial(
            on_one, able, partial(_new_queue, window, context)
        )
    if able := sync.able_to("manage_configs"):
        new_config = partial(_new_config, window, context)
        actions["app.new_server_config"] = partial(on_one, able, new_config)
    if queue_id and owner == LOCAL and (able := sync.able_to("publish")):
        publish = partial(_ask_to_publish, window, context, queue_id)
        actions["app.publish"] = partial(on_one, able, publish)
    if queue_id and owner == LOCAL:
        actions["app.fill_queue"] = partial(_fill, window, context, queue_id)
    if queue_id and (status := sync.statuses.get(owner)):
        server = status.connection
        actions["app.take_offline"] = partial(_take_offline, window, context, queue_id, server)
        if queue_id in status.offline:
            actions["app.give_back"] = partial(_ask_to_give_back, window, context, queue_id)
        if server.can("fill"):
            actions["app.fill_queue"] = partial(_fill, window, context, queue_id)
        if server.can("results"):
            actions["app.team_results"] = partial(fetch_results, window, context, queue_id)
    return actions


# Dialogs and the engine are imported when first needed, to keep them off the start-up path.
def connect(window: QWidget, context: Context, known: Connection | None = None) -> None:
    from veri_desktop.ui.sync.connect import ConnectDialog

    ConnectDialog(window, context, known)


def _sync_now(window: QWidget, context: Context) -> None:
    for status in context.sync.statuses.values():
        if status.connection.state == "signed_out":
            connect(window, context, status.connection)
            break
    context.sync.hurry()


def _people(window: QWidget, context: Context) -> None:
    from veri_desktop.ui.sync.people import PeopleDialog

    show = partial(PeopleDialog, window, context)
    options = [
        Option(server.name, partial(show, server)) for server in context.sync.able_to("users")
    ]
    with context.database.read() as tx:
        if not options or users.listing(tx):
            options.append(Option("This computer’s own", partial(show, None)))
    _on_one(window, options)


def _on_one(window: QWidget, servers: Sequence[Option]) -> None:
    if len(servers) == 1:
        servers[0].choose()
    else:
        Picker(window, "On which server?", partial(matching, servers))


def _fill(window: QWidget, context: Context, queue_id: str) -> None:
    from veri_desktop.ui.traces.fill_dialog import FillDialog

    queue = _queue(context, queue_id)
    FillDialog(window, context, TraceFilter(kinds=(queue.settings.target_type,)), queue=queue)


def _new_queue(window: QWidget, context: Context, server: Connection) -> None:
    from veri_desktop.ui.queues.editor import QueueEditor

    QueueEditor(window, context, server=server)


def _new_config(window: QWidget, context: Context, server: Connection) -> None:
    from veri_desktop.ui.configs.editor import ConfigEditor

    ConfigEditor(window, context, server=server)


def _queue(context: Context, queue_id: str) -> Queue:
    with context.database.read() as tx:
        return queues.get(tx, queue_id)


def _take_offline(window: QWidget, context: Context, queue_id: str, server: Connection) -> None:
    from veri_desktop.ui.sync.offline import TakeOfflineDialog

    TakeOfflineDialog(window, context, _queue(context, queue_id), server)


def _ask_to_give_back(window: QWidget, context: Context, queue_id: str) -> None:
    def give_back() -> None:
        with context.database.write() as tx:
            count = cached_items.give_back(tx, queue_id, offline_too=True)
        context.changed.emit()
        context.said.emit(f"Gave back {counted(count, 'item')}.")

    message = (
        "The items that you have not started leave this computer, and others can take them. "
        "Your reviews and drafts stay."
    )
    Question(window, "Give back untouched items?", message, "Give them back", give_back)


def _start(
    window: QWidget,
    context: Context,
    title: str,
    work: Callable[..., Any],
    arguments: tuple[Any, ...],
    said: Callable[[Any], str],
) -> None:
    def succeeded(result: Any) -> None:
        context.changed.emit()
        context.said.emit(said(result))

    def failed(error: VeriError) -> None:
        context.changed.emit()
        if error.code == "cancelled":
            context.said.emit("Stopped. What had been copied is kept.")
        else:
            Question(window, "That did not work", str(error))

    context.jobs.start(Job(title, work, (*arguments, context.sync.keys), succeeded, failed))


def fetch_results(window: QWidget, context: Context, queue_id: str) -> None:
    from veri_desktop.sync.results import fetch

    _start(window, context, "Getting the results", fetch, (queue_id,), lambda got: got.summary)


def _ask_to_publish(window: QWidget, context: Context, queue_id: str, server: Connection) -> None:
    from veri_desktop.sync.managing import publish

    name = _queue(context, queue_id).name
    message = (
        f"Its items, with all their content, its questions, its judges’ scores and your own "
        f"reviews are copied to {server.url}, where every reviewer can open them until you "
        "assign it. The queue on this computer stays as it is."
    )
    arguments = (f"Publishing {name}", publish, (queue_id, server.id))
    start = partial(_start, window, context, *arguments, lambda published: published.summary)
    Question(window, f"Publish “{name}” to {server.name}?", message, "Publish", start)


def archive_queue(window: QWidget, context: Context, queue: Queue, server: Connection) -> None:
    from veri_desktop.sync.managing import save_queue

    with context.database.read() as tx:
        changed = replace(cache.queue(tx, queue.id), archived=not queue.archived_at)
    verb = "Restore" if queue.archived_at else "Archive"
    arguments = ("Saving", save_queue, (server.id, changed))
    start = partial(_start, window, context, *arguments, lambda _: f"{verb}d “{queue.name}”.")
    message = f"This changes it for everyone on {server.name}."
    Question(window, f"{verb} “{queue.name}”?", message, verb, start)


def archive_config(
    window: QWidget, context: Context, config: ScoreConfig, server: Connection
) -> None:
    from veri_desktop.sync.managing import save_config

    with context.database.read() as tx:
        (there,) = cache.configs(tx, [config.version_id]).values()
    verb = "Restore" if there.archived else "Archive"
    arguments = ("Saving", save_config, (server.id, replace(there, archived=not there.archived)))
    start = partial(_start, window, context, *arguments, lambda _: f"{verb}d “{config.name}”.")
    message = f"This changes it for everyone on {server.name}."
    Question(window, f"{verb} “{config.name}”?", message, verb, start)
