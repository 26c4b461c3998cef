"""Runs llama-server on loopback, and reads what it logs."""

import json
import re
import subprocess
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path

HOST = "127.0.0.1"
CONTEXT_TOKENS = 8192
PATIENCE_SECONDS = 120


class Server:
    def __init__(self, process: subprocess.Popen[bytes], log: Path) -> None:
        self._process = process
        self._log = log
        self._log_offset = 0
        self._port = int(self._wait_for(r"server is listening on \S+:(\d+)\n")[1])
        self.url = f"http://{HOST}:{self._port}"

    def post(self, path: str, body: object) -> str:
        """Returns the body of the reply, whatever its status."""
        connection = HTTPConnection(HOST, self._port, timeout=PATIENCE_SECONDS)
        try:
            headers = {"Content-Type": "application/json"}
            connection.request("POST", path, json.dumps(body), headers)
            return connection.getresponse().read().decode()
        finally:
            connection.close()

    def take_log(self) -> str:
        """Returns what the server has logged since the last call."""
        # The log is written in the background, so send a marker and wait for it.
        marker = uuid.uuid4().hex
        self.post("/tokenize", {"content": marker})
        found = self._wait_for(rf"(?m)^.*{marker}.*\n")
        self._log_offset += found.end()
        return found.string[: found.start()]

    def _wait_for(self, pattern: str) -> re.Match[str]:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            unread = self._log.read_text("utf-8", "replace")[self._log_offset :]
            if found := re.search(pattern, unread):
                return found
            time.sleep(0.05)
        raise SystemExit(f"llama-server has stopped or hangs, see {self._log}")


@contextmanager
def serve(
    program: Path, model: Path, threads: int, home: Path, log: Path
) -> Iterator[Server]:
    command = [
        str(program),
        *("--model", str(model), "--offline", "--verbose"),
        *("--host", HOST, "--port", "0"),
        *("--ctx-size", str(CONTEXT_TOKENS), "--threads", str(threads), "--temp", "0"),
        # With one slot, every run finds the tools' definitions in the prompt cache.
        *("--parallel", "1"),
        # The defaults for these can be ten times slower on a CPU.
        *("--flash-attn", "off", "--cache-type-k", "f32", "--cache-type-v", "f32"),
    ]
    with log.open("wb") as output:
        process = subprocess.Popen(
            command, env={"HOME": str(home)}, stdout=output, stderr=output
        )
    try:
        yield Server(process, log)
    finally:
        # It has nothing to save, and a polite signal would wait for the prompt in hand.
        process.kill()
        process.wait()
