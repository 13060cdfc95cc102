"""Comparing web servers on one list of requests."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .load import Load, Request, fetch
from .measure import Contender
from .options import Options
from .servers import Server

CHECKED = 200


def content(reply: Any) -> Any:
    """Cursors are each server's own affair."""
    return reply.get("data", reply)


def check_same_replies(ours: Server, peer: Server, requests: Sequence[Request]) -> None:
    """The peer builds its replies from the tables by its own code, so each checks the other."""
    sample = requests[:CHECKED]
    for request, a, b in zip(sample, fetch(ours.port, sample), fetch(peer.port, sample)):
        if content(a) != content(b):
            raise RuntimeError(f"the replies to {request.path} differ:\n{a}\n{b}")


def contender(options: Options, scratch: Path, server: Server, requests: Sequence[Request], *,
              connections: int = 32, warm_passes: int = 0, once: bool = False) -> Contender:
    """With `once`, it is an error to run out of requests, since a repeated one would be cheaper."""
    load = Load(scratch / f"{server.port}.requests", server.port, requests, connections, once)
    load.warm(warm_passes)
    return Contender(server.name, functools.partial(load.run, options.seconds),
                     server.own, server.helping)
