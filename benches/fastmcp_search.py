"""Times FastMCP's BM25 search for the section `search`.

It reads {"tools", "queries"} from the file that its argument names, and prints median seconds.
"""

import asyncio
import json
import statistics
import sys
import time
from pathlib import Path

from fastmcp import FastMCP
from fastmcp.server.transforms.search import BM25SearchTransform
from fastmcp.tools import Tool


async def main() -> None:
    job = json.loads(Path(sys.argv[1]).read_bytes())
    server, search = FastMCP("peer"), BM25SearchTransform(max_results=5)
    for tool in job["tools"]:
        name, text, schema = tool["name"], tool["description"], tool["input_schema"]
        server.add_tool(Tool(name=name, description=text, parameters=schema))
    server.add_transform(search)

    calls, rankings = [], []
    for query in job["queries"]:
        start = time.perf_counter()
        await server.call_tool("search_tools", {"query": query})
        called = time.perf_counter()
        found = search._index.query(query, 5)
        rankings.append(time.perf_counter() - called)
        calls.append(called - start)
        if len(found) != 5:
            sys.exit(f"FastMCP found {len(found)} tools for {query!r}")
    first, *later = calls
    print(json.dumps([first, statistics.median(later), statistics.median(rankings)]))


asyncio.run(main())
