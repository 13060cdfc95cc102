"""What the tests of logs and monitoring share."""

import collections
import concurrent.futures
import http.server
import json
import re
import threading
import time

from harness import wait_until


def request_id(reply):
    return reply.headers["X-Request-Id"]


def line_of(stack, reply, log="access"):
    """The line that a request left."""
    path = stack.dir / "log" / f"{log}.log"
    found = wait_until(lambda: re.search(rf"^.*{request_id(reply)}.*\n", path.read_text(), re.M))
    return json.loads(found[0])


def get_many(client, path, count):
    """Returns the ids of the requests, which must all be answered."""
    def get(_):
        return request_id(client.get(path, check=False).expect(200))

    with concurrent.futures.ThreadPoolExecutor(4) as threads:
        return list(threads.map(get, range(count)))


def metrics(stack):
    """Each series by its name and labels as they are printed, less `belfry_`. Absent ones are 0."""
    text = stack.server.get("/metrics").expect(200).body.decode()
    pairs = re.findall(r"^belfry_(.*) (\S+)$", text, re.M)
    return collections.Counter({name: json.loads(value) for name, value in pairs})


def status(stack, **query):
    return stack.server.get("/v1/status", **query).expect(200).json


Post = collections.namedtuple("Post", "time path query headers raw json")


class Receiver(http.server.ThreadingHTTPServer):
    """Takes webhook posts on any path. `answers[path]` lists replies to give before a plain 200."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), ReceiverHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.accepted = []
        self.refused = []
        self.answers = collections.defaultdict(list)
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def posts(self, path):
        return [post for post in self.accepted if post.path == path]

    def close(self):
        self.shutdown()
        self.server_close()


class ReceiverHandler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        path, _, query = self.path.partition("?")
        staged = self.server.answers[path]
        kept = self.server.refused if staged else self.server.accepted
        code, body = staged.pop(0) if staged else (200, b'{"errcode":0,"code":0}')

        kept.append(Post(time.monotonic(), path, query, self.headers, raw, json.loads(raw)))
        self.send_response(code)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
