"""A score config in plain words."""

from veri_desktop.domain.score_configs import ConfigSpec
from veri_desktop.domain.wording import plain_number

TYPES: dict[object, str] = {
    "categorical": "One of several labels",
    "boolean": "True or false",
    "numeric": "A number",
    "text": "Text",
}
SCOPES: dict[object, str] = {"single_turn": "One answer", "thread": "A whole thread"}


def answers(spec: ConfigSpec) -> str:
    if spec.type == "categorical":
        return ", ".join(label.name for label in spec.labels)
    return "{} to {}".format(*spec.bounds) if spec.type == "numeric" else TYPES[spec.type]


def pass_rule(spec: ConfigSpec) -> str:
    if spec.pass_threshold is not None:
        return (
            f"{plain_number(spec.pass_threshold)} or {'more' if spec.higher_is_better else 'less'}"
        )
    return ", ".join(spec.pass_labels) if spec.pass_when is None else str(spec.pass_when)
