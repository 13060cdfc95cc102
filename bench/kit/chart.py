"""Draws the first table of docs/performance.md: python3 -m bench.kit.chart >docs/performance.svg"""

import html
import math
from dataclasses import dataclass

from .options import ROOT

WIDTH, LEFT, TOP, ROW = 760, 330, 34, 22
TICKS = [0.5, 1, 2, 5, 10, 20, 50, 100]
COLOURS = {True: "#2b7a4b", False: "#c2571a"}


@dataclass(frozen=True)
class Bar:
    label: str
    ratio: float
    target: float
    met: bool


def read_bars() -> list[Bar]:
    """A row with no path belongs to the one above, and one with no target is left out."""
    page = (ROOT / "docs" / "performance.md").read_text()
    table = page[page.index("| Path |"):].partition("\n\n")[0]
    bars, path = [], ""
    for line in table.splitlines()[2:]:
        named, _, peer, _, ratio, target, met = (cell.strip() for cell in line.split("|")[1:-1])
        path = named or path
        if target:
            bars.append(Bar(f"{path}: {peer}", float(ratio), float(target), met == "yes"))
    return bars


def x_of(ratio: float) -> float:
    share = math.log(ratio / TICKS[0]) / math.log(TICKS[-1] / TICKS[0])
    return round(LEFT + share * (WIDTH - LEFT - 40), 1)


def draw(bar: Bar, y: int) -> str:
    start, end = sorted([x_of(1), x_of(bar.ratio)])
    return (f'<text x="{LEFT - 8}" y="{y + 12}" text-anchor="end">{html.escape(bar.label)}</text>'
            f'<rect x="{start}" y="{y}" width="{max(end - start, 2):.1f}" height="15" '
            f'fill="{COLOURS[bar.met]}"/>'
            f'<path d="M{x_of(bar.target)} {y - 2}v19" stroke="#000" stroke-width="2"/>'
            f'<text x="{max(end, x_of(bar.target)) + 5:.1f}" y="{y + 12}">{bar.ratio:g}x</text>')


def main() -> None:
    bars = read_bars()
    bottom = TOP + ROW * len(bars)
    print(f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 24}" '
          'font-family="sans-serif" font-size="12"><rect width="100%" height="100%" fill="#fff"/>')
    print(f'<text x="{WIDTH // 2}" y="18" text-anchor="middle">Belfry\'s rate over the peer\'s. '
          "A black mark is the target, and an orange bar misses it.</text>")
    for tick in TICKS:
        print(f'<path d="M{x_of(tick)} {TOP - 4}V{bottom}" stroke="#ddd"/>'
              f'<text x="{x_of(tick)}" y="{bottom + 15}" text-anchor="middle">{tick}x</text>')
    for row, bar in enumerate(bars):
        print(draw(bar, TOP + ROW * row))
    print("</svg>")


if __name__ == "__main__":
    main()
