"""An SVG bar chart of our speed as a multiple of the fastest peer's, on a logarithmic axis."""

import math
from html import escape

from results import Tier

GROUPS = {
    "train": "training: {}",
    "predict": "prediction: {}",
    "mnist": "MNIST to 98%",
    "logistic": "{}",
}
COLOURS = ("#1f6fb2", "#e0a040")
WIDTH = 720
LEFT = 190
RIGHT = 660
TOP = 44
BAR = 14
GAP = 10

# For each label: the tier's index, our ratio and its target.
Bars = dict[str, list[tuple[int, float, float]]]


def collect(tiers: dict[str, Tier]) -> Bars:
    bars: Bars = {}
    for group, label in GROUPS.items():
        for index, tier in enumerate(tiers.values()):
            for name, result in tier.groups.get(group, {}).items():
                if result.ratio and result.target:
                    bar = (index, result.ratio, result.target)
                    bars.setdefault(label.format(name), []).append(bar)
    return bars


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    size = f'width="{width:.1f}" height="{height:.1f}"'
    return f'<rect x="{x:.1f}" y="{y:.1f}" {size} fill="{colour}"/>'


def legend(titles: list[str]) -> list[str]:
    shapes = []
    x = 20
    for title, colour in [*zip(titles, COLOURS, strict=False), ("Target", "black")]:
        shapes += [box(x, 14, 2 if colour == "black" else 10, 12, colour), text(x + 14, 24, title)]
        x += 40 + 6 * len(title)
    return shapes


def draw(tiers: dict[str, Tier]) -> str | None:
    """Bars start at the peer's speed, so a row that a peer wins points left."""
    bars = collect(tiers)
    if not bars:
        return None
    powers = [math.log2(value) for row in bars.values() for bar in row for value in bar[1:]]
    least, most = math.floor(min(0, *powers)), math.ceil(max(1, *powers))

    def place(ratio: float) -> float:
        return LEFT + (RIGHT - LEFT) * (math.log2(ratio) - least) / (most - least)

    bottom = TOP + sum(BAR * len(row) + GAP for row in bars.values())
    height = bottom + 44
    shapes = [box(0, 0, WIDTH, height, "white"), *legend(list(tiers))]
    for tick in (2.0**power for power in range(least, most + 1)):
        shapes.append(box(place(tick), TOP - 4, 1, bottom - TOP, "#555" if tick == 1 else "#ddd"))
        shapes.append(text(place(tick), bottom + 10, f"{tick:g}x", "middle"))
    caption = "Speed as a multiple of the fastest peer's"
    shapes.append(text((LEFT + RIGHT) / 2, bottom + 32, caption, "middle"))
    y = TOP
    for label, row in bars.items():
        shapes.append(text(LEFT - 10, y + BAR * len(row) / 2 + 3, label, "end"))
        for index, ratio, target in row:
            start, end = sorted((place(1), place(ratio)))
            shapes.append(box(start, y, end - start, BAR - 2, COLOURS[index]))
            shapes.append(box(place(target) - 1, y - 1, 2, BAR, "black"))
            shapes.append(text(max(end, place(target)) + 6, y + BAR - 4, f"{ratio:.2f}x"))
            y += BAR
        y += GAP
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        f'viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="12">'
    )
    return "\n".join([opening, *shapes, "</svg>\n"])
