"""Answers the fixture server's questions with the official Python MCP client.

Usage: python .ci/interop/mcp_questions.py PATH_TO_MCP_FIXTURE

Questions, approvals and changes of the list are tried in each revision, over stdio
and over HTTP.
"""

import asyncio
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from mcp import Client, StdioServerParameters
from mcp.client import ClientRequestContext, IncomingMessage
from mcp.types import (
    ElicitRequestParams,
    ElicitResult,
    TextContent,
    ToolListChangedNotification,
)

MODES = {"2025-11-25": "legacy", "2026-07-28": "auto"}
PATIENCE_SECONDS = 60


class Person:
    def __init__(self) -> None:
        self.answers: list[ElicitResult] = []
        self.list_changed = asyncio.Event()

    async def answer(
        self, context: ClientRequestContext, params: ElicitRequestParams
    ) -> ElicitResult:
        return self.answers.pop(0)

    async def hear(self, message: IncomingMessage) -> None:
        if isinstance(message, ToolListChangedNotification):
            self.list_changed.set()


def accept(**content: str | int | bool) -> ElicitResult:
    return ElicitResult(action="accept", content={**content})


@asynccontextmanager
async def fixture(
    program: str, transport: str
) -> AsyncIterator[StdioServerParameters | str]:
    if transport == "stdio":
        yield StdioServerParameters(command=program)
        return
    server = await asyncio.create_subprocess_exec(
        program, "--http", stdout=asyncio.subprocess.PIPE
    )
    try:
        assert server.stdout
        yield (await server.stdout.readline()).decode().strip()
    finally:
        server.terminate()
        await server.wait()


async def check_questions(client: Client, person: Person, runs: int) -> None:
    async def call(name: str, *answers: ElicitResult, **arguments: object) -> str:
        person.answers = list(answers)
        [block] = (await client.call_tool(name, arguments)).content
        assert isinstance(block, TextContent) and not person.answers, block
        return block.text

    said = await call("add_answers", accept(value=1), accept(value=2))
    assert said == f"1 and 2, in run {runs}", said
    said = await call("pay", ElicitResult(action="decline"), cents=5, to="ada")
    assert said.startswith("denied: "), said
    said = await call("pay", accept(allow=True), cents=5, to="ada")
    assert said == "payment 1: 5 to ada", said


async def check_change(client: Client, person: Person, is_modern: bool) -> None:
    async def lists_extra() -> bool:
        return any(tool.name == "extra" for tool in (await client.list_tools()).tools)

    assert not await lists_extra()
    if is_modern:
        async with client.listen(tools_list_changed=True) as changes:
            await client.call_tool("test_trigger_tool_change")
            await anext(aiter(changes))
    else:
        await client.call_tool("test_trigger_tool_change")
        await person.list_changed.wait()
    assert await lists_extra()


async def check(program: str, transport: str, revision: str) -> None:
    person, is_modern = Person(), revision == "2026-07-28"
    async with (
        asyncio.timeout(PATIENCE_SECONDS),
        fixture(program, transport) as server,
        Client(
            server,
            mode=MODES[revision],
            elicitation_callback=person.answer,
            message_handler=person.hear,
        ) as client,
    ):
        assert client.protocol_version == revision, client.protocol_version
        assert client.instructions == "For tests only.", client.instructions
        await check_questions(client, person, runs=3 if is_modern else 1)
        await check_change(client, person, is_modern)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for transport in ["stdio", "HTTP"]:
        for revision in MODES:
            asyncio.run(check(sys.argv[1], transport, revision))
            print(f"ok: questions and changes in MCP {revision} over {transport}")


if __name__ == "__main__":
    main()
