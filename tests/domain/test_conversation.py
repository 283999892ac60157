import pytest

from veri_desktop.domain import exact_json, records
from veri_desktop.domain.blocks import Block
from veri_desktop.domain.conversation import answer_of, turns_of
from veri_desktop.domain.targets import ABSENT, Content


def blocks(**message):
    (turn,) = turns_of(Content.of(output={"role": "assistant", **message}).read())
    return list(turn.blocks)


def parts_of(record):
    return records.target_of(
        record, exact_json.dumps(record), records.locate(record, {})
    ).content.read()


@pytest.mark.parametrize("arguments", ['{"a": 1}', '"hello"', '{"a":'])
def test_a_tool_call_with_no_text_shows_its_arguments_as_they_are(arguments):
    call = {"function": {"name": "look", "arguments": arguments}}
    assert blocks(content=None, tool_calls=[call]) == [Block("tool_call", arguments, "look")]


def test_unknown_blocks_and_fields_are_all_accounted_for():
    content = [
        {"type": "redacted_thinking", "data": "x"},
        {"type": "new"},
        0,
        {"type": "text", "text": ""},
    ]
    assert blocks(content=content, mood=False) == [
        Block("data", content[0], "redacted_thinking"),
        Block("data", content[1], "new"),
        Block("data", 0),
        Block("text", ""),
        Block("data", False, "mood"),
    ]


@pytest.mark.parametrize(
    "block",
    [
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}},
        {"type": "input_image", "image_url": "data:image/png;base64,AA=="},
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AA=="}},
        {"type": "image", "mime_type": "image/png", "base64": "AA=="},
        {"inlineData": {"mimeType": "image/png", "data": "AA=="}},
    ],
)
def test_an_embedded_image_is_found_in_any_spelling(block):
    assert blocks(content=[block]) == [Block("image", "data:image/png;base64,AA==")]


def test_documents_keep_their_name_and_their_other_fields():
    document = {"page_content": "Refunds take a week.", "metadata": {"source": "faq.md"}}
    turns = turns_of(parts_of({"question": "When?", "documents": [document], "answer": "Soon"}))
    assert [turn.role for turn in turns] == ["input", "documents", "output"]
    assert turns[1].blocks == (
        Block("document", "Refunds take a week.", "faq.md"),
        Block("data", {"metadata": {"source": "faq.md"}}, "details"),
    )


@pytest.mark.parametrize("output", [0, False, "", [], None, {"role": "nurse", "name": "Al"}])
def test_an_output_that_is_no_chat_stays_what_it_is(output):
    parts = parts_of({"input": "q", "output": output})
    assert answer_of(parts.output) == output
    assert [block.value for block in turns_of(parts)[-1].blocks] == [output]


def test_a_role_that_is_no_word_does_not_hide_the_speaker():
    (turn,) = turns_of(Content.of(output={"from": "gpt", "value": "Hi", "role": 0}).read())
    assert (turn.role, turn.blocks) == ("assistant", (Block("text", "Hi"),))


def test_an_example_in_a_prompt_is_not_taken_for_the_output():
    chat = [{"role": role, "content": role} for role in ("user", "assistant", "user")]
    parts = parts_of({"input": chat, "ideal": "x"})
    assert (parts.input, parts.output, parts.expected) == (chat, ABSENT, "x")
