"""Items, comments and groups: their life, and who sees them."""

import base64
import datetime

import pytest
from harness import unique, wait_until
from harness.rows import ids


def in_seconds(seconds):
    return (datetime.datetime.now(datetime.UTC) + datetime.timedelta(seconds=seconds)).isoformat()


def test_a_post_starts_each_followers_feed(stack):
    host, fan, stranger = stack.signup(), stack.signup(), stack.signup()
    fan.put(f"/v1/users/{host.id}/follow").expect(204)

    item = host.post("/v1/items", {"title": "Hello", "body": "World"}).expect(201).json

    assert item["author"]["id"] == host.id and item["published_at"]
    first = fan.get("/v1/feed")["data"][0]
    assert (first["id"], first["author"]["following"], first["liked"]) == (item["id"], True, False)
    assert stranger.get("/v1/feed")["data"] == []
    assert stack.anonymous.get(f"/v1/items/{item['id']}").json == item
    profile = stack.anonymous.get(f"/v1/users/{host.id}").json
    assert (profile["follower_count"], profile["item_count"]) == (1, 1)


def test_an_edit_changes_only_what_it_names(stack):
    host = stack.user()
    item = host.post("/v1/items", {"title": "a", "body": "b", "url": "https://a.example/1",
                                   "custom": {"n": [1, 2.5, None]}}).json

    edited = host.patch(f"/v1/items/{item['id']}", {"title": "c", "url": None}).json

    assert edited["edited_at"]
    assert edited == {**item, "title": "c", "url": None, "edited_at": edited["edited_at"]}


def test_a_deleted_item_is_gone_and_deleting_can_be_repeated(stack):
    host, fan = stack.user(), stack.user()
    kept, gone = (host.post("/v1/items", {"title": title})["id"] for title in "ab")
    fan.put(f"/v1/items/{gone}/like").expect(204)
    fan.post(f"/v1/items/{gone}/comments", {"body": "hi"}).expect(201)

    for _ in range(2):
        host.delete(f"/v1/items/{gone}").expect(204)

    host.get(f"/v1/items/{gone}").expect(404)
    fan.delete(f"/v1/items/{gone}").expect(404)
    assert ids(fan.scroll(f"/v1/users/{host.id}/items")) == [kept]
    assert fan.scroll("/v1/users/me/likes") == fan.scroll("/v1/users/me/comments") == []
    assert host.get("/v1/users/me")["item_count"] == 1
    wait_until(lambda: not stack.sql("SELECT 1 FROM likes WHERE target = %s UNION "
                                     "SELECT 1 FROM comments WHERE item_id = %s", gone, gone))


def test_a_draft_is_its_authors_until_it_is_published(stack):
    host, fan = stack.user(), stack.user()
    draft = host.post("/v1/items", {"title": "soon", "draft": True}).json
    later = host.post("/v1/items", {"title": "now"})["id"]
    path = f"/v1/items/{draft['id']}"

    assert (draft["state"], draft["published_at"]) == ("draft", None)
    assert host.patch(path, {"title": "still"})["state"] == "draft"
    fan.get(path).expect(404)
    assert ids(host.scroll("/v1/users/me/drafts")) == [draft["id"]]

    assert host.patch(path, {"draft": False})["state"] == "published"
    assert ids(fan.scroll(f"/v1/users/{host.id}/items")) == [draft["id"], later]
    assert host.scroll("/v1/users/me/drafts") == []
    host.patch(path, {"draft": True}).expect(409, "conflict", "draft")


def test_a_scheduled_item_appears_at_its_time(stack):
    host, fan = stack.user(), stack.user()
    fan.put(f"/v1/users/{host.id}/follow")
    held = host.post("/v1/items", {"title": "held", "publish_at": in_seconds(3600)}).json
    moved = host.post("/v1/items", {"title": "moved", "publish_at": in_seconds(3600)}).json
    assert held["state"] == "scheduled" and fan.get("/v1/feed")["data"] == []

    due = host.patch(f"/v1/items/{moved['id']}", {"publish_at": in_seconds(0.5)}).json

    rows = wait_until(lambda: fan.get("/v1/feed")["data"])
    assert ids(rows) == [moved["id"]] and rows[0]["published_at"] >= (due["publish_at"] or "")
    assert host.patch(f"/v1/items/{held['id']}", {"publish_at": None})["state"] == "draft"
    host.post("/v1/items", {"title": "x", "draft": True, "publish_at": in_seconds(9)}).expect(400)


