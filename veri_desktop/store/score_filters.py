"""A filter on scores, as SQL conditions."""

from collections.abc import Sequence
from typing import Any, get_args

from sqlalchemy import ColumnElement

from veri_desktop.domain.calibration import categories, has_pass_rule
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.reviews import Source
from veri_desktop.domain.score_configs import ScoreConfig
from veri_desktop.domain.selection import DEFAULT_APPLICATION, ScoreFilter
from veri_desktop.domain.wording import printable
from veri_desktop.store import score_configs
from veri_desktop.store.database import Transaction
from veri_desktop.store.steering import BY_ANSWER, unindexed
from veri_desktop.store.tables import scores, targets
from veri_desktop.store.targets import published

Conditions = list[ColumnElement[bool]]


def applications_called(name: str) -> list[str]:
    return [name, ""] if name == DEFAULT_APPLICATION else [name]


def versions(
    tx: Transaction, wanted: ScoreFilter, connection_id: str | None
) -> list[ScoreConfig] | None:
    """Those that the filter names. None if it takes any score config."""
    if wanted.evaluator is None:
        if wanted.evaluator_version:
            raise Invalid("A version needs the evaluator that it belongs to.")
        return None
    pin = wanted.evaluator
    if wanted.evaluator_version:
        pin = f"{pin.partition('@')[0]}@{wanted.evaluator_version}"
    config = score_configs.find(tx, pin, connection_id)
    found = [config] if "@" in pin else score_configs.versions(tx, config.id)
    if wanted.passed is not None and not any(has_pass_rule(version.spec) for version in found):
        raise Invalid(f"“{config.name}” has no pass rule, so its scores neither pass nor fail.")
    return found


def conditions(
    wanted: ScoreFilter,
    among: Sequence[ScoreConfig] | None,
    connection_id: str,
    *,
    per_target: bool = False,
) -> Conditions:
    """For a query that joins `scores` to `targets`, or a subquery that runs `per_target`."""
    where = [~scores.c.superseded, published(scores), targets.c.connection_id == connection_id]
    if among is not None:
        one_target = per_target or wanted.request_id or wanted.thread_id
        version_id = unindexed(scores.c.version_id) if one_target else scores.c.version_id
        where.append(version_id.in_([version.version_id for version in among]))
    return where + on_answers(wanted, among) + on_targets(wanted)


def current(among: Sequence[ScoreConfig], *sources: Source) -> list[Any]:
    """These versions' scores, hidden ones too, by way of the index of answers."""
    return [
        BY_ANSWER,
        scores.c.version_id.in_([version.version_id for version in among]),
        ~scores.c.superseded,
        scores.c.source.in_(sources or get_args(Source)),
    ]


def on_answers(wanted: ScoreFilter, among: Sequence[ScoreConfig] | None) -> Conditions:
    where = _on_numbers(wanted, among or [])
    if wanted.passed is not None:
        where.append(scores.c.passed == wanted.passed)
    if wanted.label is not None:
        # A boolean's label is stored as True or False.
        is_boolean = wanted.label in ("true", "false")
        spellings = [wanted.label, wanted.label.capitalize()] if is_boolean else [wanted.label]
        where.append(scores.c.label.in_(spellings))
    return where + _bounds(wanted)


def near_answers(wanted: ScoreFilter, among: Sequence[ScoreConfig]) -> Conditions:
    """Takes in all that `on_answers` does, from the index of answers alone where that can tell."""
    numbers = _on_numbers(wanted, among)
    return numbers + _bounds(wanted) if numbers else on_answers(wanted, among)


def _bounds(wanted: ScoreFilter) -> Conditions:
    numbers = within(scores.c.number, wanted.min, wanted.max)
    return numbers + within(scores.c.created_at, wanted.since, wanted.until)


def _on_numbers(wanted: ScoreFilter, among: Sequence[ScoreConfig]) -> Conditions:
    """What a label or a pass rule implies for the number, which unlike them is in an index."""
    specs = [version.spec for version in among]
    if (wanted.label is None and wanted.passed is None) or not specs:
        return []
    if not all(categories(spec) for spec in specs):
        return []
    numbers = {
        spec.number_of(answer)
        for spec in specs
        for answer in categories(spec)
        if wanted.passed in (None, spec.passes(answer))
        and (wanted.label is None or _loosely(wanted.label) == _loosely(str(answer)))
    }
    return [scores.c.number.in_(numbers)]


def _loosely(label: str) -> str:
    return printable(label).lower()


def within(column: ColumnElement[Any], low: Any, high: Any) -> Conditions:
    """Bounds are inclusive, and None is no bound."""
    return ([] if low is None else [column >= low]) + ([] if high is None else [column <= high])


def on_targets(wanted: ScoreFilter) -> Conditions:
    where: Conditions = []
    if wanted.target_type:
        where.append(targets.c.kind == wanted.target_type)
    if wanted.request_id is not None:
        where += [targets.c.kind == "trace", targets.c.external_id == wanted.request_id]
    if wanted.thread_id is not None:
        where += [targets.c.kind == "thread", targets.c.external_id == wanted.thread_id]
    if wanted.deployment_id is not None:
        where.append(targets.c.application.in_(applications_called(wanted.deployment_id)))
    if wanted.experiment_id is not None:
        where.append(targets.c.kind == "experiment_item")
        where.append(targets.c.application.in_(applications_called(wanted.experiment_id)))
    return where
