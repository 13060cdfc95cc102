"""The pushes that items, comments, follows and likes cause by themselves."""

import pytest

from harness import wait_until
from push_kit import (QUICK, bind, finish, instant, reasons, reload, send, sink_of, submit, tally,
                      wait_for)


@pytest.fixture(scope="module")
def stack(new_module_stack):
    return new_module_stack(QUICK + "like_text = {text} gefällt mir\n")


@pytest.fixture
def sink(stack):
    return sink_of(stack)


def person(stack, **fields):
    user = stack.user(**fields)
    user.phone = bind(user)["token"]
    return user


def settle(stack):
    """Returns once every event so far has been handled, and its pushes are over."""
    marker = person(stack)
    stack.user().put(f"/v1/users/{marker.id}/follow").expect()
    sink_of(stack).wait_for(marker.phone)
    wait_until(lambda: not stack.sql("SELECT 1 FROM push_slices WHERE reason = 0"))


def received(sink, user, kind):
    return [push["body"] for push in sink.pushes(user.phone) if push["body"]["type"] == kind]


def latest_job(stack, category):
    def find():
        jobs = stack.server.get("/v1/pushes", origin="automatic", limit=1)["data"]
        return jobs and jobs[0]["category"] == category and jobs[0]

    return wait_until(find)


def is_gone(stack, job):
    return stack.server.get(f"/v1/pushes/{job['id']}").status == 404


def test_a_new_item_goes_to_the_authors_followers(stack, sink):
    host, fan, stranger = person(stack, name="Mina"), person(stack), person(stack)
    fan.put(f"/v1/users/{host.id}/follow").expect()
    host.post("/v1/items", {"title": "Hush", "notify": False}).expect(201)
    draft = host.post("/v1/items", {"title": "长" * 300, "draft": True})["id"]
    item = host.post("/v1/items", {"title": "Episode 1"})["id"]
    settle(stack)
    [body] = received(sink, fan, "item")
    assert body["aps"]["alert"] == {"title": "Mina", "body": "Episode 1"}
    assert (body["item"], body["user"]) == (item, host.id)
    assert not sink.pushes(stranger.phone) and not received(sink, host, "item")

    host.patch(f"/v1/items/{draft}", {"draft": False}).expect()
    settle(stack)
    assert received(sink, fan, "item")[1]["aps"]["alert"]["body"] == "长" * 32 + "…"


@pytest.mark.parametrize("posting, visibility, expected", [
    ("owner", "public", [1, 1, 1]), ("owner", "private", [0, 1, 1]),
    ("members", "public", [1, 0, 1]), ("members", "private", [0, 0, 0]),
])
def test_an_episode_goes_once_to_followers_and_members_who_may_see_it(stack, sink, posting,
                                                                      visibility, expected):
    host, follower, member, both, blocked = (person(stack) for _ in range(5))
    group = host.post("/v1/groups", {"name": "Show", "posting": posting, "visibility": visibility})
    for user in follower, both:
        user.put(f"/v1/users/{host.id}/follow").expect()
    for user in member, both, blocked:
        stack.server.put(f"/v1/groups/{group['id']}/members/{user.id}").expect()
    blocked.put(f"/v1/users/{host.id}/block").expect()
    host.post("/v1/items", {"title": "Pilot", "group": group["id"]}).expect(201)
    settle(stack)
    counts = [len(received(sink, user, "item")) for user in (follower, member, both, blocked, host)]
    assert counts == expected + [0, 0]


def test_follows_likes_and_comments_tell_those_concerned_once(stack, sink):
    author, fan, critic = person(stack), person(stack, name="Fan"), person(stack)
    item = author.post("/v1/items", {"title": "Lied"})["id"]
    for _ in range(2):
        for path in f"/v1/users/{author.id}/follow", f"/v1/items/{item}/like":
            fan.delete(path).expect()
            fan.put(path).expect()
        settle(stack)
    author.put(f"/v1/items/{item}/like").expect()
    comment = fan.post(f"/v1/items/{item}/comments", {"body": "Bravo"})["id"]
    critic.post(f"/v1/items/{item}/comments", {"body": "No", "parent": comment}).expect(201)
    settle(stack)

    def texts(user):
        return sorted(push["body"]["aps"]["alert"]["body"] for push in sink.pushes(user.phone)
                      if push["body"]["type"] != "item")

    assert texts(author) == ["Commented: Bravo", "Commented: No", "Lied gefällt mir",
                             "Started following you"]
    assert (texts(fan), texts(critic)) == (["Commented: No"], [])


