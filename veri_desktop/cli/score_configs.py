"""`score-configs`: the questions that reviewers answer."""

import csv
from dataclasses import dataclass
from typing import Annotated, Any

from typer import Argument, Option

from veri_desktop.cli.common import (
    ArchivedOption,
    ConfigArgument,
    DatabaseOption,
    JsonOption,
    RestoreOption,
    given_in,
    group,
    reading,
    with_shared_options,
    writing,
)
from veri_desktop.cli.output import say, say_json, say_table
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.score_configs import (
    ConfigSpec,
    Scope,
    ScoreConfig,
    ScoreType,
    numbered_labels,
)
from veri_desktop.store import connections, score_configs

app = group("score-configs", "Define the questions that reviewers answer.")

Name = Annotated[str, Argument(metavar="NAME", help="What the score config is called.")]


@dataclass(frozen=True)
class Settings:
    description: Annotated[str | None, Option(help="What reviewers are asked.")] = None
    labels: Annotated[
        str | None, Option(help="Categorical: Bad=0,Average=1,Good=2, or just names.")
    ] = None
    pass_labels: Annotated[
        str | None, Option(help="Categorical: the labels that count as a pass.")
    ] = None
    ordered: Annotated[
        bool | None, Option("--ordered/--unordered", help="Categorical: the labels form a scale.")
    ] = None
    pass_when: Annotated[
        str | None, Option(metavar="true|false", help="Boolean: the passing answer.")
    ] = None
    min: Annotated[float | None, Option("--min", help="Numeric: the lowest answer.")] = None
    max: Annotated[float | None, Option("--max", help="Numeric: the highest answer.")] = None
    pass_threshold: Annotated[float | None, Option(help="Numeric: the pass mark.")] = None
    higher_is_better: Annotated[
        bool | None,
        Option("--higher-is-better/--lower-is-better", help="Which side of the mark passes."),
    ] = None


@app.command()
@with_shared_options
def create(
    name: Name,
    type: Annotated[ScoreType, Option(help="The kind of answer.")],
    options: Settings,
    scope: Annotated[Scope, Option(help="A queue of threads needs thread.")] = "single_turn",
    as_json: JsonOption = False,
    database: DatabaseOption = None,
) -> None:
    """Create a score config."""
    spec = ConfigSpec.checked(type=type, scope=scope, **_settings(options))
    with writing(database) as tx:
        config = score_configs.create(tx, name, spec)
    _announce("Created", config, as_json)


@app.command()
@with_shared_options
def edit(
    name: Name,
    options: Settings,
    as_json: JsonOption = False,
    database: DatabaseOption = None,
) -> None:
    """Make the next version. Queues and answers keep the version they have."""
    changes = _settings(options)
    with writing(database) as tx:
        before = score_configs.find(tx, name)
        config = score_configs.revise(tx, before.id, before.spec.changed(**changes))
    _announce(
        "Saved" if config.version > before.latest_version else "No change to", config, as_json
    )


@app.command("list")
def list_configs(
    include_archived: ArchivedOption = False,
    as_json: JsonOption = False,
    database: DatabaseOption = None,
) -> None:
    """List the latest version of each score config."""
    with reading(database) as tx:
        configs = score_configs.latest(tx, include_archived=include_archived)
        servers = {
            config.id: server.name
            for server in connections.listing(tx)
            for config in score_configs.latest(tx, include_archived=True, connection_id=server.id)
        }
    if as_json:
        say_json([_described(c) | {"connection": servers.get(c.id, "local")} for c in configs])
    else:
        _table(configs, servers)


@app.command()
def show(
    name: ConfigArgument, as_json: JsonOption = False, database: DatabaseOption = None
) -> None:
    """Show a score config with all its versions."""
    with reading(database) as tx:
        config = score_configs.find(tx, name)
        versions = score_configs.versions(tx, config.id)
    if as_json:
        say_json(_described(config) | {"versions": [_described(version) for version in versions]})
    else:
        _table(versions, {})


@app.command()
def archive(
    name: Name,
    restore: RestoreOption = False,
    database: DatabaseOption = None,
) -> None:
    """Keep a score config out of new queues. Queues that use it carry on."""
    with writing(database) as tx:
        config = score_configs.find(tx, name)
        score_configs.set_archived(tx, config.id, not restore)
    say(f"{'Restored' if restore else 'Archived'} “{config.name}”.")


def _described(config: ScoreConfig) -> dict[str, Any]:
    names = ("id", "name", "version", "latest_version", "created_at", "archived_at")
    return {name: getattr(config, name) for name in names} | config.spec.model_dump()


def _settings(options: Settings) -> dict[str, Any]:
    """Those that were given, as `ConfigSpec` takes them."""
    given = given_in(options)
    if "labels" in given:
        given["labels"] = numbered_labels(_listed(given["labels"]))
    if "pass_labels" in given:
        given["pass_labels"] = _listed(given["pass_labels"])
    if "pass_when" in given:
        given["pass_when"] = ConfigSpec(type="boolean").parse(given["pass_when"])
        if given["pass_when"] is None:
            raise Invalid("--pass-when takes true or false.")
    return given


def _listed(text: str) -> tuple[str, ...]:
    """Splits at commas, except inside double quotes."""
    rows = csv.reader(text.splitlines(), skipinitialspace=True)
    return tuple(entry.strip() for row in rows for entry in row if entry.strip())


def _announce(verb: str, config: ScoreConfig, as_json: bool) -> None:
    if as_json:
        say_json(_described(config))
    else:
        say(f"{verb} {config.pin}: {config.spec.allowed}.")


def _table(configs: list[ScoreConfig], servers: dict[str, str]) -> None:
    def name(config: ScoreConfig) -> str:
        return f"{servers[config.id]}/{config.pin}" if config.id in servers else config.pin

    rows = [
        (
            name(c),
            c.spec.type,
            c.spec.allowed,
            _pass_rule(c.spec),
            c.spec.description,
            c.archived_at,
        )
        for c in configs
    ]
    header = ("name", "type", "answers", "passes", "description", "archived")
    say_table(header, rows, "There are no score configs yet.")


def _pass_rule(spec: ConfigSpec) -> str:
    if spec.pass_threshold is not None:
        return f"{spec.pass_threshold:g} or {'more' if spec.higher_is_better else 'less'}"
    return ", ".join(spec.pass_labels) if spec.pass_when is None else str(spec.pass_when).lower()
