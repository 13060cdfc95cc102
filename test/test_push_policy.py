"""Caps, opt-outs, quiet hours, schedules, rates and the operator's controls."""

import datetime
import time
import zoneinfo

import pytest

from harness import unique, wait_until
from push_kit import (QUICK, bind, finish, fleet, instant, reasons, reload, seconds, send, sink_of,
                      submit, tally, tokens_of, trace, wait_for)


@pytest.fixture(scope="module")
def stack(new_module_stack):
    return new_module_stack(QUICK + "[category.single]\ndaily_cap = 1\n[stack]\nsenders = 2\n")


@pytest.fixture
def sink(stack):
    sink = sink_of(stack)
    sink.reset()
    return sink


def zone_at_noon(days_ahead=0):
    """A zone that is within two hours of noon. The two for 0 and 1 are on different dates."""
    hours = (12 - datetime.datetime.now(datetime.timezone.utc).hour) % 24 - 24 + 24 * days_ahead
    return f"{max(-23, hours):+03d}:00"


def wall_time(zone, ahead):
    now = datetime.datetime.now(zoneinfo.ZoneInfo(zone)) + datetime.timedelta(seconds=ahead)
    return now.strftime("%Y-%m-%dT%H:%M:%S")


def test_ten_campaigns_at_once_give_both_live_phones_the_same_three(stack, sink):
    user = stack.user()
    phone, tablet, dead = (bind(user, timezone=zone_at_noon()) for _ in range(3))
    sink.fault("Unregistered", tokens=[dead["token"]])
    jobs = [submit(stack, {"users": [user.id]}, category="campaign", lane=lane)
            for lane in ["urgent", "normal", "bulk"] * 3 + ["bulk"]]
    jobs = [finish(stack, job) for job in jobs]
    got = [sorted(push["body"]["push_id"] for push in sink.pushes(device["token"]))
           for device in (phone, tablet)]
    assert got[0] == got[1] == sorted(job["id"] for job in jobs if job["counts"]["accepted"])
    assert len(got[0]) == 3
    capped = next(job for job in jobs if not job["counts"]["accepted"])
    assert reasons(stack, capped, device=phone["device_id"]) == [("capped", "daily_cap")]
    assert tally(send(stack, {"users": [user.id]}))["accepted"] == 2


def test_the_cap_is_exact_for_broadcasts_that_overlap(stack, sink):
    audience, rows = fleet(stack, 300, phones_each=2, timezone=zone_at_noon())
    jobs = [submit(stack, audience, lane=lane) for lane in ["urgent", "normal", "bulk"] * 2]
    assert sum(finish(stack, job)["counts"]["accepted"] for job in jobs) == 900
    assert sink.tokens() == tokens_of(rows * 3)


def test_the_day_is_that_of_the_latest_bound_device_even_if_it_is_filtered_out(stack, sink):
    user = stack.user()
    bind(user, timezone=zone_at_noon(), platform="ios")
    audience = {"users": [user.id], "filter": {"platform": ["ios"]}}
    outcomes = [tally(send(stack, audience, category="single")) for _ in range(2)]
    bind(user, timezone=zone_at_noon(1), platform="android")
    outcomes += [tally(send(stack, audience, category="single")) for _ in range(2)]
    assert outcomes == [{"accepted": 1}, {"capped": 1}] * 2


def test_a_device_without_a_user_has_a_cap_of_its_own(stack, sink):
    first, second = (bind(stack.anonymous, timezone=zone_at_noon())["device_id"] for _ in range(2))
    send(stack, {"devices": [first]}, category="single")
    job = send(stack, {"devices": [first, second]}, category="single")
    assert reasons(stack, job, device=first) == [("capped", "daily_cap")]
    assert reasons(stack, job, device=second) == [("accepted", "accepted")]


