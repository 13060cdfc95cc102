"""Hot reads, playback and writes while each dependency is killed or frozen."""

import contextlib
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from harness import Stack, media
from harness.outage import Outcome, Traffic, dependency_faults

from .kit import servers
from .kit.options import KEPT, Options

FAULT_SECONDS = 5
BREAKER_SECONDS = 2

# More than the threads of both entity processes, so that a frozen server could tie up them all.
WRITERS = 80


def prepare(options: Options) -> None:
    KEPT.mkdir(exist_ok=True)


def as_root(*command: str | Path) -> None:
    subprocess.run([*([] if os.geteuid() == 0 else ["sudo"]), *command], check=True)


@contextlib.contextmanager
def small_disk(folder: Path) -> Iterator[None]:
    folder.mkdir()
    as_root("mount", "-t", "tmpfs", "-o", f"size=64m,uid={os.geteuid()}", "tmpfs", folder)
    try:
        yield
    finally:
        as_root("umount", folder)


@contextlib.contextmanager
def full_disk(folder: Path, traffic: Traffic) -> Iterator[None]:
    with tempfile.TemporaryFile(dir=folder, buffering=0) as ballast:
        with contextlib.suppress(OSError):
            while True:
                ballast.write(bytes(1 << 20))
        media.send(traffic.host, media.tone()).expect(507)
        yield


@contextlib.contextmanager
def jammed_transcoder(stack: Stack, traffic: Traffic) -> Iterator[None]:
    with stack.frozen("transcoder"):
        waiting = [media.upload(traffic.host) for _ in range(5)]
        yield
    for upload in waiting:
        media.settled(traffic.host, upload)


def report(title: str, outcome: Outcome) -> None:
    during = [seconds for start, seconds, _, _ in outcome.reads
              if outcome.began + BREAKER_SECONDS <= start < outcome.repaired]
    troubled = [start + seconds for start, seconds, _, degraded in outcome.reads if degraded]
    troubled += [start + seconds for start, seconds, made in outcome.writes if not made]
    cells = [
        title,
        f"{outcome.failed_reads} of {len(outcome.reads):,}",
        f"{max(seconds for _, seconds, _, _ in outcome.reads) * 1000:,.0f}",
        f"{statistics.quantiles(during, n=100)[98] * 1000:.1f}",
        f"{outcome.lost_writes} of {sum(bool(made) for _, _, made in outcome.writes):,}",
        f"{max([outcome.repaired, *troubled]) - outcome.repaired:.1f}",
    ]
    print("| " + " | ".join(cells) + " |", flush=True)


def run(options: Options) -> None:
    with (tempfile.TemporaryDirectory(dir=KEPT, prefix="run-") as folder,
          small_disk(disk := Path(folder) / "media"),
          servers.running(Path(folder), f"[media]\ndir = {disk}\nmin_free = 1M\n") as stack):
        traffic = Traffic(stack, WRITERS)
        faults = {**dependency_faults(stack),
                  "Transcoder jammed": lambda: jammed_transcoder(stack, traffic),
                  "Media disk full": lambda: full_disk(disk, traffic),
                  "A list and an entity process killed": lambda: stack.down("list", "entity")}

        print("\n### Faults under load\n\n| Fault | Hot reads failed | Slowest, ms "
              f"| p99 after {BREAKER_SECONDS} s, ms | Answered writes lost | Normal after, s |\n"
              "|---|--:|--:|--:|--:|--:|")
        for title, fault in faults.items():
            if options.wants(title):
                report(title, traffic.meet(
                    fault, lambda outcome: time.monotonic() > outcome.began + FAULT_SECONDS))