def test_a_followers_only_item_comes_and_goes_with_the_follow(stack):
    host, fan = stack.user(), stack.user()
    item = host.post("/v1/items", {"title": "inner", "visibility": "followers"})["id"]
    path = f"/v1/items/{item}"

    assert fan.get(path).expect(404).json == fan.get("/v1/items/99").json
    fan.put(f"/v1/users/{host.id}/follow")
    fan.get(path).expect(200)
    assert item not in ids(fan.get("/v1/items")["data"])
    fan.delete(f"/v1/users/{host.id}/follow")
    fan.put(f"{path}/like").expect(404)

    host.patch(path, {"visibility": "public"}).expect(200)
    assert item in ids(stack.anonymous.get("/v1/items")["data"])


def test_a_private_group_and_its_items_are_for_members(stack):
    owner, member, stranger = stack.user(), stack.user(), stack.user()
    group = owner.post("/v1/groups", {"name": "Club"})["id"]
    item = owner.post("/v1/items", {"title": "was public", "group": group})["id"]
    member.put(f"/v1/groups/{group}/members/me").expect(204)
    stranger.get(f"/v1/items/{item}").expect(200)
    stranger.post("/v1/items", {"title": "x", "group": group}).expect(403, field="group")

    owner.patch(f"/v1/groups/{group}", {"visibility": "private"}).expect(200)

    for path in f"/v1/groups/{group}", f"/v1/groups/{group}/members", f"/v1/items/{item}":
        stranger.get(path).expect(404)
        member.get(path).expect(200)
    stranger.put(f"/v1/groups/{group}/members/me").expect(404)
    member.put(f"/v1/groups/{group}/members/{stranger.id}").expect(403)
    assert stranger.scroll(f"/v1/users/{member.id}/groups") == []
    assert member.post("/v1/items", {"title": "x", "group": group})["visibility"] == "group"

    owner.put(f"/v1/groups/{group}/members/{stranger.id}").expect(204)
    assert stranger.get(f"/v1/groups/{group}")["member_count"] == 3
    owner.delete(f"/v1/groups/{group}/members/me").expect(409)
    owner.delete(f"/v1/groups/{group}/members/{member.id}").expect(204)
    member.get(f"/v1/items/{item}").expect(404)


def test_a_shows_episodes_reach_a_feed_once_and_list_oldest_first(stack):
    host, fan = stack.user(), stack.user()
    show = host.post("/v1/groups", {"name": "Show", "posting": "owner"})["id"]
    fan.put(f"/v1/groups/{show}/members/me")
    fan.put(f"/v1/users/{host.id}/follow")
    episodes = [host.post("/v1/items", {"title": f"{n}", "group": show})["id"] for n in range(7)]

    fan.post("/v1/items", {"title": "mine", "group": show}).expect(403, field="group")
    assert ids(fan.scroll("/v1/feed", limit=3)) == episodes[::-1]
    assert ids(fan.scroll(f"/v1/groups/{show}/items", limit=3, order="oldest")) == episodes


def test_a_profile_shows_its_owner_the_last_group(stack):
    user = stack.user()
    first, second = (user.post("/v1/groups", {"name": name})["id"] for name in "ab")
    assert user.get("/v1/users/me")["last_group"] is None

    for group in first, second:
        user.put(f"/v1/groups/{group}/visit").expect(204)

    assert user.get("/v1/users/me")["last_group"]["name"] == "b"
    assert "last_group" not in stack.anonymous.get(f"/v1/users/{user.id}").json


def test_deleting_a_group_turns_its_items_into_drafts(stack):
    owner, member = stack.user(), stack.user()
    group = owner.post("/v1/groups", {"name": "Club"})["id"]
    member.put(f"/v1/groups/{group}/members/me")
    member.put(f"/v1/groups/{group}/visit")
    item = member.post("/v1/items", {"title": "mine", "group": group})["id"]

    owner.delete(f"/v1/groups/{group}").expect(204)

    owner.get(f"/v1/items/{item}").expect(404)
    assert member.get("/v1/users/me")["last_group"] is None
    wait_until(lambda: not stack.sql("SELECT 1 FROM user_groups WHERE id = %s", group))
    assert ids(member.scroll("/v1/users/me/drafts")) == [item]
    assert member.get("/v1/users/me")["item_count"] == 0


