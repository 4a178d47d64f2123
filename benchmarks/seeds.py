"""Zou et al.'s Table 1 and Figure 2 from the latest sweep in ./mlruns, which ran each setting with several seeds.

    python benchmarks/seeds.py FIGURE.png

Every run resamples the same clusters, so the mean over seeds has an interval, and a paired difference from the first
setting.
"""

import sys
from collections import defaultdict

import numpy as np
from matplotlib.figure import Figure

from rsaframe.evaluation.comparison import Comparison
from rsaframe.evaluation.scores import interval
from rsaframe.runs.address import Tracking
from rsaframe.runs.reading import scored_runs
from rsaframe.tracking import Store

runs = scored_runs(Store(Tracking(), existing=True), (), 0)
varied = [name for name in Comparison(runs, ()).differing if name != "seed"]
settings = defaultdict(list)
for run in runs:
    settings[" ".join(run.parameters.get(name, "") for name in varied)].append(run)


def mean(own, metric):
    return np.mean([run.metrics.get(metric, np.nan) for run in own])


def resampled(own):
    return np.mean([run.resamples["auc"] for run in own], axis=0)


def curve(run):
    from mlflow import MlflowClient  # after the store has turned its telemetry off

    points = MlflowClient(Tracking().address).get_metric_history(run.id, "fitness.best")
    values = [point.value for point in sorted(points, key=lambda point: point.step)]
    return np.pad(values, (0, int(run.parameters["balancer.generations"]) - len(values)), "edge")


figure, first = Figure(figsize=(6, 3.4), layout="constrained"), next(iter(settings.values()))
axes = figure.subplots(subplot_kw={"xlabel": "Generation", "ylabel": "AUC"})
print(f"| {' '.join(varied)} | Seeds | Fitness | Test AUC | Difference | Accuracy |")
for name, own in settings.items():
    auc = "{:.3f} ({:.3f} to {:.3f})".format(mean(own, "auc"), *interval(resampled(own)))
    change = mean(own, "auc") - mean(first, "auc"), *interval(resampled(own) - resampled(first))
    cells = [name, len(own), f"{mean(own, 'fitness.best'):.3f}", auc, "{:+.3f} ({:+.3f} to {:+.3f})".format(*change)]
    print("|", " | ".join(map(str, cells)), f"| {mean(own, 'accuracy'):.1%} |")
    if "fitness.best" in own[0].metrics:
        curves = np.array([curve(run) for run in own])
        generations = np.arange(1, curves.shape[1] + 1)
        (line,) = axes.plot(generations, curves.mean(axis=0), label=f"{name}: fitness")
        axes.fill_between(generations, curves.min(axis=0), curves.max(axis=0), color=line.get_color(), alpha=0.15, lw=0)
        axes.axhline(mean(own, "auc"), color=line.get_color(), linestyle="--", label=f"{name}: test chains")
figure.legend(loc="outside right upper", frameon=False)
figure.savefig(sys.argv[1], dpi=110)
