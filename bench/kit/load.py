"""HTTP load, through wrk."""

import http.client
import json
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .measure import Run


@dataclass(frozen=True)
class Request:
    path: str
    method: str = "GET"
    token: str | None = None
    body: str = ""
    extra_headers: tuple[tuple[str, str], ...] = ()

    def headers(self) -> dict[str, str]:
        headers = {"Host": "bench", **dict(self.extra_headers)}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        if self.method != "GET":
            headers |= {"Content-Type": "application/json",
                        "Content-Length": str(len(self.body.encode()))}
        return headers

    def text(self) -> str:
        headers = "".join(f"{name}: {value}\r\n" for name, value in self.headers().items())
        return f"{self.method} {self.path} HTTP/1.1\r\n{headers}\r\n{self.body}"


def fetch(port: int, requests: Sequence[Request]) -> list[Any]:
    """The JSON of each reply, which must be a success."""
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    replies = []
    for request in requests:
        connection.request(request.method, request.path, request.body.encode() or None,
                           request.headers())
        response = connection.getresponse()
        body = response.read()
        if response.status >= 300:
            raise RuntimeError(f"{request.method} {request.path}: {response.status} {body!r}")
        replies.append(json.loads(body or "null"))
    connection.close()
    return replies


class Load:
    """Each run goes on where the last one stopped, and wraps around at the end."""

    def __init__(self, path: Path, port: int, requests: Sequence[Request], connections: int,
                 once: bool):
        path.write_text("".join(request.text() + "\0" for request in requests), newline="")
        self.path = path
        self.port = port
        self.count = len(requests)
        self.connections = connections
        self.once = once
        self.sent = 0

    def run(self, seconds: int) -> Run:
        output = subprocess.check_output(
            ["wrk", "-t1", f"-c{self.connections}", f"-d{seconds}s", "--timeout", "20s",
             "-s", Path(__file__).with_name("load.lua"), f"http://127.0.0.1:{self.port}",
             "--", self.path, str(self.sent)], text=True)
        result = json.loads(output.splitlines()[-1])
        if result["errors"]:
            raise RuntimeError(f"some requests failed:\n{output}")
        self.sent += result["requests"] + self.connections
        if self.once and self.sent > self.count:
            raise RuntimeError("the requests ran out: use fewer --seconds or more --users")
        return Run(result["requests"], result["seconds"], result["p99_ms"])

    def warm(self, passes: int) -> None:
        while self.sent < passes * self.count:
            self.run(1)
