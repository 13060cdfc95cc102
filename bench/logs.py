"""What the access log costs the cheapest request, and what a blocked one does to it."""

import contextlib
import dataclasses
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import Stack, wait_until
from monitor_kit import metrics

from .kit import servers, web
from .kit.load import Request
from .kit.measure import Contender, Run, compare
from .kit.options import KEPT, Options

ITEMS = 200
BLOCKED_SECONDS = 10
AGENT = ("User-Agent", "Radio/6.3.1 (com.example.radio; build 412; iOS 17.2) CFNetwork/1490.0.4")
ANSWERED = 'requests_total{method="GET",route="/v1/items/{id}",status="200"}'
DROPPED = 'log_dropped_lines_total{destination="access"}'


def prepare(options: Options) -> None:
    KEPT.mkdir(exist_ok=True)


@contextlib.contextmanager
def reading(options: Options, name: str, settings: str) -> Iterator[tuple[Stack, Contender]]:
    with (tempfile.TemporaryDirectory(dir=KEPT, prefix="run-") as folder,
          servers.running(Path(folder), settings) as stack):
        author, reader = stack.user(), stack.signup()
        items = [author.post("/v1/items", {"title": f"Episode {number}"})["id"]
                 for number in range(ITEMS)]
        requests = [Request(f"/v1/items/{item}", token=reader.token, extra_headers=(AGENT,))
                    for item in items]
        server = dataclasses.replace(servers.belfry(stack), name=name)
        yield stack, web.contender(options, stack.folder, server, requests, warm_passes=3)


def run_blocked(stack: Stack, load: Contender) -> Run:
    """The log is a pipe that is read only afterwards. Each line must be in it or be counted."""
    path, copy = stack.dir / "log" / "access.log", stack.folder / "piped"
    before = metrics(stack)
    os.mkfifo(copy)
    copy.rename(path)

    with open(path, "r+b", buffering=0) as pipe, open(copy, "wb") as out:
        run = load.run()
        with subprocess.Popen(["cat"], stdin=pipe, stdout=out) as cat:
            def tally() -> tuple[int, int, int]:
                gained = metrics(stack) - before
                written = copy.read_bytes().count(b'"route":"/v1/items/{id}"')
                return gained[ANSWERED], written, gained[DROPPED]

            try:
                wait_until(lambda: (now := tally())[0] == now[1] + now[2], "an exact count")
            finally:
                print("Blocked: {:,} answered, {:,} written, {:,} dropped".format(*tally()))
                path.unlink()
                cat.terminate()
    copy.unlink()
    return run


def run(options: Options) -> None:
    if options.wants(title := "Entity read, with and without the access log"):
        with (reading(options, "Belfry", "") as (_, logging),
              reading(options, "Belfry, no access log", "[log]\naccess = no") as (_, silent)):
            compare(options, title, [logging, silent])

    if options.wants(title := f"Entity read, with the log blocked for {BLOCKED_SECONDS} s"):
        longer = dataclasses.replace(options, seconds=BLOCKED_SECONDS)
        with reading(longer, "Belfry", "") as (stack, free):
            compare(options, title, [free, dataclasses.replace(
                free, name="Belfry, log blocked", run=lambda: run_blocked(stack, free))])
