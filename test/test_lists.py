"""Scrolling and polling never repeat or skip."""

import datetime
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import unique, wait_until
from harness.rows import external_id, ids, import_items, import_rows, post, titles

LONG_AGO = datetime.datetime(2020, 1, 1, tzinfo=datetime.UTC)


def at(second):
    return (LONG_AGO + datetime.timedelta(seconds=second)).isoformat()


def follower_of(stack, *hosts):
    fan = stack.user()
    for host in hosts:
        fan.put(f"/v1/users/{host.id}/follow").expect(204)
    return fan


@pytest.mark.parametrize("order", ["newest", "oldest"])
def test_items_that_share_one_time_come_once_each(stack, order):
    hosts = [stack.user(), stack.user()]
    fan = follower_of(stack, *hosts)
    import_items(stack, [(external_id(host), n, at(0)) for host in hosts for n in range(75)])

    own = fan.scroll(f"/v1/users/{hosts[0].id}/items", limit=10, order=order, check=False)
    feed = fan.scroll("/v1/feed", limit=10, order=order, check=False)

    assert sorted(map(int, titles(own))) == list(range(75))
    assert len(feed) == len(set(ids(feed))) == 150


def test_adding_and_deleting_between_pages_leaves_no_gap(stack):
    host = stack.user()
    items = [post(host) for _ in range(9)][::-1]
    first = host.get("/v1/users/me/items", limit=4)

    added = [post(host) for _ in range(3)]
    host.delete(f"/v1/items/{items[3]}")

    rest = host.scroll("/v1/users/me/items", limit=4, cursor=first["next"])
    assert ids(first["data"] + rest) == items
    assert ids(host.get("/v1/users/me/items", cursor=first["newer"])["data"]) == added[::-1]


def test_the_last_full_page_has_no_next(stack):
    host = stack.user()
    for _ in range(3):
        post(host)

    assert host.get("/v1/users/me/items", limit=3)["next"] is None


@pytest.mark.not_on("TiDB", reason="it holds a write back with a gap lock")
def test_a_poll_finds_an_item_that_commits_after_a_newer_one(stack):
    slow, quick = stack.user(), stack.user()
    fan = follower_of(stack, slow, quick)
    post(slow, "old"), post(quick, "old")
    newer = fan.get("/v1/feed")["newer"]

    with stack.connect() as holder, holder.cursor() as sql, ThreadPoolExecutor(1) as pool:
        # A gap lock stops the post after it has taken its time.
        sql.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        sql.execute("BEGIN")
        sql.execute("SELECT MAX(published_at) FROM postings WHERE source = %s", [slow.id])
        sql.execute("SELECT 1 FROM postings WHERE source = %s AND published_at > %s FOR UPDATE",
                    [slow.id, sql.fetchone()[0]])
        held = pool.submit(post, slow, "A")
        wait_until(lambda: stack.sql("SELECT 1 FROM information_schema.processlist "
                                     "WHERE db = DATABASE() AND info LIKE 'INSERT INTO postings%'"))
        post(quick, "B")
        first = fan.get("/v1/feed", cursor=newer)
        sql.execute("ROLLBACK")
        held.result()

    second = fan.get("/v1/feed", cursor=first["newer"])
    assert (titles(first["data"]), titles(second["data"])) == (["B"], ["A"])
    assert fan.get("/v1/feed", cursor=second["newer"])["data"] == []


def test_a_long_run_of_hidden_items_is_crossed_in_bounded_steps(stack):
    host, noisy, reader = stack.user(), stack.user(), stack.user()
    group = host.post("/v1/groups", {"name": "g"})["id"]
    rows = [(unique(), external_id(noisy), "hidden", at(n + 1), group) for n in range(1500)]
    rows += [(unique(), external_id(host), n, at(n), group) for n in (0, 2000)]
    import_rows(stack, "items", "external_id,author,title,created_at,group", rows)
    reader.put(f"/v1/users/{noisy.id}/block")

    first = reader.get(f"/v1/groups/{group}/items")
    second = reader.get(f"/v1/groups/{group}/items", cursor=first["next"])

    assert (titles(first["data"]), titles(second["data"])) == (["2000"], ["0"])
    assert second["next"] is None


