"""
A crowd, made in SQL, with two users in its midst: one of whom everything is large, and one of whom
it is small. test_plans.py and the benchmark `corners` take tour_kit.py through it.
"""

import hashlib
import time
from dataclasses import dataclass

from harness import media, wait_until
from push_kit import finish, submit

SECOND = 1_000_000


@dataclass(frozen=True)
class Sizes:
    crowd: int  # followers, likes, members, subscribers and phones
    many: int  # items, comments, replies, notices, reports and pushes; half the blockers
    most: int  # of what a user can have only so many of: follows, groups, blocks, mutes and topics
    phones: int  # of the user's own


SMALL = Sizes(crowd=10, many=10, most=10, phones=1)


def first_id(kind):
    """Above the ids that Belfry gives out, and below 2^53."""
    return (17 << 48) + (kind << 32)


USER, ITEM = first_id(1), first_id(2)  # of the crowd


def device_id(number):
    return f"phone-{number}"


def device_token(name):
    return hashlib.sha256(name.encode()).hexdigest()


def topic_key(expression):
    """topic_key() in SQL."""
    return f"CAST(CONV(HEX(REVERSE(UNHEX(LEFT(SHA2({expression}, 256), 16)))), 16, 10) " \
           "AS UNSIGNED) | 1 << 63"


class Filler:
    """Inserts rows whose columns are expressions of `n`, which counts from 0."""

    def __init__(self, stack, count):
        self.cursor = stack.connect().cursor()
        self.began = int(time.time() - 86400) * SECOND
        self.time = f"{self.began} + n * 1000"
        self.run("CREATE TABLE numbers (n BIGINT PRIMARY KEY)")
        self.run("INSERT INTO numbers VALUES (0)")
        for power in range(count.bit_length()):
            self.run(f"INSERT INTO numbers SELECT n + {1 << power} FROM numbers "
                     f"WHERE n + {1 << power} < {count}")

    def run(self, statement):
        self.cursor.execute(statement)
        return self.cursor.fetchall()

    def add(self, table, count, /, **columns):
        self.run(f"INSERT INTO {table} ({', '.join(f'`{name}`' for name in columns)}) "
                 f"SELECT {', '.join(map(str, columns.values()))} FROM numbers WHERE n < {count}")

    def tie(self, table, count, actor, target):
        self.add(table, count, actor=actor, target=target, created_at=self.time)

    def items(self, count, first, author, group=0):
        self.add("items", count, id=f"{first} + n", author_id=author, group_id=group,
                 title="CONCAT('Episode ', n)", title_key="CONCAT('episode ', n)",
                 body="REPEAT('Some words. ', 15)", state=3, published_at=self.time,
                 created_at=self.time)
        for source in [author, f"1 + ({first} + n) % 8", *([group] if group else [])]:
            self.add("postings", count, source=source, published_at=self.time,
                     item_id=f"{first} + n")

    def comments(self, count, first, item, author, parent=0):
        self.add("comments", count, id=f"{first} + n", item_id=item, thread_id=parent or item,
                 parent_id=parent, author_id=author, body="'Well said.'", created_at=self.time)

    def devices(self, count, name, user):
        self.add("devices", count, owner=user, device_id=name, user_id=user, session_id=0,
                 push_enabled=1, provider="'apns'", token=f"SHA2({name}, 256)",
                 token_key=f"UNHEX(LEFT(SHA2(SHA2({name}, 256), 256), 32))", token_state=0,
                 token_lost_at=0, platform="'ios'", app_version="''", os_version="''",
                 locale="'en'", timezone="''", tags="''", bound_at=self.time, owned_at=self.time,
                 created_at=self.time)

    def jobs(self, count, first, subject, direct):
        """Finished pushes that reached nobody, each to a user or to a user's followers."""
        self.add("push_jobs", count, id=f"{first} + n", origin=1 if direct else 2, shard="n % 4",
                 category="'update'", audience=0 if direct else 4, listed=int(direct),
                 source=0 if direct else subject, message="""'{"title": "Hello"}'""",
                 ttl=SECOND, **dict.fromkeys(
                     ["created_at", "due_at", "started_at", "finished_at"], self.time))
        self.add("push_subjects", count, subject=subject, kind=0 if direct else 1,
                 created_at=self.time, job_id=f"{first} + n")

    def close(self):
        self.run("DROP TABLE numbers")
        self.cursor.connection.close()


