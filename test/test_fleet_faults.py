"""Two hosts behind HAProxy, while they die and restart."""

import collections
import contextlib
import json
import signal
import time

import pytest
from harness import wait_until
from harness.crowd import Crowd
from harness.fleet import Fleet
from monitor_kit import metrics
from push_kit import QUICK, bind, finish, submit, tally, tokens_of
from push_kit import fleet as phones

MOST_REPEATS = 10 * 50  # of one lane of one sender; docs/push-internals.md derives it


@pytest.fixture(scope="module")
def fleet(new_module_stack):
    with Fleet(new_module_stack, QUICK + "[provider.apns]\nwindow = 20\n[cache]\ntimeout = 5s\n"
               "[category.single]\ndaily_cap = 1") as fleet:
        fleet.hosts = [host.start() for host in fleet.add_pair()]
        fleet.balancer = fleet.add_balancer(*fleet.hosts)
        yield fleet


@pytest.fixture
def hosts(fleet):
    """All of both is running."""
    for host in fleet.hosts:
        host.start().wait_ready()
    fleet.balancer.wait_using(*fleet.hosts)
    yield fleet.hosts
    fleet.check()


@pytest.fixture
def balancer(fleet, hosts):
    return fleet.balancer


@pytest.fixture
def sink(balancer):
    balancer.sink.reset()
    return balancer.sink


def users_on_both(balancer, hosts, each=3):
    """The balancer keeps a session on one host, which is the one whose nginx it reaches."""
    found = {host: [] for host in hosts}
    while min(map(len, found.values())) < each:
        user = balancer.signup()
        name = user.get("/v1/users/me").expect().headers["X-Request-Id"]
        found[wait_until(lambda: next(
            (host for host in hosts if host.log("access", request_id=name)), None))].append(user)
    return [user for users in found.values() for user in users[:each]]


def test_no_request_fails_or_is_done_twice_when_a_host_dies_under_load(balancer, hosts):
    survivor, victim = hosts
    users = users_on_both(balancer, hosts)

    # Each nginx spreads over both hosts, so the survivor's also has requests open at the victim.
    for host in hosts:
        host.others_are_backups = False
        host.reload_nginx()
    with Crowd(balancer, users) as crowd:
        crowd.go_on()
        wait_until(lambda: victim.log("access", user=users[0].id, route="/v1/items"),
                   "a request that came from the survivor's nginx")
        victim.crash()
        crowd.go_on()
        balancer.wait_rid_of(victim)
        crowd.go_on()

        victim.others_are_backups = survivor.others_are_backups = True
        victim.start()
        balancer.wait_using(victim)
        crowd.go_on()
        survivor.reload_nginx()
        crowd.go_on()

    survivor.cli("check")


def test_a_post_that_a_dying_host_had_stored_is_answered_by_the_other(balancer, hosts):
    user, victim = users_on_both(balancer, hosts, each=1)[1], hosts[1]
    body = b'{"title":"Once"}'

    def stored():
        return victim.sql("SELECT id FROM items WHERE author_id = %s", user.id)

    with contextlib.closing(balancer.connections.open()) as phone:
        with victim.frozen("entity", "entity.2"):
            phone.request("POST", "/v1/items", None, {**user.headers, "Content-Length": len(body)})
            time.sleep(0.05)  # so that the body comes in a packet of its own
            phone.send(body)
            wait_until(lambda: any(map(victim.has_unread_request, ["entity", "entity.2"])))
            victim.freeze("nginx")
        wait_until(stored)
        victim.crash()
        reply = phone.getresponse()

        assert reply.status == 201 and [(int(json.load(reply)["id"]),)] == stored()


def test_a_pool_that_is_gone_from_one_host_is_stood_in_for_by_the_other(hosts):
    near, far = hosts
    user = near.signup()

    near.end("list", signal_number=signal.SIGKILL)

    item = user.post("/v1/items", {"title": "Here"})
    listed = user.get("/v1/users/me/items", headers={"Belfry-Seen": item.headers["Belfry-Seen"]})
    assert [row["id"] for row in listed["data"]] == [item["id"]]
    [line] = wait_until(lambda: far.log("access", request_id=listed.headers["X-Request-Id"]))
    assert line["address"] == near.PHONES
    wait_until(lambda: near.anonymous.get("/readyz").json == {"ok": False, "down": ["list"]})