@pytest.mark.parametrize("path", ["/v1/feed", "/v1/users/{host}/items"])
def test_polling_an_empty_list_finds_its_first_item(stack, path):
    host = stack.user()
    fan = follower_of(stack, host)
    path = path.format(host=host.id)

    idle = fan.get(path, cursor=fan.get(path)["newer"])
    item = post(host)

    assert idle["data"] == []
    assert ids(fan.get(path, cursor=idle["newer"])["data"]) == [item]


def test_a_burst_is_polled_in_several_pages(stack):
    host = stack.user()
    page = host.get("/v1/users/me/items").json
    items, got = [post(host) for _ in range(11)], []

    for size in 4, 4, 3, 0:
        page = host.get("/v1/users/me/items", cursor=page["newer"], limit=4).json
        assert len(page["data"]) == size and page["next"] is None
        got += ids(page["data"])[::-1]

    assert got == items


def test_before_and_after_start_at_a_time(stack):
    host = stack.user()
    import_items(stack, [(external_id(host), n, at(n)) for n in range(6)])
    path = "/v1/users/me/items"

    older = host.get(path, before=at(3), limit=2)

    assert titles(older["data"]) == ["2", "1"]
    assert titles(host.get(path, cursor=older["newer"])["data"]) == ["5", "4", "3"]
    assert titles(host.scroll(path, after=at(3), limit=1)) == ["4", "5"]
    host.get(path, before=at(3), order="oldest").expect(400, "invalid_field", "before")


def test_a_feed_of_many_sources_is_merged_right_at_every_depth(stack):
    chance, fan = random.Random(7), stack.user()
    authors = [unique() for _ in range(300)]
    seconds = chance.sample(range(100000), 1500)
    rows = [(authors[int(chance.random() ** 2 * 300)], second, at(second)) for second in seconds]
    import_items(stack, rows)
    import_rows(stack, "follows", "follower,followee",
                [(external_id(fan), author) for author in authors])

    for order, limit in ("newest", 20), ("newest", 100), ("oldest", 100):
        feed = fan.scroll("/v1/feed", limit=limit, order=order, check=False)
        assert list(map(int, titles(feed))) == sorted(seconds, reverse=order == "newest")


def test_a_cursor_works_only_on_its_own_list(stack):
    host, other = stack.user(), stack.user()
    post(host), post(host)
    cursor = host.get("/v1/users/me/items", limit=1)["next"]
    flipped = cursor[:20] + ("A" if cursor[20] != "A" else "B") + cursor[21:]

    for path, wrong in [("/v1/users/me/items", flipped), ("/v1/users/me/items", "x"),
                        (f"/v1/users/{other.id}/items", cursor), ("/v1/users/me/likes", cursor),
                        ("/v1/feed", cursor), ("/v1/trending", cursor), ("/v1/items?q=a", cursor)]:
        host.get(path, cursor=wrong).expect(400, "invalid_cursor", "cursor")


def test_a_blocked_user_is_in_none_of_the_blockers_lists(stack):
    host, pest, friend = stack.user(), stack.user(), stack.user()
    item, group = post(host), host.post("/v1/groups", {"name": "g"})["id"]
    for user in pest, friend:
        user.put(f"/v1/items/{item}/like").expect()
        user.post(f"/v1/items/{item}/comments", {"body": "hi"}).expect()
        user.put(f"/v1/users/{host.id}/follow").expect()
        user.put(f"/v1/groups/{group}/members/me").expect()
        host.put(f"/v1/users/{user.id}/follow").expect()
        host.put(f"/v1/items/{post(user, group=group)}/like").expect()
    paths = [f"/v1/items/{item}/likes", f"/v1/items/{item}/comments", "/v1/users/me/followers",
             "/v1/users/me/following", "/v1/users/me/likes", f"/v1/groups/{group}/members",
             f"/v1/groups/{group}/items", "/v1/feed", "/v1/inbox"]
    wait_until(lambda: [row["actor_count"] for row in host.get("/v1/inbox")["data"]] == [2] * 3)
    assert all(pest.id in str(host.scroll(path)) for path in paths)
    cursors = {path: host.get(path, limit=1)["next"] for path in paths}

    host.put(f"/v1/users/{pest.id}/block").expect(204)

    for path, cursor in cursors.items():
        rows = str(host.scroll(path))
        assert friend.id in rows and pest.id not in rows + str(host.scroll(path, cursor=cursor))
    assert [row["actor_count"] for row in host.get("/v1/inbox")["data"]] == [1] * 3
    assert ids(host.scroll("/v1/users/me/blocks")) == [pest.id]
    assert host.get("/v1/users/me")["follower_count"] == 1
    pest.get(f"/v1/items/{item}").expect(404)
    pest.put(f"/v1/users/{host.id}/follow").expect(404)


