"""Ten minutes of mixed use, which fail unless each role's memory and descriptors stay flat."""

import contextlib
import random
import secrets
import socket
import statistics
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from harness import Stack
from harness.media import send, tone

from .kit import servers, world
from .kit.footprint import BESIDE_THE_CACHE_MB, Footprint, footprints
from .kit.options import Options

CLIENTS = 16
DEEDS_A_SECOND = 200
BURST_CLIENTS = 96
PHONES = 2000

# Small, so that the caches are full early on and turn over many times.
CACHE_MB = 2
SETTINGS = f"[cache]\nmemory = {CACHE_MB}M\n[accounts]\nscrypt_cost = 10\n"

# From the middle of the run to its end. A leak of 50 bytes a request is more in the busy pools.
MOST_GROWTH_MB = 1.0
MOST_MORE_DESCRIPTORS = 4


class Visitor:
    """Each deed is a few requests by a random reader, and fails on any unexpected reply."""

    def __init__(self, stack: Stack, social: world.Social, console: Any, seed: int):
        self.stack = stack
        self.social = social
        self.console = console
        self.rng = random.Random(seed)
        self.deeds: dict[Callable[[], None], float] = {
            self.read: 40, self.scroll: 25, self.react: 12, self.post: 3, self.bind: 4,
            self.push: 4, self.err: 8, self.hang_up: 1, self.use_console: 2, self.sign_up: 0.5,
            self.upload: 0.2, self.broadcast: 0.05,
        }

    def act(self) -> None:
        self.me = self.stack.client(self.rng.choice(self.social.tokens))
        self.item = f"/v1/items/{self.rng.choice(self.social.items)}"
        self.author = f"/v1/users/{self.rng.choice(self.social.authors)}"
        self.rng.choices(list(self.deeds), list(self.deeds.values()))[0]()

    def call(self, client: Any, method: str, path: str, body: Any = None, status: int = 0) -> Any:
        return client.request(method, path, body, check=False).expect(status).json

    def read(self) -> None:
        self.call(self.me, "GET", self.rng.choice([self.item, self.author]))

    def scroll(self) -> None:
        path = self.rng.choice(["/v1/feed", "/v1/inbox", "/v1/trending", f"{self.author}/items",
                                f"{self.author}/followers", f"{self.item}/comments"])
        if cursor := self.call(self.me, "GET", path)["next"]:
            self.call(self.me, "GET", f"{path}?cursor={cursor}")

    def react(self) -> None:
        self.call(self.me, "PUT", f"{self.item}/like")
        self.call(self.me, "POST", f"{self.item}/comments", {"body": "Well said."})
        self.call(self.me, "DELETE", f"{self.author}/follow")

    def post(self) -> None:
        path = "/v1/items/" + self.call(self.me, "POST", "/v1/items", {"title": "New"})["id"]
        self.call(self.me, "PATCH", path, {"body": "Hello. " * self.rng.randrange(200)})

    def bind(self) -> None:
        body = {"provider": self.rng.choice(["apns", "fcm", "xiaomi"]),
                "token": secrets.token_hex(32), "user": self.rng.choice(self.social.readers)}
        self.call(self.stack.server, "PUT", f"/v1/devices/{self.rng.randrange(PHONES)}", body)

    def push(self) -> None:
        users = self.rng.sample(self.social.readers, 5)
        job = self.call(self.stack.server, "POST", "/v1/pushes",
                        {"audience": {"users": users}, "message": {"title": "Hello"}})
        self.call(self.stack.server, "GET", f"/v1/pushes/{job['id']}/trace?user={users[0]}")

    def broadcast(self) -> None:
        self.call(self.stack.server, "POST", "/v1/pushes",
                  {"audience": {"all": True}, "message": {"title": "News"}})

    def err(self) -> None:
        self.call(*self.rng.choice([
            (self.me, "GET", f"/v1/items/{self.rng.getrandbits(50)}", None, 404),
            (self.me, "GET", "/v1/feed?cursor=made-up", None, 400),
            (self.me, "POST", "/v1/items", b'{"title": [', 400),
            (self.me, "POST", "/v1/pushes", {}, 403),
            (self.stack.client(secrets.token_hex()), "GET", "/v1/feed", None, 401),
        ]))

    def hang_up(self) -> None:
        with socket.create_connection(("127.0.0.1", self.stack.port)) as connection:
            connection.sendall(f"GET {self.author}/items HTTP/1.1\r\nHost: a\r\n\r\n".encode())

    def use_console(self) -> None:
        path = self.rng.choice(["/v1/status", "/v1/items", "/v1/pushes", "/audit", self.author])
        self.call(self.console, "GET", f"/admin/api{path}")
        self.stack.anonymous.get("/admin/", check=False).expect()

    def sign_up(self) -> None:
        self.call(self.stack.signup(), "DELETE", "/v1/users/me")

    def upload(self) -> None:
        media = send(self.me, self.rng.choice([tone(), tone()[:60]])).expect(201)["id"]
        self.call(self.me, "GET", f"/v1/media/{media}")


