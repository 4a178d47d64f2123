"""The short table that ends a run."""

from collections.abc import Mapping, Sequence

from rsaframe.chain import Chain
from rsaframe.errors import counted
from rsaframe.evaluation.cross_validation import Evaluation
from rsaframe.evaluation.scores import Scores
from rsaframe.registry import GROUPS
from rsaframe.report.tables import plain


def summary(evaluation: Evaluation) -> str:
    chains, values = evaluation.chains, evaluation.study.settings.parameters()
    shown = [name for name in values if name.startswith("task.") and values[name] is not None]
    shown += [name for name in ("window", "svm.C", "kernel.gamma", "seed") if name in values]
    shown += ["svm.solver"] * (values["svm.solver"] != "exact")
    folds = len(set(evaluation.folds))
    lines = [
        " ".join(f"{group}={values[group]}" for group in GROUPS),
        " ".join(f"{name}={values[name]}" for name in shown),
        f"{size_of(chains)}, {counted(len({chain.cluster for chain in chains}), 'cluster')}, "
        + (f"{folds} folds" if folds > 1 else "tested as the split column says"),
        "",
        score_table(evaluation.scores),
    ]
    if "fitness.best" in evaluation.metrics:
        lines.append(
            f"search fitness (AUC on validation chains, not a test score): {evaluation.metrics['fitness.best']:.3f}"
        )
    return "\n".join([*lines, *(f"{name}: {text}" for name, text in evaluation.notes.items())])


def size_of(chains: Sequence[Chain]) -> str:
    return f"{counted(len(chains), 'chain')}, {counted(sum(map(len, chains)), 'residue')}"


def score_table(scores: Scores) -> str:
    metrics = scores.metrics
    baselines = list(dict.fromkeys(name.split(".")[1] for name in metrics if name.startswith("baseline.")))
    rows = [["metric", "score", "95% interval", *(f"{name} baseline" for name in baselines)]]
    for name in filter(metrics.__contains__, scores.resamples):
        bounds = " to ".join(filter(None, (_figure(metrics, f"{name}.{end}") for end in ("low", "high"))))
        rivals = [_figure(metrics, f"baseline.{baseline}.{name}") for baseline in baselines]
        rows.append([name, _figure(metrics, name), bounds, *rivals])
    return plain(rows)


def _figure(metrics: Mapping[str, float], name: str) -> str:
    return f"{metrics[name]:.3f}" if name in metrics else ""