def test_a_block_holds_for_a_user_whom_thousands_of_others_block(stack):
    pest, early, late, friend = (stack.user() for _ in range(4))
    stage = post(friend)
    made = {}
    for user in early, late, friend:
        group = user.post("/v1/groups", {"name": "g"})["id"]
        comment = user.post(f"/v1/items/{stage}/comments", {"body": "c"})["id"]
        made[user] = [f"/v1/users/{user.id}", f"/v1/items/{post(user)}", f"/v1/groups/{group}",
                      f"/v1/comments/{comment}"]

    def seen_of(user):
        return {pest.get(path).status for path in made[user]}

    # Newer than any real block, so those are not among the ones that the pest's record holds.
    stack.sql("INSERT INTO blocks (actor, target, created_at) VALUES " +
              ", ".join(f"({n}, {pest.id}, {1 << 62})" for n in range(1, 3000)))
    try:
        early.put(f"/v1/users/{pest.id}/block").expect(204)
        assert [*map(seen_of, made)] == [{404}, {200}, {200}]

        late.put(f"/v1/users/{pest.id}/block").expect(204)
        early.delete(f"/v1/users/{pest.id}/block").expect(204)
        assert [*map(seen_of, made)] == [{200}, {404}, {200}]
        assert [row["author"]["id"] for row in pest.scroll(f"/v1/items/{stage}/comments",
                                                           order="oldest")] == [early.id, friend.id]
        pest.put(f"{made[late][1]}/like").expect(404)
        pest.post("/v1/reports", {"item": made[late][1].split("/")[-1]}).expect(201)
    finally:
        stack.sql("DELETE FROM blocks WHERE target = %s AND actor < 3000", pest.id)


def test_a_muted_user_leaves_the_feed_and_nothing_else(stack):
    host = stack.user()
    fan = follower_of(stack, host)
    item = post(host)

    fan.put(f"/v1/users/{host.id}/mute").expect(204)

    assert fan.scroll("/v1/feed") == []
    assert ids(fan.scroll(f"/v1/users/{host.id}/items")) == [item]
    assert fan.get(f"/v1/users/{host.id}")["muted"]
    fan.delete(f"/v1/users/{host.id}/mute")
    assert ids(fan.scroll("/v1/feed")) == [item]


def inbox(user):
    """None if the unread count differs from the page, as it may while a row is arriving."""
    page = user.get("/v1/inbox")
    if page["unread_count"] != sum(row["unread"] for row in page["data"]):
        return None
    return [(row["kind"], row["actor_count"], row["unread"]) for row in page["data"]]


def test_the_inbox_gathers_until_it_is_read(stack):
    host, fans = stack.user(), [stack.user() for _ in range(6)]
    item = post(host)
    host.put(f"/v1/items/{item}/like")
    for fan in fans[:5]:
        fan.put(f"/v1/items/{item}/like")

    wait_until(lambda: inbox(host) == [("like", 5, True)])
    row = host.get("/v1/inbox")["data"][0]
    assert row["item"]["id"] == item and ids(row["actors"]) == [fan.id for fan in fans[4:1:-1]]

    host.put("/v1/inbox/read", {"up_to": row["id"]}).expect(204)
    fans[5].put(f"/v1/items/{item}/like")
    fans[0].delete(f"/v1/items/{item}/like")
    wait_until(lambda: inbox(host) == [("like", 1, True), ("like", 4, False)])
    fans[0].put("/v1/inbox/read", {"up_to": row["id"]}).expect(404, field="up_to")


