"""What the command line says, and where things are."""

from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BELFRY = ROOT / "build" / "belfry"

# Generated data and installed peers, kept between runs. Git ignores it.
KEPT = ROOT / "build-bench"


@dataclass(frozen=True)
class Options:
    users: int
    devices: int
    crowd: int
    edges: Path | None
    spread: int
    runs: int
    seconds: int
    minutes: float
    only: str
    settings: Path | None
    parse: bool
    profile: bool

    def wants(self, title: str) -> bool:
        return self.only.lower() in title.lower()
