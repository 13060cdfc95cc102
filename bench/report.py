"""The day's mix, alone and while a device report runs on a replica."""

import contextlib
import json
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import Stack
from harness.replication import Member
from harness.servers import ADMIN_SQL

from .kit import servers, world
from .kit.load import Load, Request, fetch
from .kit.measure import Run
from .kit.options import KEPT, Options
from .mix import requests_of

CONNECTIONS = 32
ROWS_A_STATEMENT = 100_000

# Rows of the usual size, made in the server and in the order of every index, which is many times
# quicker than an import. They hold about 2,400 combinations of traits.
DEVICES_SQL = """
INSERT INTO devices
SELECT (1 << 52) + seq, CONCAT('phone-', LPAD(seq, 30, '0')), 0, 0, seq %% 7 > 0,
    IF(seq %% 3, ELT(1 + seq %% 2, 'fcm', 'xiaomi'), 'apns'), SHA2(seq, 256),
    UNHEX(LPAD(HEX(seq), 32, '0')), 0, 0, IF(seq %% 3, 'android', 'ios'),
    CONCAT('6.', CRC32(seq) %% 20), NULL, CONCAT('1', CRC32(-seq) DIV 256 %% 20), NULL,
    'en', 'Asia/Shanghai', '', 0, 0, 0
FROM (SELECT CAST(seq AS SIGNED) seq FROM seq_%s_to_%s) numbers
"""


def fill(options: Options, stack: Stack) -> None:
    world.fill_social(options, stack)
    for first in range(0, options.devices, ROWS_A_STATEMENT):
        stack.sql(DEVICES_SQL, first + 1, min(first + ROWS_A_STATEMENT, options.devices))


def kept(options: Options) -> Path:
    return world.kept(f"report-{options.users}-{options.devices}",
                      lambda stack: fill(options, stack))


def prepare(options: Options) -> None:
    kept(options)


@contextlib.contextmanager
def server_on_copy(folder: Path, data: Path) -> Iterator[Member]:
    server = Member(folder)
    subprocess.run(["cp", "-a", data, server.data], check=True)
    (folder / "admin.sql").write_text(f"SET sql_log_bin = 0;\n{ADMIN_SQL}")
    try:
        yield server.boot(f"--init-file={folder}/admin.sql", "--innodb-buffer-pool-size=1G",
                          "--innodb-log-file-size=256M")
    finally:
        server.kill()


@contextlib.contextmanager
def replicated_stack(source: Path) -> Iterator[Stack]:
    data = source / "stack" / "mysql"
    with (tempfile.TemporaryDirectory(dir=KEPT, prefix="run-") as name,
          server_on_copy(Path(name, "primary"), data) as primary,
          server_on_copy(Path(name, "replica"), data) as replica):
        replica.follow(primary)
        shutil.copytree(source / "stack", Path(name, "stack"),
                        ignore=shutil.ignore_patterns("mysql", "run", "log"))
        subprocess.run(["sync", "-f", name], check=True)
        with servers.running(Path(name), f"{primary.settings()}user = admin\n"
                             f"[analytics]\nserver = {replica.address}\n") as stack:
            yield stack


def call(stack: Stack, method: str, path: str) -> Any:
    return fetch(stack.port, [Request(path, method, stack.env["BELFRY_SERVER_KEY"])])[0]


def load_during_report(options: Options, stack: Stack, load: Load) -> tuple[list[Run], float]:
    """The runs that the report outlasted, or the first if none, and the report's seconds."""
    began = time.monotonic()
    reports = call(stack, "POST", "/v1/devices/reports")
    runs = []
    while reports["running"]:
        runs.append(load.run(options.seconds))
        reports = call(stack, "GET", "/v1/devices/reports/latest")
    if reports["finished"]["devices"] != options.devices:
        raise RuntimeError(f"the report is wrong: {reports}")
    return runs[:-1] or runs, time.monotonic() - began


def print_row(title: str, runs: list[Run]) -> None:
    rate = statistics.median(run.operations / run.seconds for run in runs)
    p99s = [run.p99_ms or 0 for run in runs]
    print(f"| {title} | {sum(run.operations for run in runs):,} | {rate:,.0f} "
          f"| {statistics.median(p99s):.1f} | {max(p99s):.1f} |")


def run(options: Options) -> None:
    source = kept(options)
    social = world.Social(source, **json.loads((source / "ids.json").read_text()))
    with replicated_stack(source) as stack:
        load = Load(stack.folder / "requests", stack.port, requests_of(options, social),
                    CONNECTIONS, once=False)
        load.warm(1)

        # A run in which any request fails ends the benchmark.
        before = [load.run(options.seconds) for _ in range(options.runs)]
        during, seconds = load_during_report(options, stack, load)
        after = [load.run(options.seconds) for _ in range(options.runs)]

    print(f"\n### A report over {options.devices:,} devices, done within {seconds:.0f} s\n\n"
          "| Load | Requests, none failed | Per second | p99, ms | Worst run's p99, ms |\n"
          "|---|--:|--:|--:|--:|")
    for title, runs in [("Before", before), ("During the report", during), ("After", after)]:
        print_row(title, runs)
