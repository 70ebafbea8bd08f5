"""A server on loopback that gives the replies it is told to, and keeps the requests."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Reply(NamedTuple):
    body: object
    status: int = 200
    headers: tuple = ()


class Seen(NamedTuple):
    path: str
    headers: dict
    body: dict


SILENCE = Reply(None, 0)


def completion(value, reason="stop", **message):
    message = {"role": "assistant", "content": json.dumps({"answer": value}), **message}
    return Reply({"choices": [{"index": 0, "message": message, "finish_reason": reason}]})


@contextmanager
def scripted(*replies):
    """Yields the URL and the requests. The last reply repeats. One may be a function."""
    seen, over = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            seen.append(Seen(self.path, {k.lower(): v for k, v in self.headers.items()}, body))
            reply = replies[min(len(seen), len(replies)) - 1]
            reply = reply(body) if callable(reply) else reply
            if reply is SILENCE:
                over.wait()
                return
            content = json.dumps(reply.body).encode()
            self.send_response(reply.status)
            for header in (("Content-Length", str(len(content))), *reply.headers):
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", seen
        finally:
            over.set()
            server.shutdown()
