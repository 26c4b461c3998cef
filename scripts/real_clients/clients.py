"""How each client is set up, with the settings that the manual gives for it."""

import json
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path

from apis import Api, Chat, Gemini, Messages, Responses
from recording import over_http, over_stdio

PROMPT = "Use the tools."


@dataclass
class Launch:
    command: list[str]
    environment: dict[str, str]
    first: list[list[str]] = field(default_factory=list)
    """Commands that set the client up."""


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def claude(url: str, entry: list[str]) -> Launch:
    environment = {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "none",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        "ENABLE_TOOL_SEARCH": "false",
    }
    command = ["claude", "-p", PROMPT, "--allowedTools", "mcp__tool-std"]
    return Launch(command, environment, [["claude", "mcp", "add", *entry]])


def claude_stdio(home: Path, url: str, server: list[str]) -> Launch:
    return claude(url, ["tool-std", "--", *server])


def claude_http(home: Path, url: str, server: list[str]) -> Launch:
    endpoint, header = server
    return claude(
        url, ["--transport", "http", "tool-std", endpoint, "--header", header]
    )


def codex(home: Path, url: str, server: list[str]) -> Launch:
    config = f"""
        model = "gpt-5.5"
        model_provider = "scripted"
        check_for_update_on_startup = false
        analytics.enabled = false
        feedback.enabled = false

        [model_providers.scripted]
        name = "scripted"
        base_url = "{url}"
        env_key = "SCRIPTED_KEY"
        wire_api = "responses"

        [mcp_servers.tool-std]
        command = {json.dumps(server[0])}
        args = {json.dumps(server[1:])}
        default_tools_approval_mode = "approve"
        tool_timeout_sec = 660
    """
    write(home / ".codex/config.toml", config)
    return Launch(
        ["codex", "exec", "--skip-git-repo-check", PROMPT], {"SCRIPTED_KEY": "none"}
    )


def gemini(home: Path, url: str, server: list[str]) -> Launch:
    entry = {"command": server[0], "args": server[1:], "timeout": 660_000}
    settings = {
        "mcpServers": {"tool-std": entry},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    }
    write(home / ".gemini/settings.json", json.dumps(settings))
    environment = {
        "GOOGLE_GEMINI_BASE_URL": url,
        "GEMINI_API_KEY": "none",
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
    }
    options = [
        "--approval-mode",
        "yolo",
        "--model",
        "gemini-2.5-pro",
        "--prompt",
        PROMPT,
    ]
    return Launch(["gemini", *options], environment)


def opencode(home: Path, url: str, server: list[str]) -> Launch:
    modalities = {"input": ["text", "image"], "output": ["text"]}
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": url, "apiKey": "none"},
        "models": {"model": {"modalities": modalities}},
    }
    config = {
        "model": "scripted/model",
        "provider": {"scripted": provider},
        "mcp": {"tool-std": {"type": "local", "command": server, "timeout": 660_000}},
    }
    write(home / ".config/opencode/opencode.json", json.dumps(config))
    off = ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"]
    environment = {f"OPENCODE_DISABLE_{name}": "true" for name in off}
    return Launch(["opencode", "run", "--pure", PROMPT], environment)


@dataclass
class Client:
    name: str
    api: Api
    set_up: Callable[[Path, str, list[str]], Launch]
    serve: Callable[[list[str], Path], AbstractContextManager[list[str]]] = over_stdio


CLIENTS = [
    Client("claude", Messages(), claude_stdio),
    Client("claude-http", Messages(), claude_http, over_http),
    Client("codex", Responses(), codex),
    Client("gemini", Gemini(), gemini),
    Client("opencode", Chat(), opencode),
]
