"""`queues define`: a queue on a server, including one that has no queues of its own."""

from dataclasses import replace
from typing import Annotated, Literal

from typer import Argument, Option

from veri_desktop.cli.common import opened
from veri_desktop.cli.output import say
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.queues import QueueSettings
from veri_desktop.domain.remote import Connection
from veri_desktop.store import connections, score_configs

Instructions = Annotated[str | None, Option(help="Markdown shown with every item.")]
ReviewsPerItem = Annotated[int | None, Option(help="How many people review each item. At first 1.")]
Dataset = Annotated[str | None, Option(metavar="NAME", help="The dataset that takes corrections.")]


def define(
    name: Annotated[str, Argument(metavar="NAME", help="What the queue is called.")],
    on: Annotated[str, Option(metavar="CONNECTION", help="The server.")],
    configs: Annotated[
        list[str] | None,
        Option("--score-config", metavar="CONFIG", help="One of the server's. Repeat for each."),
    ] = None,
    fields: Annotated[
        list[str] | None,
        Option("--set", metavar="FIELD=VALUE", help="What the server asks, such as project."),
    ] = None,
    target_type: Annotated[
        Literal["trace", "span", "thread"] | None,
        Option(help="What its items are. At first trace."),
    ] = None,
    instructions: Instructions = None,
    reviews_per_item: ReviewsPerItem = None,
    dataset: Dataset = None,
) -> None:
    """Create a queue of a connected server's items, or change the one of that name."""
    from veri_desktop.domain.remote import RemoteQueue
    from veri_desktop.store import cache
    from veri_desktop.sync import managing

    settings = {
        "target_type": target_type,
        "instructions": instructions,
        "reviews_per_item": reviews_per_item,
        "dataset": dataset,
    }
    changes = {setting: value for setting, value in settings.items() if value is not None}
    with opened(None) as database:
        with database.read() as tx:
            server = connections.find(tx, on)
            known = (cache.queue(tx, each) for each in cache.queue_ids(tx, server.id))
            queue = next((q for q in known if q.settings.name.casefold() == name.casefold()), None)
            chosen = [score_configs.find(tx, pin, server.id).version_id for pin in configs or ()]
            pins = tuple(map(cache.configs(tx, chosen).__getitem__, dict.fromkeys(chosen)))
        queue = queue or RemoteQueue("", QueueSettings.checked(name=name), ())
        queue = replace(
            queue,
            settings=queue.settings.changed(**changes),
            pins=pins or queue.pins,
            definition=queue.definition | _definition(server, fields or []),
        )
        managing.save_queue(database, server.id, queue, {})
    say(f"Saved the queue “{name}” on {server.name}.")


def _definition(server: Connection, fields: list[str]) -> dict[str, str]:
    asked, given = [field.name for field in server.account.queue_fields], {}
    for field in fields:
        name, equals, value = field.partition("=")
        if not equals or name.lower() not in asked:
            takes = " and ".join(f"{each}=…" for each in asked) or "nothing"
            raise Invalid(f"On {server.name}, --set takes {takes}.")
        given[name.lower()] = value
    return given