def test_a_charge_is_given_back_only_when_every_device_has_failed(stack, sink):
    user = stack.user()
    first, second = (bind(user, timezone=zone_at_noon())["token"] for _ in range(2))
    audience = {"users": [user.id]}
    for last_word, expected in ("PayloadTooLarge", {"failed": 2}), (None, {"failed": 1,
                                                                           "accepted": 1}):
        sink.clear_faults()
        sink.fault("PayloadTooLarge", tokens=[first])
        sink.fault("InternalServerError", tokens=[second], times=2)
        if last_word:
            sink.fault(last_word, tokens=[second])
        assert tally(send(stack, audience, category="single")) == expected
    assert tally(send(stack, audience, category="single")) == {"capped": 2}


def test_devices_at_different_local_times_cost_their_user_one_unit(stack, sink):
    user = stack.user()
    bind(user, timezone="-00:01")
    bind(user, timezone="UTC")
    job = send(stack, {"users": [user.id]}, category="single", local_time=wall_time("UTC", -59))
    assert tally(job) == {"accepted": 2}


def test_opt_outs_mutes_and_blocks_are_honoured_and_traced(stack, sink):
    host, fan, tired, muter = (stack.user() for _ in range(4))
    for user in fan, tired, muter:
        bind(user)
        user.put(f"/v1/users/{host.id}/follow").expect()
    path = "/v1/users/me/push-preferences"
    tired.patch(path, {"categories": {"transactional": False}}).expect(400, field="categories")
    fan.get(f"/v1/users/{tired.id}/push-preferences").expect(403)
    tired.patch(path, {"categories": {"campaign": False, "social": False}}).expect()
    wanted = tired.patch(path, {"categories": {"social": True}})["categories"]
    assert (wanted["campaign"], wanted["social"]) == (False, True)
    muter.put(f"/v1/users/{host.id}/mute").expect()

    job = send(stack, {"followers_of": host.id})
    assert tally(job) == {"accepted": 1, "disabled": 2}
    assert reasons(stack, job, user=tired.id) == [("disabled", "opted_out")]
    assert reasons(stack, job, user=muter.id) == [("disabled", "muted")]
    assert tally(send(stack, {"users": [tired.id]})) == {"accepted": 1}


def test_opt_outs_hold_when_nearly_everybody_has_one(stack, sink):
    _, rows = fleet(stack, 300)
    stack.sql("INSERT INTO push_preferences (user_id, opt_outs) SELECT user_id, ',campaign,' "
              "FROM devices WHERE device_id IN %s", [row["device_id"] for row in rows[3:]])
    users = [f"ext:{row['user']}" for row in rows[::3]]
    pushes = [{"audience": {"users": users[i:i + 40] if i else users[:45]}, "category": "campaign",
               "message": {"title": "x"}} for i in (0, 60)]
    jobs = stack.server.post("/v1/pushes/batch", {"pushes": pushes})["data"]
    assert [tally(finish(stack, job)) for job in jobs] == [
        {"accepted": 1, "disabled": 44}, {"disabled": 40}]


def test_quiet_hours_hold_a_push_until_they_end_or_it_expires(stack, sink):
    user = stack.user()
    bind(user, timezone=f"{12 - time.gmtime().tm_hour:+03d}:00")  # between noon and one
    user.patch("/v1/users/me/push-preferences", {"quiet_hours": "10:00-15:30"}).expect()
    audience = {"users": [user.id]}
    job = wait_for(stack, submit(stack, audience, category="single"), lambda job: job["waiting"])
    [waiting] = job["waiting"]
    assert (job["state"], waiting["reason"], waiting["devices"]) == ("running", "quiet_hours", 1)
    assert waiting["until"].endswith(":30:00.000Z")
    assert 2.4 < (seconds(waiting["until"]) - time.time()) / 3600 < 3.6
    assert trace(stack, job, user=user.id)[0]["not_before"] == waiting["until"]

    assert tally(send(stack, audience, category="single", ttl=1)) == {"expired": 1}
    assert tally(send(stack, audience)) == {"accepted": 1}
    stack.server.post(f"/v1/pushes/{job['id']}/cancel").expect(200)
    assert tally(finish(stack, job)) == {"cancelled": 1}
    user.patch("/v1/users/me/push-preferences", {"quiet_hours": None}).expect()
    assert tally(send(stack, audience, category="single")) == {"accepted": 1}


