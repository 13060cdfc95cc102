"""Cold reads: each item is asked for once, so no cache has it."""

import random

from .kit import servers, web, world
from .kit.load import Request
from .kit.measure import compare
from .kit.options import Options


def prepare(options: Options) -> None:
    servers.install_peers()
    world.social(options)


def run(options: Options) -> None:
    social = world.social(options)
    requests = [Request(f"/v1/items/{item}") for item in social.items]
    random.Random(3).shuffle(requests)

    with (servers.copy_of(options, social.folder) as stack,
          servers.fastify(options, social.folder) as fastify):
        ours = servers.belfry(stack)
        web.check_same_replies(ours, fastify, requests)
        compare(options, "Cold entity read",
                [web.contender(options, stack.folder, server, requests[web.CHECKED:], once=True)
                 for server in [ours, fastify]])
