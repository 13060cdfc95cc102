"""Writes that race or repeat, and the counts that they keep."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

from harness import unique, wait_until
from harness.rows import ids, post


def at_once(count, call):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(call, range(count)))


def test_twenty_unfollows_at_once_count_as_one(stack):
    host, fans = stack.user(), [stack.user() for _ in range(3)]
    path = f"/v1/users/{host.id}/follow"
    at_once(12, lambda n: fans[n % 3].put(path).expect(204))

    at_once(20, lambda _: fans[0].delete(path).expect(204))

    assert host.get("/v1/users/me")["follower_count"] == 2
    assert set(ids(host.scroll("/v1/users/me/followers"))) == {fans[1].id, fans[2].id}


def test_one_idempotency_key_makes_one_item(stack):
    host = stack.user()

    def send(key, title="t", user=host):
        return user.post("/v1/items", {"title": title}, headers={"Idempotency-Key": key})

    made = {reply.expect(201)["id"] for reply in at_once(10, lambda _: send("abc"))}

    assert made == set(ids(host.scroll("/v1/users/me/items"))) and len(made) == 1
    send("abc", "another").expect(422, "idempotency_key_reused")
    assert not made & {send("ABC")["id"], send("abc", user=stack.user())["id"]}
    send("k" * 256).expect(400, field="Idempotency-Key")


def test_a_key_outlives_every_cache(new_stack):
    stack = new_stack()
    account, key = {"handle": "mia", "password": "a long password"}, {"Idempotency-Key": "1"}

    def write_all():
        made = stack.anonymous.post("/v1/users", account, headers=key).expect(201)
        user = stack.client(made["token"])
        item = user.post("/v1/items", {"title": "t"}, headers=key)["id"]
        comment = user.post(f"/v1/items/{item}/comments", {"body": "c"},
                            headers={"Idempotency-Key": "2"})["id"]
        group = user.post("/v1/groups", {"name": "g"}, headers={"Idempotency-Key": "3"})["id"]
        return made["user"]["id"], item, comment, group

    first = write_all()
    stack.restart()

    assert write_all() == first
    stack.anonymous.post("/v1/users", {**account, "password": "a wrong guess"},
                         headers=key).expect(401)
    stack.anonymous.post("/v1/users", {**account, "handle": "other"}, headers=key).expect(201)


def test_a_batch_of_follows_is_silent_and_reports_what_it_skipped(stack):
    host, blocked, late, fan = stack.user(), stack.user(), stack.user(), f"ext:{unique()}"
    host.put(f"/v1/users/{blocked.id}/block")
    add = [{"follower": follower, "followee": host.ext}
           for follower in (fan, fan, blocked.id, "77", host.id)]

    result = stack.server.post("/v1/follows/batch", {"add": add}).json

    assert result == {"added": 1, "removed": 0, "skipped": [
        {"index": 2, "reason": "blocked"}, {"index": 3, "reason": "no_such_user"},
        {"index": 4, "reason": "no_such_user"}]}
    late.put(f"/v1/users/{host.id}/follow")
    assert wait_until(lambda: host.get("/v1/inbox")["data"])[0]["actor_count"] == 1
    assert stack.server.post("/v1/follows/batch", {"remove": add})["removed"] == 1
    assert host.get("/v1/users/me")["follower_count"] == 1
    stack.server.post("/v1/follows/batch", {"remove": [{"follower": late.id, "followee": host.id}]})
    wait_until(lambda: host.get("/v1/inbox")["data"] == [])
    stack.server.post("/v1/follows/batch", {"add": add * 120, "remove": add * 120}).expect(400)


def test_a_busy_items_count_lags_by_under_a_second_and_the_flag_never(stack):
    host, fan = stack.user(), stack.user()
    path = f"/v1/items/{post(host)}"

    for n in range(301):
        seen = fan.request(["PUT", "DELETE"][n % 2], f"{path}/like", check=False)
        assert fan.get(path, check=False)["liked"] == (n % 2 == 0)

    assert fan.get(path, headers={"Belfry-Seen": seen.headers["Belfry-Seen"]})["like_count"] == 1
    wait_until(lambda: {host.get(path)["like_count"] for _ in range(4)} == {1}, timeout=5)


def test_check_is_clean_under_racing_writes_and_repairs_damage(new_stack):
    stack, over = new_stack(), threading.Event()
    users = [stack.user() for _ in range(4)]
    group = users[0].post("/v1/groups", {"name": "g"})["id"]
    items = [post(users[0], group=group)]
    top = users[0].post(f"/v1/items/{items[0]}/comments", {"body": "c"})["id"]
    done = []

    def churn(seed):
        chance = random.Random(seed)
        while not over.is_set():
            user, other = chance.sample(users, 2)
            item, toggle = chance.choice(items[-3:]), chance.choice(["PUT", "DELETE"])
            reply = user.request(*chance.choice([
                (toggle, f"/v1/users/{other.id}/follow"), (toggle, f"/v1/items/{item}/like"),
                (toggle, f"/v1/groups/{group}/members/me"), (toggle, f"/v1/users/{other.id}/block"),
                ("POST", f"/v1/items/{item}/comments", {"body": "c"}),
                ("POST", "/v1/items", {"title": "t", "group": chance.choice([None, group])}),
                ("DELETE", f"/v1/items/{item if item != items[0] else 1}")]), check=False)
            assert reply.status < 500, reply
            done.append(reply.status)
            if reply.request == "POST /v1/items" and reply.status == 201:
                items.append(reply["id"])

    with ThreadPoolExecutor(6) as pool:
        threads = [pool.submit(churn, seed) for seed in range(6)]
        try:
            while len(done) < 1500 and not any(thread.done() for thread in threads):
                stack.cli("check")
        finally:
            over.set()
    assert [thread.result() for thread in threads] == [None] * 6
    wait_until(lambda: not stack.sql("SELECT 1 FROM chores"))

    right = users[0].get("/v1/users/me").json
    damage = {("users", users[0].id): "follower_count following_count item_count group_count "
                                      "block_count mute_count last_item_at last_group_id",
              ("user_groups", group): "member_count item_count last_item_at",
              ("items", items[0]): "like_count comment_count", ("comments", top): "reply_count"}
    for (table, id), columns in damage.items():
        for column in columns.split():
            stack.sql(f"UPDATE {table} SET {column} = {column} + 7 WHERE id = {id}")
    stack.restart()
    server = stack.server.acting_as(users[0].id)
    assert server.get("/v1/users/me")["item_count"] == right["item_count"] + 7

    assert "Wrong values: 14" in stack.cli("check", status=1).stdout
    stack.cli("check", "--repair")
    assert "Wrong values: 0" in stack.cli("check").stdout
    assert server.get("/v1/users/me").json == right
