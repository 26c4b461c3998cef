"""Runs `tool-std` with all its tools, away from the user's files and keys."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# The first request makes the server read all the tools, which takes minutes on one core.
PATIENCE_SECONDS = 1800

Tool = dict[str, Any]


@dataclass(frozen=True)
class Api:
    format: str
    base_path: str
    endpoint: str
    history_field: str
    must_call_a_tool: object


APIS = [
    Api("openai-chat", "/v1", "/v1/chat/completions", "messages", "required"),
    Api("openai-responses", "/v1", "/v1/responses", "input", "required"),
    Api("anthropic", "", "/v1/messages", "messages", {"type": "any"}),
]


def tool_name(tool: Tool) -> str:
    return str(tool.get("function", tool)["name"])


@dataclass(frozen=True)
class Client:
    program: Path
    home: Path
    root: Path
    server_url: str

    def tools(self, format: str) -> list[Tool]:
        result = self._run("schema", f"--format={format}")
        if result.returncode != 0:
            raise SystemExit(f"tool-std schema failed: {result.stderr}")
        return list(json.loads(result.stdout))

    def exec(self, api: Api, prompt: str) -> subprocess.CompletedProcess[str]:
        return self._run(
            "exec",
            f"--format={api.format}",
            f"--base-url={self.server_url}{api.base_path}",
            f"--prompt={prompt}",
            "--model=granite",
            "--max-turns=6",
            "--max-tokens=300",
            "--yes",
        )

    def _run(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        options = [
            f"--root={self.root}",
            f"--events={self.home / 'events.jsonl'}",
            # The server is no proxy, so a stray call of fetch_url gets no page.
            f"--fetch-proxy={self.server_url}",
        ]
        environment = {
            "HOME": str(self.home),
            "PATH": os.environ["PATH"],
            "ANTHROPIC_API_KEY": "unused",
            "OPENAI_API_KEY": "unused",
        }
        return subprocess.run(
            [self.program, *options, *arguments],
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=PATIENCE_SECONDS,
            check=False,
        )
