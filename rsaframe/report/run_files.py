"""The files that a cross-validation leaves: its metrics, predictions and plots."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from rsaframe.evaluation.cross_validation import Evaluation
from rsaframe.io.delimited import as_text, write_rows
from rsaframe.io.files import atomic
from rsaframe.io.table import format_domains
from rsaframe.tasks import labelled, rounded


def write_metrics(folder: Path, metrics: Mapping[str, float]) -> None:
    with atomic(folder / "metrics.json") as path:
        path.write_text(json.dumps(metrics, indent=1) + "\n")


def write_results(folder: Path, evaluation: Evaluation) -> None:
    tables = {"predictions.tsv": _residues(evaluation)}
    if evaluation.predictions[0].domains:
        tables["domains.tsv"] = _domains(evaluation)
    for name, rows in tables.items():
        with atomic(folder / name) as path, path.open("w", encoding="utf-8") as file:
            write_rows(file, rows)
    write_metrics(folder, evaluation.metrics)


def _residues(evaluation: Evaluation) -> Iterator[Sequence[object]]:
    task = evaluation.study.settings.pipeline.task

    def shown(values: np.ndarray) -> list[object]:
        return [
            "" if v != v else task.classes[int(v)] if task.classes else v
            for v in values.astype(float).round(4).tolist()
        ]

    yield [
        "id",
        "position",
        "residue",
        "observed",
        "predicted",
        *(f"score_{name}" for name in task.classes),
        "fold",
        "cluster",
    ]
    for chain, fold, prediction in zip(evaluation.chains, evaluation.folds, evaluation.predictions, strict=True):
        scores = [rounded(column, 4) for column in prediction.scores.T[: len(task.classes)]]
        name, cluster = as_text(chain.id), as_text(str(chain.cluster))
        cells = zip(chain.sequence, shown(task.labels(chain)), shown(prediction.values), *scores, strict=True)
        yield from ([name, position, *row, fold, cluster] for position, row in enumerate(cells, 1))


def _domains(evaluation: Evaluation) -> Iterator[Sequence[object]]:
    yield ["id", "length", "n_domains", "domains", "observed"]
    for chain, prediction in zip(evaluation.chains, evaluation.predictions, strict=True):
        found = prediction.domains or ()
        yield [
            as_text(chain.id),
            len(chain),
            len(found),
            format_domains(found),
            format_domains(chain.domains or ()),
        ]


def write_plots(folder: Path, evaluation: Evaluation) -> None:
    from matplotlib.figure import Figure
    from sklearn.metrics import ConfusionMatrixDisplay, roc_curve

    task = evaluation.study.settings.pipeline.task
    arrays = [np.column_stack([p.values, p.scores]) for p in evaluation.predictions]
    observed, _, rows = labelled(task, evaluation.chains, arrays)
    figures = {
        name: Figure(figsize=(5, 4.2), layout="constrained")
        for name in (("roc", "confusion") if task.classes else ("scatter",))
    }
    if task.classes:
        axes = figures["roc"].subplots()
        for k in range(len(task.classes) == 2, len(task.classes)):
            if 0 < np.mean(observed == k) < 1:
                axes.plot(*roc_curve(observed == k, rows[:, 1 + k])[:2], label=task.classes[k])
        axes.plot([0, 1], [0, 1], ":", color="grey", label="chance")
        axes.set(xlabel="False positive rate", ylabel="True positive rate")
        axes.legend()
        ConfusionMatrixDisplay.from_predictions(
            observed, rows[:, 0], labels=range(len(task.classes)), display_labels=task.classes,
            ax=figures["confusion"].subplots(), cmap="Blues", colorbar=False, values_format="d",
        )  # fmt: skip
    else:
        axes = figures["scatter"].subplots()
        axes.hexbin(observed, rows[:, 0], gridsize=40, bins="log", cmap="Blues")
        axes.set(xlabel="Observed", ylabel="Predicted")
    for name, figure in figures.items():
        figure.savefig(folder / f"{name}.png", dpi=110)
