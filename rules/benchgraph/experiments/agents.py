"""The adapters: for each agent, its command line and how it reports what it used."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from benchgraph import records
from benchgraph.experiments.trial import Usage

STAND_IN_KEY = "benchgraph-stand-in"
"""What an agent gets for a key. The gateway puts the real one in its place."""
TRAJECTORY_FOLDER = "/tmp/.trajectory"

Event = dict[str, Any]


class Provider(NamedTuple):
    key_variable: str
    url_variable: str
    url: str


PROVIDERS = {
    "anthropic": Provider("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "https://api.anthropic.com"),
    "openai": Provider("OPENAI_API_KEY", "OPENAI_BASE_URL", "https://api.openai.com/v1"),
    "gemini": Provider("GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL", "https://generativelanguage.googleapis.com"),
}


class Call(NamedTuple):
    """The arguments after the program. The prompt is on stdin too."""

    arguments: tuple[str, ...]
    env: Mapping[str, str] = {}


class Adapter(NamedTuple):
    program: str
    install: str
    provider: str
    """Empty where the model's name starts with it, as in `openai/NAME`."""
    call: Callable[[str, str, str], Call]
    """From the model, the gateway's URL and the prompt."""
    usage: Callable[[list[Event]], Usage]


def _claude(model: str, url: str, prompt: str) -> Call:
    options = (
        "--dangerously-skip-permissions",
        "--disallowedTools",
        "WebSearch,WebFetch",
        *("--model", model) * bool(model),
    )
    return Call(
        ("-p", "--verbose", "--output-format", "stream-json", *options),
        {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "IS_SANDBOX": "1"},
    )


def _claude_usage(events: list[Event]) -> Usage:
    result = _of_type(events, "result")[-1]
    models = result["modelUsage"].values()
    read = sum(
        each.get(key, 0)
        for each in models
        for key in ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
    )
    return Usage(read, sum(each["outputTokens"] for each in models), result["total_cost_usd"])


def _codex(model: str, url: str, prompt: str) -> Call:
    provider = (
        f'model_providers.gateway={{name="gateway",base_url="{url}",env_key="OPENAI_API_KEY",wire_api="responses"}}'
    )
    settings = (
        word for setting in ("model_provider=gateway", provider, "web_search=disabled") for word in ("-c", setting)
    )
    options = ("--dangerously-bypass-approvals-and-sandbox", *settings, *("--model", model) * bool(model))
    return Call(("exec", "--json", "--skip-git-repo-check", *options, "-"))


def _codex_usage(events: list[Event]) -> Usage:
    usage = _of_type(events, "turn.completed")[-1]["usage"]
    return Usage(usage["input_tokens"], usage["output_tokens"])


def _gemini(model: str, url: str, prompt: str) -> Call:
    return Call(
        ("--yolo", "--output-format", "stream-json", *("--model", model) * bool(model), "--prompt", ""),
        {"GEMINI_CLI_TRUST_WORKSPACE": "true"},
    )


def _gemini_usage(events: list[Event]) -> Usage:
    stats = _of_type(events, "result")[-1]["stats"]
    return Usage(stats["input_tokens"], stats["output_tokens"])


def _opencode(model: str, url: str, prompt: str) -> Call:
    provider, _, name = model.partition("/")
    base = {"anthropic": f"{url}/v1", "google": f"{url}/v1beta"}.get(provider, url)
    settings = {"options": {"baseURL": base, "apiKey": STAND_IN_KEY}, "models": {name: {}}}
    config = {"provider": {provider: settings}, "permission": {"*": "allow", "webfetch": "deny", "websearch": "deny"}}
    return Call(
        ("run", "--format=json", "--model", model),
        {"OPENCODE_CONFIG_CONTENT": json.dumps(config), "OPENCODE_DISABLE_MODELS_FETCH": "1"},
    )


def _opencode_usage(events: list[Event]) -> Usage:
    first, *rest = (event["part"] for event in _of_type(events, "step_finish"))
    tokens = [step["tokens"] for step in (first, *rest)]
    read = sum(each["input"] + sum(each.get("cache", {}).values()) for each in tokens)
    return Usage(read, sum(each["output"] for each in tokens), sum(step["cost"] for step in (first, *rest)))


def _mini(model: str, url: str, prompt: str) -> Call:
    env = {"MSWEA_CONFIGURED": "true", "MSWEA_COST_TRACKING": "ignore_errors", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    env |= dict.fromkeys(("OPENAI_API_BASE", "ANTHROPIC_API_BASE", "GEMINI_API_BASE"), url)
    options = ("--model", model, "--cost-limit", "0", "--output", f"{TRAJECTORY_FOLDER}/trajectory.json")
    return Call(("--yolo", "--exit-immediately", *options, f"--task={prompt}"), env)


def _mini_usage(events: list[Event]) -> Usage:
    trajectory = [event for event in events if "info" in event][-1]
    responses = [r["usage"] for message in trajectory["messages"] if (r := message.get("extra", {}).get("response"))]
    read, written = (sum(each[key] for each in responses) for key in ("prompt_tokens", "completion_tokens"))
    return Usage(read, written, trajectory["info"]["model_stats"]["instance_cost"] or None)


def _command_usage(events: list[Event]) -> Usage:
    usage = [event for event in events if "usage" in event][-1]["usage"]
    return Usage(usage.get("input_tokens"), usage.get("output_tokens"), usage.get("cost_usd"))


ADAPTERS = {
    "claude-code": Adapter("claude", "npm install -g @anthropic-ai/claude-code", "anthropic", _claude, _claude_usage),
    "codex": Adapter("codex", "npm install -g @openai/codex", "openai", _codex, _codex_usage),
    "gemini": Adapter("gemini", "npm install -g @google/gemini-cli", "gemini", _gemini, _gemini_usage),
    "opencode": Adapter("opencode", "npm install -g opencode-ai", "", _opencode, _opencode_usage),
    "mini-swe-agent": Adapter("mini-swe-agent", "uv tool install mini-swe-agent", "", _mini, _mini_usage),
    "command": Adapter("", "", "", lambda model, url, prompt: Call((), {"BENCHGRAPH_MODEL": model}), _command_usage),
}


def provider_of(adapter: Adapter, model: str) -> Provider:
    prefix = model.partition("/")[0]
    named = {"google": "gemini"}.get(prefix, "anthropic" if prefix.startswith("claude") else prefix)
    return PROVIDERS.get(adapter.provider or named, PROVIDERS["openai"])


def usage_of(adapter: Adapter, events: list[Event]) -> Usage:
    """A log is written inside the sandbox, so anything that is not a count is unknown."""
    with suppress(LookupError, TypeError, ValueError, AttributeError, OverflowError):
        usage = adapter.usage(events)
        read, written, cost = (
            n if n is not None and type(n) in (int, float) and 0 <= n < 1e15 else None
            for n in (usage.input_tokens, usage.output_tokens, usage.cost_usd)
        )
        return Usage(None if read is None else int(read), None if written is None else int(written), cost)
    return Usage()


def events_in(output: bytes, stream: str) -> Iterator[tuple[Event, bytes]]:
    """Each line as a JSON object, and as the log keeps it. Other lines are wrapped in one."""
    for line in filter(None, output.splitlines()):
        try:
            event = msgspec.json.decode(line, type=Event)
        except (msgspec.DecodeError, ValueError, RecursionError):
            event = {"type": stream, "text": line.decode(errors="replace")}
            line = records.encode(event)
        yield event, line


def _of_type(events: list[Event], kind: str) -> list[Event]:
    return [event for event in events if event.get("type") == kind]
