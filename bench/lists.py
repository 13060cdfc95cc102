"""Lists at their extremes: a deep page, a post to a million followers, a feed of 2,000 sources."""

import http.client
import json
import random
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from harness import Stack

from .kit import servers, world
from .kit.options import Options

FOLLOWERS = 1_000_000
PAGES = 5000
SOURCES = 2000
READERS = 20


def fill(stack: Stack) -> None:
    rng = random.Random(3)
    world.load(stack, "follows", "follower,followee", [
        *((number, "famous") for number in range(FOLLOWERS)),
        *((number, "modest") for number in range(10)),
        *((f"reader{reader}", reader * SOURCES + source)
          for reader in range(READERS) for source in range(SOURCES))])
    authors = ["prolific"] * (PAGES * 20 + 100) + [*map(str, range(READERS * SOURCES))] * 5
    world.load(stack, "items", "external_id,author,title,body,created_at",
               ((number, author, "A title", "Some words. " * 15,
                 world.FIRST_TIME + rng.randrange(90 * 86400))
                for number, author in enumerate(authors)))


def prepare(options: Options) -> Path:
    return world.kept("extremes", fill)


class Caller:
    """One request at a time, through the server key."""

    def __init__(self, stack: Stack):
        self.connection = http.client.HTTPConnection("127.0.0.1", stack.port)
        self.key = stack.env["BELFRY_SERVER_KEY"]

    def timed(self, user: str, path: str, body: Any = None) -> tuple[float, Any]:
        """Milliseconds, and the reply."""
        headers = {"Authorization": f"Bearer {self.key}", "Belfry-User": f"ext:{user}"}
        began = time.perf_counter()
        self.connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
        response = self.connection.getresponse()
        text = response.read()
        took = (time.perf_counter() - began) * 1000
        if response.status >= 300:
            raise RuntimeError(f"{path}: {text!r}")
        return took, json.loads(text)

    def walk(self, user: str, path: str, pages: int) -> tuple[list[float], list[str]]:
        """The time and the URL of each page."""
        times, urls = [], [path]
        for _ in range(pages):
            took, page = self.timed(user, urls[-1])
            if len(page["data"]) != 20:
                raise RuntimeError(f"{urls[-1]} is short")
            times.append(took)
            urls.append(f"{path}?cursor={page['next']}")
        return times, urls


def in_turns(base: Callable[[], float], extreme: Callable[[], float]) -> tuple[float, float]:
    first, second = zip(*((base(), extreme()) for _ in range(500)))
    return statistics.median(first), statistics.median(second)


def report(title: str, base: float, extreme: float) -> None:
    print(f"| {title} | {base:.2f} | {extreme:.2f} | {extreme / base:.2f} |", flush=True)


def run(options: Options) -> None:
    with servers.copy_of(options, prepare(options)) as stack:
        caller = Caller(stack)
        print("\n### Lists at their extremes\n\n| Median | Base, ms | Extreme, ms | Ratio |\n"
              "|---|--:|--:|--:|")

        times, urls = caller.walk("prolific", "/v1/users/me/items", PAGES)
        report("Pages 5 to 104, and 4,901 to 5,000, read once",
               statistics.median(times[4:104]), statistics.median(times[-100:]))
        report("Page 2 and page 5,000, read again", *in_turns(
            lambda: caller.timed("prolific", urls[1])[0],
            lambda: caller.timed("prolific", urls[PAGES - 1])[0]))

        post = {"title": "A title", "notify": False}
        report("A post with 10 followers and with 1,000,000", *in_turns(
            lambda: caller.timed("modest", "/v1/items", post)[0],
            lambda: caller.timed("famous", "/v1/items", post)[0]))

        feeds = [caller.walk(f"reader{reader}", "/v1/feed", 50)[0] for reader in range(READERS)]
        for number in 1, 50:
            taken = [times[number - 1] for times in feeds]
            print(f"\nPage {number} of a feed of {SOURCES:,} sources, with no cache warm for it: "
                  f"median {statistics.median(taken):.1f} ms, worst {max(taken):.1f} ms.")