def next_clock_change(zone):
    day = datetime.datetime.now(zone).replace(hour=9, minute=0, second=0, microsecond=0)
    day += datetime.timedelta(days=2)
    while day.utcoffset() == (day - datetime.timedelta(days=1)).utcoffset():
        day += datetime.timedelta(days=1)
    return day


def test_nine_o_clock_is_found_on_each_clock_on_the_day_of_a_change(stack, sink):
    day = next_clock_change(zoneinfo.ZoneInfo("America/New_York"))
    zones = ["Asia/Shanghai", "Asia/Kolkata", "America/New_York", None]
    devices = {zone: bind(stack.anonymous, timezone=zone)["device_id"] for zone in zones}
    job = submit(stack, {"devices": list(devices.values())},
                 local_time=day.strftime("%Y-%m-%dT%H:%M"))
    assert (job["state"], job["local_time"]) == ("scheduled", day.strftime("%Y-%m-%dT09:00:00"))

    # The day is months away, so the job is made to look at its devices now.
    stack.sql("UPDATE push_slices SET due_at = 0 WHERE job_id = %s", job["id"])
    wait_for(stack, job, lambda job: job["counts"]["pending"] == 4)
    for zone, device in devices.items():
        [row] = trace(stack, job, device=device)
        expected = day.replace(tzinfo=zoneinfo.ZoneInfo(zone or "UTC")).timestamp()
        assert (row["reason"], seconds(row["not_before"])) == ("local_time", expected)


def test_a_local_time_is_kept_across_a_restart(stack, sink):
    early, due, late = (bind(stack.anonymous, timezone=zone)
                        for zone in ("Asia/Shanghai", "Asia/Kolkata", "America/New_York"))
    job = submit(stack, {"devices": [device["device_id"] for device in (early, due, late)]},
                 local_time=wall_time("Asia/Kolkata", 3), ttl=600)
    job = wait_for(stack, job, lambda job: job["counts"]["audience"] == 3)
    due_at = seconds(job["local_time"] + "+05:30")
    for name in "sender", "sender.2":
        stack.kill(name)
    job = wait_for(stack, job, lambda job: job["counts"]["accepted"])
    assert tally(job) == {"accepted": 1, "expired": 1, "pending": 1}
    [push] = sink.pushes()
    assert push["token"] == due["token"] and push["time_us"] / 1e6 >= due_at
    assert int(push["headers"]["apns-expiration"]) == due_at + 600


def test_a_rate_limit_holds_across_senders(stack, sink):
    audience, rows = fleet(stack, 300)
    job = send(stack, audience, rate=200)
    times = sorted(push["time_us"] / 1e6 - seconds(job["created_at"]) for push in sink.pushes())
    assert sink.tokens() == tokens_of(rows)
    assert all(number <= 200 * (at + 0.26) for number, at in enumerate(times))


def test_a_push_is_paused_resumed_and_cancelled(stack, sink):
    audience, rows = fleet(stack, 400)
    job = submit(stack, audience, rate=50)
    path = f"/v1/pushes/{job['id']}"

    def is_shelved():
        return not stack.sql("SELECT 1 FROM push_slices WHERE job_id = %s AND "
                             "(due_at < expires_at OR lease <> 0)", job["id"])

    sink.wait(10)
    assert [stack.server.post(f"{path}/pause")["state"] for _ in range(2)] == ["paused"] * 2
    wait_until(is_shelved)
    paused_at = sink.count()
    assert reload(stack, job)["counts"]["accepted"] == paused_at

    assert stack.server.post(f"{path}/resume")["state"] == "running"
    sink.wait(paused_at + 10)
    assert stack.server.post(f"{path}/cancel")["state"] == "cancelled"
    stack.server.post(f"{path}/resume").expect(409, "conflict")
    job = finish(stack, job)
    sent = sink.tokens()
    assert tally(job) == {"accepted": len(set(sent)), "cancelled": 400 - len(sent)}
    unsent = next(row for row in rows if row["token"] not in sent)
    assert reasons(stack, job, token=unsent["token"]) == [("cancelled", "cancelled")]


