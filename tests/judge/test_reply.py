import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.build import CORRECT, HELPFUL, TONE
from veri_desktop.domain.errors import Invalid
from veri_desktop.judge import reply


@pytest.mark.parametrize(
    ("spec", "text", "expected"),
    [
        (CORRECT, '{"reasoning": "Wrong sum.", "verdict": false}', (False, "Wrong sum.")),
        (CORRECT, " Yes.", (True, None)),
        (HELPFUL, '{"verdict": 0}', (0, None)),
        (HELPFUL, '{"verdict": 4.50}', (4.5, None)),
        (TONE, 'Here {is} mine:\n```json\n{"verdict": "good"}\n```', ("Good", None)),
        (TONE, '<think>{"verdict": "Bad"}?</think>\n{"verdict": "Good"}', ("Good", None)),
    ],
)
def test_replies_that_hold_one_verdict(spec, text, expected):
    assert reply.read(spec, text) == expected


@pytest.mark.parametrize(
    ("spec", "text"),
    [
        (CORRECT, "It is not true that this is false."),
        (CORRECT, '{"verdict": null}'),
        (CORRECT, '{"verdict": true} or {"verdict": false}'),
        (CORRECT, '{"verdict": true, "verdict": false}'),
        (CORRECT, '<think>Perhaps {"verdict": true}'),
        (HELPFUL, '{"verdict": 6}'),
        (HELPFUL, '{"verdict": true}'),
        (HELPFUL, "4/5"),
        (TONE, "Not Good"),
        (TONE, '{"verdict": "Goo'),
    ],
)
def test_anything_else_is_never_guessed_at(spec, text):
    with pytest.raises(Invalid):
        reply.read(spec, text)


@given(st.lists(st.sampled_from(['{"verdict":', "}", "{", "4", "NaN", '"', "```", "[", "\0", " "])))
def test_any_reply_gives_an_allowed_answer_or_an_error(pieces):
    try:
        answer, _ = reply.read(HELPFUL, "".join(pieces))
    except Invalid:
        return
    assert HELPFUL.accepts(answer)
