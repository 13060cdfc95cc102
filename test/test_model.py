"""Random writes, blocks, deletes and paging, compared with a plain model in memory."""

import dataclasses
import random

import pytest
from harness.rows import ids


@dataclasses.dataclass
class Item:
    author: str
    group: str
    visibility: str
    published: bool


class Model:
    """Dictionaries keep the order of insertion, which is the order of time."""

    def __init__(self):
        self.items, self.comments, self.groups = {}, {}, {}
        self.follows, self.blocks, self.mutes, self.likes, self.members = {}, {}, {}, {}, {}
        self.private = set()

    def sees_user(self, viewer, user):
        return (viewer, user) not in self.blocks and (user, viewer) not in self.blocks

    def may_enter(self, viewer, group):
        return group not in self.private or (viewer, group) in self.members

    def sees_group(self, viewer, group):
        return self.sees_user(viewer, self.groups[group]) and self.may_enter(viewer, group)

    def sees_item(self, viewer, item_id):
        item = self.items.get(item_id)
        if item is None or viewer == item.author:
            return item is not None
        return (item.published and self.sees_user(viewer, item.author)
                and (not item.group or self.may_enter(viewer, item.group))
                and {"public": True, "followers": (viewer, item.author) in self.follows,
                     "group": (viewer, item.group) in self.members}[item.visibility])

    def published(self, viewer, wanted):
        return [id for id, item in self.items.items()
                if item.published and wanted(item) and self.sees_item(viewer, id)]

    def feed(self, viewer):
        return self.published(viewer, lambda item: (viewer, item.author) not in self.mutes and (
            (viewer, item.author) in self.follows or (viewer, item.group) in self.members))

    def actors(self, viewer, relation, target):
        return [a for a, t in relation if t == target and self.sees_user(viewer, a)]

    def targets(self, relation, actor, seen):
        return [t for a, t in relation if a == actor and seen(t)]


