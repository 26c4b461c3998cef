"""Runs each client once, and compares what it shows the model with what the server sent.

Start it with scripts/real-clients.
"""

import argparse
import json
import os
import socket
import struct
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from apis import Json
from clients import CLIENTS, Client
from provider import provide

CALLS: dict[str, tuple[str, Json]] = {
    "a page of many lines": ("read_file", {"path": "short-lines.txt"}),
    "a page of many bytes": ("read_file", {"path": "long-lines.txt"}),
    "output of many lines": ("run_shell_command", {"command": "seq 9000"}),
    "output of many bytes": ("run_shell_command", {"command": "cat long-lines.txt"}),
    "a failure": ("read_file", {"path": "missing.txt"}),
    "a change": ("write_file", {"path": "new.txt", "content": "written"}),
    "a command of 75 s": ("run_shell_command", {"command": "sleep 75; echo awake"}),
    "an image": ("read_file", {"path": "dot.png"}),
}


@dataclass
class Run:
    requests: list[Json]
    """What the client sent to the provider."""
    replies: list[Json]
    """The results that the server sent to the client."""
    written: str | None


def png() -> bytes:
    def chunk(body: bytes) -> bytes:
        return (
            struct.pack(">I", len(body) - 4)
            + body
            + struct.pack(">I", zlib.crc32(body))
        )

    header = b"IHDR" + struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0)
    chunks = [header, b"IDAT" + zlib.compress(b"\0\0"), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))


def run(client: Client, tool_std: Path, work: Path, scratch: Path) -> Run:
    home, root, sent = scratch / "home", scratch / "root", scratch / "sent.jsonl"
    home.mkdir()
    root.mkdir()
    (root / "short-lines.txt").write_text("x\n" * 5000)
    (root / "long-lines.txt").write_text(
        "".join(f"{n} {'word ' * 30}\n" for n in range(2000))
    )
    (root / "dot.png").write_bytes(png())
    sent.touch()
    serve = [str(tool_std), "serve", "--root", str(root)]

    with (
        client.serve(serve, sent) as server,
        provide(client.api, list(CALLS.values())) as (url, requests),
        (work / f"{client.name}.log").open("w") as log,
    ):
        launch = client.set_up(home, url, server)
        path = f"{work}/node_modules/.bin:{os.environ['PATH']}"
        for command in [*launch.first, launch.command]:
            subprocess.run(
                command,
                env={"HOME": str(home), "PATH": path, **launch.environment},
                cwd=root,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                timeout=600,
                check=True,
            )
    (work / f"{client.name}.json").write_text(json.dumps(requests, indent=1))
    messages = map(json.loads, sent.read_text().splitlines())
    replies = [message["result"] for message in messages if "result" in message]
    new = root / "new.txt"
    return Run(requests, replies, new.read_text() if new.exists() else None)


def shows(shown: Any, text: str) -> bool:
    """Whether one string holds all of `text`, as it is or as JSON."""
    if isinstance(shown, str):
        return text in shown or json.dumps(text, ensure_ascii=False)[1:-1] in shown
    if isinstance(shown, dict):
        return shows(list(shown.values()), text)
    return isinstance(shown, list) and any(shows(part, text) for part in shown)


def checks(client: Client, run: Run) -> Iterator[tuple[str, bool]]:
    first, last = run.requests[0], run.requests[-1]
    instructions = next(
        reply["instructions"] for reply in run.replies if "instructions" in reply
    )
    # Codex shows only their start, until the model has searched for a tool.
    yield "is shown the start of the instructions", shows(first, instructions[:200])
    yield "is shown all of them before a call", shows(run.requests[1], instructions)
    tools = next(reply["tools"] for reply in run.replies if "tools" in reply)
    is_told = all(shows(run.requests[1], tool["name"]) for tool in tools)
    yield f"is told of all {len(tools)} tools", is_told

    sent = [reply for reply in run.replies if "content" in reply]
    shown = client.api.results(last)
    yield "gets a result of each call", len(sent) == len(shown) == len(CALLS)
    for name, reply, result in zip(CALLS, sent, shown, strict=False):
        is_whole = all(
            # Some formats have no place for an image in a result.
            shows(result, block["text"])
            if "text" in block
            else shows(last, block["data"])
            for block in reply["content"]
        )
        as_meant = reply.get("isError", False) == (name == "a failure")
        yield f"sees {name}, whole", is_whole and as_meant
    yield "has changed the file", run.written == "written"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tool-std", type=Path, required=True)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("names", nargs="*", help="the clients to run; all by default")
    args = parser.parse_args()
    clients = {client.name: client for client in CLIENTS}
    if unknown := set(args.names) - set(clients):
        parser.error(f"no client {min(unknown)}; choose from {', '.join(clients)}")
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit(
            "The clients could reach the network. Start this with scripts/real-clients."
        )

    passed = True
    for client in (clients[name] for name in args.names or clients):
        with tempfile.TemporaryDirectory() as scratch:
            outcome = run(client, args.tool_std, args.work, Path(scratch))
        for name, holds in checks(client, outcome):
            print(
                f"{'ok' if holds else 'FAILED'}: with {client.name}, the model {name}",
                flush=True,
            )
            passed = passed and holds
    sys.exit(0 if passed else f"The logs and requests are in {args.work}.")


if __name__ == "__main__":
    main()
