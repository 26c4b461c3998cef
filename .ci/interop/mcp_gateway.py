"""Mounts servers on the official Python and TypeScript SDKs in `tool-std serve`.

Usage: python .ci/interop/mcp_gateway.py PATH_TO_TOOL_STD FOLDER_FOR_NODE_PACKAGES

Each server is mounted over stdio and HTTP in each revision, and the official Python client calls
it through the gateway in each revision.
"""

import asyncio
import base64
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from mcp import Client, StdioServerParameters
from mcp.types import ElicitRequestParams, ElicitResult, ImageContent, TextContent
from mcp_client import MODES, PATIENCE_SECONDS, PIXEL, appearance_of

SERVERS = Path(__file__).parent / "servers"

# This SDK serves old clients without a session, so it cannot ask, notify or be cancelled.
SESSIONLESS = "typescript_http_legacy"


@contextmanager
def listening(command: list[str]) -> Iterator[str]:
    with subprocess.Popen([*command, "--http"], stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().decode().strip()
        finally:
            server.kill()


def entries(packages: Path, running: ExitStack) -> dict[str, object]:
    shutil.copytree(SERVERS, packages, dirs_exist_ok=True)
    subprocess.run(["npm", "ci", "--silent"], cwd=packages, check=True)
    commands = {
        "python": [sys.executable, str(SERVERS / "python_server.py")],
        "typescript": ["node", str(packages / "typescript_server.mjs")],
    }
    found: dict[str, object] = {}
    for sdk, command in commands.items():
        stdio = {"command": command[0], "args": command[1:]}
        http = {"url": running.enter_context(listening(command))}
        for era, legacy in {"modern": False, "legacy": True}.items():
            found[f"{sdk}_stdio_{era}"] = {**stdio, "legacy": legacy}
            found[f"{sdk}_http_{era}"] = {**http, "legacy": legacy}
    return found


async def answer(context: object, params: ElicitRequestParams) -> ElicitResult:
    assert params.message.endswith("asks: Who are you?"), params
    return ElicitResult(action="accept", content={"name": "Ada"})


async def has_tool(client: Client, name: str) -> bool:
    listed = await client.session.list_tools()
    return any(tool.name == name for tool in listed.tools)


async def check_results(client: Client, server: str) -> None:
    # The server would refuse the string, and the client checks the output schema.
    result = await client.call_tool(f"{server}__math_add", {"a": 1, "b": "2"})
    assert result.structured_content == {"total": 3}, result

    pixel = base64.b64encode(PIXEL.read_bytes()).decode()
    result = await client.call_tool(f"{server}__picture", {"data": pixel})
    assert result.content == [ImageContent(data=pixel, mime_type="image/png")], result

    result = await client.call_tool(f"{server}__math_add", {"a": "one"})
    assert result.is_error, result


async def check_progress(client: Client, server: str) -> None:
    steps: list[float] = []

    async def note(progress: float, total: float | None, message: str | None) -> None:
        steps.append(progress)

    await client.call_tool(f"{server}__count", {}, progress_callback=note)
    assert steps == [1, 2], steps


async def check_question(client: Client, server: str) -> None:
    result = await client.call_tool(f"{server}__greet", {})
    assert result.content == [TextContent(text="hello Ada")], result


async def check_cancellation(client: Client, server: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        call = client.call_tool(f"{server}__wait", {"folder": folder})
        running = asyncio.create_task(call)
        await appearance_of(Path(folder, "begun"))
        running.cancel()
        await appearance_of(Path(folder, "ended"))


async def check_list_change(client: Client, server: str, name: str) -> None:
    await client.call_tool(f"{server}__grow", {"name": name})
    while not await has_tool(client, f"{server}__{name}"):
        await asyncio.sleep(0.05)


async def check(program: str, config: Path, servers: list[str], revision: str) -> None:
    arguments = ["serve", "--mcp-config", str(config), "--tools", "mcp"]
    gateway = StdioServerParameters(command=program, args=arguments)
    async with (
        asyncio.timeout(PATIENCE_SECONDS),
        Client(gateway, mode=MODES[revision], elicitation_callback=answer) as client,
    ):
        for index, server in enumerate(servers):
            while not await has_tool(client, f"{server}__greet"):
                await asyncio.sleep(0.05)
            await check_results(client, server)
            await check_progress(client, server)
            if server != SESSIONLESS:
                await check_question(client, server)
                await check_cancellation(client, server)
                await check_list_change(client, server, f"new-{revision}-{index}")
            print(f"ok: {server} through the gateway, for a client of {revision}")


def check_slow_start(program: str, config: Path) -> None:
    """The client gives up its first probe after 10 s, and the SDK then refuses `initialize`."""
    with tempfile.TemporaryDirectory() as folder:
        script = 'echo started >> starts; sleep 16; exec "$@"'
        server = [sys.executable, str(SERVERS.absolute() / "python_server.py")]
        entry = {"command": "sh", "args": ["-c", script, "sh", *server], "cwd": folder}
        config.write_text(json.dumps({"mcpServers": {"slow": entry}}))
        call = ["call", "slow__math_add", '{"a": 1, "b": 2}']
        shown = subprocess.check_output([program, "--mcp-config", config, *call])
        assert json.loads(shown) == {"total": 3}, shown
        assert Path(folder, "starts").read_text() == "started\n"
    print("ok: a server that takes 16 s to start is started once")


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    program, packages = sys.argv[1], Path(sys.argv[2]).absolute()
    with ExitStack() as running:
        servers, config = entries(packages, running), packages / "mcp.json"
        config.write_text(json.dumps({"mcpServers": servers}))
        for revision in MODES:
            asyncio.run(check(program, config, list(servers), revision))
    check_slow_start(program, config)


if __name__ == "__main__":
    main()
