"""Every route, console page and command on small and on large inputs, worst first."""

import json
import os
import re
import resource
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import crowd_kit
import tour_kit
from harness import Stack

from .kit import servers, world
from .kit.corner_cases import COMMANDS, NOT_TIMED, PAGES, write_inputs
from .kit.measure import with_children
from .kit.options import BELFRY, ROOT, Options

# The crowd is kept between runs, and its pushes must not be pruned meanwhile.
SETTINGS = "[push]\nkeep = 3650d\n[api]\nwrites_per_minute = 0\n"

BACKGROUND = "sender", "worker", "transcoder"
LEAST_WORKER_SECONDS = 8

# The requests that leave work to the worker, and the chores that do it.
CHORES = {**dict.fromkeys(tour_kit.DELETIONS, "^(purge|erase)_"),
          "POST /v1/devices/reports": "device_report"}

Action = Callable[[], object]


@dataclass(frozen=True)
class Cost:
    ms: float
    cpu_ms: float  # of the stack's processes, and of a command
    rows: int  # that MariaDB read


@dataclass
class Corner:
    title: str
    small: Cost
    large: Cost
    warm: Cost | None  # the large one again, if it can be repeated


def crowd_of(sizes: Any) -> Path:
    def fill(stack: Stack) -> None:
        casts = crowd_kit.populate(stack, sizes)
        (stack.folder / "casts.json").write_text(json.dumps(casts))

    return world.kept(f"crowd-{sizes.crowd}", fill, Path(crowd_kit.__file__))


