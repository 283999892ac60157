"""Checks requests and replies against Langfuse's published OpenAPI file."""

from functools import cache
from pathlib import Path

import jsonschema_rs
import yaml

SPEC = Path(__file__).parents[4] / "shared" / "protocols" / "langfuse-openapi.yml"


def _plain(node):
    """OpenAPI 3.0's `nullable`, as JSON Schema."""
    if isinstance(node, list):
        return list(map(_plain, node))
    if not isinstance(node, dict):
        return node
    plain = {key: _plain(value) for key, value in node.items() if key != "nullable"}
    return {"anyOf": [plain, {"type": "null"}]} if node.get("nullable") is True else plain


@cache
def _spec():
    return _plain(yaml.load(SPEC.read_text(encoding="utf-8"), yaml.CSafeLoader))


@cache
def _validator(method, template, status):
    """Of the reply with that status, or with None of the request."""
    operation = _spec()["paths"][f"/api/public{template}"][method.lower()]
    part = operation["responses"][str(status)] if status else operation["requestBody"]
    schema = {"allOf": [part["content"]["application/json"]["schema"]]}
    return jsonschema_rs.Draft4Validator(schema | {"components": _spec()["components"]})


def check(exchange):
    method, template, query, body, status, reply = exchange
    operation = _spec()["paths"][f"/api/public{template}"][method.lower()]
    assert query.keys() <= {each["name"] for each in operation.get("parameters", ())}
    # The file predates arrays of scores, each of which is an ordinary one with a timestamp.
    is_array = template == "/scores" and isinstance(body, list)
    for each in body if is_array else filter(None, [body]):
        _validator(method, template, None).validate(each)
    if status < 300 and not is_array:
        assert str(status) in operation["responses"]
        if reply is not None:
            _validator(method, template, status).validate(reply)
