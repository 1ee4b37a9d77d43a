"""Draws each case's ratios as bars on a logarithmic scale."""

import math
from html import escape

from benchmark.results import BEST, Results

WIDTH, LEFT, RIGHT, TOP, ROW = 760, 200, 700, 84, 22
COLOURS = ["#9ecae1", "#08519c"]


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{colour}"/>'


def draw(results: Results) -> str:
    """Shows the first of the other stacks and, if there are several, the fastest of them in each case."""
    others = [stack for stack in results.stacks if results.mean(stack)]
    legends = {others[0]: others[0]} | ({BEST: f"the fastest of {', '.join(others)}"} if len(others) > 1 else {})
    series = [results.ratios(stack) | {"geometric mean": results.mean(stack) or 1} for stack in legends]
    labels = list(series[-1])
    octaves = [math.log2(ratio) for ratios in series for ratio in ratios.values()]
    least, most = math.floor(min(*octaves, 0) - 0.2), math.ceil(max(*octaves, 1))
    bottom = TOP + ROW * len(labels)

    def x_of(ratio: float) -> float:
        return LEFT + (RIGHT - LEFT) * (math.log2(ratio) - least) / (most - least)

    parts = [box(0, 0, WIDTH, bottom + 12, "white")]
    parts.append(text(12, 22, "How many times as fast Yuba is as", 'font-size="15" font-weight="bold"'))
    for index, legend in enumerate(legends.values()):
        parts += [box(12, 31 + 16 * index, 18, 10, COLOURS[index]), text(36, 40 + 16 * index, legend)]
    for octave in range(least, most + 1):
        x = x_of(2.0**octave)
        parts.append(box(x - 0.5, TOP - 4, 1, bottom - TOP + 4, "#e2e2e2" if octave else "black"))
        parts.append(text(x, TOP - 9, f"{2.0**octave:g}", 'text-anchor="middle"'))

    thickness = (ROW - 4) / len(series)
    for row, label in enumerate(labels):
        top = TOP + ROW * row
        parts.append(text(12, top + 13, label, 'font-weight="bold"' if label == labels[-1] else ""))
        for index, ratios in enumerate(series):
            if label not in ratios:
                continue
            start, end = sorted([x_of(1), x_of(ratios[label])])
            y = top + thickness * index
            parts.append(box(start, y, end - start, thickness, COLOURS[index]))
            parts.append(text(end + 4, y + thickness / 2 + 3, f"{ratios[label]:.2f}", 'font-size="9"'))
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 12}"'
    return "\n".join([f'{head} font-family="sans-serif" font-size="12">', *parts, "</svg>\n"])