def test_a_reply_reaches_both_authors_and_one_commenter_counts_once(stack):
    host, first, second = stack.user(), stack.user(), stack.user()
    comments = f"/v1/items/{post(host)}/comments"
    first.post(comments, {"body": "a"})
    top = first.post(comments, {"body": "b"})["id"]
    second.post(comments, {"body": "c", "parent": top})

    wait_until(lambda: inbox(host) == [("comment", 2, True)])
    assert inbox(first) == [("reply", 1, True)] and inbox(second) == []
    assert first.get("/v1/inbox")["data"][0]["comment"]["body"] == "c"


@pytest.fixture(scope="module")
def own(new_module_stack):
    return new_module_stack("[content]\ntrending_interval = 50ms\n[mysql]\ntimeout = 30s")


def test_trending_is_paged_from_one_ranking(own):
    host, fans = own.user(), [own.user() for _ in range(4)]
    items = [post(host) for _ in range(6)][::-1]
    post(host, visibility="followers")
    fans[0].put(f"/v1/items/{items[0]}/like")
    wait_until(lambda: ids(host.scroll("/v1/trending")) == items)
    first = own.anonymous.get("/v1/trending", limit=3)

    for fan in fans:
        fan.put(f"/v1/items/{items[5]}/like")
    fans[0].post(f"/v1/items/{items[4]}/comments", {"body": "!"})
    moved = [items[5], items[4], *items[:4]]
    wait_until(lambda: ids(host.scroll("/v1/trending")) == moved)

    rest = own.anonymous.scroll("/v1/trending", limit=2, cursor=first["next"])
    assert ids(first["data"] + rest) == items
    assert ids(host.get("/v1/trending", cursor=first["newer"])["data"]) == moved
    host.delete(f"/v1/items/{items[5]}")
    assert ids(host.scroll("/v1/trending", cursor=first["next"])) == items[3:5]


def test_an_item_deleted_while_the_worker_is_held_leaves_no_inbox_row(own):
    host, fan = own.user(), own.user()
    noted, unnoted = post(host), post(host)
    fan.put(f"/v1/items/{noted}/like")
    wait_until(lambda: inbox(host) == [("like", 1, True)])

    with own.down("worker"):
        fan.put(f"/v1/items/{unnoted}/like")
        for item in noted, unnoted:
            host.delete(f"/v1/items/{item}")
        assert inbox(host) == []
        fan.put(f"/v1/users/{host.id}/follow")

    wait_until(lambda: inbox(host) == [("follow", 1, True)])
    wait_until(lambda: own.sql_value("SELECT COUNT(*) FROM inbox_rows WHERE user_id = %s",
                                     host.id) == 1)


@pytest.mark.not_on("outside", reason="it blocks every commit on the server")
def test_an_item_whose_commit_is_held_past_the_overlap_gets_a_new_time(own):
    host = own.user()
    for _ in range(8):  # so that every process has ids in hand
        post(host)

    with own.connect() as holder, holder.cursor() as sql, ThreadPoolExecutor(1) as pool:
        sql.execute("BACKUP STAGE START")
        sql.execute("BACKUP STAGE BLOCK_COMMIT")
        held = pool.submit(host.post, "/v1/items", {"title": "late"})
        wait_until(lambda: own.sql("SELECT 1 FROM information_schema.processlist "
                                   "WHERE info LIKE 'COMMIT%' AND time_ms > 3500"))
        released = datetime.datetime.now(datetime.UTC) - datetime.timedelta(milliseconds=1)
        sql.execute("BACKUP STAGE END")

    item = held.result()
    assert datetime.datetime.fromisoformat(item["published_at"]) >= released
    assert titles(host.scroll("/v1/users/me/items")).count("late") == 1


def test_a_feed_has_more_sources_than_one_statement_names(stack):
    fan, tag = stack.user(), unique()
    import_rows(stack, "follows", "follower,followee",
                [(external_id(fan), f"{tag}-{n}") for n in range(10_300)])
    posters = range(0, 10_300, 50)
    import_items(stack, [(f"{tag}-{n}", n, at(n // 50)) for n in posters])

    assert titles(fan.scroll("/v1/feed", limit=100)) == [*map(str, reversed(posters))]
