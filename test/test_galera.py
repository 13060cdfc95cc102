"""A cluster of three that loses its writing node. `./dev test --engines galera` runs this."""

import collections
import concurrent.futures
import threading

import pytest

from harness import servers, unique, wait_until
from harness.outside import Engine
from push_kit import QUICK, finish, fleet, sink_of, submit, tally, tokens_of

DEVICES = 3000
MOST_REPEATS = 500  # what a lane holds unrecorded, with slices of 50

ENGINE = Engine.from_environment()

pytestmark = pytest.mark.skipif(not ENGINE or "Galera" not in ENGINE.traits,
                                reason="it needs galera-4, which only the galera engine installs")


@pytest.fixture
def nodes():
    """Its own, since the other tests share the engine's."""
    with servers.galera() as nodes:
        nodes[0].engine.sql("CREATE DATABASE belfry")
        yield nodes


def written_at(node):
    return int(node.status("wsrep_replicated"))


def keep_writing(stack, stop, answered):
    while not stop.wait(0.01):
        name = unique()
        reply = stack.server.acting_as(f"ext:{name}").patch("/v1/users/me", {"name": name})
        assert reply.status in (200, 503), reply
        if reply.status == 200:
            answered.append(name)


def test_another_node_takes_over_in_the_middle_of_a_broadcast(nodes, new_stack):
    first, *others = nodes
    host, port = first.engine.primaries[0]
    stack = new_stack(f"""{QUICK}
[provider.apns]
window = 20
[category.single]
daily_cap = 1
[mysql]
host = {host}
port = {port}
failover = {", ".join(node.address for node in others)}
user = admin
password = {servers.PASSWORD}
database = belfry
""")
    audience, rows = fleet(stack, DEVICES)
    sink, stop, answered = sink_of(stack), threading.Event(), []
    sink.behave(delay_ms=20)

    with concurrent.futures.ThreadPoolExecutor() as threads:
        writers = [threads.submit(keep_writing, stack, stop, answered) for _ in range(3)]
        try:
            job = submit(stack, audience, category="single")
            sink.wait(DEVICES // 3)
            assert written_at(first) > 0 and list(map(written_at, others)) == [0, 0]
            first.kill()
            before = len(answered)
            assert before > 0 and sink.count() < DEVICES
            wait_until(lambda: len(answered) > before + 20, timeout=60)
        finally:
            stop.set()
        for writer in writers:
            writer.result()

    stack.wait_ready()
    assert tally(finish(stack, job, timeout=60)) == {"accepted": DEVICES}
    arrivals = collections.Counter(sink.tokens())
    assert sorted(arrivals) == tokens_of(rows) and arrivals.total() - DEVICES <= MOST_REPEATS
    assert tally(finish(stack, submit(stack, audience, category="single"))) == {"capped": DEVICES}

    heir, = [node for node in others if written_at(node) > 0]
    stored = {name for name, in heir.engine.sql("SELECT name FROM belfry.users")}
    assert set(answered) <= stored
    assert stack.log("error", event="history_lost") == []
    stack.cli("check")
