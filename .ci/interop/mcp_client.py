"""Drives `tool-std serve` with the official Python MCP client.

Usage: python .ci/interop/mcp_client.py PATH_TO_TOOL_STD

Each revision of the protocol is tried over stdio and over HTTP. The client itself checks every
structured result against the tool's output schema.
"""

import asyncio
import base64
import os
import secrets
import sys
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path

import httpx2
from jsonschema import Draft202012Validator  # type: ignore[import-untyped]
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import INVALID_PARAMS, ImageContent, TextContent

MODES = {"2025-11-25": "legacy", "2026-07-28": "auto"}
PIXEL = Path("tests/mcp/fixture/pixel.png")
PATIENCE_SECONDS = 120

Connect = Callable[[list[str], str], AbstractAsyncContextManager[Client]]


@asynccontextmanager
async def over_stdio(command: list[str], mode: str) -> AsyncIterator[Client]:
    server = StdioServerParameters(command=command[0], args=command[1:])
    async with Client(server, mode=mode) as client:
        yield client


@asynccontextmanager
async def over_http(command: list[str], mode: str) -> AsyncIterator[Client]:
    token = secrets.token_hex(32)
    server = await asyncio.create_subprocess_exec(
        *command,
        "--http=127.0.0.1:0",
        env={**os.environ, "TOOL_STD_TOKEN": token},
        stderr=asyncio.subprocess.PIPE,
    )
    try:
        assert server.stderr
        greeting = (await server.stderr.readline()).decode()
        assert greeting.startswith("Serving MCP at "), greeting
        url = greeting.split()[-1]
        async with httpx2.AsyncClient(
            trust_env=False, timeout=PATIENCE_SECONDS
        ) as http:
            assert (await http.post(url)).status_code == httpx2.codes.UNAUTHORIZED
            http.headers["Authorization"] = f"Bearer {token}"
            async with Client(
                streamable_http_client(url, http_client=http), mode=mode
            ) as client:
                yield client
    finally:
        if server.returncode is None:
            server.terminate()
        status = await server.wait()
    assert status == 0, status


async def call(
    client: Client, name: str, *, fails: bool = False, **arguments: object
) -> str:
    result = await client.call_tool(name, arguments)
    assert result.is_error == fails, result
    assert isinstance(result.content[0], TextContent), result
    return result.content[0].text


async def check_definitions(client: Client) -> None:
    tools = {tool.name: tool for tool in (await client.list_tools()).tools}
    for tool in tools.values():
        Draft202012Validator.check_schema(tool.input_schema)
        Draft202012Validator.check_schema(tool.output_schema or {})
    reading, writing = tools["read_file"].annotations, tools["write_file"].annotations
    assert reading and reading.read_only_hint
    assert writing and writing.destructive_hint
    assert tools["write_file"].output_schema


async def check_files(client: Client, root: Path) -> None:
    written = await client.call_tool(
        "write_file", {"path": "a.txt", "content": "naïve\n"}
    )
    assert written.structured_content["bytes"] == len("naïve\n".encode()), written
    await call(client, "edit_file", path="a.txt", old_string="naïve", new_string="wise")
    edits = [{"old_string": "wise", "new_string": "old"}]
    await call(client, "multi_edit_file", path="a.txt", edits=edits)
    await call(client, "undo_change", path="a.txt")
    await call(client, "move_file", **{"from": "a.txt", "to": "b.txt"}, fails=False)
    assert (root / "b.txt").read_text() == "wise\n"
    assert "wise" in await call(client, "read_file", path="b.txt", limit="5")
    assert "b.txt:1:wise" in await call(client, "search_files", pattern="wise")
    assert "b.txt" in await call(client, "find_files", pattern="*.txt")
    assert "b.txt" in await call(client, "list_directory")
    patch = "*** Begin Patch\n*** Add File: c.txt\n+new\n*** End Patch\n"
    await call(client, "apply_patch", patch=patch)
    await call(client, "remove_file", path="c.txt")

    large = "0123456789\n" * 1_000_000
    await call(client, "write_file", path="large.txt", content=large)
    assert (root / "large.txt").read_text() == large

    (root / "pixel.png").write_bytes(PIXEL.read_bytes())
    image = (await client.call_tool("read_file", {"path": "pixel.png"})).content[-1]
    assert isinstance(image, ImageContent), image
    assert base64.b64decode(image.data) == PIXEL.read_bytes()


async def check_failures(client: Client) -> None:
    assert (await call(client, "read_file", fails=True, path="no")).startswith(
        "not_found: "
    )
    assert (await call(client, "read_file", fails=True, pth="a")).startswith(
        "invalid_input: "
    )
    try:
        await client.call_tool("read_fiel")
    except MCPError as error:
        assert error.code == INVALID_PARAMS, error
    else:
        raise AssertionError("an unknown tool was no protocol error")


async def check_cancellation(client: Client, root: Path) -> None:
    command = "trap 'touch ended' EXIT; touch begun; sleep 300"
    running = asyncio.create_task(call(client, "run_shell_command", command=command))
    await appearance_of(root / "begun")
    running.cancel()
    await appearance_of(root / "ended")
    assert "still here" in await call(
        client, "run_shell_command", command="echo still here"
    )


async def appearance_of(file: Path) -> None:
    while not file.exists():
        await asyncio.sleep(0.01)


async def check(program: str, connect: Connect, revision: str) -> None:
    with tempfile.TemporaryDirectory() as root:
        command = [program, "--root", root, "--shell", "host", "serve"]
        # The client then checks each structured result against its schema.
        command += ["--results", "json"]
        async with (
            asyncio.timeout(PATIENCE_SECONDS),
            connect(command, MODES[revision]) as client,
        ):
            assert client.protocol_version == revision, client.protocol_version
            await check_definitions(client)
            await check_files(client, Path(root))
            await check_failures(client)
            await check_cancellation(client, Path(root))


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for transport, connect in {"stdio": over_stdio, "HTTP": over_http}.items():
        for revision in MODES:
            asyncio.run(check(sys.argv[1], connect, revision))
            print(f"ok: MCP {revision} over {transport}")


if __name__ == "__main__":
    main()
