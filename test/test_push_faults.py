"""Pushes while senders, the database and vendors fail."""

import collections
import contextlib
import signal

import pymysql
import pytest

from harness import wait_until
from push_kit import (QUICK, bind, finish, fleet, import_devices, instant, new_token, reasons,
                      reload, seconds, send, sink_of, submit, tally, tokens_of, trace, wait_for)

SLICE = 50
WINDOW = 20
MOST_REPEATS = 10 * SLICE  # what a lane holds unrecorded; docs/push-internals.md derives it


@pytest.fixture(scope="module")
def stack(new_module_stack):
    return new_module_stack(QUICK + f"""
[provider.apns]
window = {WINDOW}
timeout = 1s
[category.single]
daily_cap = 1
[stack]
senders = 2
""")


@pytest.fixture
def sink(stack):
    sink = sink_of(stack)
    sink.reset()
    stack.sql("DELETE FROM devices")  # or each broadcast would read all earlier tests' too
    return sink


@pytest.fixture
def one_sender(stack):
    with stack.down("sender.2", signal_number=signal.SIGTERM):
        yield


def send_slowly(stack, sink, count=1000, **options):
    """Returns when 40% of a job that takes about a second has arrived."""
    audience, rows = fleet(stack, count, timezone="Etc/GMT" + noon_offset())
    sink.behave(delay_ms=20)
    job = submit(stack, audience, **options)
    sink.wait(count * 4 // 10)
    return job, audience, rows


def noon_offset():
    return f"{int(instant()[11:13]) - 12:+d}"


def repeats(sink, rows):
    """Checks that nothing was lost, and that repeats kept their ids. Returns how many there are."""
    ids = collections.defaultdict(set)
    pushes = sink.pushes()
    for push in pushes:
        ids[push["token"]].add((push["id"], push["headers"]["apns-collapse-id"]))
    assert sorted(ids) == tokens_of(rows) and all(len(seen) == 1 for seen in ids.values())
    return len(pushes) - len(rows)


def test_a_clean_stop_loses_and_repeats_nothing(stack, sink, one_sender):
    job, _, rows = send_slowly(stack, sink)
    stack.kill("sender", signal.SIGTERM)
    assert tally(finish(stack, job)) == {"accepted": 1000} and repeats(sink, rows) == 0


def test_a_crash_loses_nothing_and_charges_nobody_twice(stack, sink, one_sender):
    job, audience, rows = send_slowly(stack, sink, category="single")
    stack.kill("sender")
    assert tally(finish(stack, job)) == {"accepted": 1000} and repeats(sink, rows) <= MOST_REPEATS
    assert tally(send(stack, audience, category="single")) == {"capped": 1000}


def test_a_frozen_sender_is_replaced_and_records_nothing_when_it_thaws(stack, sink):
    stack.hold("sender.2", signal.SIGTERM)
    job, _, rows = send_slowly(stack, sink)

    def freeze_between_transactions():
        """One that is frozen with the job locked is outwaited too, but that takes 20 s."""
        stack.freeze("sender")
        with contextlib.suppress(pymysql.OperationalError):
            return stack.sql("SELECT 1 FROM push_jobs WHERE id = %s FOR UPDATE NOWAIT", job["id"])
        stack.thaw("sender")

    wait_until(freeze_between_transactions)
    try:
        stack.release("sender.2")
        done = finish(stack, job, timeout=60)
        before = sink.count()
    finally:
        stack.thaw("sender")
    stack.kill("sender", signal.SIGTERM)
    assert tally(done) == {"accepted": 1000} and reload(stack, job) == done
    assert sink.count() - before <= WINDOW and repeats(sink, rows) <= MOST_REPEATS + WINDOW


def test_a_send_outlives_restarts_of_mysql_and_memcached(stack, sink):
    job, audience, rows = send_slowly(stack, sink, category="single")
    for name in "mysql", "memcached":
        stack.kill(name)
    wait_until(lambda: stack.server.get(f"/v1/pushes/{job['id']}").status == 200, timeout=60)
    stack.wait_ready()
    assert tally(finish(stack, job)) == {"accepted": 1000}
    assert repeats(sink, rows) <= 2 * MOST_REPEATS
    assert tally(send(stack, audience, category="single")) == {"capped": 1000}


def test_devices_that_come_and_go_during_a_send_disturb_no_other(stack, sink):
    job, audience, rows = send_slowly(stack, sink)
    stack.server.post(f"/v1/pushes/{job['id']}/pause").expect()
    for row in rows[::20]:
        stack.server.delete(f"/v1/devices/{row['device_id']}").expect(204)
    import_devices(stack, [{**row, "device_id": row["device_id"] + "+", "token": new_token()}
                           for row in rows[1::20]])
    stack.server.post(f"/v1/pushes/{job['id']}/resume").expect()
    job = finish(stack, job)
    arrivals = collections.Counter(sink.tokens())
    assert all(arrivals[row["token"]] == 1 for at, row in enumerate(rows) if at % 20)
    assert job["counts"]["accepted"] == len(arrivals) == sum(arrivals.values())


@pytest.mark.parametrize("whom", ["all", "followers"])
def test_a_device_that_changes_user_during_a_send_gets_it_once(stack, sink, whom):
    audience, rows = fleet(stack, 20 * SLICE, timezone="Etc/GMT" + noon_offset())
    order = {id.decode(): owner for id, owner in stack.sql("SELECT device_id, owner FROM devices")}
    rows.sort(key=lambda row: order[row["device_id"]])
    users = [f"ext:{row['user']}" for row in rows]
    host, stranger = stack.user(), stack.user()
    if whom == "followers":
        audience = {"followers_of": host.id}
        stack.server.post("/v1/follows/batch", {
            "add": [{"follower": user, "followee": host.id} for user in users]}).expect()

    def hand_over(at, user):
        stack.server.put(f"/v1/devices/{rows[at]['device_id']}", {"user": user}).expect(200)

    # Senders cannot take the rest of the audience before the devices have moved.
    job = submit(stack, audience, category="single", rate=2 * SLICE)
    sink.wait(5)
    stack.server.post(f"/v1/pushes/{job['id']}/pause").expect()
    early = [at for at, row in enumerate(rows) if row["token"] in sink.tokens()[:5]]
    hand_over(early[0], users[-20])  # served, and now ahead of the scan
    hand_over(early[1], users[-21])
    hand_over(early[1], users[-200])
    hand_over(-1, users[early[2]])  # not yet served, and now behind it
    hand_over(-2, users[-22])
    hand_over(-2, users[early[3]])
    hand_over(-3, users[-4])  # within a range
    hand_over(-300, users[-5])  # ahead, to a user who has not paid yet
    hand_over(-6, stranger.id)
    stack.sql("UPDATE push_jobs SET rate = 0, paced_until = 0 WHERE id = %s", job["id"])
    stack.server.post(f"/v1/pushes/{job['id']}/resume").expect()

    # With a cap of one, a user's phones all get it only if they share the charge.
    expected = [row for row in rows if whom == "all" or row is not rows[-6]]
    assert tally(finish(stack, job)) == {"accepted": len(expected)}
    assert sorted(sink.tokens()) == tokens_of(expected)
    assert reasons(stack, job, user=users[early[2]]) == [("accepted", "accepted")] * 2
    assert reasons(stack, job, device=rows[-1]["device_id"]) == [("accepted", "accepted")]
    if whom == "all":
        assert tally(send(stack, {"users": [stranger.id]}, category="single")) == {"capped": 1}


def test_pushes_wait_for_a_vendor_that_is_down_unless_they_expire(stack, sink):
    audience, rows = fleet(stack, 600)
    with stack.down("sink"):
        patient = submit(stack, audience, category="transactional")
        brief = finish(stack, submit(stack, {"users": [f"ext:{rows[0]['user']}"]}, ttl=1))
        patient = wait_for(stack, patient, lambda job: job["counts"]["pending"] == 600)
        assert "provider_busy" in [waiting["reason"] for waiting in patient["waiting"]]
    assert reasons(stack, brief, device=rows[0]["device_id"]) == [("expired", "expired")]
    assert tally(finish(stack, patient)) == {"accepted": 600}
    assert sink.tokens() == tokens_of(rows)


def test_a_slow_provider_holds_up_no_other(stack, sink):
    tag = new_token()[:8]
    import_devices(stack, [{"device_id": f"{tag}{i}", "provider": ["apns", "fcm"][i % 2],
                            "token": new_token(), "tags": tag} for i in range(1600)])
    sink.behave("apns", delay_ms=900)
    job = submit(stack, {"all": True, "filter": {"tags": {"all": [tag]}}})
    sink.wait(800, "fcm")
    assert sink.count("apns") < 700
    sink.behave("apns", delay_ms=0)
    assert tally(finish(stack, job)) == {"accepted": 1600}


@pytest.mark.parametrize("lane", ["urgent", "bulk"])
def test_small_pushes_overtake_a_large_one_which_still_moves(stack, sink, lane):
    phone = bind(stack.anonymous)
    audience, _ = fleet(stack, 3000)
    sink.behave(delay_ms=100)
    large = submit(stack, audience)
    sink.wait(1)
    for _ in range(10):
        submit(stack, {"devices": [phone["device_id"]]}, lane=lane)
    sink.wait_for(phone["token"], 10)
    moved = sink.count()
    sink.wait(moved + 1)
    assert moved < 2500
    stack.server.post(f"/v1/pushes/{large['id']}/cancel").expect()
    finish(stack, large)


def test_swallowed_requests_are_retried_with_the_same_id(stack, sink):
    audience, rows = fleet(stack, 300)
    sink.fault(action="swallow", every=100, times=3)
    assert tally(send(stack, audience)) == {"accepted": 300} and sink.tokens() == tokens_of(rows)
    swallowed = sink.refusals()
    assert len(swallowed) == 3
    assert all(sink.pushes(each["token"])[0]["id"] == each["id"] for each in swallowed)


def test_retries_back_off_and_say_why(stack, sink):
    device = bind(stack.anonymous)
    sink.fault("ServiceUnavailable", tokens=[device["token"]])
    job = submit(stack, {"devices": [device["device_id"]]}, ttl=2)
    [waiting] = wait_for(stack, job, lambda job: job["waiting"])["waiting"]
    assert (waiting["reason"], waiting["vendor_reply"]) == ("retrying", "ServiceUnavailable")
    [row] = trace(stack, finish(stack, job), device=device["device_id"])
    assert (row["outcome"], row["vendor_reply"]) == ("expired", "ServiceUnavailable")
    times = [refusal["time_us"] for refusal in sink.refusals()]
    assert len(times) > 1
    assert all(later - earlier >= 50_000 << at
               for at, (earlier, later) in enumerate(zip(times, times[1:])))


def test_a_token_dies_only_if_it_died_after_its_latest_bind(stack, sink):
    device = bind(stack.anonymous)
    audience = {"devices": [device["device_id"]]}
    bound_ms = round(seconds(device["bound_at"]) * 1000)
    for died_ms, reachable in (bound_ms - 1, True), (bound_ms + 1, False):
        sink.clear_faults()
        sink.fault("Unregistered", tokens=[device["token"]], timestamp_ms=died_ms)
        [row] = trace(stack, send(stack, audience), device=device["device_id"])
        assert (row["outcome"], row["vendor_status"], row["vendor_reply"]) == (
            "dead_token", 410, "Unregistered")
        assert stack.server.get(f"/v1/devices/{device['device_id']}")["reachable"] == reachable

    sink.clear_faults()
    assert reasons(stack, send(stack, audience), token=device["token"]) == [
        ("dead_token", "token_retired")]
    bind(stack.anonymous, device["device_id"], token=device["token"])
    assert tally(send(stack, audience)) == {"accepted": 1}


def dead_tokens(stack, rows):
    query = "SELECT COUNT(*) FROM devices WHERE token_state <> 0 AND device_id IN %s"
    return stack.sql_value(query, [row["device_id"] for row in rows])


@pytest.mark.parametrize("refusal", ["BadDeviceToken", "TopicDisallowed"])
def test_a_wrong_setting_halts_the_provider_and_wipes_no_token(stack, sink, one_sender, refusal):
    stack.kill("sender", signal.SIGTERM)
    audience, rows = fleet(stack, 600)
    sink.fault(refusal, provider="apns")
    job = wait_for(stack, submit(stack, audience), lambda job: job["counts"]["audience"] == 600)

    def halted():
        providers = stack.server.get("/v1/pushes/status")["providers"]
        return {each["name"]: each["vendor_reply"] for each in providers if each["halted_since"]}

    assert wait_until(halted) == {"apns": refusal}
    wait_until(lambda: stack.log("error", event="provider_halted"))
    assert ("provider_halted", refusal) in [(each["reason"], each["vendor_reply"])
                                            for each in reload(stack, job)["waiting"]]
    sink.clear_faults()
    counts = finish(stack, job)["counts"]
    assert counts["accepted"] + counts["failed"] == 600 and counts["failed"] < 50
    assert dead_tokens(stack, rows) == 0


@pytest.mark.parametrize("every, dead", [(50, 8), (2, 0)])
def test_doubtful_tokens_are_retired_only_while_they_are_the_exception(stack, sink, one_sender,
                                                                       every, dead):
    stack.kill("sender", signal.SIGTERM)
    audience, rows = fleet(stack, 400)
    sink.fault("BadDeviceToken", tokens=[row["token"] for row in rows[1::every]])
    job = send(stack, audience)
    assert job["counts"]["accepted"] == 400 - 400 // every
    assert dead <= dead_tokens(stack, rows) == job["counts"]["dead_token"] <= dead + 15


def test_a_cluster_of_bad_tokens_does_not_keep_a_working_provider_halted(stack, sink, one_sender):
    phone = {"devices": [bind(stack.anonymous)["device_id"]]}
    send(stack, phone)
    audience, rows = fleet(stack, 700)
    sink.fault("BadDeviceToken", tokens=tokens_of(rows))
    job = submit(stack, audience)
    wait_for(stack, job,
             lambda job: "provider_halted" in [each["reason"] for each in job["waiting"]])

    def is_over():
        assert tally(send(stack, phone)) == {"accepted": 1}
        return reload(stack, job)["finished_at"]

    wait_until(is_over, timeout=60)
    assert dead_tokens(stack, rows) < 50


def test_bad_tokens_after_a_restart_do_not_hold_an_urgent_push(new_stack):
    stack = new_stack("[push]\nhalt_time = 1h\n")
    sink, phone = sink_of(stack), bind(stack.anonymous)
    audience, rows = fleet(stack, 60)
    sink.fault("BadDeviceToken", tokens=tokens_of(rows))
    submit(stack, audience)
    wait_until(lambda: stack.log("error", event="provider_halted"))
    assert tally(send(stack, {"devices": [phone["device_id"]]}, lane="urgent")) == {"accepted": 1}
