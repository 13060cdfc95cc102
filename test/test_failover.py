"""A primary with fail-over addresses, on two real servers with asynchronous replication."""

import pytest

from harness import unique, wait_until
from harness.replication import replicated
from harness.servers import PASSWORD
from harness.stack import run_belfry

pytestmark = pytest.mark.not_on("outside", reason="it brings servers of its own")


@pytest.fixture
def pair():
    with replicated(1) as members:
        yield members


def try_write(stack):
    """The name of a user that was made, or None on a 503."""
    name = unique()
    reply = stack.server.acting_as(f"ext:{name}").patch("/v1/users/me", {"name": name})
    assert reply.status in (200, 503), reply
    return name if reply.status == 200 else None


def has(server, name):
    return server.sql_value("SELECT COUNT(*) FROM users WHERE name = %s", name) == 1


def seat(server):
    return server.sql("SELECT term, beat FROM primary_seat")[0]


def complaints(stack):
    return " ".join(line["message"] for line in stack.log("error", event="breaker_opened"))


def test_a_promoted_replica_takes_over_and_the_old_primary_never_comes_back(pair, new_stack):
    old, new = pair
    stack = new_stack(old.settings() + f"failover = {new.address}\n")
    before = try_write(stack)
    assert before and not complaints(stack), "processes that start together agree at once"
    new.catch_up(old)

    old.kill()
    wait_until(lambda: complaints(stack))
    assert try_write(stack) is None, "the replica is read-only"
    new.promote()
    after = wait_until(lambda: try_write(stack))
    assert has(new, before) and has(new, after)

    # It is first in the list, takes writes, and its own seat still names it.
    old.boot()
    untouched = old.sql("CHECKSUM TABLE primary_seat, users, event_writers, server_keys")
    for role in ["entity", "entity.2"]:
        stack.kill(role)
    stack.wait_ready()
    stack.cli("keys", "create", "made after the return", "--scopes", "read")
    assert all(has(new, wait_until(lambda: try_write(stack))) for _ in range(10))

    with new.frozen():
        wait_until(lambda: "mysql" in stack.anonymous.get("/readyz/entity", check=False)["down"])
        assert try_write(stack) is None
    assert has(new, wait_until(lambda: try_write(stack)))
    assert old.sql("CHECKSUM TABLE primary_seat, users, event_writers, server_keys") == untouched
    assert seat(new)[0] == 2


def test_one_writer_through_a_partition_and_a_planned_switch(pair, new_stack, tmp_path):
    first, second = pair
    stack = new_stack(second.settings() + f"failover = {first.address}\n")
    assert has(first, try_write(stack)), "a read-only server is passed over, wherever it stands"

    # A host that is cut off from the primary sees a writable server, but also the others' beats.
    second.sql("SET GLOBAL read_only = 0")
    config = tmp_path / "cut-off.conf"
    config.write_text(f"include = {stack.env['BELFRY_CONFIG']}\n"
                      f"[mysql]\nfailover = {tmp_path}/nobody.sock\n")
    done = run_belfry("migrate", "--config", config)
    assert done.returncode == 1 and "cannot be used from here" in done.stderr
    assert PASSWORD not in done.stderr
    assert seat(second)[0] == 1 and has(first, try_write(stack))

    first.sql("SET GLOBAL read_only = 1")
    assert try_write(stack) is None
    second.catch_up(first)
    second.promote()
    name = wait_until(lambda: try_write(stack))
    assert has(second, name) and not has(first, name)
    assert wait_until(lambda: stack.log("error", event="primary_changed"))


@pytest.mark.parametrize("line, words", [
    ("failover = db2:port", "failover: db2:port is none of"),
    ("failover = db2 db3", "failover: db2 db3 is none of"),
    ("failover = " + ",".join(["db"] * 16), "at most 16 servers"),
    ("resource_group = a`b", "resource_group may hold only"),
])
def test_a_wrong_setting_stops_the_start(tmp_path, line, words):
    config = tmp_path / "wrong.conf"
    config.write_text(f"[belfry]\nsecret = {'s' * 40}\n[mysql]\n{line}\n")
    done = run_belfry("migrate", "--config", config)
    assert done.returncode == 1 and words in done.stderr
