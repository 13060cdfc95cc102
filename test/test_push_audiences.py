"""Whom a push reaches, what it says, and what the trace answers about everybody else."""

import concurrent.futures
import random

import pytest

from harness import unique, wait_until
from harness.rows import ids
from push_kit import (QUICK, bind, finish, fleet, instant, reasons, reload,
                      send, sink_of, submit, tally, tokens_of, trace)


@pytest.fixture(scope="module")
def stack(new_module_stack):
    return new_module_stack(QUICK)


@pytest.fixture
def sink(stack):
    sink = sink_of(stack)
    sink.reset()
    return sink


def estimate(stack, audience):
    return stack.server.post("/v1/pushes/estimate", {"audience": audience}).expect().json


def quiet_follow(stack, followers, followee):
    edges = [{"follower": user, "followee": followee} for user in followers]
    stack.server.post("/v1/follows/batch", {"add": edges}).expect()


def test_a_push_to_users_reaches_each_of_their_devices_and_reports_the_unknown(stack, sink):
    user, phoneless = stack.user(), stack.user()
    devices = [bind(user), bind(user, provider="fcm")]
    off = bind(user, push_enabled=False)
    message = {"title": "你好 🎧", "body": "Lunch?", "data": {"room": "7"}, "badge": 2}
    job = submit(stack, {"users": [user.ext, user.id, phoneless.id, "ext:ghost", "99"]}, message)
    assert (job["unknown"], job["estimated"]) == (["ext:ghost", "99"], 3)
    assert (job["state"], job["category"], job["lane"]) == ("queued", "transactional", "normal")

    job = finish(stack, job)
    assert (job["state"], tally(job)) == ("done", {"accepted": 2, "disabled": 1})
    assert sink.tokens() == tokens_of(devices)
    body = sink.pushes(devices[0]["token"])[0]["body"]
    assert body["aps"]["alert"] == {"title": "你好 🎧", "body": "Lunch?"}
    assert (body["room"], body["push_id"]) == ("7", job["id"])
    assert reasons(stack, job, device=off["device_id"]) == [("disabled", "push_off")]
    assert reasons(stack, job, token=devices[0]["token"]) == [("accepted", "accepted")]
    assert reasons(stack, job, user=phoneless.id) == [("not_in_audience", "no_device")]
    assert reasons(stack, job, user=stack.user().id) == [("not_in_audience", "not_listed")]
    assert reasons(stack, job, user="ext:ghost") == [("not_in_audience", "unknown_user")]


def test_long_lists_and_broadcasts_reach_every_device_once(stack, sink):
    everyone, rows = fleet(stack, 420, phones_each=3)
    users = sorted({f"ext:{row['user']}" for row in rows})
    quiet_follow(stack, users, f"ext:{rows[0]['user']}-host")
    audiences = [everyone, {"users": users}, {"devices": [row["device_id"] for row in rows]},
                 {"followers_of": f"ext:{rows[0]['user']}-host"}]
    for audience in audiences:
        sink.reset()
        assert estimate(stack, audience)["devices"] == 420
        job = send(stack, audience, category="transactional")
        assert (tally(job), sink.tokens()) == ({"accepted": 420}, tokens_of(rows))
        for row in rows[::83]:
            assert reasons(stack, job, user=f"ext:{row['user']}") == [("accepted", "accepted")] * 3


def test_a_group_a_topic_and_a_saved_audience_reach_their_members(stack, sink):
    member, outsider, topic = stack.user(), stack.user(), unique()
    ios, android = bind(member, platform="ios"), bind(member, platform="android")
    bind(outsider)
    group = member.post("/v1/groups", {"name": "Choir"})["id"]
    for _ in range(2):
        member.put(f"/v1/users/me/topics/{topic}").expect(204)
    outsider.put(f"/v1/users/{member.id}/topics/other").expect(403)
    assert [row["topic"] for row in member.scroll("/v1/users/me/topics")] == [topic]
    assert stack.server.get(f"/v1/topics/{topic}")["subscribers"] == 1

    for audience, reason in ({"group": group}, "not_member"), ({"topic": topic}, "not_subscribed"):
        job = send(stack, audience, category="transactional")
        assert tally(job) == {"accepted": 2}
        assert reasons(stack, job, user=outsider.id) == [("not_in_audience", reason)]

    saved = {"topic": topic, "filter": {"platform": ["ios"]}}
    assert stack.server.put(f"/v1/audiences/{topic}", saved)["audience"] == saved
    assert topic in [row["name"] for row in stack.server.scroll("/v1/audiences", limit=1)]
    for extra, device in ({}, ios), ({"filter": {"platform": ["android"]}}, android):
        sink.reset()
        send(stack, {"saved": topic, **extra}, category="transactional")
        assert sink.tokens() == [device["token"]]

    member.delete(f"/v1/users/me/topics/{topic}").expect(204)
    assert estimate(stack, {"saved": topic})["devices"] == 0
    stack.server.delete(f"/v1/audiences/{topic}").expect(204)
    stack.server.post("/v1/pushes/estimate", {"audience": {"saved": topic}}).expect(404)