def test_replies_join_the_top_comments_thread_and_go_with_it(stack):
    host, first, second = stack.user(), stack.user(), stack.user()
    item = host.post("/v1/items", {"title": "t"})["id"]
    comments = f"/v1/items/{item}/comments"
    top, other = (first.post(comments, {"body": body})["id"] for body in "ab")
    reply = second.post(comments, {"body": "c", "parent": top})["id"]
    deeper = first.post(comments, {"body": "d", "parent": reply}).json

    assert deeper["parent"] == reply
    assert [(row["id"], row["reply_count"]) for row in host.scroll(comments)] == \
        [(other, 0), (top, 2)]
    assert ids(host.scroll(f"/v1/comments/{top}/replies", order="oldest")) == [reply, deeper["id"]]
    assert host.get(f"/v1/items/{item}")["comment_count"] == 4
    elsewhere = host.post("/v1/items", {"title": "u"})["id"]
    first.post(f"/v1/items/{elsewhere}/comments", {"body": "x", "parent": top}).expect(
        404, field="parent")

    second.delete(f"/v1/comments/{top}").expect(403)
    host.delete(f"/v1/comments/{top}").expect(204)
    host.get(f"/v1/comments/{reply}").expect(404)
    assert host.get(f"/v1/items/{item}")["comment_count"] == 1


def test_liked_is_right_for_items_older_than_the_recent_likes(stack):
    host, fan = stack.user(), stack.user()
    liked, unliked = (host.post("/v1/items", {"title": title})["id"] for title in "ab")
    fan.put(f"/v1/items/{liked}/like")
    # Three hundred later likes, of items that need not exist.
    later = ",".join(f"({fan.id}, {n}, 4000000000000000)" for n in range(1000, 1300))
    stack.sql(f"INSERT INTO likes (actor, target, created_at) VALUES {later}")

    def flags():
        return [row["liked"] for row in fan.get("/v1/items", ids=[liked, unliked])["data"]]

    assert flags() == [True, False]
    fan.delete(f"/v1/items/{liked}/like")
    fan.put(f"/v1/items/{unliked}/like")
    assert flags() == [False, True]


def test_entities_come_in_batches_in_the_order_asked(stack):
    host, other = stack.user(), stack.user()
    a, b = (host.post("/v1/items", {"title": title})["id"] for title in "ab")
    hidden = host.post("/v1/items", {"title": "c", "draft": True})["id"]
    group = host.post("/v1/groups", {"name": "g"})["id"]
    comment = host.post(f"/v1/items/{a}/comments", {"body": "c"})["id"]
    client = stack.signup()

    assert ids(client.get("/v1/items", ids=[b, hidden, "77", a, b])["data"]) == [b, a, b]
    assert ids(client.get("/v1/groups", ids=[group, a])["data"]) == [group]
    assert ids(client.get("/v1/comments", ids=[comment])["data"]) == [comment]
    assert ids(client.get("/v1/users", ids=[other.id, host.ext, "me"])["data"]) == \
        [other.id, client.id]
    assert ids(stack.server.get("/v1/users", ids=[other.id, host.ext])["data"]) == \
        [other.id, host.id]
    client.get("/v1/items", ids=[a] * 101).expect(400, "invalid_field", "ids")


def test_titles_and_handles_are_found_by_their_start(stack):
    word, host = unique("Straße"), stack.user()
    found = [host.post("/v1/items", {"title": f"{word} {n // 2}"})["id"] for n in range(7)]
    host.post("/v1/items", {"title": f"{word} hidden", "draft": True})
    host.post("/v1/items", {"title": f"not {word}"})
    handle = unique("Ab_")
    users = [stack.signup(handle + suffix).id for suffix in "abc"]

    rows = stack.anonymous.scroll("/v1/items", q=word.upper(), limit=2)
    assert sorted(ids(rows)) == sorted(found)
    assert ids(stack.anonymous.scroll("/v1/users", q=handle.lower(), limit=2)) == users
    assert stack.anonymous.scroll("/v1/items", q="%") == []


@pytest.mark.parametrize("text", ["a🎧b𠮷", "'); DROP TABLE items; -- \\", "\"\n\t\u2028\x7f ", "?"])
def test_text_comes_back_as_it_went_in(stack, text):
    host = stack.user(name=text)

    item = host.post("/v1/items", {"title": text, "body": text, "custom": {text: text}})

    for copy in item.json, stack.anonymous.get(f"/v1/items/{item['id']}").json:
        assert (copy["title"], copy["body"], copy["custom"]) == (text, text, {text: text})
        assert copy["author"]["name"] == text


def test_a_search_cursor_does_not_tell_what_it_passed_over(stack):
    word, host = unique(), stack.user()
    for title, draft in ("a", False), ("b is a secret", True), ("c", False):
        host.post("/v1/items", {"title": f"{word} {title}", "draft": draft})

    cursor = stack.anonymous.get("/v1/items", q=word, limit=1)["next"]

    assert b"secret" not in base64.urlsafe_b64decode(cursor + "==")


def private_group(owner, *members):
    group = owner.post("/v1/groups", {"name": "Club", "visibility": "private"})["id"]
    for member in members:
        owner.put(f"/v1/groups/{group}/members/{member.id}").expect(204)
    return group


