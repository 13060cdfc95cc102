"""Users who keep every pool busy while a test breaks things, and who forgive no failure."""

import threading
from concurrent.futures import ThreadPoolExecutor

from .stack import unique
from .wait import wait_until


class Crowd:
    """At the end of its block, each post that was answered must be stored exactly once."""

    def __init__(self, entrance, users):
        self.entrance, self.users = entrance, users
        self.posted = {user.id: [] for user in users}
        self.over = threading.Event()
        self.threads = ThreadPoolExecutor(len(users))

    def _act(self, user, title):
        made = user.post("/v1/items", {"title": title, "url": "https://media.example.test/a.mp3"},
                         check=False).expect(201)
        asking = {"headers": {"Belfry-Seen": made.headers["Belfry-Seen"]}, "check": False}

        assert user.get("/v1/users/me/items", limit=1, **asking)["data"][0]["id"] == made["id"]
        user.get(f"/v1/items/{made['id']}/play", **asking).expect(302)
        user.put(f"/v1/items/{made['id']}/like", **asking).expect()
        user.put(f"/v1/devices/phone-{user.id}", {"push_enabled": False, "tags": [title]},
                 **asking).expect(200)

    def _keep_acting(self, user):
        while not self.over.is_set():
            self._act(user, title := unique())
            self.posted[user.id].append(title)

    def go_on(self):
        """Returns once each user has begun and ended another round."""
        goals = {user: len(titles) + 2 for user, titles in self.posted.items()}
        wait_until(lambda: any(thread.done() for thread in self.running)
                   or all(len(self.posted[user]) >= goal for user, goal in goals.items()),
                   "another round of requests", timeout=60)
        for thread in self.running:
            assert not thread.done(), thread.result()

    def __enter__(self):
        self.running = [self.threads.submit(self._keep_acting, user) for user in self.users]
        return self

    def __exit__(self, failure, *_):
        self.over.set()
        self.threads.shutdown()
        if failure:
            return
        for thread in self.running:
            thread.result()
        for user, titles in self.posted.items():
            stored = self.entrance.sql("SELECT title, like_count FROM items WHERE author_id = %s",
                                       user)
            assert sorted(stored) == sorted((title, 1) for title in titles)
