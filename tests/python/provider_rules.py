"""What each provider's chat API refuses, by its documents and its users' reports."""

import json
import re

UNKNOWN_FIELDS = {
    "meta": {"max_tokens", "stop", "logit_bias", "logprobs", "verbosity", "prediction"},
    "openai": {"max_tokens"},
    "anthropic": {"temperature"},
}
UNSTRICT = {"allOf", "oneOf", "minimum", "maximum", "minItems", "maxItems", "maxLength"}


class Refusal(Exception):
    pass


def require(condition, reason):
    if not condition:
        raise Refusal(reason)


def check(provider, request):
    unknown = UNKNOWN_FIELDS.get(provider, set()) & set(request)
    require(not unknown, f"unsupported parameter: {unknown}")
    require(provider != "openai" or request.get("temperature", 1) == 1, "temperature must be 1")
    require(provider != "meta" or request.get("tool_choice", "auto") == "auto", "tool_choice")
    require(provider != "meta" or request.get("reasoning_effort") != "none", "reasoning_effort")
    require(request.get("tools") != [], "tools must not be empty")
    if form := request.get("response_format"):
        require("tools" not in request, "tools and a schema cannot go together")
        require(form["type"] == "json_schema" and form["json_schema"]["strict"], "not strict")
        require(form["json_schema"]["schema"]["type"] == "object", "the root must be an object")
        check_schema(form["json_schema"]["schema"])
    check_messages(provider, request["messages"])


def check_schema(schema, depth=1):
    require(depth <= 10 and not UNSTRICT & set(schema), "the schema is too deep, or has bounds")
    if schema["type"] == "object":
        require(schema.get("additionalProperties") is False, "objects must be closed")
        require(set(schema["required"]) == set(schema["properties"]), "all keys must be required")
    for inner in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
        check_schema(inner, depth + 1)


def check_messages(provider, messages):
    awaited, seen, last_role = [], set(), None
    for message in messages:
        role = message["role"]
        require(message.get("content") or message.get("tool_calls"), "a message is empty")
        require(provider != "local" or role != last_role or role == "tool", "roles must alternate")
        last_role = role
        if role == "tool":
            require(message["tool_call_id"] in awaited, "a result answers no call")
            awaited.remove(message["tool_call_id"])
            continue
        require(not awaited and message.get("tool_calls") != [], "a call has no result")
        for call in message.get("tool_calls", []):
            require(call.get("id") and call["id"] not in seen, "each call needs its own id")
            require(re.fullmatch(r"[\w-]{1,64}", call["function"]["name"]), "bad tool name")
            require(provider != "gemini" or "extra_content" in call, "no thought signature")
            try:
                require(isinstance(json.loads(call["function"]["arguments"]), dict), "arguments")
            except ValueError:
                raise Refusal("arguments must be JSON") from None
            seen.add(call["id"])
            awaited.append(call["id"])
    require(not awaited, "a call has no result")
