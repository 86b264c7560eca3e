"""The plot of the search benchmark, as SVG: bugs found against runs and against seconds."""

import math
from dataclasses import dataclass
from xml.sax.saxutils import escape

from search_table import RUNS, SEARCH_SECONDS, Measure
from search_trials import Trial

# Okabe and Ito's colours, which colour-blind readers can tell apart. Dashes show lines that meet.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]
DASHES = ["none", "8 4", "2 3", "10 3 2 3"]

WIDTH, HEIGHT = 1040, 400
PANEL_WIDTH, PANEL_STEP = 350, 430
LEFT, TOP, BOTTOM = 65, 25, 340
LEGEND_LEFT = LEFT + PANEL_STEP + PANEL_WIDTH + 30
MOST_TICKS = 10


@dataclass(frozen=True)
class Axes:
    left: float
    # The powers of ten at the two ends.
    low: int
    high: int
    tests: int

    def x(self, value: float) -> float:
        return self.left + PANEL_WIDTH * (math.log10(value) - self.low) / (self.high - self.low)

    def y(self, bugs: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * bugs / self.tests


def text(x: float, y: float, words: str, anchor: str = "middle", turn: int = 0) -> str:
    place = f"translate({x:.1f} {y:.1f}) rotate({turn})"
    return f'<text transform="{place}" text-anchor="{anchor}">{escape(words)}</text>'


def rule(path: str, colour: str = "#ddd") -> str:
    return f'<path d="{path}" fill="none" stroke="{colour}"/>'


def line(path: str, index: int) -> str:
    return (
        f'<path d="{path}" fill="none" stroke="{COLOURS[index % len(COLOURS)]}" stroke-width="2" '
        f'stroke-dasharray="{DASHES[index % len(DASHES)]}"/>'
    )


def frame(axes: Axes, label: str) -> list[str]:
    parts = []
    for power in range(axes.low, axes.high + 1):
        x = axes.x(10.0**power)
        parts.append(rule(f"M{x:.1f} {TOP}V{BOTTOM}"))
        parts.append(text(x, BOTTOM + 18, f"{10.0**power:,.{max(-power, 0)}f}"))

    for bugs in range(0, axes.tests + 1, math.ceil(axes.tests / MOST_TICKS)):
        parts.append(rule(f"M{axes.left} {axes.y(bugs):.1f}h{PANEL_WIDTH}"))
        parts.append(text(axes.left - 8, axes.y(bugs) + 4, str(bugs), "end"))

    upright = f"bugs found of {axes.tests} (mean over seeds)"
    return parts + [
        rule(f"M{axes.left} {TOP}V{BOTTOM}h{PANEL_WIDTH}", "#444"),
        text(axes.left + PANEL_WIDTH / 2, BOTTOM + 42, label),
        text(axes.left - 38, (TOP + BOTTOM) / 2, upright, turn=-90),
    ]


def steps(axes: Axes, trials: list[Trial], measure: Measure) -> str:
    seeds = len({trial.request.seed for trial in trials})
    hits = sorted(measure(trial.result) for trial in trials if trial.result.found)

    path = f"M{axes.left} {BOTTOM}"
    for count, value in enumerate(hits, 1):
        path += f"H{axes.x(value):.1f}V{axes.y(count / seeds):.1f}"
    return path + f"H{axes.left + PANEL_WIDTH}"


def plot_text(trials: list[Trial]) -> str:
    strategies = list(dict.fromkeys(trial.request.strategy for trial in trials))
    tests = len({trial.request.test for trial in trials})
    measured = [trial.result for trial in trials if trial.result.verdict != "error"]

    parts = []
    for panel, (label, measure) in enumerate([("runs", RUNS), ("search seconds", SEARCH_SECONDS)]):
        powers = [math.log10(measure(result)) for result in measured] or [0]
        low = math.floor(min(powers))
        axes = Axes(LEFT + panel * PANEL_STEP, low, max(math.ceil(max(powers)), low + 1), tests)

        parts += frame(axes, f"{label} (log scale)")
        for index, strategy in enumerate(strategies):
            own = [trial for trial in trials if trial.request.strategy == strategy]
            parts.append(line(steps(axes, own, measure), index))

    for index, strategy in enumerate(strategies):
        y = TOP + 10 + 22 * index
        parts.append(line(f"M{LEGEND_LEFT} {y}h34", index))
        parts.append(text(LEGEND_LEFT + 42, y + 4, strategy, "start"))

    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}" '
        f'viewBox="0 0 {WIDTH} {HEIGHT}" font-family="sans-serif" font-size="13">'
    )
    background = f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>'
    return "\n".join([opening, background, *parts, "</svg>\n"])
