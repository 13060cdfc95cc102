"""Durable writes from 64 clients: bind, like, follow and comment."""

import json
import random
from collections.abc import Callable

from .kit import servers, web, world
from .kit.load import Request
from .kit.measure import compare
from .kit.options import Options

# Enough for this many a second, since none is sent twice.
MOST_A_SECOND = 30_000


def prepare(options: Options) -> None:
    servers.install_peers()
    world.social(options)


def workloads(social: world.Social, count: int) -> dict[str, tuple[str, Callable[[int], Request]]]:
    """For each title, the table that grows and the request with a given number."""
    rng = random.Random(4)
    tokens = rng.choices(social.tokens, k=count)
    items = world.skewed(rng, social.items, count)
    strangers = set(social.users) - set(social.readers)
    users = rng.choices(sorted(strangers), k=count)

    def bind(n: int) -> Request:
        body = {"provider": "apns", "token": world.device_token(n), "platform": "ios"}
        return Request(f"/v1/devices/phone-{n}", "PUT", tokens[n], json.dumps(body))

    return {
        "Like": ("likes", lambda n: Request(f"/v1/items/{items[n]}/like", "PUT", tokens[n])),
        "Follow": ("follows", lambda n: Request(f"/v1/users/{users[n]}/follow", "PUT", tokens[n])),
        "Comment": ("comments", lambda n: Request(f"/v1/items/{items[n]}/comments", "POST",
                                                  tokens[n], '{"body":"Well said, and thanks."}')),
        "Bind a new device": ("devices", bind),
    }


def run(options: Options) -> None:
    social = world.social(options)
    count = MOST_A_SECOND * options.seconds * (options.runs + options.profile + 1)

    with (servers.copy_of(options, social.folder) as stack,
          servers.fastify(options, social.folder) as fastify):
        both = [servers.belfry(stack), fastify]
        feeds = [Request("/v1/feed", token=token) for token in social.tokens]
        for server in both:  # those who write have opened the app before
            web.contender(options, stack.folder, server, feeds, warm_passes=3)

        for title, (table, request) in workloads(social, count).items():
            if not options.wants(title):
                continue
            requests = list(dict.fromkeys(map(request, range(count))))
            contenders = [web.contender(options, stack.folder, server, requests, connections=64,
                                        once=True) for server in both]
            for contender in contenders:  # opens connections, and warms up the peer's compiler
                contender.run()
            before = stack.sql_value(f"SELECT COUNT(*) FROM {table}")
            answered = compare(options, title, contenders)

            # A few random follows existed already.
            stored = stack.sql_value(f"SELECT COUNT(*) FROM {table}") - before
            if stored < 0.99 * answered:
                raise RuntimeError(f"{answered} writes were answered, and {stored} stored")
