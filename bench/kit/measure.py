"""Runs contenders in turns, and reports their medians side by side."""

import contextlib
import os
import re
import signal
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from .options import KEPT, Options


@dataclass(frozen=True)
class Run:
    operations: int
    seconds: float
    p99_ms: float | None = None


@dataclass(frozen=True)
class Contender:
    name: str
    run: Callable[[], Run]
    own: Sequence[int]  # its processes: their CPU time and memory count; empty if none lasts
    helping: Sequence[int] = ()  # nginx and the stores: only their CPU time is
    reset: Callable[[], None] = lambda: None  # before each run, and not measured


@dataclass(frozen=True)
class Sample:
    operations: int
    rate: float
    p99_ms: float | None
    own_cpu_us: float  # for each operation
    all_cpu_us: float


def cpu_seconds(pids: Sequence[int]) -> float:
    stats = [Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in pids]
    return sum(int(stat[11]) + int(stat[12]) for stat in stats) / os.sysconf("SC_CLK_TCK")


def peak_megabytes(pids: Sequence[int]) -> float:
    statuses = "".join(Path(f"/proc/{pid}/status").read_text() for pid in pids)
    return sum(map(int, re.findall(r"VmHWM:\s+(\d+)", statuses))) / 1024


def with_children(pid: int) -> list[int]:
    return [pid, *map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())]


def wait_for_calm(contenders: Sequence[Contender]) -> None:
    """What one server does after its run, such as filling inboxes, must not slow the next."""
    pids = sorted({pid for each in contenders for pid in [*each.own, *each.helping]})
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        before = cpu_seconds(pids)
        time.sleep(0.2)
        if cpu_seconds(pids) - before < 0.035:
            return
    print("The servers did not come to rest between runs.")


def sample(contender: Contender, contenders: Sequence[Contender]) -> Sample:
    contender.reset()
    wait_for_calm(contenders)
    own, helping = cpu_seconds(contender.own), cpu_seconds(contender.helping)
    run = contender.run()
    wait_for_calm(contenders)  # work that was put off counts too
    own, helping = cpu_seconds(contender.own) - own, cpu_seconds(contender.helping) - helping
    return Sample(run.operations, run.operations / run.seconds, run.p99_ms,
                  own * 1e6 / run.operations, (own + helping) * 1e6 / run.operations)


@contextlib.contextmanager
def profiled(title: str, pids: Sequence[int]) -> Iterator[None]:
    path = KEPT / (re.sub(r"\W+", "-", title.lower()) + ".perf")
    with subprocess.Popen(["perf", "record", "-q", "-F", "2000", "-o", path,
                           "-p", ",".join(map(str, pids))]) as perf:
        try:
            yield
        finally:
            perf.send_signal(signal.SIGINT)
    print(f"\nperf report -i {path}")


def print_table(contenders: Sequence[Contender], samples: Sequence[Sequence[Sample]]) -> None:
    print("| Server | Per second | Range | p99, ms | Own CPU, µs | All CPU, µs | Peak, MB "
          "| Belfry's ratio |\n|---" + "|--:" * 7 + "|")
    ours = statistics.median(each.rate for each in samples[0])
    for contender, taken in zip(contenders, samples):
        rates = [each.rate for each in taken]
        p99s = [each.p99_ms for each in taken if each.p99_ms is not None]
        cells = [
            contender.name,
            f"{statistics.median(rates):,.0f}",
            f"{min(rates):,.0f}–{max(rates):,.0f}",
            f"{statistics.median(p99s):.1f}" if p99s else "",
            f"{statistics.median(each.own_cpu_us for each in taken):.1f}",
            f"{statistics.median(each.all_cpu_us for each in taken):.1f}",
            f"{peak_megabytes(contender.own):.0f}",
            f"{ours / statistics.median(rates):.2f}",
        ]
        if not contender.own:
            cells[4:7] = ["", "", ""]
        print("| " + " | ".join(cells) + " |", flush=True)


def compare(options: Options, title: str, contenders: Sequence[Contender]) -> int:
    """Belfry comes first, and the number of its measured operations is returned."""
    rounds = [[sample(each, contenders) for each in contenders] for _ in range(options.runs)]
    print(f"\n### {title}\n")
    print_table(contenders, list(zip(*rounds)))

    if options.profile:
        ours = contenders[0]
        ours.reset()
        with profiled(title, [*ours.own, *ours.helping]):
            ours.run()
    return sum(taken[0].operations for taken in rounds)