class Game:
    def __init__(self, stack, seed):
        self.chance = random.Random(seed)
        self.users = [stack.user() for _ in range(6)]
        self.model = Model()
        self.scrolls = []  # begun earlier: a user, a list, what it got, what must come, the cursor
        for user in self.users[:3]:
            group = user.post("/v1/groups", {"name": "g"})["id"]
            self.model.groups[group] = user.id
            self.model.members[user.id, group] = True

    def pick(self, things):
        return self.chance.choice(list(things) or ["1"])

    def call(self, user, method, path, allowed, body=None):
        reply = user.request(method, path, body, check=False)
        assert reply.status < 300 if allowed else reply.status in (403, 404, 409), reply
        return reply if allowed else None

    def toggle(self, user, path, relation, target, allowed, odds=0.65):
        if self.chance.random() > odds:
            self.call(user, "DELETE", path, True)
            relation.pop((user.id, target), None)
        elif self.call(user, "PUT", path, allowed):
            relation.setdefault((user.id, target), True)

    def post(self, user):
        group = self.pick([None, None, *self.model.groups])
        item = Item(user.id, group, self.pick(["public", "public", "followers",
                                               "group" if group else "public"]),
                    self.chance.random() < 0.85)
        allowed = not group or (self.model.sees_group(user.id, group)
                                and (user.id, group) in self.model.members)
        body = {"title": "t", "group": group, "visibility": item.visibility,
                "draft": not item.published}
        if reply := self.call(user, "POST", "/v1/items", allowed, body):
            self.model.items[reply["id"]] = item

    def edit(self, user):
        id = self.pick(self.model.items)
        item, visibility = self.model.items.get(id), self.pick(["public", "followers"])
        allowed = item and item.author == user.id and (
            not item.group or (user.id, item.group) in self.model.members)
        if self.call(user, "PATCH", f"/v1/items/{id}", allowed,
                     {"visibility": visibility, "draft": False}):
            if not item.published:
                self.model.items[id] = self.model.items.pop(id)
            item.visibility, item.published = visibility, True

    def delete(self, user):
        id = self.pick(self.model.items)
        item = self.model.items.get(id)
        allowed = item and (user.id == item.author
                            or item.published and user.id == self.model.groups.get(item.group))
        if self.call(user, "DELETE", f"/v1/items/{id}", allowed):
            del self.model.items[id]

    def follow(self, user):
        other = self.pick(self.users).id
        self.toggle(user, f"/v1/users/{other}/follow", self.model.follows, other,
                    other != user.id and self.model.sees_user(user.id, other))

    def block(self, user):
        other = self.pick(self.users).id
        self.toggle(user, f"/v1/users/{other}/block", self.model.blocks, other, other != user.id,
                    odds=0.15)
        for one, other in [*self.model.blocks, *(pair[::-1] for pair in self.model.blocks)]:
            self.model.follows.pop((one, other), None)
            for group, owner in self.model.groups.items():
                if owner == other:
                    self.model.members.pop((one, group), None)

    def mute(self, user):
        other = self.pick(self.users).id
        self.toggle(user, f"/v1/users/{other}/mute", self.model.mutes, other, other != user.id,
                    odds=0.2)

    def like(self, user):
        id = self.pick(self.model.items)
        self.toggle(user, f"/v1/items/{id}/like", self.model.likes, id,
                    self.model.sees_item(user.id, id), odds=0.85)

    def join(self, user):
        group = self.pick(self.model.groups)
        if self.model.groups[group] == user.id:
            self.model.private ^= {group}
            self.call(user, "PATCH", f"/v1/groups/{group}", True,
                      {"visibility": "private" if group in self.model.private else "public"})
        else:
            self.toggle(user, f"/v1/groups/{group}/members/me", self.model.members, group,
                        self.model.sees_group(user.id, group), odds=0.8)

    def comment(self, user):
        id = self.pick(self.model.items)
        if reply := self.call(user, "POST", f"/v1/items/{id}/comments",
                              self.model.sees_item(user.id, id), {"body": "c"}):
            self.model.comments[reply["id"]] = (user.id, id)

    def lists(self, me, other, item, group):
        """For each list: whether it can be opened, and its ids from oldest to newest."""
        m = self.model
        sees, in_group = m.sees_user(me, other), m.sees_group(me, group)
        return {
            "/v1/feed": (True, m.feed(me)),
            f"/v1/users/{other}/items": (sees, m.published(me, lambda i: i.author == other)),
            f"/v1/users/{other}/followers": (sees, m.actors(me, m.follows, other)),
            f"/v1/users/{other}/following":
                (sees, m.targets(m.follows, other, lambda user: m.sees_user(me, user))),
            f"/v1/users/{other}/likes":
                (sees, m.targets(m.likes, other, lambda id: m.sees_item(me, id))),
            f"/v1/users/{other}/groups":
                (sees, m.targets(m.members, other, lambda id: m.sees_group(me, id))),
            f"/v1/items/{item}/likes": (m.sees_item(me, item), m.actors(me, m.likes, item)),
            f"/v1/items/{item}/comments": (m.sees_item(me, item), [
                id for id, (author, on) in m.comments.items()
                if on == item and m.sees_user(me, author)]),
            f"/v1/groups/{group}/items": (in_group, m.published(me, lambda i: i.group == group)),
            f"/v1/groups/{group}/members": (in_group, m.actors(me, m.members, group)),
        }

    def check_item(self, user, row):
        id = row["id"]
        assert (row["liked"], row["like_count"], row["comment_count"]) == (
            (user.id, id) in self.model.likes, sum(t == id for _, t in self.model.likes),
            sum(on == id for _, on in self.model.comments.values()))
        assert row["author"]["following"] == ((user.id, row["author"]["id"]) in self.model.follows)

    def read(self, user):
        lists = self.lists(user.id, self.pick(self.users).id, self.pick(self.model.items),
                           self.pick(self.model.groups))
        path, order = self.pick(lists), self.pick(["newest", "oldest"])
        opens, expected = lists[path]
        if self.call(user, "GET", path, opens):
            rows = user.scroll(path, limit=self.pick([2, 5, 20]), order=order, check=False)
            assert ids(rows) == (expected if order == "oldest" else expected[::-1]), path
            for row in rows:
                if "liked" in row:
                    self.check_item(user, row)

    def scroll_slowly(self, user):
        """One page of a feed at a time, with other moves between the pages."""
        if len(self.scrolls) < 3:
            self.scrolls.append((user, [], set(self.model.feed(user.id)), None))
        user, got, due, cursor = self.scrolls.pop(0)
        page = user.get("/v1/feed", limit=3, cursor=cursor, check=False)
        assert set(ids(page["data"])) <= set(self.model.feed(user.id)) - set(got)
        got += ids(page["data"])
        if page["next"]:
            self.scrolls.append((user, got, due, page["next"]))
        else:
            assert due <= set(got)

    def play(self):
        moves = {self.post: 6, self.edit: 3, self.delete: 1, self.follow: 4, self.block: 2,
                 self.mute: 1, self.like: 5, self.join: 3, self.comment: 3, self.read: 8,
                 self.scroll_slowly: 4}
        self.chance.choices(list(moves), list(moves.values()))[0](self.pick(self.users))
        for user, _, due, _ in self.scrolls:
            due &= set(self.model.feed(user.id))


@pytest.mark.parametrize("seed", [1, 2])
def test_random_use_matches_the_model(stack, seed):
    game = Game(stack, seed)

    for _ in range(700):
        game.play()

    assert len(game.model.items) > 40 and len(game.model.likes) > 20
    for user in game.users:
        profile = user.get("/v1/users/me").json
        assert [profile[name + "_count"] for name in ("follower", "following", "item")] == [
            sum(t == user.id for _, t in game.model.follows),
            sum(a == user.id for a, _ in game.model.follows),
            sum(i.author == user.id and i.published for i in game.model.items.values())]
