"""Checks that llama.cpp compiles the tools' schemas to a grammar.

One schema that does not compile costs every tool its grammar. The server answers all
the same, so only its log tells.
"""

from client import Api, Tool, tool_name
from server import CONTEXT_TOKENS, Server

# The server compiles the grammar before it refuses this prompt, so no inference runs.
OVERLONG_PROMPT = "word " * CONTEXT_TOKENS


def compiles(server: Server, api: Api, tools: list[Tool]) -> bool:
    request = {
        api.history_field: [{"role": "user", "content": OVERLONG_PROMPT}],
        "tools": tools,
        "tool_choice": api.must_call_a_tool,
    }
    server.post(api.endpoint, request)
    log = server.take_log()
    rules = "\n".join(line for line in log.splitlines() if line.startswith("tool-"))
    return (
        "failed to parse grammar" not in log
        and "grammar accepted prefill token" in log
        and all(f'"{tool_name(tool)}"' in rules for tool in tools)
    )


def check_schemas(server: Server, api: Api, tools: list[Tool]) -> list[str]:
    """Returns the faults found."""
    if compiles(server, api, tools):
        return []
    faults = [
        f"the schema of {tool_name(tool)} does not compile"
        for tool in tools
        if not compiles(server, api, [tool])
    ]
    return faults or ["the schemas compile one by one, but not together"]


def check_known_limit(server: Server, api: Api) -> list[str]:
    """Shows that `check_schemas` can fail, with a schema on each side of a known limit."""

    def tool(max_length: int) -> Tool:
        text = {"type": "string", "maxLength": max_length}
        parameters = {"type": "object", "properties": {"text": text}}
        function = {"name": f"max_{max_length}", "parameters": parameters}
        return {"type": "function", "function": function}

    faults = check_schemas(server, api, [tool(1999), tool(2000)])
    if faults == ["the schema of max_2000 does not compile"]:
        return []
    return [f"expected only max_2000 to be refused, but found {faults}"]