def test_a_host_goes_live_from_the_app_and_ending_it_cancels_what_is_unsent(stack, sink):
    host, awake, asleep = stack.signup(), person(stack), person(stack)
    for user in awake, asleep:
        user.put(f"/v1/users/{host.id}/follow").expect()
    settle(stack)
    sink.fault("TooManyRequests", tokens=[asleep.phone])
    item = host.post("/v1/items", {"title": "On air", "live": True})["id"]

    job = wait_for(stack, latest_job(stack, "live"), lambda job: job["counts"]["accepted"])
    assert (job["lane"], job["ttl"]) == ("urgent", 1800)
    assert received(sink, awake, "live")[0]["aps"]["alert"]["body"] == "Live now: On air"
    host.patch(f"/v1/items/{item}", {"live": False}).expect()
    assert tally(finish(stack, job)) == {"accepted": 1, "cancelled": 1}

    host.patch(f"/v1/items/{item}", {"live": True}).expect()
    wait_until(lambda: latest_job(stack, "live")["id"] != job["id"])
    again = finish(stack, latest_job(stack, "live"))
    assert reasons(stack, again, user=awake.id) == [("capped", "host_interval")]


@pytest.mark.parametrize("method, path, body", [
    ("DELETE", "/v1/items/{item}", None), ("PUT", "/v1/users/{host}/ban", None),
    ("PATCH", "/v1/items/{item}", {"visibility": "group"}),
    ("PATCH", "/v1/groups/{group}", {"visibility": "private"}),
])
def test_hiding_an_item_cancels_its_push(stack, sink, method, path, body):
    host, fan = stack.user(), person(stack)
    group = host.post("/v1/groups", {"name": "Club"})["id"]
    fan.put(f"/v1/users/{host.id}/follow").expect()
    sink.fault("TooManyRequests", tokens=[fan.phone])
    item = host.post("/v1/items", {"title": "Oops", "group": group})["id"]
    job = {"id": wait_until(lambda: stack.sql(
        "SELECT id FROM push_jobs WHERE actor = %s AND category = 'update'", host.id))[0][0]}

    stack.server.request(method, path.format(item=item, host=host.id, group=group), body).expect()

    assert tally(finish(stack, job)) == {"cancelled": 1}


@pytest.mark.parametrize("method, path", [("PUT", "/v1/users/{}/ban"), ("DELETE", "/v1/users/{}")])
def test_held_social_pushes_end_with_their_actor(stack, sink, method, path):
    author, troll, fan = person(stack), stack.user(), stack.user()
    item = author.post("/v1/items", {"title": "Mine"})["id"]
    sink.fault("TooManyRequests", tokens=[author.phone])
    for user in troll, fan:
        user.put(f"/v1/users/{author.id}/follow").expect()
        user.put(f"/v1/items/{item}/like").expect()
        user.post(f"/v1/items/{item}/comments", {"body": "Hello"}).expect(201)

    def held_jobs(actor):
        rows = stack.sql("SELECT id FROM push_jobs WHERE actor = %s AND pending = 1", actor.id)
        return len(rows) == 3 and [{"id": id} for id, in rows]

    trolls, fans = (wait_until(lambda: held_jobs(user)) for user in (troll, fan))
    stack.server.request(method, path.format(troll.id)).expect()

    if method == "DELETE":
        wait_until(lambda: all(is_gone(stack, job) for job in trolls))
    else:
        assert [tally(finish(stack, job)) for job in trolls] == [{"cancelled": 1}] * 3
        assert reasons(stack, trolls[0], user=author.id) == [("cancelled", "actor_gone")]
    sink.reset()
    assert [tally(finish(stack, job)) for job in fans] == [{"accepted": 1}] * 3


def test_a_deleted_account_leaves_the_record_of_pushes(stack, sink):
    gone, fan = person(stack, name="Gone for good"), person(stack)
    fan.put(f"/v1/users/{gone.id}/follow").expect()
    gone.post("/v1/items", {"title": "Live", "live": True}).expect(201)
    gone.post(f"/v1/items/{fan.post('/v1/items', {'title': 't'})['id']}/comments", {"body": "c"})
    settle(stack)
    own = [send(stack, {"users": [gone.id]}),
           submit(stack, {"users": [gone.id]}, send_at=instant(3600))]
    shared = [send(stack, {"users": [gone.id, fan.id]}), send(stack, {"followers_of": gone.id})]

    def on_record():
        return str([stack.server.scroll("/v1/pushes"),
                    stack.server.scroll(f"/v1/users/{fan.id}/pushes")])

    assert on_record().count("Gone for good") == 4

    gone.delete("/v1/users/me").expect(204)

    wait_until(lambda: not stack.sql("SELECT 1 FROM push_subjects WHERE subject = %s", gone.id))
    assert gone.id not in on_record() and "Gone for good" not in on_record()
    assert all(is_gone(stack, job) for job in own)
    assert not stack.sql("SELECT 1 FROM push_jobs WHERE %s IN (source, actor)", gone.id)
    assert [tally(reload(stack, job)) for job in shared] == [{"accepted": 2}, {"accepted": 1}]
    assert reasons(stack, shared[0], user=gone.id) == [("not_in_audience", "unknown_user")]
    assert reasons(stack, shared[0], user=fan.id) == [("accepted", "accepted")]
    assert not stack.sql("SELECT 1 FROM push_hosts WHERE host = %s", gone.id)
