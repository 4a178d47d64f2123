"""Comparisons as tables and as a plot."""

from collections.abc import Sequence
from pathlib import Path

from rsaframe.evaluation.comparison import Comparison, Run
from rsaframe.io.delimited import as_text
from rsaframe.report.tables import Cells


def readable(comparison: Comparison, also: Sequence[str] = ()) -> Cells:
    """`also` names parameters to show even if they do not differ here."""
    names = list(dict.fromkeys([*also, *comparison.differing]))
    rows = [["run", *names, *(h for m in comparison.metrics for h in (m, "difference (95% interval)"))]]
    for run in comparison.runs:
        row = [run.id[:8], *(run.parameters.get(name, "") for name in names)]
        for metric in comparison.metrics:
            change = "{:+.4f} ({:+.4f} to {:+.4f})".format(*comparison.difference(run, metric))
            row += [f"{run.metrics[metric]:.4f}", "reference" if run is comparison.runs[0] else change]
        rows.append(row)
    return rows


def numeric(comparisons: Sequence[Comparison]) -> Cells:
    """One row for each run and metric, for spreadsheets and scripts."""
    names = Comparison([run for comparison in comparisons for run in comparison.runs], ()).differing
    rows = [["run", "reference", *names, "metric", "value", "difference", "low", "high"]]
    for comparison in comparisons:
        for run in comparison.runs:
            start = [
                run.id,
                comparison.runs[0].id,
                *(as_text(run.parameters.get(name, "")) for name in names),
            ]
            for metric in comparison.metrics:
                figures = (run.metrics[metric], *comparison.difference(run, metric))
                rows.append([*start, metric, *(f"{figure:.6f}" for figure in figures)])
    return rows


def write_plot(path: Path, kind: str, comparisons: Sequence[Comparison], between: Sequence[str]) -> None:
    """`between` names the parameters that tell the comparisons apart."""
    from matplotlib.figure import Figure

    heights = [len(comparison.runs) + 2 for comparison in comparisons]
    figure = Figure(figsize=(4 + 2.6 * len(comparisons[0].metrics), 0.35 * sum(heights)), layout="constrained")
    parts = figure.subfigures(len(comparisons), squeeze=False, height_ratios=heights)[:, 0]
    for part, comparison in zip(parts, comparisons, strict=True):
        panels = part.subplots(1, len(comparison.metrics), sharey=True, squeeze=False)[0]
        if between:
            part.suptitle(_described(comparison.runs[0], between), parse_math=False)
        for axes, metric in zip(panels, comparison.metrics, strict=True):
            changes, lows, highs = zip(*(comparison.difference(run, metric) for run in comparison.runs), strict=True)
            axes.axvline(0, color="grey", linestyle=":")
            axes.hlines(range(len(lows)), lows, highs)
            axes.plot(changes, range(len(lows)), "o")
            axes.set_xlabel(f"difference in {metric}")
            axes.locator_params(axis="x", nbins=4)
        # Names often start alike, so a run is labelled by what sets it apart.
        labels = [_described(run, comparison.differing)[:60] or run.id[:8] for run in comparison.runs]
        panels[0].set_yticks(range(len(labels)), labels, parse_math=False)
        panels[0].set_ylim(len(labels) - 0.5, -0.5)
    figure.savefig(path, format=kind, dpi=130)


def _described(run: Run, names: Sequence[str]) -> str:
    return " ".join(f"{name}={run.parameters[name]}" for name in names if name in run.parameters)
