"""The figures of the search benchmark, as Markdown."""

import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from search_trials import Result, Trial

BASELINE = "stress"
# A bug that the baseline hits this soon needs no search, and is left out of the ratios.
EASY_RUNS = 100
# The search's clock starts after the first run, so a hit in that run takes 0 s.
LEAST_SECONDS = 0.001

NOTES = f"""\
A miss or an inconclusive trial counts as the runs and seconds that it used, and ">" marks a figure
that is therefore a lower bound. A ratio has "<" if its divisor is one, and "~" if both sides are.
Errors are in no figure. A time below {LEAST_SECONDS} s counts as that."""

Measure = Callable[[Result], float]
MEASURES: list[Measure] = [
    lambda result: max(result.runs, 1),
    lambda result: max(result.search_seconds, LEAST_SECONDS),
    lambda result: max(result.total_seconds, LEAST_SECONDS),
]
RUNS, SEARCH_SECONDS, TOTAL_SECONDS = MEASURES


@dataclass(frozen=True)
class Figure:
    value: float
    is_lower_bound: bool

    def __str__(self) -> str:
        return (">" if self.is_lower_bound else "") + number(self.value)


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def median(figures: Sequence[Figure]) -> Figure:
    """It is exact if it would stay the same however long the misses had gone on."""
    least = statistics.median(figure.value for figure in figures)
    most = statistics.median(math.inf if one.is_lower_bound else one.value for one in figures)
    return Figure(least, most > least)


def mean(figures: Sequence[Figure]) -> Figure:
    value = statistics.fmean(figure.value for figure in figures)
    return Figure(value, any(figure.is_lower_bound for figure in figures))


def geometric_mean(figures: Sequence[Figure]) -> Figure:
    value = statistics.geometric_mean(figure.value for figure in figures)
    return Figure(value, any(figure.is_lower_bound for figure in figures))


def ratio(above: Figure, below: Figure) -> str:
    mark = ["", ">", "<", "~"][above.is_lower_bound + 2 * below.is_lower_bound]
    return mark + number(above.value / below.value)


class Cell:
    """The trials of one test under one strategy."""

    def __init__(self) -> None:
        self.results: list[Result] = []

    def count(self, verdict: str) -> int:
        return sum(result.verdict == verdict for result in self.results)

    def figures(self, measure: Measure) -> list[Figure]:
        measured = [result for result in self.results if result.verdict != "error"]
        return [Figure(measure(result), not result.found) for result in measured]

    def is_hard(self) -> bool:
        runs = [math.inf if one.is_lower_bound else one.value for one in self.figures(RUNS)]
        return bool(runs) and statistics.median(runs) > EASY_RUNS

    def columns(self) -> list[str]:
        found = f"{self.count('fail')}/{len(self.results)}"
        for verdict in ("inconclusive", "error"):
            found += f", {self.count(verdict)} {verdict}" if self.count(verdict) else ""

        if not (runs := self.figures(RUNS)):
            return [found, "-", "-", "-", "-", "-"]
        seconds = [median(self.figures(measure)) for measure in (SEARCH_SECONDS, TOTAL_SECONDS)]
        return [found, *map(str, [median(runs), mean(runs), *seconds]), self.latency()]

    def latency(self) -> str:
        runs = sum(max(result.runs - 1, 0) for result in self.results)
        seconds = sum(result.search_seconds for result in self.results)
        return number(1000 * seconds / runs) if runs else "-"


def markdown(head: list[str], rows: list[list[str]]) -> str:
    rows = [[text.replace("|", r"\|") for text in row] for row in (head, *rows)]
    widths = [max(map(len, column)) for column in zip(*rows)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows)


def summary_columns(cells: list[Cell]) -> list[str]:
    always = sum(cell.count("fail") == len(cell.results) for cell in cells)
    runs = [figures for cell in cells if (figures := cell.figures(RUNS))]
    if not runs:
        return [f"{always}/{len(cells)}", "-", "-"]

    middle = median([median(figures) for figures in runs])
    average = geometric_mean([mean(figures) for figures in runs])
    return [f"{always}/{len(cells)}", str(middle), str(average)]


def ratio_columns(baseline: dict[str, Cell], other: dict[str, Cell]) -> list[str]:
    tests = [test for test in other if baseline[test].is_hard() and other[test].figures(RUNS)]
    if not tests:
        return ["0", "-", "-", "-"]

    def overall(cells: dict[str, Cell], measure: Measure) -> Figure:
        return geometric_mean([median(cells[test].figures(measure)) for test in tests])

    ratios = [ratio(overall(baseline, measure), overall(other, measure)) for measure in MEASURES]
    return [str(len(tests)), *ratios]


def listing(heading: str, trials: list[Trial], verdict: str) -> list[str]:
    lines = [
        f"- {trial.request}: {' '.join(trial.result.detail.split())}"
        for trial in trials
        if trial.result.verdict == verdict
    ]
    return [f"## {heading}", "\n".join(lines)] if lines else []


def table_text(trials: list[Trial], expect_pass: bool) -> str:
    """`trials` has every test under every strategy."""
    cells: dict[str, dict[str, Cell]] = {}
    for trial in trials:
        by_test = cells.setdefault(trial.request.strategy, {})
        by_test.setdefault(trial.request.test, Cell()).results.append(trial.result)

    first = trials[0].request
    caps = f"A trial stops after {first.max_runs:,} runs or {first.timeout:g} s."

    head = ["test", "strategy", "found", "median runs", "mean runs"]
    head += ["median search s", "median total s", "ms a run"]
    tests = cells[first.strategy]
    rows = [[test, name, *cells[name][test].columns()] for test in tests for name in cells]
    parts = ["## Tests", markdown(head, rows), f"{caps}\n{NOTES}"]

    head = ["strategy", "found in every trial", "median of median runs"]
    head += ["geometric mean of mean runs"]
    rows = [[name, *summary_columns(list(cells[name].values()))] for name in cells]
    parts += ["## Strategies", markdown(head, rows)]

    if BASELINE in cells and len(cells) > 1:
        others = [name for name in cells if name != BASELINE]
        rows = [[name, *ratio_columns(cells[BASELINE], cells[name])] for name in others]
        parts += [
            f"## Against {BASELINE}",
            f"Geometric means of {BASELINE}'s median over the strategy's, for the tests whose "
            f"median {BASELINE} trial\ndoes not hit within {EASY_RUNS} runs.",
            markdown(["strategy", "tests", "runs", "search s", "total s"], rows),
        ]

    parts += listing("Errors", trials, "error")
    parts += listing("Inconclusive", trials, "inconclusive")
    parts += listing("Unexpected failures", trials, "fail") if expect_pass else []
    return "\n\n".join(parts) + "\n"
