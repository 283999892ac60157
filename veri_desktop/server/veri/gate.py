"""A model's promotion gate. This server promotes nothing: it pins judges and warns about them."""

from collections.abc import Iterator
from typing import Annotated

from fastapi import Response
from pydantic import Field

from veri_desktop.domain.base import Named
from veri_desktop.domain.calibration import BAR
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.score_configs import ScoreConfig
from veri_desktop.domain.selection import Ordinal
from veri_desktop.domain.verdict import percent
from veri_desktop.domain.wire import Message
from veri_desktop.server.access import Caller
from veri_desktop.server.routing import ADMINS, reply, router, stamp
from veri_desktop.server.veri.evaluators import pin_of
from veri_desktop.store import gates, score_configs
from veri_desktop.store.database import Transaction
from veri_desktop.store.tables import LOCAL

admins = router(ADMINS, "/v1/models")

Rate = Annotated[float, Field(ge=0, le=1)]

_DEFAULTS: dict[str, Json] = {
    "dataset_snapshot_id": None,
    "evaluators": [],
    "thresholds": {},
    "trials": 1,
    "max_error_rate": 0.0,
    "min_valid_items": 1,
    "non_regression": True,
    "regression_tolerance": 0.0,
}


class GatePin(Message):
    evaluator_id: str  # Or its name.
    version: Ordinal | None = None


class GateChange(Message):
    enabled: bool | None = None
    dataset_snapshot_id: str | None = Field(default=None, max_length=300)
    evaluators: list[GatePin] | None = Field(default=None, max_length=50)
    thresholds: dict[str, Rate] | None = Field(default=None, max_length=50)
    trials: int | None = Field(default=None, ge=1, le=10)
    max_error_rate: Rate | None = None
    min_valid_items: Ordinal | None = None
    non_regression: bool | None = None
    regression_tolerance: Rate | None = None


@admins.get("/{model}/gate")
def get_gate(call: Caller, model: str) -> Response:
    with call.site.read() as tx:
        return reply(_shape(tx, Named.checked(name=model).name))


@admins.patch("/{model}/gate")
def change_gate(call: Caller, model: str, body: GateChange) -> Response:
    """Each field given replaces the stored one."""
    with call.site.write(alone=True) as tx:
        model = Named.checked(name=model).name
        settings = _DEFAULTS | gates.get(tx, model)[0] | body.model_dump(exclude_none=True)
        pins = [_pinned(tx, pin) for pin in settings["evaluators"]]
        ids = {pin.id for pin in pins}
        if len(ids) < len(pins):
            raise Invalid("An evaluator is pinned twice.")
        settings["evaluators"] = [{"evaluator_id": pin.id, "version": pin.version} for pin in pins]
        rates = {score_configs.find(tx, k, LOCAL).id: r for k, r in settings["thresholds"].items()}
        if body.thresholds and rates.keys() - ids:
            raise Invalid("A threshold is for an evaluator that the gate does not pin.")
        settings["thresholds"] = {key: rate for key, rate in rates.items() if key in ids}
        gates.save(tx, model, settings)
    return get_gate(call, model)


def _pinned(tx: Transaction, pin: Json) -> ScoreConfig:
    return score_configs.find(tx, pin_of(pin["evaluator_id"], pin.get("version")), LOCAL)


def _shape(tx: Transaction, model: str) -> Json:
    settings, updated_at = gates.get(tx, model)
    pins = [_pinned(tx, pin) for pin in settings.get("evaluators", ())]
    judges = [pin for pin in pins if pin.spec.method == "llm_judge" and pin.spec.type != "text"]
    return {
        "model": model,
        "enabled": settings.pop("enabled", False),
        "config": settings or None,
        "updated_at": stamp(updated_at),
        "latest_production_experiment": None,
        "judge_human_agreement": [entry for pin in judges for entry in _agreement(tx, pin)],
    }


def _agreement(tx: Transaction, pin: ScoreConfig) -> Iterator[Json]:
    """One entry for each model or key that has scored this version."""
    from veri_desktop.store import calibration  # NumPy, in a worker that may never need it.

    ratings, newest = calibration.judged(tx, f"{pin.id}@{pin.version}")
    for verdicts in ratings.judges or [newest]:
        figures, warning = ratings.figures(verdicts), None
        if figures.warning and figures.agreement is not None:
            warning = (
                f"{pin.pin} agrees with people on {percent(figures.agreement)} of {figures.n:,} "
                f"shared targets, below {percent(BAR)}. Do not rely on it yet."
            )
        yield {
            "evaluator_id": pin.id,
            "name": pin.name,
            "version": pin.version,
            "judge": verdicts.judge.name or None,
            "n": figures.n,
            "agreement": figures.agreement,
            "kappa": figures.kappa,
            "warning": warning,
        }
