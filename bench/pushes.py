"""Urgent pushes and reads during a broadcast, the ledger, one-user pushes and memory."""

import concurrent.futures
import contextlib
import json
import random
import signal
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from harness import Stack, wait_until

from .kit import apns, servers, web, world
from .kit.load import Request
from .kit.measure import Contender, Run, compare, peak_megabytes
from .kit.options import Options

Job = dict[str, Any]

EVERYONE: Job = {"all": True}
FOLLOWERS: Job = {"followers_of": "ext:star"}

ONE_USER_PUSHES = 30_000
BATCH = 1000
TRACES = 200


def prepare(options: Options) -> None:
    world.phones(options)


def reset(stack: Stack) -> None:
    stack.sql("TRUNCATE push_charges")
    stack.sink.reset()
    stack.sink.behave(keep=0)


def submit(stack: Stack, audience: Job, **options: object) -> Job:
    body: Job = {"audience": audience, "message": apns.MESSAGE, **options}
    job: Job = stack.server.post("/v1/pushes", body, check=False).expect(202).json
    return job


def wait_until_idle(stack: Stack) -> None:
    wait_until(lambda: not stack.sql("SELECT 1 FROM push_slices LIMIT 1"), timeout=900,
               interval=0.2)


def one_user_push(number: int) -> Job:
    return {"audience": {"users": [f"ext:{number}"]}, "message": apns.MESSAGE}


def compare_one_user_pushes(options: Options, stack: Stack) -> None:
    server = servers.belfry(stack)
    helping = [*server.helping, *servers.pids(stack, "sink")]
    rng = random.Random(5)
    pushes = [one_user_push(rng.randrange(options.devices)) for _ in range(10 * ONE_USER_PUSHES)]
    bodies = [json.dumps({"pushes": pushes[at:at + BATCH]}).encode()
              for at in range(0, ONE_USER_PUSHES, BATCH)]

    def post_batches() -> None:
        with concurrent.futures.ThreadPoolExecutor(2) as pool:
            list(pool.map(lambda body: stack.server.post("/v1/pushes/batch", body, check=False)
                          .expect(202), bodies))
        wait_until_idle(stack)

    def report(title: str, run: Callable[[], Run]) -> None:
        ours = Contender("Belfry", run, server.own, helping, lambda: reset(stack))
        compare(options, title, [ours])

    title = f"One-user pushes in batches of {BATCH:,}, accepted and sent"
    if options.wants(title):
        report(title, lambda: apns.timed(stack, ONE_USER_PUSHES, post_batches))

    title = "One-user pushes, one a request from 64 clients, accepted and sent"
    if options.wants(title):
        requests = [Request("/v1/pushes", "POST", stack.env["BELFRY_SERVER_KEY"], json.dumps(push))
                    for push in pushes]
        clients = web.contender(options, stack.folder, server, requests,
                                connections=64, once=True)

        def post_singly() -> Run:
            began = time.time()
            answered = clients.run()
            wait_until_idle(stack)
            counts = stack.sink.counts()
            if counts["accepted"] < answered.operations:
                raise RuntimeError(f"{answered.operations} were due, and the sink has {counts}")
            return Run(counts["accepted"], counts["last_us"] / 1e6 - began, answered.p99_ms)

        report(title, post_singly)


def summary(seconds: list[float]) -> str:
    p99 = statistics.quantiles(seconds, n=100, method="inclusive")[98]
    return f"{len(seconds):,} | {statistics.median(seconds) * 1000:.1f} | {p99 * 1000:.1f}"


@contextlib.contextmanager
def every(interval: float, action: Callable[[], None]) -> Iterator[None]:
    stop = threading.Event()

    def repeat() -> None:
        while not stop.wait(interval):
            action()

    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        repeating = pool.submit(repeat)
        try:
            yield
        finally:
            stop.set()
        repeating.result()