def add_crowd(fill, sizes):
    """The first of them follow, and the rest block. The very first also post."""
    author = f"{USER} + n % {sizes.most}"
    fill.add("users", sizes.crowd + 2 * sizes.many, id=f"{USER} + n", external_id="n",
             handle="CONCAT('user', n)", handle_key="CONCAT('user', n)", name="CONCAT('User ', n)",
             created_at=fill.time, following_count=f"n < {sizes.crowd}",
             group_count=f"n < {sizes.crowd}", block_count=f"n >= {sizes.crowd}")
    fill.devices(sizes.crowd, "CONCAT('phone-', n)", f"{USER} + n")
    fill.items(sizes.many, ITEM, author)
    fill.jobs(sizes.many, first_id(3), author, direct=False)
    fill.add("audit_entries", sizes.many, id=f"{first_id(4)} + n", created_at=fill.time,
             operator="'admin'", action="'ban'", status=204)
    fill.add("push_audiences", sizes.most, name="CONCAT('saved-', n)", updated_at=fill.time,
             definition="""'{"all": true}'""")


def add_ties(fill, sizes, cast, groups, outsiders):
    """Each limit is left with room for a few more."""
    user, few = cast["user"], sizes.most - 5
    fill.tie("follows", sizes.crowd, f"{USER} + n", user)
    fill.tie("members", sizes.crowd, f"{USER} + n", cast["group"])
    fill.tie("likes", sizes.crowd, f"{USER} + n", cast["item"])
    fill.add("user_groups", few, id=f"{groups} + n", owner_id=user, name="CONCAT('Show ', n)",
             created_at=fill.time, member_count=1)
    fill.tie("members", few, user, f"{groups} + n")
    for each in user, cast["stranger"]:
        fill.tie("follows", few, each, f"{USER} + n")
        fill.tie("likes", sizes.many, each, f"{ITEM} + n")
        fill.tie("blocks", few, each, f"{outsiders} + n")
        fill.tie("mutes", few, each, f"{outsiders} + n")
    if sizes != SMALL:
        fill.tie("blocks", 2 * sizes.many, f"{outsiders} + n", user)
        fill.run(f"UPDATE users SET last_group_id = {groups} "
                 f"WHERE id BETWEEN {USER} AND {USER + sizes.many}")