def test_versions_are_compared_as_versions_and_the_estimate_equals_the_send(stack, sink):
    tag = unique()
    versions = ["6.2.9", "6.3", "6.3.0", "6.10.0", "10.0", "", "junk"]
    devices = [bind(stack.anonymous, app_version=version, tags=[tag]) for version in versions]
    audience = {"all": True, "filter": {"app_version": {"gte": "6.3"}, "tags": {"all": [tag]}}}
    assert estimate(stack, audience).items() >= {"devices": 4, "reachable": 4}.items()
    job = send(stack, audience)
    assert (job["estimated"], job["lane"], sink.tokens()) == (4, "bulk", tokens_of(devices[1:5]))
    for device in devices[0], devices[6]:
        [row] = trace(stack, job, device=device["device_id"])
        assert (row["reason"], row["filter"], row["basis"]) == (
            "filtered", "app_version", "current_data")


@pytest.mark.parametrize("rule, expected", [
    ({"platform": ["IOS"]}, "a"), ({"platform": []}, ""), ({"provider": ["fcm"]}, "b"),
    ({"os_version": {"lt": "17.10", "ne": "9"}}, "a"), ({"locale": ["zh"]}, "ab"),
    ({"locale": ["zh_tw", "zu"]}, "bc"), ({"timezone": ["Asia/Shanghai"]}, "a"),
    ({"last_seen": {"within_days": 7}}, "ab"), ({"last_seen": {"not_within_days": 7}}, "c"),
    ({"last_seen": {"before": "2021-01-01T00:00:00Z"}}, "c"), ({"tags": {"any": ["vip"]}}, "ab"),
    ({"tags": {"all": ["vip", "it's"]}}, "b"), ({"tags": {"none": ["vi", "it's"]}}, "ac"),
])
def test_each_filter_picks_its_devices(stack, sink, rule, expected):
    user = f"ext:{unique()}"
    devices = {
        "a": dict(platform="ios", os_version="17.4", locale="zh", timezone="Asia/Shanghai",
                  tags=["vip"]),
        "b": dict(provider="fcm", os_version="9.0", locale="zh-TW", tags=["vip", "it's"]),
        "c": dict(locale="zu", bound_at="2020-01-01T00:00:00Z"),
    }
    devices = {name: bind(stack.server, user=user, **fields) for name, fields in devices.items()}
    send(stack, {"users": [user], "filter": rule})
    assert sink.tokens() == tokens_of(devices[name] for name in expected)


def test_each_device_gets_its_translation(stack, sink):
    user = stack.user()
    titles = {"zh_CN": "你好", "fr": "Hello", None: "Hello", "pt-BR": "Olá"}
    devices = {locale: bind(user, locale=locale) for locale in titles}
    translations = {"zh": {"title": "你好"}, "pt-BR": {"title": "Olá"}}
    send(stack, {"users": [user.id]}, {"title": "Hello", "translations": translations})
    for locale, title in titles.items():
        assert sink.pushes(devices[locale]["token"])[0]["body"]["aps"]["alert"]["title"] == title


def test_a_moved_token_gets_nothing_of_its_earlier_user(stack, sink):
    first, second = stack.user(), stack.user()
    old, shared = bind(first), bind(first)
    with stack.down("sender"):
        job = submit(stack, {"users": [first.id]}, send_at=instant(0.2))
        assert job["state"] == "scheduled"
        assert reasons(stack, job, user=first.id) == [("pending", "queued")] * 2
        bind(second, token=old["token"])
        bind(second, shared["device_id"], token=shared["token"])
    assert tally(finish(stack, job)) == {"dead_token": 1} and sink.count() == 0
    assert {row["device_id"]: row["reason"] for row in trace(stack, job, user=first.id)} == {
        old["device_id"]: "token_moved", shared["device_id"]: "device_moved"}


def test_a_listed_device_is_reached_after_it_changes_hands(stack, sink):
    device, user = bind(stack.anonymous), stack.user()
    job = submit(stack, {"devices": [device["device_id"], "unheard-of"]}, send_at=instant(3600))
    assert job["unknown"] == ["unheard-of"]
    bind(user, device["device_id"], token=device["token"])
    stack.sql("UPDATE push_slices SET due_at = 0 WHERE job_id = %s", job["id"])
    assert tally(finish(stack, job)) == {"accepted": 1}
    assert reasons(stack, job, user=user.id) == [("accepted", "accepted")]


