"""Each process's memory against its bound, under reads and writes that overflow its cache."""

import random

from .kit import servers, world
from .kit.footprint import BESIDE_THE_CACHE_MB, footprints
from .kit.load import Load, Request
from .kit.options import Options

CACHE_MB = 32


def prepare(options: Options) -> None:
    world.social(options)


def workloads(social: world.Social) -> list[list[Request]]:
    """Records of other sizes take each other's place, and other threads free them."""
    rng = random.Random(6)
    return [
        [Request(f"/v1/items/{item}") for item in social.items],
        [Request(f"/v1/users/{author}/items") for author in social.authors],
        [Request(f"/v1/users/{user}") for user in social.users],
        [Request("/v1/feed", token=token) for token in social.tokens],
        [Request(f"/v1/items/{item}/like", "PUT", rng.choice(social.tokens))
         for item in social.items],
    ]


def run(options: Options) -> None:
    social = world.social(options)
    peaks: dict[str, float] = {}

    with servers.copy_of(options, social.folder, f"[cache]\nmemory = {CACHE_MB}M\n") as stack:
        loads = [Load(stack.folder / f"{number}.requests", stack.port, requests, 64, once=False)
                 for number, requests in enumerate(workloads(social))]
        for load in loads * options.runs:
            load.run(options.seconds)
            latest = footprints(stack)
            peaks = {name: max(peaks.get(name, 0), now.private_mb) for name, now in latest.items()}

    print(f"\n### Memory, with a cache of {CACHE_MB} MB a process\n")
    print("| Process | Private at its peak, MB | Shared, MB |\n|---|--:|--:|")
    for name, peak in peaks.items():
        print(f"| {name} | {peak:.0f} | {latest[name].shared_mb:.0f} |")
    if max(peaks.values()) > CACHE_MB + BESIDE_THE_CACHE_MB:
        raise RuntimeError(f"a process held over {BESIDE_THE_CACHE_MB} MB beside its cache")