def prepare(options: Options) -> tuple[Path, Path]:
    """A small world for the commands that read everything, and the large one."""
    small = crowd_kit.Sizes(crowd=20, many=10, most=10, phones=1)
    large = crowd_kit.Sizes(crowd=options.crowd, many=options.crowd // 10, most=5000, phones=20)
    return crowd_of(small), crowd_of(large)


def casts_of(folder: Path) -> Any:
    return json.loads((folder / "casts.json").read_text())


class Meter:
    def __init__(self, stack: Stack):
        self.stack = stack
        self.cursor = stack.connect().cursor()

    def counter(self, pattern: str) -> int:
        self.cursor.execute("SHOW GLOBAL STATUS")
        return sum(int(value) for name, value in self.cursor if re.fullmatch(pattern, name))

    def rows_read(self) -> int:
        """Rows that an index condition refuses are never counted as read."""
        return (self.counter("Handler_read_(first|key|last|next|prev|rnd)|Handler_icp_attempts"
                             "|Handler_read_rnd_next") - self.counter("Handler_icp_match"))

    def measure(self, action: Action) -> Cost:
        pids = [each for name in self.stack.children() for each in with_children(
            self.stack.pid(name))]

        def cpu_ms() -> float:
            """The clock's id is that of clock_getcpuclockid(), which is finer than /proc."""
            commands = resource.getrusage(resource.RUSAGE_CHILDREN)
            return 1000 * (sum(time.clock_gettime(~pid << 3 | 2) for pid in pids) +
                           commands.ru_utime + commands.ru_stime)

        idle = -self.rows_read() + (rows := self.rows_read())
        cpu, began = cpu_ms(), time.perf_counter()
        action()
        took, cpu = (time.perf_counter() - began) * 1000, cpu_ms() - cpu
        return Cost(took, cpu, max(self.rows_read() - rows - idle, 0))

    def corner(self, title: str, small: Action, large: Action, repeatable: bool) -> Corner:
        crowd_kit.forget_cache(self.stack)
        costs = self.measure(small), self.measure(large)

        # Each copy of a pool has a cache of its own to fill.
        again = [self.measure(large) for _ in range(3 if repeatable else 0)]
        return Corner(title, *costs, min(again, key=lambda cost: cost.cpu_ms) if again else None)


def visit(meter: Meter, scenes: Sequence[Any], stop: Any) -> Corner:
    small, large = (scene.prepare(stop) for scene in scenes)
    title = f"`{stop.call}`" + (f", {stop.note}" if stop.note else "")
    return meter.corner(title, small, large, stop.call.startswith("GET"))


def pages(options: Options, meter: Meter, scenes: Sequence[Any]) -> Iterator[Corner]:
    def opener(scene: Any, paths: Sequence[str]) -> Action:
        calls = [scene.prepare(tour_kit.Stop("admin", f"GET /admin/api{path}")) for path in paths]
        return lambda: [call() for call in calls]

    sections = re.findall(r"\{path: '(\w*)'", (ROOT / "app/admin/pages/routes.js").read_text())
    if missing := set(sections) - {re.split("[/?]", page)[0] for page in PAGES}:
        raise RuntimeError(f"PAGES lacks {missing}")
    for page, paths in PAGES.items():
        if options.wants(title := f"Console `#/{page}`"):
            yield meter.corner(title, opener(scenes[0], paths), opener(scenes[1], paths), True)


def time_commands(options: Options, meter: Meter, cast: Any) -> Iterator[tuple[str, Cost]]:
    stack, folder = meter.stack, meter.stack.folder / "files"
    known = re.findall(r"^  (\w+) ", stack.cli("--help").stdout, re.MULTILINE)
    if missing := set(known) - {command.split()[0] for command in COMMANDS} - set(NOT_TIMED):
        raise RuntimeError(f"COMMANDS lacks {missing}")

    # Or `doctor` would take the world that this one was copied from for another host.
    stack.sql("DELETE FROM hosts")
    for command in COMMANDS:
        if options.wants(title := f"`belfry {command.replace('{folder}/', '')}`"):
            if not folder.exists():
                write_inputs(folder, cast["listed"])
            words = command.format(folder=folder, stack=stack.dir).split()
            yield title, meter.measure(lambda: stack.cli(*words))


def commands(options: Options, small_world: Path, meter: Meter, cast: Any) -> list[Corner]:
    with servers.copy_of(options, small_world, SETTINGS) as stack:
        small = dict(time_commands(options, Meter(stack), casts_of(small_world)[0]))
    return [Corner(title, small[title], cost, None)
            for title, cost in time_commands(options, meter, cast)]


def aftermath(options: Options, meter: Meter, call: str) -> str:
    """The largest deletions take minutes, so `--seconds` says how long to watch."""
    stack = meter.stack
    deleted = meter.counter("Handler_delete")

    def is_done() -> bool:
        return not stack.sql("SELECT 1 FROM chores WHERE kind RLIKE %s LIMIT 1", CHORES[call])

    def work() -> None:
        deadline = time.monotonic() + max(options.seconds, LEAST_WORKER_SECONDS)
        while not is_done() and time.monotonic() < deadline:
            time.sleep(0.1)

    stack.release("worker")
    cost = meter.measure(work)
    deleted = meter.counter("Handler_delete") - deleted
    ended = "yes" if is_done() else "no"
    stack.hold("worker")
    stack.sql("DELETE FROM chores")
    return (f"| `{call}` | {cost.ms / 1000:.1f} | {ended} | {cost.cpu_ms / 1000:.1f} | "
            f"{cost.rows:,} | {deleted:,} |")


def print_corners(title: str, corners: Sequence[Corner]) -> None:
    if not corners:
        return
    print(f"\n### {title}\n\n| Worst first | Rows read | CPU, ms | Time, ms | Warm: CPU, ms "
          "| Small: rows read | Small: CPU, ms |\n|---" + "|--:" * 6 + "|")
    for each in sorted(corners, key=lambda corner: -corner.large.cpu_ms):
        warm = f"{each.warm.cpu_ms:.1f}" if each.warm else ""
        print(f"| {each.title} | {each.large.rows:,} | {each.large.cpu_ms:,.1f} | "
              f"{each.large.ms:,.1f} | {warm} | {each.small.rows:,} | {each.small.cpu_ms:,.1f} |",
              flush=True)


def run(options: Options) -> None:
    small_world, folder = prepare(options)
    with servers.copy_of(options, folder, SETTINGS) as stack:
        for name in BACKGROUND:
            stack.hold(name)
        meter = Meter(stack)
        scenes = [tour_kit.Scene(stack, cast) for cast in casts_of(folder)]
        print(f"\nA crowd of {options.crowd:,}, at a load average of {os.getloadavg()[0]:.1f}. "
              "Here each figure is from one run.")
        print_corners("Commands", commands(options, small_world, meter, scenes[1].cast))
        print_corners("Console pages", [*pages(options, meter, scenes)])

        routes, chores = [], []
        for stop in tour_kit.stops(BELFRY):
            if options.wants(stop.call):
                routes.append(visit(meter, scenes, stop))
                if stop.call in CHORES:
                    chores.append(aftermath(options, meter, stop.call))
        print_corners("Routes", routes)
        if chores:
            print("\n### Left to the worker\n\n| After | Seconds | Finished | CPU, s | Rows read "
                  "| Rows deleted |\n|---|--:|---|--:|--:|--:|", *chores, sep="\n")
