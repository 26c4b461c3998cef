"""The four wire formats, as far as a scripted provider needs them."""

import json
from typing import Any, Protocol

Json = dict[str, Any]


class Api(Protocol):
    def offered(self, request: Json) -> list[Json]:
        """The definitions of the tools that the model can call now."""

    def results(self, request: Json) -> list[Any]:
        """What the model is shown of each call so far."""

    def call(self, request: Json, name: str, arguments: Json) -> list[Json]:
        """The events of a reply that calls the server's tool `name`."""

    def answer(self) -> list[Json]:
        """The events of a last reply."""


def find(api: Api, request: Json, name: str) -> Json | None:
    """The server's name, as a prefix or a namespace, tells its tool from the client's own."""
    for tool in api.offered(request):
        full_name = tool.get("namespace", "") + tool["name"]
        if full_name.endswith(name) and "tool_std" in full_name.replace("-", "_"):
            return tool
    return None


class Messages:
    def offered(self, request: Json) -> list[Json]:
        return list(request.get("tools", []))

    def results(self, request: Json) -> list[Any]:
        contents = [message["content"] for message in request["messages"]]
        return [
            block["content"]
            for content in contents
            if isinstance(content, list)
            for block in content
            if block["type"] == "tool_result"
        ]

    def call(self, request: Json, name: str, arguments: Json) -> list[Json]:
        tool = find(self, request, name)
        if tool is None:
            return self.answer()
        call_id = f"toolu_{len(request['messages'])}"
        block = {"type": "tool_use", "id": call_id, "name": tool["name"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        return self.reply(block, delta, "tool_use")

    def answer(self) -> list[Json]:
        delta = {"type": "text_delta", "text": "done"}
        return self.reply({"type": "text", "text": ""}, delta, "end_turn")

    def reply(self, block: Json, delta: Json, reason: str) -> list[Json]:
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {
            "id": f"msg_{block.get('id')}",
            "type": "message",
            "role": "assistant",
            "model": "scripted",
            "content": [],
            "usage": usage,
        }
        return [
            {"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
            {"type": "message_stop"},
        ]


class Responses:
    def offered(self, request: Json) -> list[Json]:
        found = [
            item
            for item in request["input"]
            if item.get("type") == "tool_search_output"
        ]
        tools = [
            tool for holder in [request, *found] for tool in holder.get("tools", [])
        ]
        return [
            {**tool, "namespace": group["name"]}
            for group in tools
            if group["type"] == "namespace"
            for tool in group["tools"]
        ]

    def results(self, request: Json) -> list[Any]:
        items = request["input"]
        return [
            item["output"]
            for item in items
            if item.get("type") == "function_call_output"
        ]

    def call(self, request: Json, name: str, arguments: Json) -> list[Json]:
        call_id = f"call_{len(request['input'])}"
        tool = find(self, request, name)
        # Codex defers a server's tools, so the model has to search for one first.
        if tool is None:
            search = {
                "type": "tool_search_call",
                "execution": "client",
                "call_id": call_id,
            }
            return self.reply({**search, "arguments": {"query": name}})
        call = {
            "type": "function_call",
            "call_id": call_id,
            "arguments": json.dumps(arguments),
        }
        return self.reply(
            {**call, "name": tool["name"], "namespace": tool["namespace"]}
        )

    def answer(self) -> list[Json]:
        content = [{"type": "output_text", "text": "done"}]
        return self.reply({"type": "message", "role": "assistant", "content": content})

    def reply(self, item: Json) -> list[Json]:
        return [
            {"type": "response.created", "response": {"id": "reply"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": "reply"}},
        ]


class Gemini:
    def offered(self, request: Json) -> list[Json]:
        groups = request.get("tools", [])
        return [
            tool for group in groups for tool in group.get("functionDeclarations", [])
        ]

    def results(self, request: Json) -> list[Any]:
        parts = [part for content in request["contents"] for part in content["parts"]]
        return [
            part["functionResponse"] for part in parts if "functionResponse" in part
        ]

    def call(self, request: Json, name: str, arguments: Json) -> list[Json]:
        tool = find(self, request, name)
        if tool is None:
            return self.answer()
        # Gemini CLI tells the model to add this to any call.
        arguments = {**arguments, "wait_for_previous": True}
        return self.reply({"functionCall": {"name": tool["name"], "args": arguments}})

    def answer(self) -> list[Json]:
        return self.reply({"text": "done"})

    def reply(self, part: Json) -> list[Json]:
        content = {"role": "model", "parts": [part]}
        return [{"candidates": [{"content": content, "finishReason": "STOP"}]}]


class Chat:
    def offered(self, request: Json) -> list[Json]:
        return [tool["function"] for tool in request.get("tools", [])]

    def results(self, request: Json) -> list[Any]:
        return [
            message["content"]
            for message in request["messages"]
            if message["role"] == "tool"
        ]

    def call(self, request: Json, name: str, arguments: Json) -> list[Json]:
        tool = find(self, request, name)
        if tool is None:
            return self.answer()
        function = {"name": tool["name"], "arguments": json.dumps(arguments)}
        call = {
            "index": 0,
            "id": f"call_{len(request['messages'])}",
            "function": function,
        }
        return self.reply({"tool_calls": [{**call, "type": "function"}]}, "tool_calls")

    def answer(self) -> list[Json]:
        return self.reply({"content": "done"}, "stop")

    def reply(self, delta: Json, reason: str) -> list[Json]:
        choice = {
            "index": 0,
            "delta": {"role": "assistant", **delta},
            "finish_reason": reason,
        }
        return [{"id": "reply", "choices": [choice]}]
