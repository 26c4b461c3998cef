"""FastMCP's proxy in front of a stdio server.

Usage: python fastmcp_proxy.py default|shared PROGRAM [ARGUMENT...]

With `shared`, the proxy is given a connected client, so that all requests use one session.
"""

import asyncio
import sys

from fastmcp import Client
from fastmcp.client.transports import StdioTransport
from fastmcp.server import create_proxy


async def main(session: str, program: str, *arguments: str) -> None:
    transport = StdioTransport(program, list(arguments))
    if session == "shared":
        async with Client(transport) as client:
            await create_proxy(client).run_async(show_banner=False)
    else:
        await create_proxy(transport).run_async(show_banner=False)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
