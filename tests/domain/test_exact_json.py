import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from veri_desktop.domain import exact_json
from veri_desktop.domain.errors import Invalid

numbers = st.from_regex(
    r"-?(0|[1-9][0-9]{0,25})(\.[0-9]{1,25})?([eE][+-]?[0-9]{1,3})?", fullmatch=True
)
strings = st.text().map(lambda text: json.dumps(text, ensure_ascii=False))
documents = st.recursive(
    numbers | strings | st.sampled_from(["true", "false", "null"]),
    lambda inner: (
        st.lists(inner).map(lambda values: f"[{', '.join(values)}]")
        | st.lists(st.tuples(st.sampled_from("abc"), inner)).map(
            lambda pairs: "{" + ", ".join(f'"{key}": {value}' for key, value in pairs) + "}"
        )
    ),
    max_leaves=12,
)


@given(documents)
def test_digits_key_order_and_repeated_keys_come_back_unchanged(text):
    assert exact_json.dumps(exact_json.loads(text)) == text


@given(documents)
def test_the_quick_encoding_differs_only_in_spaces(text):
    assert (
        exact_json.dumps(exact_json.loads(exact_json.encoded(exact_json.loads(text)).decode()))
        == text
    )


@given(st.floats(allow_nan=False, allow_infinity=False).map(repr))
def test_the_quick_encoding_spells_every_float_as_it_came(text):
    assert exact_json.encoded(exact_json.loads(text)) == text.encode()


@pytest.mark.parametrize(
    "text",
    ["1e-07", "1e-05", "1e+16", "0.0001", "9" * 30, "1e400", "-0", "NaN", '"\\ud83d"', "9" * 5000],
)
def test_values_that_python_would_change_or_choke_on(text):
    assert exact_json.dumps(exact_json.loads(text)).encode() == text.encode()
    assert exact_json.encoded(exact_json.loads(text)) == text.encode()


@pytest.mark.parametrize("depth", [257, 100_000])
def test_nesting_past_the_limit_is_refused(depth):
    assert exact_json.loads("[" * 256 + "]" * 256)
    with pytest.raises(Invalid, match="256 levels"):
        exact_json.loads("[" * depth + "]" * depth)
    with pytest.raises(Invalid, match="256 levels"):
        exact_json.loads('{"a":' + "[" * (depth - 1) + "]" * (depth - 1) + ',"a":1}')


def test_json_in_a_string_is_found_however_often_it_was_encoded():
    assert exact_json.embedded(json.dumps(json.dumps({"a": 1}))) == {"a": 1}
    assert [exact_json.embedded(text) for text in ('"hello"', '{"a":', "12")] == [None] * 3
