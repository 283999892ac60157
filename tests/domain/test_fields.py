from datetime import UTC, datetime

import pytest

from veri_desktop.domain import exact_json, records
from veri_desktop.domain.fields import as_milliseconds, as_number
from veri_desktop.domain.targets import ABSENT
from veri_desktop.domain.times import as_nanoseconds, as_time


@pytest.mark.parametrize(
    ("record", "parts"),
    [
        ({"user": "u1", "customerQuestion": "q", "Golden Response": "e"}, ("q", ABSENT, "e")),
        ({"prompt": "q", "expected_answer": "e", "bot_answer": "a"}, ("q", "a", "e")),
        ({"human": "q", "assistant": "a"}, ("q", "a", ABSENT)),
        ({"human": "Good", "output": "a"}, (ABSENT, "a", ABSENT)),
        (
            {"prompt": "q", "response_a": 1, "response_b": 2},
            ("q", {"response_a": 1, "response_b": 2}, ABSENT),
        ),
        (
            {"instruction": "i", "input": "q", "output": "a"},
            ({"instruction": "i", "input": "q"}, "a", ABSENT),
        ),
        ({"n": 1, "row": {"question": "q", "answer": "a"}}, ("q", "a", ABSENT)),
        ({"staff": [{"role": "admin", "content": "x"}]}, (ABSENT, ABSENT, ABSENT)),
    ],
)
def test_fields_are_known_by_their_names(record, parts):
    target = records.target_of(record, exact_json.dumps(record), records.locate(record, {}))
    read = target.content.read(blind=True)
    assert (read.input, read.output, read.expected) == parts


@pytest.mark.parametrize(
    "written",
    [
        *("2026-03-21T15:00:00Z", "2026-03-21 16:00+01:00", "2026/03/21 15:00:00 UTC"),
        *("21/03/2026 15:00", "3/21/2026 3:00:00 PM", "21.03.2026 15:00"),
        *("21 March 2026 15:00", "Mar 21, 2026, 3:00 pm", "46102.625"),
        *(1774105200, 1774105200.0, 1774105200000, "1774105200000000", 1774105200 * 10**9),
    ],
)
def test_a_time_is_read_in_any_clear_spelling(written):
    assert as_time(as_nanoseconds(written)) == datetime(2026, 3, 21, 15, tzinfo=UTC)


@pytest.mark.parametrize("written", ["01/02/2026", "31.02.2026", "Moo 1, 2026", 1.5, True, 10**19])
def test_an_unclear_time_is_none(written):
    assert as_nanoseconds(written) is None


def test_amounts_are_read_as_spreadsheets_write_them():
    assert {as_number(text) for text in ("$1,200.5", "1.200,5 €", "1 200,5", "１２００．５")} == {
        1200.5
    }
    assert {as_number(text) for text in ("1,200", "NaN", "about 2")} == {None}


@pytest.mark.parametrize(
    ("written", "unit", "milliseconds"),
    [("1.5", "s", 1500), ("1201.5 ms", "ms", 1201.5), ("250ms", "s", 250), ("1,5 s", "ms", 1500)],
)
def test_a_unit_beside_a_duration_wins(written, unit, milliseconds):
    assert as_milliseconds(written, unit) == milliseconds
