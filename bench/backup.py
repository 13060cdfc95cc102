"""`belfry backup`, `restore` and `export` on a large database."""

import contextlib
import random
import shutil
import statistics
import subprocess
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import Stack

from . import shards
from .kit import servers, world
from .kit.options import Options

KINDS = ["users", "follows", "devices", "items"]


def large_world(options: Options) -> Path:
    """The devices of the shard dumps, and the follows and items of `options.users` users."""
    def fill(stack: Stack) -> None:
        rng = random.Random(1)
        shards.prepare(options)
        stack.cli("import", "devices", "--provider", "apns",
                  *shards.folder_of(options).glob("*.tsv"))
        world.load(stack, "follows", "follower,followee", world.made_up_edges(rng, options.users))
        world.load(stack, "items", "external_id,author,title,body,created_at",
                   world.made_up_items(rng, [str(each) for each in range(options.users // 10)]))

    return world.kept(f"backup-{options.users}-{options.devices}", fill)


def prepare(options: Options) -> None:
    large_world(options)


@contextlib.contextmanager
def posting(stack: Stack, waits: list[float]) -> Iterator[None]:
    """One client posts without a pause, and notes how long each post takes."""
    author, stop = stack.user(), threading.Event()

    def post() -> None:
        while not stop.is_set():
            began = time.monotonic()
            author.post("/v1/items", {"title": "Hello", "notify": False}, check=False).expect(201)
            waits.append(time.monotonic() - began)

    with ThreadPoolExecutor(1) as pool:
        poster = pool.submit(post)
        try:
            yield
        finally:
            stop.set()
    poster.result()


def megabytes(path: Path) -> int:
    return int(subprocess.check_output(["du", "-sm", path]).split()[0])


def run(options: Options) -> None:
    if not options.wants(title := "Backup, restore and export"):
        return

    seconds: dict[str, list[float]] = defaultdict(list)
    waits: list[float] = []

    @contextlib.contextmanager
    def timed(step: str) -> Iterator[None]:
        began = time.monotonic()
        yield
        seconds[step].append(time.monotonic() - began)

    with servers.copy_of(options, large_world(options)) as stack:
        backup, restored = stack.folder / "backup", stack.folder / "restored"
        rows = {kind: stack.sql_value(f"SELECT COUNT(*) FROM {kind}") for kind in KINDS}

        for kind in KINDS * options.runs:
            with timed(f"Export of {rows[kind]:,} {kind}"):
                done = stack.cli("export", kind, stack.folder / "export.csv")
            assert f"Exported {rows[kind]} rows" in done.stderr, done.stderr

        for _ in range(options.runs):
            with posting(stack, waits), timed("Backup, while a client posts"):
                stack.cli("backup", backup)
            with timed("Restore"):
                stack.cli("restore", "--dir", restored / "stack", backup)
            with contextlib.ExitStack() as started:
                with timed("The first start after it"):
                    copy = started.enter_context(servers.running(restored))
                assert copy.sql_value("SELECT COUNT(*) FROM devices") == rows["devices"]
            size = megabytes(backup)
            shutil.rmtree(backup)
            shutil.rmtree(restored)

    print(f"\n### {title}\n\n| Step | Seconds |\n|---|--:|")
    for step, taken in seconds.items():
        print(f"| {step} | {statistics.median(taken):.1f} |")
    print(f"\nThe backup has {size:,} MiB. Of {len(waits):,} posts during it, the median took "
          f"{statistics.median(waits) * 1000:.1f} ms and the slowest {max(waits) * 1000:.0f} ms.")