def sign_in(stack: Stack) -> Any:
    reply = stack.client(headers={"X-CSRF-Token": "none"}).post(
        "/admin/api/session", {"name": "admin", "password": stack.env["BELFRY_ADMIN_PASSWORD"]})
    return stack.client(headers={"X-CSRF-Token": reply["csrf_token"],
                                 "Cookie": reply.headers["Set-Cookie"].split(";")[0]})


def visit(visitor: Visitor, pause: float, until: float) -> int:
    """Keeps to its rate, but does not make up for a stall. Returns the number of its deeds."""
    count = 0
    while (began := time.monotonic()) < until:
        visitor.act()
        count += 1
        time.sleep(max(0.0, began + visitor.rng.uniform(0, 2 * pause) - time.monotonic()))
    return count


def soak(stack: Stack, visitors: Sequence[Visitor], rate: float,
         seconds: float) -> tuple[int, list[dict[str, Footprint]]]:
    until = time.monotonic() + seconds
    samples = []
    with ThreadPoolExecutor(len(visitors)) as pool:
        visits = [pool.submit(visit, each, len(visitors) / rate, until) for each in visitors]
        while time.monotonic() < until:
            samples.append(footprints(stack))
            with contextlib.suppress(TimeoutError):
                visits[len(samples) % len(visits)].result(timeout=1)
        return sum(each.result() for each in visits), samples


def judge(name: str, samples: Sequence[Footprint]) -> bool:
    """Compares the medians of the middle fifth and the last."""
    fifth = len(samples) // 5
    spans = samples[2 * fifth:3 * fifth], samples[-fifth:]
    memory = [statistics.median(each.private_mb for each in span) for span in spans]
    descriptors = [statistics.median_low(each.descriptors for each in span) for span in spans]
    peak = max(each.private_mb for each in samples)
    flat = (memory[1] - memory[0] <= MOST_GROWTH_MB and peak <= CACHE_MB + BESIDE_THE_CACHE_MB
            and descriptors[1] - descriptors[0] <= MOST_MORE_DESCRIPTORS)

    print(f"| {name} | {memory[0]:.1f} | {memory[1]:.1f} | {peak:.1f} | {descriptors[0]} "
          f"| {descriptors[1]} | {'yes' if flat else '**no**'} |")
    return flat


def prepare(options: Options) -> None:
    world.social(options)


def run(options: Options) -> None:
    social = world.social(options)
    seconds = options.minutes * 60

    with servers.copy_of(options, social.folder, SETTINGS) as stack:
        console = sign_in(stack)
        visitors = [Visitor(stack, social, console, seed) for seed in range(BURST_CLIENTS)]

        # A thread takes its stack and buffers at its first request, so a burst comes first.
        soak(stack, visitors, 10 * DEEDS_A_SECOND, seconds / 30)
        deeds, samples = soak(stack, visitors[:CLIENTS], DEEDS_A_SECOND, seconds)
        pushes = stack.sink.count()

    print(f"\n### Soak\n\n{deeds:,} deeds in {seconds:.0f} s, and {pushes:,} pushes.\n")
    print("| Process | Private MB: middle | End | Peak | Descriptors: middle | End | Flat |")
    print("|---" + "|--:" * 5 + "|---|")
    if not all([judge(name, [each[name] for each in samples]) for name in samples[0]]):
        raise RuntimeError("memory or descriptors grew")
    if deeds < seconds * DEEDS_A_SECOND / 2 or pushes == 0:
        raise RuntimeError("too little was done for a leak to show")
