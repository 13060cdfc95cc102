"""Parse Server on MongoDB, holding the items that a read benchmark asks for."""

import contextlib
import json
import shutil
import subprocess
import tempfile
import urllib.parse
from collections.abc import Iterator, Sequence
from pathlib import Path

from harness import Stack, wait_until

from . import servers
from .load import Request, fetch
from .options import KEPT, ROOT
from .web import CHECKED

MONGOD = KEPT / "mongodb" / "bin" / "mongod"


def install() -> Path:
    if not MONGOD.exists():
        if not shutil.which("micromamba"):
            raise SystemExit("--parse needs micromamba, to install MongoDB from conda-forge")
        subprocess.run(["micromamba", "create", "-qy", "-p", KEPT / "mongodb", "-c", "conda-forge",
                        "mongodb=8.0"], check=True)
    return servers.install_peers(ROOT / "bench" / "parse-peer" / "package.json")


def translate(request: Request) -> Request:
    """An item or a user's items, each with its author, in the words of Parse's REST API."""
    kind, id = request.path.split("/")[2:4]
    if kind == "items":
        path = f"/parse/classes/Item/{id}?include=author"
    else:
        author = {"__type": "Pointer", "className": "Author", "objectId": id}
        path = "/parse/classes/Item?" + urllib.parse.urlencode({
            "where": json.dumps({"author": author}), "order": "-published_at", "limit": 20,
            "include": "author"})
    return Request(path, extra_headers=(("X-Parse-Application-Id", "bench"),))


def check_same_replies(our_port: int, parse_port: int, requests: Sequence[Request]) -> None:
    sample = requests[:CHECKED]
    for a, b in zip(fetch(our_port, sample), fetch(parse_port, list(map(translate, sample)))):
        ours = [(row["id"], row["body"], row["author"]["name"]) for row in a.get("data", [a])]
        theirs = [(row["objectId"], row["body"], row["author"]["name"])
                  for row in b.get("results", [b])]
        if ours != theirs:
            raise RuntimeError(f"Parse Server's reply differs:\n{a}\n{b}")


@contextlib.contextmanager
def mongodb(stack: Stack) -> Iterator[tuple[str, int]]:
    """An empty server's URL, and its process."""
    port = servers.free_port()
    with (tempfile.TemporaryDirectory(dir=stack.folder) as data,
          servers.process([MONGOD, "--dbpath", ".", "--bind_ip", "127.0.0.1", "--port", str(port),
                           "--nounixsocket", "--quiet"], Path(data)) as mongod):
        wait_until(lambda: servers.accepts(port), timeout=60)
        yield f"mongodb://127.0.0.1:{port}/bench", mongod


@contextlib.contextmanager
def server(stack: Stack, requests: Sequence[Request]) -> Iterator[servers.Server]:
    programs = install()
    replies = fetch(stack.port, list(set(requests)))
    items = [row for reply in replies for row in reply.get("data", [reply])]

    with mongodb(stack) as (url, mongod):
        subprocess.run(["node", programs / "load.js", url], input=json.dumps(items), text=True,
                       check=True)
        with servers.behind_nginx("Parse Server", stack, ["node", programs / "server.js", url],
                                  stores=[mongod]) as parse:
            check_same_replies(stack.port, parse.port, requests)
            yield parse
