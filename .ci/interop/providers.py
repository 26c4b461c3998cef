"""Checks what each format sends against the providers' own Python packages.

Run it from the project's root. It calls no API.
"""

import collections.abc
import copy
import json
import subprocess
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any, Literal, Required, Union, get_args, get_origin

import anthropic
import pydantic
from anthropic.types import MessageParam, ToolParam
from anthropic.types import message_create_params as messages
from google.genai.types import Content, GenerateContentConfig, Tool
from openai.lib._pydantic import _ensure_strict_json_schema
from openai.types.chat import (
    ChatCompletionFunctionToolParam,
    ChatCompletionMessageParam,
)
from openai.types.chat import completion_create_params as chat
from openai.types.responses import FunctionToolParam, ResponseInputItemParam
from openai.types.responses import response_create_params as responses
from typing_extensions import get_type_hints, is_typeddict

# For each API, the type of a tool and the type of an entry in the history.
TYPES: dict[str, tuple[Any, Any]] = {
    "anthropic": (ToolParam, MessageParam),
    "openai-chat": (ChatCompletionFunctionToolParam, ChatCompletionMessageParam),
    "openai-responses": (FunctionToolParam, ResponseInputItemParam),
    "gemini": (Tool, Content),
}

# The type of a request's body. Google's package has none, and builds it from a config.
REQUESTS: dict[str, Any] = {
    "anthropic": messages.MessageCreateParams,
    "openai-chat": chat.CompletionCreateParams,
    "openai-responses": responses.ResponseCreateParams,
}


def fits_request(api: str, body: dict[str, Any]) -> bool:
    if api in REQUESTS:
        return fits(body, REQUESTS[api])
    config = {**body, **body.get("generationConfig", {})}
    config.pop("generationConfig", None)
    return fits(config.pop("contents", None), list[Content]) and fits_model(
        config, GenerateContentConfig
    )


def fits(value: Any, kind: Any) -> bool:
    """Whether JSON has a type. Unlike pydantic, it reads lists at once and refuses unknown keys."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, types.UnionType):
        return any(fits(value, option) for option in arguments)
    if origin is Literal:
        return value in arguments
    if origin in (list, collections.abc.Iterable, collections.abc.Sequence):
        return isinstance(value, list) and all(
            fits(item, arguments[0]) for item in value
        )
    if origin is dict:
        return isinstance(value, dict) and all(
            fits(item, arguments[1]) for item in value.values()
        )
    if is_typeddict(kind):
        return isinstance(value, dict) and fits_typed_dict(value, kind)
    if isinstance(kind, type) and issubclass(kind, pydantic.BaseModel):
        # Anthropic and OpenAI also take their reply models, which allow any key.
        return kind.model_config.get("extra") == "forbid" and fits_model(value, kind)
    return kind is object or type(value) is kind


def fits_typed_dict(value: dict[str, Any], kind: Any) -> bool:
    fields, marked = get_type_hints(kind), get_type_hints(kind, include_extras=True)
    origins: dict[str, object] = {key: get_origin(hint) for key, hint in marked.items()}
    required = {key for key, origin in origins.items() if origin is Required}
    return required <= value.keys() <= fields.keys() and all(
        fits(item, fields[key]) for key, item in value.items()
    )


def fits_model(value: Any, kind: type[pydantic.BaseModel]) -> bool:
    try:
        kind.model_validate_json(json.dumps(value))
    except pydantic.ValidationError:
        return False
    return True


def openai_keeps(schema: dict[str, Any]) -> bool:
    """Whether OpenAI's strict transform leaves the schema as it is."""
    ours = copy.deepcopy(schema)
    return _ensure_strict_json_schema(ours, path=(), root=ours) == schema


def anthropic_keeps(schema: dict[str, Any]) -> bool:
    """Whether Anthropic's strict transform leaves the schema as it is."""
    expected = as_anthropic_writes(schema)
    return bool(anthropic.transform_schema(expected) == expected)


def as_anthropic_writes(schema: dict[str, Any]) -> dict[str, Any]:
    """Drops what the API takes but the transform removes: defaults, patterns, an enum's type."""
    dropped = (
        {"default", "pattern", "type"} if "enum" in schema else {"default", "pattern"}
    )
    node = {key: value for key, value in schema.items() if key not in dropped}
    if "properties" in node:
        node["properties"] = {
            k: as_anthropic_writes(v) for k, v in node["properties"].items()
        }
    if "anyOf" in node:
        node["anyOf"] = [as_anthropic_writes(option) for option in node["anyOf"]]
    if "items" in node:
        node["items"] = as_anthropic_writes(node["items"])
    return node


def misspelt(value: Any) -> Iterator[Any]:
    """Copies of a message, each with a wrong letter in one key."""
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from (
                [*value[:index], it, *value[index + 1 :]] for it in misspelt(item)
            )
    elif isinstance(value, dict):
        for key, item in value.items():
            yield {
                f"{key}x" if other == key else other: it for other, it in value.items()
            }
            if key not in ("input", "args", "response"):  # These hold any keys.
                yield from ({**value, key: it} for it in misspelt(item))


def checks(name: str, sample: dict[str, Any]) -> Iterator[tuple[bool, str]]:
    """Each check of one format: whether it held, and what it asks."""
    api = name.removesuffix("-strict")
    tool_type, message_type = TYPES[api]
    yield len(sample["requests"]) == 8, "there are eight requests"
    yield len(sample["searches"]) == 3, "three requests find and call a deferred tool"
    for body in sample["requests"] + sample["searches"]:
        yield fits_request(api, body), f"the types take the request {body}"
        for key in body:
            wrong = {
                f"{key}x" if other == key else other: body[other] for other in body
            }
            yield not fits_request(api, wrong), f"the types refuse a misspelt {key}"
    for message in sample["history"]:
        yield fits(message, message_type), f"the types take {message}"
        for wrong in misspelt(message):
            yield not fits(wrong, message_type), f"the types refuse {wrong}"
    for [tool] in sample["tools"]:
        yield fits(tool, tool_type), f"the types take {tool}"
        yield (
            not fits({**tool, "unknown": 1}, tool_type),
            "the types refuse an unknown key",
        )
    if name.endswith("-strict"):
        keeps: Callable[[dict[str, Any]], bool] = openai_keeps
        key = "parameters"
        if name == "anthropic-strict":
            keeps, key = anthropic_keeps, "input_schema"
        tools = [tool.get("function", tool) for [tool] in sample["tools"]]
        strict = [tool[key] for tool in tools if tool.get("strict")]
        yield len(strict) >= 30, "at least 30 tools are strict"
        yield (
            not keeps({"type": "object", "properties": {}}),
            "the transform closes an object",
        )
        for schema in strict:
            yield keeps(schema), f"the strict transform keeps {schema}"


def main() -> int:
    command = [
        "cargo",
        "run",
        "--quiet",
        "-p",
        "tool-tests",
        "--example",
        "provider_samples",
    ]
    samples = json.loads(
        subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    )
    failures = 0
    for name, sample in samples.items():
        outcomes = list(checks(name, sample))
        failed = [claim for held, claim in outcomes if not held]
        print(f"{name}: {len(outcomes) - len(failed)} of {len(outcomes)} checks hold")
        for claim in failed:
            print(f"  untrue: {claim}")
        failures += len(failed)
    return 1 if failures or not samples else 0


if __name__ == "__main__":
    sys.exit(main())
