"""A server on the official Python SDK. With `--http` it prints its URL, else it serves stdio."""

import asyncio
import base64
import socket
import sys
from pathlib import Path
from typing import Annotated

import uvicorn
from mcp.server.mcpserver import Context, Elicit, Image, MCPServer, Resolve
from pydantic import BaseModel

server = MCPServer("python", log_level="WARNING")


class Sum(BaseModel):
    total: int


class Name(BaseModel):
    name: str


@server.tool(name="math.add")
def add(a: int, b: int) -> Sum:
    """Adds two integers."""
    return Sum(total=a + b)


@server.tool()
def picture(data: str) -> Image:
    """Returns its base64 as an image."""
    return Image(data=base64.b64decode(data), format="png")


@server.tool()
async def count(ctx: Context) -> str:
    """Reports two steps."""
    for step in (1, 2):
        await ctx.report_progress(step, 2)
        await asyncio.sleep(0.05)
    return "counted"


def ask_name() -> Elicit[Name]:
    return Elicit("Who are you?", Name)


@server.tool()
def greet(person: Annotated[Name, Resolve(ask_name)]) -> str:
    """Asks for a name."""
    return f"hello {person.name}"


@server.tool()
async def wait(folder: str) -> None:
    """Runs until it is cancelled, and leaves a file at its start and at its end."""
    Path(folder, "begun").touch()
    try:
        await asyncio.sleep(300)
    finally:
        Path(folder, "ended").touch()


@server.tool()
async def grow(name: str, ctx: Context) -> None:
    """Adds a tool."""
    server.add_tool(add, name=name)
    if ctx.protocol_version == "2026-07-28":
        await ctx.notify_tools_changed()
    else:
        await ctx.request_context.session.send_tool_list_changed()


def serve_http() -> None:
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
    config = uvicorn.Config(server.streamable_http_app(), log_level="warning")
    uvicorn.Server(config).run([listener])


if __name__ == "__main__":
    if "--http" in sys.argv:
        serve_http()
    else:
        server.run()
