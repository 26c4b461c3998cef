"""A provider on loopback that makes given calls in turn, and keeps what it is sent."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from apis import Api, Json

# Ends a run in which the model never finds its tool.
MAX_REQUESTS = 30


def encode(event: Json) -> str:
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


@contextmanager
def provide(
    api: Api, calls: list[tuple[str, Json]]
) -> Iterator[tuple[str, list[Json]]]:
    """Yields the provider's URL, and the list of the requests that offer tools."""
    requests: list[Json] = []

    def reply(request: Json) -> list[Json]:
        # A client also asks for such things as a title, without tools.
        if not request.get("tools"):
            return api.answer()
        requests.append(request)
        step = len(api.results(request))
        if step >= len(calls) or len(requests) > MAX_REQUESTS:
            return api.answer()
        return api.call(request, *calls[step])

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            body = "".join(map(encode, reply(request)))
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, format: str, *args: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()