def add_content(fill, sizes, cast, ids):
    user, item, first_comment = cast["user"], cast["item"], cast["comments"][0]
    fill.items(sizes.many, item, user, cast["group"])
    fill.comments(sizes.many, first_comment, item, f"IF(n < 2, {user}, {USER} + n)")
    fill.comments(sizes.many, next(ids), item, user, parent=first_comment)
    fill.comments(sizes.many, next(ids), item, f"{USER} + n", parent=cast["comments"][1])
    fill.add("reports", sizes.many, id=f"{next(ids)} + n", reporter_id=f"{USER} + n", kind=1,
             subject_id=item, created_at=fill.time)

    # The newest rows are full of likes, and the older ones have a follow each.
    full, single = next(ids), next(ids)
    fill.add("inbox_rows", -(-sizes.many // 1000), id=f"{full} + n", user_id=user, kind=1,
             item_id=item, created_at=f"{fill.time} + {3600 * SECOND}")
    fill.add("inbox_notices", sizes.many, actor=f"{USER} + n", cause=item,
             row_id=f"{full} + n DIV 1000", created_at=fill.time)
    fill.add("inbox_rows", sizes.many, id=f"{single} + n", user_id=user, kind=0, item_id=0,
             created_at=fill.time)
    fill.add("inbox_notices", sizes.many, actor=f"{USER} + n", cause=user,
             row_id=f"{single} + n", created_at=fill.time)


def add_push_data(fill, sizes, cast, ids):
    user, topic = cast["user"], f"'{cast['topic']}'"
    fill.devices(sizes.phones, f"CONCAT('{user}-', n)", user)
    fill.add("device_moves", sizes.many, owner=f"IF(n % 2, {user}, {USER} + n)",
             moved_at=fill.time, device_id=f"'{user}-0'", kind=1, shard="n % 8")
    fill.add("subscriptions", sizes.crowd, actor=f"{USER} + n", target=topic_key(topic),
             topic=topic, created_at=fill.time)
    fill.add("subscriptions", min(sizes.most, 2000) - 5, actor=user, created_at=fill.time,
             target=topic_key("CONCAT('topic-', n)"), topic="CONCAT('topic-', n)")
    fill.jobs(sizes.many, next(ids), user, direct=True)


def add_cast(stack, fill, sizes, name, kinds, outsiders):
    """A user with all that is theirs, and a stranger who follows and likes as much."""
    owner, ids = stack.signup(name), map(first_id, kinds)
    comments = next(ids)
    cast = {"name": name, "user": owner.id, "stranger": stack.signup(f"{name}-stranger").id,
            "item": next(ids), "group": next(ids), "comments": [comments, comments + 1],
            "topic": name, "upload": media.ready_media(owner, media.picture()),
            "middle": (fill.began + sizes.many * 500) / SECOND}
    add_ties(fill, sizes, cast, cast["group"], outsiders)
    add_content(fill, sizes, cast, ids)
    add_push_data(fill, sizes, cast, ids)
    return cast


def recount(fill, sizes, casts):
    """Only the rows whose counts were not given as they were made."""
    def count(table, column):
        return f"(SELECT COUNT(*) FROM {table} s WHERE s.{column} = t.id)"

    posted = (f"item_count = {count('postings', 'source')}, last_item_at = "
              "(SELECT COALESCE(MAX(published_at), 0) FROM postings s WHERE s.source = t.id)")
    fill.run(f"UPDATE users t SET follower_count = {count('follows', 'target')}, "
             f"following_count = {count('follows', 'actor')}, {posted}, "
             f"group_count = {count('members', 'actor')}, mute_count = {count('mutes', 'actor')}, "
             f"block_count = {count('blocks', 'actor')} WHERE id < {USER + sizes.most}")
    fill.run(f"UPDATE user_groups t SET member_count = {count('members', 'target')}, {posted}")
    fill.run(f"UPDATE items t SET like_count = {count('likes', 'target')}, "
             f"comment_count = {count('comments', 'item_id')}")
    for cast, each in casts:
        fill.run(f"UPDATE comments SET reply_count = {each.many} "
                 f"WHERE id IN {tuple(cast['comments'])}")
    fill.run("INSERT INTO push_tallies SELECT 0, 0, COUNT(*) FROM devices")
    fill.run("INSERT INTO push_tallies SELECT target, 0, COUNT(*) FROM subscriptions "
             "GROUP BY target")


def send_pushes(stack, cast, sizes):
    """Through the sender, since only that writes a ledger."""
    audiences = {"broadcast": {"followers_of": cast["user"]},
                 "listed_push": {"devices": [*map(device_id, range(sizes.many))]},
                 "push": {"users": [cast["user"]]}}
    for name, audience in audiences.items():
        cast[name] = finish(stack, submit(stack, audience), timeout=1800)["id"]


def populate(stack, sizes):
    """Returns the small cast and the large one, as plain data."""
    fill = Filler(stack, sizes.crowd + 2 * sizes.many)
    add_crowd(fill, sizes)
    casts = [(add_cast(stack, fill, each, name, range(kind, kind + 20), USER + sizes.crowd), each)
             for name, each, kind in [("small", SMALL, 20), ("large", sizes, 40)]]
    recount(fill, sizes, casts)
    fill.close()
    forget_cache(stack)
    for cast, each in casts:
        send_pushes(stack, cast, each)
    return [{**cast, "listed": each.many} for cast, each in casts]


def forget_cache(stack):
    """A host that finds itself far behind the event log drops both tiers."""
    name = str(time.monotonic_ns())
    stack.sql("UPDATE users SET name = %s WHERE id = %s", name, USER)
    stack.sql("UPDATE event_writers SET head = head + 100000 WHERE id = 0")
    wait_until(lambda: stack.anonymous.get(f"/v1/users/{USER}", check=False)["name"] == name)
