"""Reports, takedowns, bans, the word filter, terms, export and account deletion."""

import pytest
from harness import unique, wait_until
from harness.rows import external_id, ids, import_rows, post


def test_reports_queue_oldest_first_until_they_are_filed(stack):
    pest, reporter = stack.user(), stack.user()
    item = post(pest)
    comment = pest.post(f"/v1/items/{item}/comments", {"body": "c"})["id"]
    reporter.put(f"/v1/users/{pest.id}/block")

    made = [reporter.post("/v1/reports", {kind: id, "reason": "spam"}).expect(201)["id"]
            for kind, id in [("item", item), ("comment", comment), ("user", pest.id)] * 2]

    def queue(state):
        rows = stack.server.scroll("/v1/reports", state=state)
        return ids(row for row in rows if row["reporter"] == reporter.id)

    assert made[:3] == made[3:] == queue("open")
    assert stack.server.patch(f"/v1/reports/{made[1]}", {"state": "upheld"})["subject"] == comment
    assert (queue("open"), queue("upheld")) == ([made[0], made[2]], [made[1]])
    reporter.post("/v1/reports", {"item": item, "user": pest.id}).expect(400)
    reporter.post("/v1/reports", {"item": post(pest, draft=True)}).expect(404)


def test_what_followers_see_can_be_reported_after_a_block_has_ended_the_follow(stack):
    pest, reporter = stack.user(), stack.user()
    item = post(pest, visibility="followers")
    comment = pest.post(f"/v1/items/{item}/comments", {"body": "c"})["id"]
    for tie in "follow", "block":
        reporter.put(f"/v1/users/{pest.id}/{tie}").expect(204)

    for subject in {"item": item}, {"comment": comment}:
        reporter.post("/v1/reports", subject).expect(201)
    reporter.get(f"/v1/items/{item}").expect(404)


def test_a_takedown_hides_an_item_and_its_author_cannot_undo_it(stack):
    host = stack.user()
    items = [post(host) for _ in range(3)][::-1]
    path = f"/v1/items/{items[1]}"
    stack.anonymous.get(path).expect(200)

    stack.server.put(f"{path}/takedown").expect(204)

    assert host.patch(path, {"draft": False})["state"] == "removed"
    stack.anonymous.get(path).expect(404)
    assert ids(host.scroll("/v1/users/me/items")) == [items[0], items[2]]
    stack.server.delete(f"{path}/takedown").expect(204)
    assert ids(stack.anonymous.scroll(f"/v1/users/{host.id}/items")) == items


def test_a_ban_locks_a_user_out_and_hides_what_they_made(stack):
    pest, host = stack.signup(), stack.user()
    item, comments = post(pest), f"/v1/items/{post(host)}/comments"
    pest.post(comments, {"body": "c"})

    stack.server.put(f"/v1/users/{pest.id}/ban").expect(204)

    pest.get("/v1/feed").expect(403, "banned")
    stack.anonymous.post("/v1/sessions", {"handle": pest.handle, "password": pest.password}).expect(
        403, "banned")
    host.get(f"/v1/items/{item}").expect(404)
    host.put(f"/v1/users/{pest.id}/mute")
    assert host.scroll("/v1/users/me/mutes") == []
    assert host.scroll(comments) == [] and stack.server.get(f"/v1/users/{pest.id}")["banned"]
    stack.server.delete(f"/v1/users/{pest.id}/ban").expect(204)
    assert len(pest.scroll(comments)) == 1


@pytest.fixture(scope="module")
def strict(new_module_stack):
    stack = new_module_stack("""
        [accounts]
        terms_version = 2
        open_external_ids = yes
        [content]
        word_list = words.txt
        max_following = 2
        [api]
        writes_per_minute = 12
        cors_origins = https://app.example
        [stack]
        address_rate = 1
        address_burst = 150
        """, start=False)
    (stack.folder / "words.txt").write_bytes("\ufeffDarn\r\n\r\n  very  bad \r\n坏话\r\n".encode())
    return stack.start()


def agreed(stack):
    return stack.user(terms_version="2")


def test_listed_words_are_refused_wherever_others_would_read_them(strict):
    user = agreed(strict)
    item = post(user, "darning is fine")

    for method, path, body in [("POST", "/v1/items", {"title": "oh ＤＡＲＮ!"}),
                               ("PATCH", f"/v1/items/{item}", {"body": "Very\nbad"}),
                               ("POST", f"/v1/items/{item}/comments", {"body": "说坏话了"}),
                               ("POST", "/v1/groups", {"name": "da\u200brn"}),
                               ("PATCH", "/v1/users/me", {"bio": "darn"})]:
        user.request(method, path, body).expect(422, "filtered", *body)


def test_a_user_writes_only_under_the_current_terms(strict):
    user = strict.signup(terms_version="1")

    user.post("/v1/items", {"title": "t"}).expect(403, "terms_required")
    user.put(f"/v1/users/{agreed(strict).id}/block").expect(204)
    assert user.patch("/v1/users/me", {"terms_version": "2"})["terms_version"] == "2"
    user.post("/v1/items", {"title": "t"}).expect(201)


def test_writes_are_limited_for_each_user_but_not_for_server_keys(strict):
    user, served = strict.signup(terms_version="2"), agreed(strict)

    replies = [user.patch("/v1/users/me", {}) for _ in range(20)]

    assert {reply.status for reply in replies[:12]} == {200}
    assert replies[-1].expect(429, "rate_limited").headers["Retry-After"]
    user.get("/v1/users/me").expect(200)
    assert {served.patch("/v1/users/me", {}).status for _ in range(20)} == {200}


