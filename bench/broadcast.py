"""One push to every device, from the API call to the last arrival at the sink."""

import contextlib
import functools
from dataclasses import dataclass

from harness import Stack, wait_until

from .kit import apns, parse, servers, world
from .kit.measure import Contender, compare
from .kit.options import Options

# node-apn's rate does not depend on the number, and a million would take it half a minute a run.
PEER_PUSHES = 100_000

# Parse Server hands all of them to one connection at once, and of 20,000 it loses most.
PARSE_PUSHES = 5000


@dataclass(frozen=True)
class Case:
    title: str
    audience: dict[str, object]
    category: str
    delay_ms: int = 0
    peer_connections: int = 1
    peer_in_flight: int = 100


CASES = [
    Case("Broadcast with caps", {"all": True}, "campaign"),
    Case("Transactional broadcast", {"all": True}, "transactional"),
    Case("Push to followers", {"followers_of": "ext:star"}, "campaign"),
    Case("Broadcast with replies delayed 150 ms", {"all": True}, "campaign", 150, 16, 8000),
]


def prepare(options: Options) -> None:
    servers.install_peers()
    world.phones(options)
    if options.parse:
        parse.install()


def reset(stack: Stack, case: Case, keep: int = 0) -> None:
    stack.sql("TRUNCATE push_charges")
    stack.sink.reset()
    stack.sink.behave("apns", delay_ms=case.delay_ms)
    stack.sink.behave(keep=keep)


def push(stack: Stack, case: Case) -> None:
    order = {"audience": case.audience, "category": case.category, "message": apns.MESSAGE}
    path = "/v1/pushes/" + stack.server.post("/v1/pushes", order, check=False)["id"]
    wait_until(lambda: stack.server.get(path, check=False)["state"] == "done",
               timeout=3600, interval=0.2)


def check_each_gets_one(stack: Stack, case: Case, devices: int) -> None:
    reset(stack, case, keep=devices)
    push(stack, case)
    counts = stack.sink.counts(distinct=True)
    if (counts["accepted"], counts["distinct"]) != (devices, devices):
        raise RuntimeError(f"{devices} devices were due one push each, and the sink has {counts}")


def run(options: Options) -> None:
    with servers.copy_of(options, world.phones(options)) as stack:
        server = servers.belfry(stack)
        check_each_gets_one(stack, CASES[0], options.devices)

        for case in filter(lambda each: options.wants(each.title), CASES):
            start_afresh = functools.partial(reset, stack, case)
            send = functools.partial(push, stack, case)
            ours = Contender("Belfry", functools.partial(apns.timed, stack, options.devices, send),
                             servers.pids(stack, "sender"),
                             [*server.helping, *servers.pids(stack, "sink", "push", "worker")],
                             start_afresh)
            # Under a delay, the limit of streams is everybody's ceiling.
            ceiling = [] if case.delay_ms else [apns.h2load(stack, options.devices, start_afresh)]
            with contextlib.ExitStack() as started:
                peers = [apns.node_apn(stack, PEER_PUSHES, case.peer_connections,
                                       case.peer_in_flight, start_afresh)]
                if options.parse and case is CASES[0]:
                    peers.append(apns.parse_server(stack, PARSE_PUSHES, start_afresh))
                others: list[Contender] = [started.enter_context(peer) for peer in peers]
                compare(options, case.title, [ours, *others, *ceiling])
