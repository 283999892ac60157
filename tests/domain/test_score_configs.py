import pytest

from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.score_configs import ConfigSpec, numbered_labels, parse_number

LABELS = numbered_labels(["Bad", "Good"])


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"type": "categorical", "labels": LABELS[:1]}, "at least two labels"),
        ({"type": "categorical", "labels": numbered_labels(["a", "A"])}, "appears twice"),
        (
            {"type": "categorical", "labels": LABELS, "pass_labels": ["Fine"]},
            "not one of the labels",
        ),
        ({"type": "numeric", "min": 1}, "a minimum and a maximum"),
        ({"type": "numeric", "min": 0, "max": float("inf")}, "finite"),
        ({"type": "numeric", "min": 0, "max": 1, "pass_threshold": 2}, "pass mark"),
        ({"type": "boolean", "min": 0}, "is for numeric"),
    ],
)
def test_a_config_that_makes_no_sense_says_why(fields, cause):
    with pytest.raises(Invalid, match=cause):
        ConfigSpec.checked(**fields)


def test_pass_rules():
    risk = ConfigSpec(type="numeric", min=0, max=1, pass_threshold=0.5, higher_is_better=False)
    assert [risk.passes(answer) for answer in (0, 0.5, 0.6)] == [True, True, False]
    assert ConfigSpec(type="boolean", pass_when=False).passes(False) is True
    assert (
        ConfigSpec(type="categorical", labels=LABELS, pass_labels=["Good"]).passes("Bad") is False
    )
    assert ConfigSpec(type="categorical", labels=LABELS).passes("Bad") is None


@pytest.mark.parametrize(
    ("text", "number"),
    [("4.0", 4), (" 0,5", 0.5), ("0,125", 0.125), ("1,000", None), ("nan", None), ("", None)],
)
def test_numbers_as_people_type_them(text, number):
    assert parse_number(text) == number


def test_labels_count_from_zero_unless_numbered():
    labels = numbered_labels(["Bad", " Good = 2.5", ">=5"])
    assert [(label.name, label.value) for label in labels] == [
        ("Bad", 0),
        ("Good", 2.5),
        (">=5", 2),
    ]