def test_following_has_a_limit_that_a_batch_may_pass(strict):
    fan, hosts = agreed(strict), [agreed(strict) for _ in range(3)]

    assert [fan.put(f"/v1/users/{host.id}/follow").code for host in hosts + hosts[:1]] == \
        [None, None, "limit_reached", None]
    pairs = [{"follower": fan.id, "followee": host.id} for host in hosts]
    assert strict.server.post("/v1/follows/batch", {"add": pairs})["added"] == 1


def test_a_setting_opens_external_ids(strict):
    user = agreed(strict)

    assert strict.anonymous.get(f"/v1/users/{user.ext}")["external_id"] == external_id(user)


def test_only_listed_origins_may_call_from_a_browser(stack, strict):
    def allowed(target, origin, method="GET", path="/v1/feed"):
        reply = target.anonymous.request(method, path, headers={"Origin": origin})
        return reply.status, reply.headers["Access-Control-Allow-Origin"]

    assert allowed(strict, "https://app.example") == (401, "https://app.example")
    assert allowed(strict, "https://app.example", "OPTIONS") == (204, "https://app.example")
    assert allowed(strict, "https://app.example.evil.example", "OPTIONS") == (405, None)
    assert allowed(stack, "https://app.example") == (401, None)


def test_an_address_is_limited_but_its_server_key_is_not(strict):
    wait_until(lambda: strict.anonymous.get("/v1/items").status == 429, interval=0)

    assert {strict.server.get("/v1/items").status for _ in range(20)} == {200}


def test_an_export_holds_everything_once(stack):
    user, other = stack.user(), stack.user()
    group = user.post("/v1/groups", {"name": "g"})["id"]
    draft = post(user, "draft", draft=True)
    comment = user.post(f"/v1/items/{post(other)}/comments", {"body": "mine"})
    import_rows(stack, "follows", "follower,followee",
                [(external_id(user), unique()) for _ in range(450)])
    user.put(f"/v1/users/{other.id}/block")

    first = user.get("/v1/users/me/export")
    rows = user.scroll("/v1/users/me/export")

    assert first["user"]["id"] == user.id and first["push"]["devices"] == []
    assert len({row["id"] for row in rows if row["kind"] == "follow"}) == 450 == len(rows) - 5
    assert [(row["kind"], row["id"]) for row in rows if row["kind"] != "follow"] == [
        ("item", draft), ("comment", comment["id"]), ("group", group), ("membership", group),
        ("block", other.id)]
    assert rows[1]["fields"]["body"] == "mine"


def test_deleting_an_account_reaches_everything_and_survives_a_restart(new_stack):
    stack = new_stack()
    host, fans = stack.user(), [stack.signup() for _ in range(10)]
    item = post(host)
    for fan in fans:
        fan.put(f"/v1/users/{host.id}/follow")
        fan.put(f"/v1/items/{item}/like")
        fan.post(f"/v1/items/{item}/comments", {"body": "c"})
        host.put(f"/v1/users/{fan.id}/follow")
    gone = fans[0]
    group = gone.post("/v1/groups", {"name": "g"})["id"]
    host.put(f"/v1/groups/{group}/members/me")
    host.put(f"/v1/items/{post(gone)}/like")
    club = host.post("/v1/groups", {"name": "g", "visibility": "private"})["id"]
    host.put(f"/v1/groups/{club}/members/{gone.id}").expect()
    gone.delete(f"/v1/groups/{club}/members/me").expect()
    gone.post("/v1/reports", {"user": host.id})
    crowd = [{"follower": f"ext:{n}", "followee": gone.id} for n in range(1000)]
    stack.server.post("/v1/follows/batch", {"add": crowd}).expect(200)

    with stack.down("worker"):
        for fan in fans[:4]:
            fan.delete("/v1/users/me").expect(204)
        gone.get("/v1/users/me").expect(401)
        assert len(host.scroll("/v1/users/me/followers")) == 6 and len(host.scroll("/v1/feed")) == 0
        stack.signup(gone.handle)
    wait_until(lambda: not stack.sql("SELECT 1 FROM items WHERE author_id = %s", gone.id))
    stack.kill("worker")

    def finish():
        # As if the dead worker's lease had run out.
        stack.sql("UPDATE chores SET due_at = 0")
        return not stack.sql("SELECT 1 FROM chores")

    for _ in range(2):
        wait_until(finish)
        profile, shown = host.get("/v1/users/me").json, host.get(f"/v1/items/{item}").json
        assert [profile["follower_count"], profile["following_count"], shown["like_count"],
                shown["comment_count"]] == [6] * 4
        for fan in fans[:4]:
            stack.sql("INSERT INTO chores (kind, subject, due_at) VALUES ('erase_account', %s, 0)",
                      fan.id)

    columns = stack.sql("SELECT table_name, column_name FROM information_schema.columns "
                        "WHERE table_schema = DATABASE() AND data_type = 'bigint'")
    anywhere = " UNION ".join(f"SELECT '{table}' FROM {table} WHERE `{column}` = {gone.id}"
                              for table, column in columns)
    wait_until(lambda: not stack.sql(anywhere))
    stack.cli("check")
