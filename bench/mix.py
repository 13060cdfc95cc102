"""A day's mix: 60% home feed, 30% a user's items and 10% posts."""

import json
import random

from .kit import servers, web, world
from .kit.load import Request
from .kit.measure import compare
from .kit.options import Options
from .reads import workloads


def prepare(options: Options) -> None:
    servers.install_peers()
    world.social(options)


def requests_of(options: Options, social: world.Social) -> list[Request]:
    rng = random.Random(5)
    _, pages, feeds = workloads(social, options.spread).values()
    posts = [Request("/v1/items", "POST", token, json.dumps({"title": "New", "body": "Hello."}))
             for token in social.tokens[:world.READERS]]
    requests = rng.choices(feeds, k=30_000) + rng.choices(pages, k=15_000) + posts
    rng.shuffle(requests)
    return requests


def run(options: Options) -> None:
    social = world.social(options)
    requests = requests_of(options, social)
    feeds = [request for request in requests if request.path == "/v1/feed"]

    with (servers.copy_of(options, social.folder) as stack,
          servers.fastify(options, social.folder) as fastify):
        ours = servers.belfry(stack)
        web.check_same_replies(ours, fastify, feeds)
        compare(options, "Mix", [web.contender(options, stack.folder, server, requests,
                                               warm_passes=1) for server in [ours, fastify]])