def test_the_trace_explains_who_came_later_and_remembers_who_left(stack, sink):
    host, early, late, stranger = (stack.user() for _ in range(4))
    gone, _, _ = bind(early), bind(late), bind(stranger)
    quiet_follow(stack, [early.id], host.id)
    job = send(stack, {"followers_of": host.id})
    quiet_follow(stack, [late.id], host.id)
    bind(early)
    early.delete(f"/v1/devices/{gone['device_id']}").expect(204)

    assert reasons(stack, job, user=early.id) == [
        ("accepted", "accepted"), ("not_in_audience", "bound_later")]
    [row] = trace(stack, job, device=gone["device_id"])
    assert (row["outcome"], row["user"], row["basis"]) == ("accepted", early.id, "ledger")
    assert row["time"] == job["finished_at"]
    assert reasons(stack, job, user=late.id) == [("not_in_audience", "joined_later")]
    assert reasons(stack, job, user=stranger.id) == [("not_in_audience", "not_following")]


def test_recent_pushes_are_listed_for_everyone_and_for_one_user(stack, sink):
    user, other, host = stack.user(), stack.user(), stack.user()
    bind(user)
    quiet_follow(stack, [user.id], host.id)
    since = instant()
    jobs = [send(stack, audience)["id"] for audience in (
        {"users": [user.id]}, {"users": [other.id]}, {"followers_of": host.id})]
    assert [job["id"] for job in stack.server.get("/v1/pushes", limit=3)["data"]] == jobs[::-1]
    page = stack.server.get("/v1/pushes", limit=1, origin="direct")
    page = stack.server.get("/v1/pushes", limit=1, origin="direct", cursor=page["next"])
    assert page["data"][0]["id"] == jobs[0]

    rows = stack.server.scroll(f"/v1/users/{user.ext}/pushes", limit=2)
    assert [row["id"] for row in rows] == [jobs[2], jobs[0]] and rows[1]["created_at"] >= since
    assert rows[0]["outcomes"][0]["outcome"] == "accepted"


@pytest.mark.parametrize("path", ["/v1/pushes", "/v1/users/{}/pushes"])
def test_a_list_of_pushes_is_polled_like_any_other(stack, sink, path):
    user = stack.user()
    bind(user)
    path = path.format(user.id)
    send(stack, {"users": [user.id]})
    cursor = stack.server.get(path, limit=100)["newer"]

    jobs = [send(stack, {"users": [user.id]})["id"] for _ in range(3)]

    polls = []
    for _ in range(3):
        page = stack.server.get(path, cursor=cursor, limit=2)
        polls.append(ids(page["data"]))
        cursor = page["newer"]
    assert polls == [[jobs[1], jobs[0]], [jobs[2]], []]


def test_a_users_pushes_from_many_sources_come_once_each_and_in_order(stack, sink):
    user, rng = stack.user(), random.Random(1)
    bind(user)
    topics = [unique() for _ in range(12)]
    for topic in topics:
        user.put(f"/v1/users/me/topics/{topic}").expect()
    audiences = [{"users": [user.id]}] * 4 + [{"topic": topic} for topic in topics]
    jobs = []

    # The pushes of a batch share one time.
    for _ in range(15):
        batch = [{"audience": audience, "message": {"title": "t"}, "category": "transactional"}
                 for audience in rng.choices(audiences, k=rng.randint(1, 5))]
        jobs += sorted(ids(stack.server.post("/v1/pushes/batch", {"pushes": batch})["data"]))

    for limit in 1, 3, 100:
        path = f"/v1/users/{user.id}/pushes"
        assert ids(stack.server.scroll(path, limit=limit))[:len(jobs)] == jobs[::-1]
        assert ids(stack.server.scroll(path, limit=limit, order="oldest"))[-len(jobs):] == jobs
    assert ids(stack.server.scroll("/v1/pushes", limit=7))[:len(jobs)] == jobs[::-1]


def test_a_device_reports_an_open_once(stack, sink):
    user, other = stack.signup(), stack.signup()
    device, unsent = bind(user), bind(other)
    job = send(stack, {"users": [user.id]})
    path, body = f"/v1/pushes/{job['id']}/opens", {"device_id": device["device_id"]}
    other.post(path, body).expect(404)
    other.post(path, {"device_id": unsent["device_id"]}).expect(404)
    user.post(path, body).expect(204)
    stack.anonymous.post(path, {**body, "secret": device["secret"]}).expect(204)
    assert reload(stack, job)["opened"] == 1 and trace(stack, job, user=user.id)[0]["opened_at"]


