"""Runs every check against one llama.cpp server. Start it with scripts/real-model."""

import argparse
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from client import APIS, Client
from grammar import check_known_limit, check_schemas
from server import Server, serve
from tasks import TASKS, check_task


def checks(server: Server, client: Client) -> Iterator[tuple[str, list[str]]]:
    """Yields the name of each check and the faults that it found."""
    yield "the grammar check catches maxLength 2000", check_known_limit(server, APIS[0])
    for api in APIS:
        for format in (api.format, f"{api.format}-strict"):
            tools = client.tools(format)
            name = f"{format}: {len(tools)} schemas compile"
            yield name, check_schemas(server, api, tools)
    print("The first task takes minutes, while the server reads the tools.", flush=True)
    for api in APIS:
        for task in TASKS:
            yield f"{api.format}: {task.name}", check_task(server, client, api, task)


def report(results: Iterator[tuple[str, list[str]]]) -> bool:
    """Prints each result as it comes, and returns whether all passed."""
    passed = True
    started = time.monotonic()
    for name, faults in results:
        verdict = "FAILED" if faults else "ok"
        heading = f"{verdict}: {name} ({time.monotonic() - started:.0f} s)"
        print(heading, *faults, sep="\n    ", flush=True)
        passed = passed and not faults
        started = time.monotonic()
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--tool-std", "--llama-server", "--model", "--log"):
        parser.add_argument(option, type=Path, required=True)
    parser.add_argument("--threads", type=int, required=True)
    args = parser.parse_args()

    # Exit by an exception, so that the server is stopped on these signals too.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _frame: sys.exit(128 + number))

    with tempfile.TemporaryDirectory() as scratch:
        home, root = Path(scratch, "home"), Path(scratch, "root")
        home.mkdir()
        root.mkdir()
        with serve(
            args.llama_server, args.model, args.threads, home, args.log
        ) as server:
            client = Client(args.tool_std, home, root, server.url)
            if not report(checks(server, client)):
                sys.exit(f"Some checks failed. The server's log is {args.log}")


if __name__ == "__main__":
    main()