def test_restarting_host_after_host_fails_no_request(balancer, hosts):
    with Crowd(balancer, users_on_both(balancer, hosts, each=2)) as crowd:
        for host in hosts:
            crowd.go_on()
            host.drain_file.touch()
            balancer.wait_rid_of(host)
            host.stop()
            crowd.go_on()
            host.start()
            host.drain_file.unlink()
            balancer.wait_using(host)
        crowd.go_on()


def accepted_by(host):
    return metrics(host)['push_outcomes_total{provider="apns",outcome="accepted"}']


def repeats(sink, rows):
    """Checks that nothing was lost, and that repeats kept their ids. Returns how many there are."""
    ids, pushes = collections.defaultdict(set), sink.pushes()
    for push in pushes:
        ids[push["token"]].add(push["id"])
    assert sorted(ids) == tokens_of(rows) and all(len(seen) == 1 for seen in ids.values())
    return len(pushes) - len(rows)


def broadcast_from_both(hosts, sink, count=2000):
    """Returns while both hosts are sending. The vendor is slow until the test says otherwise."""
    audience, rows = phones(hosts[0], count)
    before = list(map(accepted_by, hosts))
    sink.behave(delay_ms=100)
    job = submit(hosts[0], audience, category="transactional")
    wait_until(lambda: all(accepted_by(host) > was for host, was in zip(hosts, before)))
    return job, rows


def test_senders_share_a_broadcast_and_restart_in_turn_without_a_repeat(hosts, sink):
    job, rows = broadcast_from_both(hosts, sink)

    for host in hosts:
        host.end("sender")
        host.start("sender")
    sink.behave(delay_ms=0)

    assert tally(finish(hosts[1], job)) == {"accepted": 2000} and repeats(sink, rows) == 0


def test_a_host_that_dies_mid_broadcast_loses_no_push(hosts, sink):
    job, rows = broadcast_from_both(hosts, sink)

    hosts[0].crash()
    assert sink.count() < 2000
    sink.behave(delay_ms=0)

    assert tally(finish(hosts[1], job)) == {"accepted": 2000}
    assert repeats(sink, rows) <= MOST_REPEATS


def test_a_cap_is_exact_when_senders_of_two_hosts_race_for_it(hosts, sink):
    noon = f"Etc/GMT{hosts[0].sql_value('SELECT HOUR(UTC_TIME())') - 12:+d}"
    audience, rows = phones(hosts[0], 600, timezone=noon)

    jobs = [submit(host, audience, category="single") for host in hosts * 2]

    outcomes = sum((collections.Counter(tally(finish(hosts[0], job))) for job in jobs),
                   collections.Counter())
    assert outcomes == {"accepted": 600, "capped": 1800} and sink.tokens() == tokens_of(rows)


def test_each_event_is_handled_once_while_the_workers_of_both_hosts_are_killed(hosts, sink):
    fan, stars = hosts[0].user(), [hosts[n % 2].user() for n in range(40)]
    rows = [bind(star) for star in stars]

    for n, star in enumerate(stars):
        hosts[n % 2].serving(fan).put(f"/v1/users/{star.id}/follow").expect()
        if n % 10 == 5:
            hosts[n // 10 % 2].end("worker", signal_number=signal.SIGKILL)
            hosts[n // 10 % 2].start("worker")

    for star in stars:
        wait_until(lambda: star.get("/v1/inbox")["data"])
    sink.wait(len(stars))
    wait_until(lambda: not hosts[0].sql("SELECT 1 FROM push_slices"))
    assert sink.tokens() == tokens_of(rows)
    assert [len(star.get("/v1/inbox")["data"]) for star in stars] == [1] * len(stars)