def test_a_cancel_reaches_what_a_sender_already_holds(stack, sink):
    audience, _ = fleet(stack, 40)
    with stack.down("sink"):
        job = wait_for(stack, submit(stack, audience), lambda job: job["counts"]["pending"])
        stack.server.post(f"/v1/pushes/{job['id']}/cancel").expect()
        assert tally(finish(stack, job)) == {"cancelled": 40}


def test_a_scheduled_push_waits_and_a_paused_one_expires(stack, sink):
    user = stack.user()
    device = bind(user)
    paused, scheduled = (submit(stack, {"users": [user.id]}, send_at=instant(1), ttl=ttl)
                         for ttl in (1, 60))
    stack.server.post(f"/v1/pushes/{paused['id']}/pause").expect()
    assert tally(finish(stack, paused)) == {"expired": 1}
    assert tally(finish(stack, scheduled)) == {"accepted": 1}
    [push] = sink.pushes(device["token"])
    assert push["time_us"] / 1e6 >= seconds(scheduled["due_at"])
    stack.server.post(f"/v1/pushes/{scheduled['id']}/cancel").expect(409)


def test_a_host_alerts_its_followers_once_an_hour(stack, sink):
    fan, host = stack.user(), f"ext:{unique()}"
    bind(fan)
    edge = {"follower": fan.id, "followee": host}
    stack.server.post("/v1/follows/batch", {"add": [edge]}).expect()
    first, second = (send(stack, {"followers_of": host}, category="live") for _ in range(2))
    assert tally(first) == {"accepted": 1}
    assert reasons(stack, second, user=fan.id) == [("capped", "host_interval")]


def test_only_alerts_that_are_near_and_not_called_off_limit_a_host(stack, sink):
    fan, host = stack.user(), stack.user()
    bind(fan)
    fan.put(f"/v1/users/{host.id}/follow").expect()
    audience = {"followers_of": host.id}
    called_off = submit(stack, audience, category="live", send_at=instant(1800))
    stack.server.post(f"/v1/pushes/{called_off['id']}/cancel").expect()
    assert tally(send(stack, audience, category="live")) == {"accepted": 1}
    submit(stack, audience, category="live", send_at=instant(86400))
    assert tally(send(stack, audience, category="live")) == {"capped": 1}


def test_held_devices_pay_once_a_user_and_are_dropped_if_the_user_left(stack, sink):
    stays, leaves, topic = stack.user(), stack.user(), unique()
    for user in stays, leaves:
        user.put(f"/v1/users/me/topics/{topic}").expect()
        for zone in "UTC", "-00:01":
            bind(user, timezone=zone)
    job = submit(stack, {"topic": topic}, category="single", local_time=wall_time("UTC", 3600))
    wait_for(stack, job, lambda job: job["counts"]["pending"] == 4)
    leaves.delete(f"/v1/users/me/topics/{topic}").expect()

    # Two hours pass, as if in a pause, so both zones come due together.
    stack.sql("UPDATE push_jobs SET local_time = local_time - 7200e6 WHERE id = %s", job["id"])
    stack.sql("UPDATE push_slices SET due_at = 0 WHERE job_id = %s", job["id"])
    assert tally(finish(stack, job)) == {"accepted": 2, "disabled": 2}
    assert reasons(stack, job, user=leaves.id) == [("disabled", "left_audience")] * 2


def test_a_refusal_of_an_overridden_request_retires_no_token(stack, sink):
    device = bind(stack.anonymous)
    audience = {"devices": [device["device_id"]]}
    for _ in range(6):  # so that both senders have very likely seen the provider work
        send(stack, audience)
    sink.fault("DeviceTokenNotForTopic", tokens=[device["token"]])
    message = {"title": "x", "overrides": {"apns": {"payload": {"aps": {"thread-id": "live"}}}}}
    assert reasons(stack, send(stack, audience, message), token=device["token"]) == [
        ("failed", "token_refused")]
