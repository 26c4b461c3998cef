"""Serves the standard tools, and keeps each message that the server sends as a line of a file."""

import os
import subprocess
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

TOKEN = "a-token-for-this-check-alone"


@contextmanager
def over_stdio(serve: list[str], sent: Path) -> Iterator[list[str]]:
    """Yields the command for the client to run."""
    yield ["sh", "-c", '"$@" | tee -a "$0"', str(sent), *serve]


@contextmanager
def over_http(serve: list[str], sent: Path) -> Iterator[list[str]]:
    """Yields the URL and the header for the client to use."""
    with subprocess.Popen(
        [*serve, "--http", "127.0.0.1:0"],
        env={
            "HOME": str(sent.parent),
            "PATH": os.environ["PATH"],
            "TOOL_STD_TOKEN": TOKEN,
        },
        stderr=subprocess.PIPE,
        text=True,
    ) as server:
        try:
            assert server.stderr
            url = next(line for line in server.stderr if "Serving MCP" in line).split()[
                -1
            ]
            with relay(urlsplit(url).netloc, sent) as port:
                yield [f"http://127.0.0.1:{port}/mcp", f"Authorization: Bearer {TOKEN}"]
        finally:
            server.terminate()


@contextmanager
def relay(address: str, sent: Path) -> Iterator[int]:
    """Yields the port of a proxy that sends nothing of its own, so a silent server stays silent."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            with closing(HTTPConnection(address)) as server, suppress(ConnectionError):
                server.request(self.command, self.path, body, dict(self.headers))
                response = server.getresponse()
                self.send_response_only(response.status)
                for name, value in response.getheaders():
                    if name != "transfer-encoding":
                        self.send_header(name, value)
                self.end_headers()
                for line in response:
                    if (message := line.removeprefix(b"data: ")).startswith(b"{"):
                        with sent.open("ab") as record:
                            record.write(message.strip() + b"\n")
                    self.wfile.write(line)

        do_GET = do_DELETE = do_POST

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield proxy.server_port
        finally:
            proxy.shutdown()
