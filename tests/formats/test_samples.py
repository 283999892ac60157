"""Real files from other tools, opened with no options."""

import json
import pickle

from tests.support.importing import imported, parts_in
from veri_desktop.domain import conversation, exact_json, spans
from veri_desktop.domain.targets import ABSENT, WITHHELD_MARKER
from veri_desktop.formats.importing import ImportOptions, import_file
from veri_desktop.formats.previewing import preview
from veri_desktop.store import scores

SPAN_COUNTS = {
    "otlp-openinference-rag.json": 18,
    "otlp-tempo-genai.json": 86,
    "spans-genai-pydantic-ai.json": 4,
    "langfuse-claude-agent.json": 7,
    "langfuse-langgraph.json": 9,
    "langfuse-openai-agents.json": 5,
    "langsmith-run-batch.json": 1,
    "jaeger-genai.json": 72,
    "langfuse-microsoft-agent.json": 4,
}


def test_every_sample_gives_its_expected_result(samples, workspace):
    expectations = json.loads((samples / "expected.json").read_text(encoding="utf-8"))
    for name, expected in expectations.items():
        found = imported(workspace, samples / name, queue=name, application=name)
        assert len(found) == expected["items"], name
        first = parts_in(found)[0]
        for part in ("input", "output"):
            value, wanted = getattr(first, part), expected[f"first_{part}_contains"]
            assert value is ABSENT if wanted is None else wanted in exact_json.as_text(value), name
        assert len(spans.outline(found[0].content)) == SPAN_COUNTS.get(name, 0), name
        assert all(conversation.turns_of(parts) for parts in parts_in(found))
        again = import_file(workspace, samples / name, None, ImportOptions(application=name))
        assert (again.new_targets, again.scores) == (0, 0), name


def test_choosing_what_a_preview_recognised_changes_nothing(samples):
    for name in json.loads((samples / "expected.json").read_text(encoding="utf-8")):
        shown = pickle.loads(pickle.dumps(preview(samples / name, ImportOptions())))
        chosen = ImportOptions(
            shown.id_field, shown.input_field, shown.output_field, shown.expected_field
        )
        assert preview(samples / name, chosen).targets == shown.targets, name
        assert not shown.problems


def test_langfuse_scores_are_stored_and_withheld(samples, workspace):
    (trace,) = imported(workspace, samples / "langfuse-langgraph.json")
    with workspace.read() as tx:
        stored = {s.config.name: (s.answer, s.source) for s in scores.on_target(tx, trace.id)}
    assert stored == {"hallucination": (0.1, "judge"), "toxicity": (0, "judge")}
    blind = trace.content.read(blind=True)
    assert blind.record["trace"]["scores"] == WITHHELD_MARKER
    assert "hallucination" not in blind.source


def test_tokens_that_a_parent_span_repeats_count_once(samples, workspace):
    (trace,) = imported(workspace, samples / "jaeger-genai.json")
    assert spans.summary(spans.outline(trace.content)).tokens == 1865
    assert trace.application == "helm_agent"


def test_retrieved_documents_read_as_documents(samples, workspace):
    for name in ("otlp-openinference-rag.json", "rag-eval-multiline.csv"):
        turns = conversation.turns_of(parts_in(imported(workspace, samples / name, name))[0])
        assert [turn.blocks[0].kind for turn in turns if turn.role == "documents"] == ["document"]
