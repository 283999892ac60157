"""Makes one target of the traces that share a thread id."""

from collections.abc import Sequence

from veri_desktop.domain import messages, records
from veri_desktop.domain.conversation import answer_of, gist_of
from veri_desktop.domain.exact_json import Json, Raw
from veri_desktop.domain.targets import ABSENT, Content, Facts, NewTarget, digest_of, withhold_in
from veri_desktop.domain.traces import source_of


def thread_target(thread_id: str, traces: Sequence[NewTarget]) -> NewTarget:
    """The traces go in order of time if they all have one, and otherwise stay as given."""
    if all(trace.occurred_at for trace in traces):
        traces = sorted(traces, key=lambda trace: trace.occurred_at or 0)
    turns: list[Json] = []
    for trace in traces:
        parts = trace.content.read(blind=True)
        if parts.input is not ABSENT:
            asked = messages.as_messages(parts.input, "user")
            turns = turns + asked if len(asked) == 1 else messages.continued(turns, asked)
        if parts.output is not ABSENT:
            turns = turns + messages.as_messages(answer_of(parts.output), "assistant")
        if parts.after is not ABSENT:
            turns = turns + parts.after
    layout = records.split_chat(turns) if turns else {}
    withheld = [
        ["traces", place, *path]
        for place, trace in enumerate(traces)
        for path in trace.content.layout.get("withheld", ())
    ]
    withhold_in(layout, withheld)
    record = {"thread_id": thread_id, "traces": [Raw(trace.content.source) for trace in traces]}
    facts = [trace.facts for trace in traces]
    return NewTarget(
        thread_id,
        digest_of(" ".join(trace.digest for trace in traces)),
        Content(source_of(record), layout),
        "thread",
        traces[0].application,
        gist_of(turns) if turns else "",
        traces[0].occurred_at,
        thread_id,
        facts=Facts(
            facts[0].name,
            "error" if any(fact.status == "error" for fact in facts) else facts[0].status,
            sum(fact.latency_ms or 0 for fact in facts) or None,
            sum(fact.cost or 0 for fact in facts) or None,
            sum(fact.tokens or 0 for fact in facts) or None,
            facts[0].metadata,
        ),
    )
