"""Reads requests and writes replies in the model APIs that harnesses use."""

import json
from collections.abc import Callable, Iterator
from typing import NamedTuple

from generator.core.values import Json


class Tool(NamedTuple):
    name: str
    namespace: str = ""

    @property
    def full_name(self) -> str:
        return "__".join(filter(None, [self.namespace, self.name]))


class Reply(NamedTuple):
    """A tool call, or else the text that ends a turn."""

    id: str
    tokens: int
    tool: Tool | None = None
    input: Json | str = ""


def offered(request: Json) -> list[Tool]:
    """Returns the tools. Each API lists them under `tools`, some of them one level further down."""
    return [
        Tool(
            (tool.get("function") or tool.get("custom") or tool).get("name", ""),
            entry["name"] if "tools" in entry else "",
        )
        for entry in request.get("tools") or ()
        for tool in entry.get("functionDeclarations") or entry.get("tools") or [entry]
    ]


def last_message(request: Json) -> str:
    """Returns the user's last message, as JSON."""
    messages = request.get("messages") or request.get("input") or request.get("contents") or ()
    return json.dumps([message for message in messages if message.get("role") != "system"][-1:])


def _messages(reply: Reply, streamed: bool) -> Iterator[Json]:
    usage = {"input_tokens": reply.tokens, "output_tokens": 1}
    stop = {"stop_reason": "tool_use" if reply.tool else "end_turn"}
    message = {"id": f"msg_{reply.id}", "type": "message", "role": "assistant", "model": "scripted", "usage": usage}
    if reply.tool:
        block: Json = {"type": "tool_use", "id": f"toolu_{reply.id}", "name": reply.tool.name, "input": reply.input}
        empty: Json = {"input": {}}
        delta: Json = {"type": "input_json_delta", "partial_json": json.dumps(reply.input)}
    else:
        block, empty = {"type": "text", "text": reply.input}, {"text": ""}
        delta = {"type": "text_delta", "text": reply.input}
    if not streamed:
        yield {**message, **stop, "content": [block]}
        return
    yield {"type": "message_start", "message": {**message, "content": []}}
    yield {"type": "content_block_start", "index": 0, "content_block": block | empty}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": stop, "usage": usage}
    yield {"type": "message_stop"}


def _responses(reply: Reply, streamed: bool) -> Iterator[Json]:
    item: Json = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply.input}]}
    if reply.tool:
        item = {"call_id": f"call_{reply.id}", "name": reply.tool.name, "namespace": reply.tool.namespace or None}
        if isinstance(reply.input, str):
            item |= {"type": "custom_tool_call", "input": reply.input}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(reply.input)}
    usage = {"input_tokens": reply.tokens, "output_tokens": 1, "total_tokens": reply.tokens + 1}
    response = {"id": f"resp_{reply.id}", "status": "completed", "output": [item], "usage": usage}
    if not streamed:
        yield response
        return
    yield {"type": "response.created", "response": {"id": response["id"]}}
    yield {"type": "response.output_item.done", "output_index": 0, "item": item}
    yield {"type": "response.completed", "response": response}


def _chat(reply: Reply, streamed: bool) -> Iterator[Json]:
    message: Json = {"role": "assistant", "content": reply.input}
    if reply.tool:
        call = {"type": "function", "function": {"name": reply.tool.name, "arguments": json.dumps(reply.input)}}
        if isinstance(reply.input, str):
            call = {"type": "custom", "custom": {"name": reply.tool.name, "input": reply.input}}
        message |= {"content": None, "tool_calls": [{"index": 0, "id": f"call_{reply.id}", **call}]}
    finish = "tool_calls" if reply.tool else "stop"
    yield {
        "id": f"chatcmpl-{reply.id}",
        "object": "chat.completion.chunk" if streamed else "chat.completion",
        "created": 1,
        "model": "scripted",
        "choices": [{"index": 0, "delta" if streamed else "message": message, "finish_reason": finish}],
        "usage": {"prompt_tokens": reply.tokens, "completion_tokens": 1, "total_tokens": reply.tokens + 1},
    }


def _generate_content(reply: Reply, streamed: bool) -> Iterator[Json]:
    part = {"functionCall": {"name": reply.tool.name, "args": reply.input}} if reply.tool else {"text": reply.input}
    usage = {"promptTokenCount": reply.tokens, "candidatesTokenCount": 1, "totalTokenCount": reply.tokens + 1}
    yield {
        "candidates": [{"index": 0, "content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": usage,
    }


# By how the path of the request ends.
ENCODERS: dict[str, Callable[[Reply, bool], Iterator[Json]]] = {
    "/messages": _messages,
    "/responses": _responses,
    "/chat/completions": _chat,
    ":generateContent": _generate_content,
    ":streamGenerateContent": _generate_content,
}


def encode(path: str, request: Json, reply: Reply) -> tuple[str, str]:
    """Returns the content type and the body of the response."""
    encoder = next(encoder for end, encoder in ENCODERS.items() if path.endswith(end))
    if not (request.get("stream") or path.endswith(":streamGenerateContent")):
        return "application/json", json.dumps(next(encoder(reply, False)))
    events = [
        (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
        for event in encoder(reply, True)
    ]
    return "text/event-stream", "".join(events) + ("data: [DONE]\n\n" if encoder is _chat else "")
