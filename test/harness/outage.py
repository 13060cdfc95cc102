"""Readers and writers that keep going while a fault comes and goes, and what they met."""

import itertools
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from .hot import wait_for_hot_set
from .media import ready_media
from .wait import wait_until


def dependency_faults(stack):
    """Each is a function that gives a context manager."""
    targets = {"MySQL": ["mysql"], "Memcached": ["memcached"], "Both": ["mysql", "memcached"]}
    return {f"{title} {verb}": lambda fault=fault, names=names: fault(*names)
            for title, names in targets.items()
            for verb, fault in [("killed", stack.down), ("frozen", stack.frozen)]}


@dataclass
class Outcome:
    reads: list = field(default_factory=list)  # (start, seconds, succeeded, degraded)
    writes: list = field(default_factory=list)  # (start, seconds, the new comment's id or None)
    began: float = 0
    repaired: float = 0
    lost_writes: int = 0

    @property
    def failed_reads(self):
        return sum(not succeeded for _, _, succeeded, _ in self.reads)


class Traffic:
    def __init__(self, stack, writers):
        self.stack, self.writers = stack, writers
        self.host, self.fan = stack.user(), stack.signup()
        episode = {"title": "An episode", "media": ready_media(self.host), "notify": False}
        self.items = [self.host.post("/v1/items", episode)["id"] for _ in range(10)]
        self.fan.put(f"/v1/users/{self.host.id}/follow").expect()
        wait_for_hot_set(stack, *self.items)

    def read(self, outcome, over, seed):
        chance = random.Random(seed)
        while not over.wait(0.005):
            item = chance.choice(self.items)
            path = chance.choice([f"/v1/items/{item}", f"/v1/items/{item}/play", "/v1/trending",
                                  f"/v1/users/{self.host.id}", "/v1/feed"])
            caller = self.fan if path == "/v1/feed" or seed % 2 else self.stack.anonymous
            start = time.monotonic()
            reply = caller.get(path, headers={"Range": "bytes=0-999"}, check=False)
            outcome.reads.append((start, time.monotonic() - start, reply.status in (200, 206),
                                  "Belfry-Degraded" in reply.headers))

    def write(self, outcome, over, seed):
        chance = random.Random(seed)
        while not over.wait(chance.random() * self.writers / 100):
            start = time.monotonic()
            reply = self.host.post(f"/v1/items/{chance.choice(self.items)}/comments",
                                   {"body": "A comment"}, check=False)
            assert reply.status in (201, 503), reply
            outcome.writes.append((start, time.monotonic() - start, reply.json.get("id")))

    def is_normal(self, outcome, since):
        """Whether the latest calls, all begun after `since`, went as they do without a fault."""
        reads, writes = outcome.reads[-40:], outcome.writes[-10:]
        return (len(reads) == 40 and all(start > since and not was for start, _, _, was in reads)
                and len(writes) == 10 and all(start > since and id for start, _, id in writes))

    def meet(self, fault, is_enough):
        """The fault lasts until `is_enough(outcome)`."""
        outcome, over = Outcome(), threading.Event()
        jobs = [self.read] * 4 + [self.write] * self.writers
        with ThreadPoolExecutor(len(jobs)) as pool:
            threads = [pool.submit(job, outcome, over, seed)
                       for job, seed in zip(jobs, itertools.count())]
            try:
                wait_until(lambda: self.is_normal(outcome, 0))
                outcome.began = time.monotonic()
                with fault():
                    wait_until(lambda: is_enough(outcome), timeout=60)
                    outcome.repaired = time.monotonic()
                wait_until(lambda: self.is_normal(outcome, outcome.repaired), timeout=60)
            finally:
                over.set()
        for thread in threads:
            thread.result()

        stored = {str(id) for id, in self.stack.sql("SELECT id FROM comments")}
        outcome.lost_writes = len({id for _, _, id in outcome.writes if id} - stored)
        return outcome
