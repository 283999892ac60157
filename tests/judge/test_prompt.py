import pytest

from tests.support.build import TONE
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.targets import Content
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