def test_a_block_either_way_takes_a_member_out_of_the_owners_groups(stack):
    owner, blocked, blocking, stays = (stack.user() for _ in range(4))
    group = private_group(owner, blocked, blocking, stays)
    left_behind = blocking.post("/v1/items", {"title": "t", "group": group})["id"]

    owner.put(f"/v1/users/{blocked.id}/block")
    blocking.put(f"/v1/users/{owner.id}/block")

    item = stays.post("/v1/items", {"title": "t", "group": group})["id"]
    for user in blocked, blocking:
        user.get(f"/v1/items/{item}").expect(404)
    assert owner.get(f"/v1/groups/{group}")["member_count"] == 2
    owner.delete(f"/v1/items/{left_behind}").expect(204)


def test_a_removed_member_publishes_nothing_more_in_the_group(stack):
    owner, member = stack.user(), stack.user()
    group = private_group(owner, member)
    old, draft, due = (member.post("/v1/items", {"title": "t", "group": group, **more})["id"]
                       for more in ({}, {"draft": True}, {"publish_at": in_seconds(3600)}))

    owner.delete(f"/v1/groups/{group}/members/{member.id}")

    member.patch(f"/v1/items/{draft}", {"draft": False}).expect(403, field="group")
    member.patch(f"/v1/items/{old}", {"live": True}).expect(403, field="group")
    stack.sql("UPDATE items SET publish_at = 1 WHERE id = %s", due)
    stack.sql("UPDATE chores SET due_at = 1 WHERE subject = %s", due)
    wait_until(lambda: member.get(f"/v1/items/{due}")["state"] == "draft")
    assert ids(owner.scroll(f"/v1/groups/{group}/items")) == [old]


def test_an_owner_puts_only_followers_into_a_public_group(stack):
    owner, other = stack.signup(), stack.user()
    path = f"/v1/groups/{owner.post('/v1/groups', {'name': 'Show'})['id']}/members/{other.id}"

    owner.put(path).expect(403)
    other.put(f"/v1/users/{owner.id}/follow")
    owner.put(path).expect(204)


def test_a_user_who_left_a_private_group_is_put_back_only_as_a_follower(stack):
    owner, leaver, removed = stack.signup(), stack.user(), stack.user()
    group = private_group(owner, leaver, removed)
    members = f"/v1/groups/{group}/members"

    for _ in range(2):
        leaver.delete(f"{members}/me").expect(204)
    owner.delete(f"{members}/{removed.id}").expect(204)

    owner.put(f"{members}/{leaver.id}").expect(403, "forbidden")
    owner.put(f"{members}/{removed.id}").expect(204)
    assert owner.get(f"/v1/groups/{group}")["member_count"] == 2
    private_group(owner, leaver)

    leaver.put(f"/v1/users/{owner.id}/follow").expect(204)
    owner.put(f"{members}/{leaver.id}").expect(204)
    owner.delete(f"/v1/groups/{group}").expect(204)
    wait_until(lambda: not stack.sql("SELECT 1 FROM departures WHERE target = %s", group))


@pytest.mark.parametrize("blank", [" ", "\t\r\n", "\u00a0\u3000", "\u200b\ufeff", "\u3164"])
def test_text_that_must_be_given_cannot_be_blank(stack, blank):
    user = stack.user()
    item = user.post("/v1/items", {"title": f"{blank}.", "body": blank}).expect(201)
    comment = user.post(f"/v1/items/{item['id']}/comments", {"body": "c"})["id"]
    group = user.post("/v1/groups", {"name": "g"})["id"]

    for field, create, edit in [
            ("title", "/v1/items", f"/v1/items/{item['id']}"),
            ("body", f"/v1/items/{item['id']}/comments", f"/v1/comments/{comment}"),
            ("name", "/v1/groups", f"/v1/groups/{group}")]:
        user.post(create, {field: blank}).expect(400, "invalid_field", field)
        user.patch(edit, {field: blank}).expect(400, "invalid_field", field)
    assert (item["title"], item["body"]) == (f"{blank}.", blank)


def test_what_was_said_in_a_private_group_does_not_outlive_it(stack):
    owner, member = stack.user(), stack.user()
    group = private_group(owner, member)
    item = owner.post("/v1/items", {"title": "t", "group": group})["id"]
    member.post(f"/v1/items/{item}/comments", {"body": "in private"}).expect(201)

    owner.delete(f"/v1/groups/{group}")

    wait_until(lambda: owner.get(f"/v1/items/{item}")["state"] == "draft")
    owner.patch(f"/v1/items/{item}", {"draft": False, "visibility": "public"}).expect(200)
    assert stack.anonymous.scroll(f"/v1/items/{item}/comments") == []
