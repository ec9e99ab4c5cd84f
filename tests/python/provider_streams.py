"""A reply in each API, whole and as the events of a stream."""

import json


def halves(text):
    return [text[: len(text) // 2], text[len(text) // 2 :]]


def chat_events(provider, request, message, tokens):
    finish = message.pop("finish_reason", "tool_calls" if "tool_calls" in message else "stop")
    usage = {
        "prompt_tokens": tokens[0],
        "completion_tokens": tokens[1],
        "total_tokens": sum(tokens),
    }
    usage["prompt_tokens_details"] = None
    deltas = [{"role": "assistant"}]
    deltas += [{"content": part} for part in halves(message["content"] or "")]
    for index, call in enumerate(message.get("tool_calls", [])):
        if provider == "gemini":
            call["extra_content"] = {"google": {"thought_signature": "c2ln"}}
            deltas.append({"tool_calls": [call]})
            continue
        first, rest = halves(call["function"]["arguments"])
        opening = call | {"index": index, "function": call["function"] | {"arguments": first}}
        deltas.append({"tool_calls": [opening]})
        deltas.append({"tool_calls": [{"index": index, "function": {"arguments": rest}}]})
    if provider == "gemini":
        # Its thinking shows only in the total.
        usage["completion_tokens"] = 1

    head = {"id": "c1", "created": 1, "model": f"{request['model']}-0101"}
    choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in deltas]
    choices.append({"index": 0, "delta": {}, "finish_reason": finish})
    chunks = [head | {"object": "chat.completion.chunk", "choices": [each]} for each in choices]
    if request.get("stream_options", {}).get("include_usage"):
        chunks.append(chunks[0] | {"choices": [], "usage": usage})
    choice = {"index": 0, "message": message, "finish_reason": finish}
    whole = head | {"object": "chat.completion", "choices": [choice], "usage": usage}
    return whole, [*((None, json.dumps(chunk)) for chunk in chunks), (None, "[DONE]")]


def named(events):
    return [(event["type"], json.dumps(event)) for event in events]


def response_events(provider, request, message, tokens):
    part = {"type": "output_text", "text": message["content"], "annotations": []}
    item = {"type": "message", "id": "m1", "role": "assistant", "content": [part]}
    usage = {"input_tokens": tokens[0], "output_tokens": tokens[1], "total_tokens": sum(tokens)}
    usage["input_tokens_details"] = {"cached_tokens": 400}
    whole = {"id": "r1", "object": "response", "model": request["model"], "output": [item]}
    deltas = [
        {"type": "response.output_text.delta", "delta": text} for text in halves(part["text"])
    ]
    start = {"type": "response.created", "response": whole | {"output": []}}
    whole["usage"] = usage
    return whole, named([start, *deltas, {"type": "response.completed", "response": whole}])


def message_events(provider, request, message, tokens):
    text = {"type": "text", "text": message["content"]}
    use = {"type": "tool_use", "id": "t1", "name": "note", "input": {"a": 1}}
    usage = {"input_tokens": tokens[0] - 400, "cache_read_input_tokens": 400, "output_tokens": 1}
    head = {"id": "m1", "type": "message", "role": "assistant", "model": request["model"]}
    events = [{"type": "message_start", "message": head | {"content": [], "usage": usage}}]
    for index, (block, kind, field, pieces) in enumerate(
        [
            (text | {"text": ""}, "text_delta", "text", text["text"]),
            (use | {"input": {}}, "input_json_delta", "partial_json", json.dumps(use["input"])),
        ]
    ):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        for piece in halves(pieces):
            delta = {"type": kind, field: piece}
            events.append({"type": "content_block_delta", "index": index, "delta": delta})
        events.append({"type": "content_block_stop", "index": index})
    ending, counted = {"stop_reason": "tool_use"}, {"output_tokens": tokens[1]}
    events += [
        {"type": "message_delta", "delta": ending, "usage": counted},
        {"type": "message_stop"},
    ]
    return head | ending | {"content": [text, use], "usage": usage | counted}, named(events)
