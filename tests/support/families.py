"""One invented exchange, as each family of frameworks writes it down."""

import json

QUESTION, ANSWER = "Is it raining?", "No, it is dry."
USER, ASSISTANT = {"role": "user", "content": QUESTION}, {"role": "assistant", "content": ANSWER}
CALL = {"name": "weather", "arguments": '{"city": "Oslo"}'}


def _serialised(kind, text):
    return {"lc": 1, "type": "constructor", "id": ["langchain", kind], "kwargs": {"content": text}}


CHATS = {
    "openai": {
        "messages": [
            USER,
            {"role": "assistant", "content": None, "tool_calls": [{"id": "c", "function": CALL}]},
            {"role": "tool", "tool_call_id": "c", "content": "dry"},
            ASSISTANT,
        ]
    },
    "request and response": {
        "request": {"model": "m", "messages": [USER]},
        "response": {"choices": [{"index": 0, "message": ASSISTANT}], "usage": {}},
    },
    "batch": {
        "custom_id": "r1",
        "body": {"messages": [USER]},
        "response": {"body": {"choices": [{"message": ASSISTANT}]}},
    },
    "responses": {
        "instructions": "Be brief.",
        "input": [
            USER,
            {"type": "function_call", "call_id": "c", **CALL},
            {"type": "function_call_output", "call_id": "c", "output": "dry"},
        ],
        "output": [
            {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Look."}]},
            {
                "type": "message",
                "role": "assistant",
                "content": [{"type": "output_text", "text": ANSWER}],
            },
        ],
    },
    "anthropic": {
        "system": "Be brief.",
        "messages": [
            USER,
            {
                "role": "assistant",
                "content": [{"type": "tool_use", "name": "weather", "input": {}}],
            },
            {"role": "user", "content": [{"type": "tool_result", "content": "dry"}]},
            {"role": "assistant", "content": [{"type": "text", "text": ANSWER}]},
        ],
    },
    "gemini": {
        "contents": [
            {"role": "user", "parts": [{"text": QUESTION}]},
            {"role": "model", "parts": [{"functionCall": {"name": "weather", "args": {}}}]},
            {"role": "user", "parts": [{"functionResponse": {"response": {"sky": "dry"}}}]},
            {"role": "model", "parts": [{"text": ANSWER}]},
        ]
    },
    "sharegpt": {
        "conversations": [
            {"from": "human", "value": QUESTION},
            {"from": "function_call", "value": json.dumps(CALL)},
            {"from": "observation", "value": "dry"},
            {"from": "gpt", "value": ANSWER},
        ]
    },
    "langchain": {
        "history": [
            {"type": "human", "data": {"content": QUESTION, "type": "human"}},
            {"type": "ai", "content": ANSWER, "response_metadata": {"model": "m"}},
        ]
    },
    "langchain serialised": {
        "inputs": {"messages": [[_serialised("HumanMessage", QUESTION)]]},
        "outputs": {
            "generations": [[{"text": ANSWER, "message": _serialised("AIMessage", ANSWER)}]]
        },
    },
    "trajectory": {"result": "pass", "steps": [USER, ASSISTANT, USER | {"content": "Bye"}]},
    "chat in a string": {"Conversation": json.dumps([USER, ASSISTANT])},
    "bare chat": [USER, ASSISTANT],
    "columns": {"User Query": QUESTION, "LLM Response": ANSWER, "contexts": ["Forecast: dry"]},
    "alpaca": {"instruction": QUESTION, "input": "", "output": ANSWER},
    "scored": {"input": QUESTION, "output": ANSWER, "scores": [{"name": "fit", "value": 0.5}]},
}


def otlp_span(span_id, parent=None, start=0, attributes=(), trace="ab" * 16, **more):
    return {
        "traceId": trace,
        "spanId": span_id,
        "parentSpanId": parent or "",
        "name": f"step {span_id}",
        "startTimeUnixNano": str(1_750_000_000_000_000_000 + start * 10**6),
        "endTimeUnixNano": str(1_750_000_000_000_000_000 + (start + 10) * 10**6),
        "attributes": [
            {
                "key": key,
                "value": {"intValue" if isinstance(value, int) else "stringValue": str(value)},
            }
            for key, value in dict(attributes).items()
        ],
        **more,
    }


def otlp_request(*spans):
    resource = {"attributes": [{"key": "service.name", "value": {"stringValue": "shop"}}]}
    return {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": list(spans)}]}]}


OPENINFERENCE = {
    "openinference.span.kind": "LLM",
    "llm.input_messages.0.message.role": "user",
    "llm.input_messages.0.message.contents.0.message_content.type": "text",
    "llm.input_messages.0.message.contents.0.message_content.text": QUESTION,
    "llm.output_messages.0.message.role": "assistant",
    "llm.output_messages.0.message.content": ANSWER,
    "llm.token_count.prompt": 7,
}
_TIMES = {"start_time": "2026-01-01T10:00:00", "end_time": "2026-01-01T10:00:01"}
_ROOT_RUN = {"id": "r", "trace_id": "r", "run_type": "chain", "name": "root", **_TIMES}
_ROOT_RUN |= {"inputs": {"messages": [USER]}, "outputs": {"messages": [USER, ASSISTANT]}}
_ROOT_RUN |= {"feedback_stats": {"fit": {"n": 1, "avg": 0.5}}}
_CHILD_RUN = {"id": "c", "trace_id": "r", "parent_run_id": "r", "run_type": "llm", **_TIMES}


def _flat(**child):
    root = {"context": {"trace_id": "0x" + "AB" * 16, "span_id": "r"}, "parent_id": None, **_TIMES}
    return [{"trace_id": "ab" * 16, "span_id": "c", "parent_id": "r", **_TIMES, **child}, root]


# Each is a file's records, which hold a root span “r” and its child “c”.
TRACES = {
    "otlp in two requests": [
        otlp_request(otlp_span("c", "r", 1, OPENINFERENCE)),
        otlp_request(otlp_span("r")),
    ],
    "gen_ai events": _flat(
        events=[
            {
                "name": "gen_ai.user.message",
                "attributes": {"content": json.dumps([{"text": QUESTION}])},
            },
            {"name": "gen_ai.choice", "attributes": {"message": ANSWER}},
        ]
    ),
    "nested attributes": _flat(
        attributes={"input": {"value": QUESTION}, "output": {"value": ANSWER}}
    ),
    "phoenix columns": _flat(
        **{
            "attributes.llm.input_messages": [
                {"message.role": "user", "message.content": QUESTION}
            ],
            "attributes.output.value": ANSWER,
        }
    ),
    "chain": _flat(
        inputs={"question": QUESTION},
        outputs={"question": QUESTION, "context": ["Forecast: dry"], "answer": ANSWER},
    ),
    "vercel": _flat(
        attributes={"ai.prompt.messages": json.dumps([USER]), "ai.response.text": ANSWER}
    ),
    "langsmith runs": [_CHILD_RUN, _ROOT_RUN],
    "langsmith tree": [_ROOT_RUN | {"child_runs": [_CHILD_RUN]}],
    "langfuse": [
        {
            "id": "t",
            "input": json.dumps(json.dumps([USER])),
            "output": ANSWER,
            "observations": [
                {"id": "r", "parentObservationId": None, "startTime": "2026-01-01T10:00:00Z"},
                {"id": "c", "parentObservationId": "r", "startTime": "2026-01-01T10:00:00Z"},
            ],
            "scores": [{"name": "fit", "value": 1, "observationId": "c", "source": "EVAL"}],
        }
    ],
    "jaeger": [
        {
            "traceID": "t",
            "processes": {"p1": {"serviceName": "shop"}},
            "spans": [
                {"spanID": "r", "operationName": "root", "startTime": 1750000000000000},
                {
                    "spanID": "c",
                    "operationName": "chat",
                    "startTime": 1750000000000001,
                    "duration": 5,
                    "references": [{"refType": "CHILD_OF", "spanID": "r"}],
                    "tags": [
                        {"key": "gen_ai.prompt.0.content", "value": QUESTION},
                        {"key": "gen_ai.completion.0.content", "value": ANSWER},
                    ],
                },
            ],
        }
    ],
}
