"""Reads that go to a replica, on two real servers with asynchronous replication."""

import pytest

from harness import unique, wait_until
from harness.hot import QUICK_HOT_SET, wait_for_hot_set
from harness.replication import replicated
from harness.rows import post
from push_kit import QUICK, bind, finish, fleet, sink_of, submit, tally, tokens_of

pytestmark = pytest.mark.not_on("outside", reason="it brings servers of its own")

PLANTED = "only the replica says so"


@pytest.fixture(scope="module")
def pair():
    with replicated(1) as members:
        yield members


@pytest.fixture(scope="module")
def stack(pair, new_module_stack):
    primary, replica = pair
    return new_module_stack(primary.settings() + f"replicas = {replica.address}\nmax_lag = 3s\n"
                            + QUICK + QUICK_HOT_SET)


class Readers:
    """Users that no cache holds yet, and whose names tell which server they were loaded from."""

    def __init__(self, stack, pair):
        primary, replica = pair
        last = {id for id, in primary.sql("SELECT id FROM users")}
        fleet(stack, 500)
        replica.catch_up(primary)
        self.stack = stack
        self.unread = [id for id, in primary.sql("SELECT id FROM users") if id not in last]
        replica.sql("UPDATE users SET name = %s WHERE id IN %s", PLANTED, self.unread)

    def name_of(self, user):
        return self.stack.server.get(f"/v1/users/{user}").expect()["name"]

    def loads_from_replica(self):
        return self.name_of(self.unread.pop()) == PLANTED

    def wait_for(self, from_replica):
        """Several in a row, because each may reach another copy of the pool."""
        wait_until(lambda: all(self.loads_from_replica() == from_replica for _ in range(4)),
                   interval=0.2)


@pytest.fixture
def readers(stack, pair):
    readers = Readers(stack, pair)
    readers.wait_for(from_replica=True)
    return readers


def complaints(stack):
    return " ".join(line["message"] for line in stack.log("error", event="breaker_opened"))


def test_a_lagging_replica_fills_no_cache_and_is_taken_out_of_use(stack, pair, readers):
    primary, replica = pair
    with replica.paused():
        for user in [readers.unread.pop() for _ in range(10)]:
            name = unique()
            stack.server.acting_as(str(user)).patch("/v1/users/me", {"name": name}).expect()
            assert [readers.name_of(user) for _ in range(4)] == [name] * 4

        newcomer = stack.signup()
        assert newcomer.get("/v1/users/me").expect()["id"] == newcomer.id

        wait_until(lambda: f"{replica.address} is out of service: it is further behind"
                   in complaints(stack))
        assert not any(readers.loads_from_replica() for _ in range(10))
        metrics = stack.server.get("/metrics", check=False).body.decode().splitlines()
        lag, = [line for line in metrics if line.startswith("belfry_replica_lag_seconds")]
        assert replica.address in lag and 3 < float(lag.split()[-1]) < 60
    readers.wait_for(from_replica=True)


def test_what_a_replica_has_not_got_yet_is_not_taken_to_be_absent(stack, pair, readers):
    with pair[1].paused():
        # The hot set reads a new ranking by its id, a key that no write outdates.
        wait_for_hot_set(stack, post(stack.user()))

        # As another host would, whose write this one has not read yet.
        name, user = unique(), readers.unread.pop()
        pair[0].sql("UPDATE users SET external_id = %s WHERE id = %s", name, user)
        assert stack.server.get(f"/v1/users/ext:{name}").expect()["id"] == str(user)


def test_no_request_fails_when_a_replica_freezes_or_dies(stack, pair, readers):
    primary, replica = pair
    with replica.frozen():
        assert not any(readers.loads_from_replica() for _ in range(6))
    readers.wait_for(from_replica=True)

    replica.kill()
    try:
        assert not any(readers.loads_from_replica() for _ in range(6))
    finally:
        replica.boot("--read-only")
    readers.wait_for(from_replica=True)


def test_a_replica_that_is_ahead_of_the_primary_is_not_believed(stack, pair, readers):
    _, replica = pair
    with replica.paused():
        replica.sql("UPDATE heartbeat SET beat = beat + 1000000")
        try:
            wait_until(lambda: "it has commits that the primary lacks" in complaints(stack))
            assert not any(readers.loads_from_replica() for _ in range(10))
        finally:
            replica.sql("UPDATE heartbeat SET beat = beat - 1000000")


def test_a_broadcast_scans_the_replica_only_once_that_has_its_devices(stack, pair, readers):
    primary, replica = pair
    sink = sink_of(stack)
    primary.sql("DELETE FROM devices")
    sink.reset()

    with replica.paused():
        audience, rows = fleet(stack, 600)
        assert tally(finish(stack, submit(stack, audience))) == {"accepted": 600}
    assert sorted(sink.tokens()) == tokens_of(rows)

    # Only the replica takes these devices to be switched off.
    replica.catch_up(primary)
    replica.sql("UPDATE devices SET push_enabled = 0")
    job = finish(stack, submit(stack, audience, rate=200))
    assert sorted(tally(job)) == ["accepted", "disabled"]


def test_an_estimate_counts_its_first_step_on_the_primary_and_the_rest_on_the_replica(
        stack, pair, readers):
    primary, replica = pair
    primary.sql("DELETE FROM devices")
    fleet(stack, 10_500)
    replica.catch_up(primary)
    replica.sql("UPDATE devices SET push_enabled = 0")

    def estimate(audience):
        return stack.server.post("/v1/pushes/estimate", {"audience": audience}).expect().json

    wait_until(lambda: estimate({"all": True})["reachable"] == 10_000)
    with replica.paused():
        device = bind(stack.user())["device_id"]
        assert estimate({"devices": [device]})["reachable"] == 1