def test_a_batch_is_accepted_whole_or_not_at_all(stack, sink):
    _, rows = fleet(stack, 300)
    pushes = [{"audience": {"users": [f"ext:{row['user']}"]}, "message": {"title": row["user"]}}
              for row in rows]
    spoiled = pushes + [{"audience": {"all": True}, "message": {"body": "x" * 5000}}]
    refused = stack.server.post("/v1/pushes/batch", {"pushes": spoiled}).expect(400)
    assert refused.json["field"].startswith("pushes[300]")

    key = {"Idempotency-Key": unique()}
    first, again = (stack.server.post("/v1/pushes/batch", {"pushes": pushes}, headers=key)["data"]
                    for _ in range(2))
    assert [job["id"] for job in first] == [job["id"] for job in again]
    wait_until(lambda: not stack.sql("SELECT 1 FROM push_slices"))
    assert {push["token"]: push["body"]["aps"]["alert"]["title"] for push in sink.pushes()} == {
        row["token"]: row["user"] for row in rows}
    assert sink.count() == 300


def test_a_batch_cannot_multiply_its_work_without_bound(stack):
    stack.server.put("/v1/audiences/long", {"users": ["7"] * 100_000}, check=False).expect()
    for audience, count in ({"saved": "long"}, 6), ({"all": True}, 101):
        pushes = [{"audience": audience, "message": {"title": "x"}}] * count
        stack.server.post("/v1/pushes/batch", {"pushes": pushes}).expect(400, "invalid_field")


def test_parallel_submits_with_one_key_make_one_push(stack, sink):
    user, key = stack.user(), unique()
    bind(user)
    body = {"audience": {"users": [user.id]}, "message": {"title": "Once"}}

    def post(number):
        headers = {"Idempotency-Key": key} if number % 2 else {}
        return stack.server.post("/v1/pushes", body, headers=headers).expect(202)["id"]

    with concurrent.futures.ThreadPoolExecutor(12) as pool:
        ids = list(pool.map(post, range(24)))
    assert len(set(ids[1::2])) == 1 and len(set(ids)) == 13
    for job in set(ids):
        finish(stack, {"id": job})
    assert sink.count() == 13


def test_a_test_send_goes_only_to_the_testers(stack, sink):
    device = bind(stack.anonymous)
    body = {"audience": {"all": True}, "message": {"title": "Draft"}, "category": "campaign",
            "send_at": instant(3600)}
    stack.server.post("/v1/pushes/test", {**body, "to": {"all": True}}).expect(400, field="to")
    job = stack.server.post("/v1/pushes/test", {**body, "to": {"devices": [device["device_id"]]}})
    assert finish(stack, job.json)["category"] == "transactional"
    assert sink.tokens() == [device["token"]]


@pytest.mark.parametrize("change, status, field", [
    ({"audience": {}}, 400, "audience"),
    ({"audience": {"all": False}}, 400, "audience"),
    ({"audience": {"all": True, "users": []}}, 400, "audience"),
    ({"audience": {"followers_of": "ext:ghost"}}, 404, "audience.followers_of"),
    ({"audience": {"all": True, "filter": {"app_version": {"gte": "x"}}}}, 400,
     "audience.filter.app_version.gte"),
    ({"audience": {"all": True, "filter": {"colour": []}}}, 400, "audience.filter.colour"),
    ({"category": "gossip"}, 400, "category"),
    ({"ttl": 0}, 400, "ttl"),
    ({"send_at": "2001-01-01T00:00:00Z"}, 400, "send_at"),
    ({"send_at": "1970-01-01T00:00:00Z"}, 400, "send_at"),
    ({"send_at": "2999-01-01T00:00:00Z"}, 400, "send_at"),
    ({"local_time": "2030-01-31T09:00:00Z"}, 400, "local_time"),
])
def test_a_bad_push_is_refused_by_its_field(stack, change, status, field):
    before = stack.sql_value("SELECT COUNT(*) FROM push_jobs")
    body = {"audience": {"users": []}, "message": {"title": "x"}, **change}
    stack.server.post("/v1/pushes", body).expect(status, field=field)
    assert stack.sql_value("SELECT COUNT(*) FROM push_jobs") == before


def test_clients_can_neither_send_nor_trace(stack):
    user = stack.signup()
    job = send(stack, {"users": []})
    user.post("/v1/pushes", {"audience": {"all": True}, "message": {"title": "x"}}).expect(403)
    for path in (f"/v1/pushes/{job['id']}", f"/v1/pushes/{job['id']}/trace?user=me", "/v1/pushes",
                 "/v1/devices?user=me", "/v1/users/me/pushes", "/v1/audiences"):
        user.get(path).expect(403)