def measure_during(stack: Stack, title: str, load: Callable[[], None], user: str) -> None:
    """An urgent push is timed from its request until its acceptance is in the ledger."""
    urgent: list[tuple[float, Job]] = []
    reads: list[float] = []

    def push() -> None:
        urgent.append((time.time(), submit(stack, {"users": [user]}, lane="urgent")))

    def read() -> None:
        began = time.perf_counter()
        stack.server.get(f"/v1/users/{user}", check=False).expect()
        reads.append(time.perf_counter() - began)

    with every(0.02, push), every(0.005, read):
        load()
    wait_until_idle(stack)
    ends = dict(stack.sql("SELECT id, finished_at FROM push_jobs WHERE accepted = 1 AND id IN %s",
                          [job["id"] for _, job in urgent]))
    print(f"| Urgent push, {title} | "
          f"{summary([ends[int(job['id'])] / 1e6 - began for began, job in urgent])} |")
    print(f"| User read, {title} | {summary(reads)} |", flush=True)


def measure_latencies(options: Options, stack: Stack) -> None:
    jobs: list[Job] = []

    def sending(audience: Job) -> Callable[[], None]:
        def load() -> None:
            reset(stack)
            jobs.append(submit(stack, audience))
            wait_until(lambda: stack.server.get(f"/v1/pushes/{jobs[-1]['id']}", check=False)
                       ["finished_at"], timeout=900, interval=0.2)

        return load

    print("\n### Latencies and the ledger\n\n| What | Samples | Median, ms | p99, ms |"
          "\n|---|--:|--:|--:|")
    measure_during(stack, "idle", lambda: time.sleep(options.seconds), "ext:0")
    measure_during(stack, "during a push to followers", sending(FOLLOWERS), "ext:0")
    stack.sql("TRUNCATE push_ledger")
    measure_during(stack, "during a broadcast", sending(EVERYONE), "ext:0")

    traces = []
    for number in random.Random(6).choices(range(options.devices), k=TRACES):
        began = time.perf_counter()
        [row] = stack.server.get(f"/v1/pushes/{jobs[-1]['id']}/trace", user=f"ext:{number}",
                                 check=False)["data"]
        traces.append(time.perf_counter() - began)
        if row["outcome"] != "accepted":
            raise RuntimeError(f"user {number} was not pushed: {row}")
    print(f"| Trace | {summary(traces)} |")

    stack.sql("ANALYZE TABLE push_ledger")
    packed = stack.sql_value("SELECT SUM(LENGTH(roster)) FROM push_ledger WHERE job_id = %s",
                             jobs[-1]["id"])
    pages = stack.sql_value("SELECT data_length FROM information_schema.tables "
                            "WHERE table_schema = DATABASE() AND table_name = 'push_ledger'")
    print(f"\nThe broadcast's ledger: {packed / options.devices:.1f} bytes a device, and "
          f"{pages / options.devices:.1f} in InnoDB's pages.")


def measure_memory(options: Options, stack: Stack) -> None:
    """Each case has a new sender, and lasts until the whole audience has been read."""
    tenth: Job = {"users": [f"ext:{n}" for n in range(min(options.devices // 10, 100_000))]}
    print("\n### The sender's memory\n\n| Audience | Vendor takes | Peak, MB |\n|--:|---|--:|")
    for audience, rate in (tenth, 0), (EVERYONE, 0), (EVERYONE, 100):
        stack.kill("sender", signal.SIGTERM)
        reset(stack)
        stack.sink.behave("apns", rate=rate)
        job = submit(stack, audience, category="campaign")
        path = f"/v1/pushes/{job['id']}"
        wait_until(lambda: stack.server.get(path)["counts"]["audience"] >= job["estimated"],
                   timeout=900, interval=0.2)
        print(f"| {job['estimated']:,} | {f'{rate} a second' if rate else 'all'} "
              f"| {peak_megabytes(servers.pids(stack, 'sender')):.0f} |", flush=True)
        stack.server.post(f"{path}/cancel")
        stack.sink.behave("apns", rate=0)
        wait_until_idle(stack)


def run(options: Options) -> None:
    with servers.copy_of(options, world.phones(options)) as stack:
        for table, index in ("devices", "PRIMARY"), ("users", "by_external_id"):
            stack.sql(f"SELECT COUNT(*) FROM {table} FORCE INDEX ({index})")  # warms MariaDB
        if options.wants("Latencies and the ledger"):
            measure_latencies(options, stack)
        compare_one_user_pushes(options, stack)
        if options.wants("The sender's memory"):
            measure_memory(options, stack)
