import pytest

from tests.support.families import ANSWER, CHATS, QUESTION, TRACES
from tests.support.importing import imported, write_lines
from veri_desktop.domain import conversation, spans
from veri_desktop.store import scores, traces

WITH_TOOLS = ("openai", "responses", "anthropic", "gemini", "sharegpt")


@pytest.mark.parametrize("family", [*CHATS, *TRACES])
def test_every_family_reads_as_the_same_exchange(workspace, tmp_path, family):
    records = TRACES.get(family) or [CHATS[family]]
    (target,) = imported(workspace, write_lines(tmp_path / "a.jsonl", records))
    parts = target.content.read()
    turns = conversation.turns_of(parts)
    assert conversation.reads_as_conversation(parts)
    assert conversation.gist_of(parts.input) == QUESTION
    assert conversation.answer_of(parts.output) == ANSWER
    kinds = [block.kind for turn in turns for block in turn.blocks if block.name != "details"]
    assert "data" not in kinds
    assert ({"tool_call", "tool_result"} <= set(kinds)) == (family in WITH_TOOLS)
    assert (turns[0].role == "system") == (family in ("responses", "anthropic"))
    tree = [(span.id, span.depth) for span in spans.outline(target.content)]
    assert tree == ([("r", 0), ("c", 1)] if family in TRACES else [])


def test_a_score_that_names_a_span_is_stored_against_it(db, tmp_path):
    (trace,) = imported(db, write_lines(tmp_path / "a.jsonl", TRACES["langfuse"]))
    with db.write() as tx:
        span_id = traces.target_for_span(tx, trace.id, "c")
        assert span_id == traces.existing_span_target(tx, trace.id, "c")
        assert [score.answer for score in scores.on_target(tx, span_id)] == [1]
        assert scores.on_target(tx, trace.id) == []


def test_a_span_queue_takes_the_spans_that_said_something(workspace, tmp_path):
    path = write_lines(tmp_path / "a.jsonl", TRACES["otlp in two requests"])
    (span,) = imported(workspace, path, kind="span")
    assert (span.kind, span.external_id, span.application) == ("span", "c", "shop")
