"""What each of a stack's roles holds: memory and descriptors."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from harness import Stack

ROLES = ["list", "entity", "push", "admin", "sender", "worker", "transcoder"]

# What a process may hold beside `[cache] memory`: its threads' stacks, arenas, rings and buffers,
# and for a moment the hot set that it is making.
BESIDE_THE_CACHE_MB = 32


@dataclass(frozen=True)
class Footprint:
    private_mb: float
    shared_mb: float  # the host's tables, and code: one copy serves every process
    descriptors: int


def footprint(pid: int) -> Footprint:
    status = Path(f"/proc/{pid}/status").read_text()
    kilobytes = {name: int(size) for name, size in re.findall(r"Rss(\w+):\s+(\d+)", status)}
    return Footprint(kilobytes["Anon"] / 1024, (kilobytes["File"] + kilobytes["Shmem"]) / 1024,
                     len(os.listdir(f"/proc/{pid}/fd")))


def footprints(stack: Stack) -> dict[str, Footprint]:
    return {name: footprint(stack.pid(name)) for name in stack.children()
            if name.split(".")[0] in ROLES}
