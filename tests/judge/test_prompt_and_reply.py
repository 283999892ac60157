import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.build import CORRECT, HELPFUL, TONE
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.targets import Content
from veri_desktop.judge import reply
from veri_desktop.judge.endpoint import Endpoint
from veri_desktop.judge.prompt import render, with_prompt

ITEM = Content(
    '{"q": "Say {{output}}", "a": {"role": "assistant", "content": "Hi"}, "human": "Good",'
    ' "meta": {"price": 1.10, "zero": 0, "tags": ["x", "y"]}}',
    {"input": {"path": ["q"]}, "output": {"path": ["a"]}, "withheld": [["human"]]},
)


def rendered(prompt, **bindings):
    return render(with_prompt(TONE, prompt, bindings), ITEM)


def test_variables_and_bindings_are_filled_once_and_exactly():
    assert (
        rendered("{{input}}|{{ output }}|{{meta.price}}|{{meta.zero}}")
        == "Say {{output}}|Hi|1.10|0"
    )
    assert (
        rendered("{{last}} {{who}}", last="$.meta.tags[-1]", who="$.output.role") == "y assistant"
    )


def test_a_judge_never_sees_peoples_labels():
    assert "Good" not in rendered("{{record}}")
    with pytest.raises(Invalid, match="someone's verdict"):
        rendered("{{human}}")


@pytest.mark.parametrize(
    ("prompt", "bindings", "words"),
    [
        ("", {}, "no prompt"),
        ("Is it good?", {}, "never shows the judge the item"),
        ("{{x}}", {"x": "$.["}, "not a JSONPath"),
        ("{{expected}}", {}, "nothing for {{expected}}"),
    ],
)
def test_a_prompt_that_cannot_work_says_why(prompt, bindings, words):
    with pytest.raises(Invalid, match=words):
        rendered(prompt, **bindings)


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


@pytest.mark.parametrize(
    ("address", "key", "words"),
    [
        ("localhost:8080", "", "must look like"),
        ("http://localhost:port/v1", "", "must look like"),
        ("https://me:secret@models.test/v1", "", "cannot hold a password"),
        ("https://models.test/v1?key=secret", "", "cannot hold a password"),
        ("http://models.test/v1", "secret", "only over https"),
        ("https://models.test/v1", "sec\nret", "Copy it again"),
    ],
)
def test_an_address_that_is_wrong_or_would_leak_a_key_is_refused(address, key, words):
    with pytest.raises(Invalid, match=words) as refusal:
        Endpoint.checked(address, "small", key)
    assert "secret" not in str(refusal.value)


def test_openais_key_is_not_offered_to_other_hosts(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    monkeypatch.delenv("VERI_JUDGE_API_KEY", raising=False)
    other = Endpoint.checked("https://models.test/v1/chat/completions/", "small")
    assert (other.key, other.url) == ("", "https://models.test/v1/chat/completions")
    assert "leaves this computer" in other.destination
    own = Endpoint.checked("https://api.openai.com/v1", "small")
    assert own.key == "secret"
    assert "secret" not in repr(own)
