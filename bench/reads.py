"""Warm reads: an item, a page of a user's items, and the home feed."""

import contextlib
import json
import random

from .kit import parse, servers, web, world
from .kit.load import Request, fetch
from .kit.measure import compare
from .kit.options import Options

# How many of each are asked for. Together they fit the default process tier.
ITEMS = 30_000
AUTHORS = 2000
READERS = 2000


def prepare(options: Options) -> None:
    servers.install_peers()
    world.social(options)
    if options.parse:
        parse.install()


def workloads(social: world.Social, spread: int) -> dict[str, list[Request]]:
    rng = random.Random(2)
    items = world.skewed(rng, social.items[:ITEMS * spread], 50_000 * spread)
    authors = world.skewed(rng, social.authors[:AUTHORS * spread], 10_000 * spread)
    tokens = rng.choices(social.tokens[:READERS * spread], k=10_000 * spread)
    return {
        "Entity read": [Request(f"/v1/items/{item}") for item in items],
        "List page of 20": [Request(f"/v1/users/{author}/items") for author in authors],
        "Home feed, signed in": [Request("/v1/feed", token=token) for token in tokens],
    }


def run(options: Options) -> None:
    social = world.social(options)
    with (servers.copy_of(options, social.folder) as stack,
          servers.fastify(options, social.folder) as fastify):
        ours = servers.belfry(stack)
        for title, requests in workloads(social, options.spread).items():
            if not options.wants(title):
                continue
            web.check_same_replies(ours, fastify, requests)
            reply = json.dumps(fetch(ours.port, requests[:1])[0], separators=(",", ":"))

            with contextlib.ExitStack() as extras:
                ceiling = extras.enter_context(servers.responder(stack, reply))
                contenders = [web.contender(options, stack.folder, server, requests, warm_passes=3)
                              for server in [ours, fastify, ceiling]]
                if options.parse and requests[0].token is None:
                    peer = extras.enter_context(parse.server(stack, requests))
                    translated = list(map(parse.translate, requests))
                    contenders.append(web.contender(options, stack.folder, peer, translated))
                    for _ in range(5):  # warms up its compiler
                        contenders[-1].run()
                compare(options, title, contenders)
            web.check_same_replies(ours, fastify, requests)
