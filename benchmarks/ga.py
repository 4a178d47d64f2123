"""The GA's fitness: the exact one beside refitting scikit-learn's SVC, and the surrogate beside the exact one.

python benchmarks/ga.py
"""

import time
from dataclasses import replace

import numpy as np
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC

import rsaframe
from rsaframe.fitness import SurrogateFitness, exact_fitness
from rsaframe.parallel import single_threaded_blas
from rsaframe.settings import resolve
from rsaframe.svm.gram import Gram
from rsaframe.svm.rows import Dense

settings = resolve({"task": "rsa2", "task.threshold": 5})
pipeline, chains = settings.pipeline, settings.dataset.load().chains
windows = pipeline.windows(chains)
labels = np.concatenate([pipeline.task.labels(chain) for chain in chains])
known = np.flatnonzero(~np.isnan(labels))
x, y = windows.take(known) * windows.feature_weights(), labels[known] == 1
rng = np.random.default_rng(0)

for size in (1000, 4000):
    rows = np.arange(size * 4 // 3)
    training = rsaframe.TrainingSet(y[rows], rows, rows, Gram.of(Dense(x[rows]), pipeline.kernel), pipeline.solver)
    inner, validation = rows[:size], rows[size:]
    minority, majority = training.sides(inner)
    subsets = [np.append(minority, rng.choice(majority, len(minority), replace=False)) for _ in range(200)]
    rates, scores = {}, {}
    for name, kind in (("exact", exact_fitness), ("surrogate", SurrogateFitness)):
        kind(training, inner, validation)(subsets[:2])  # imports are not timed
        start = time.perf_counter()
        with single_threaded_blas():
            fitness = kind(training, inner, validation)
            scores[name] = np.concatenate([fitness(subsets[k : k + 40]) for k in range(0, 200, 40)])
        rates[name] = 200 / (time.perf_counter() - start)
    start = time.perf_counter()
    refitted = [
        roc_auc_score(y[validation], SVC(gamma=0.01).fit(x[s], y[s]).decision_function(x[validation]))
        for s in subsets[:10]
    ]
    peer = 10 / (time.perf_counter() - start)
    print(
        f"{size} candidates, subsets of {len(subsets[0])}: evaluations a second {rates['exact']:.0f} exact "
        f"({rates['exact'] / peer:.0f}x), {rates['surrogate']:.0f} surrogate, {peer:.1f} scikit-learn; "
        f"exact within {np.abs(scores['exact'][:10] - refitted).max():.5f}; "
        f"Spearman of surrogate and exact {spearmanr(scores['exact'], scores['surrogate']).statistic:.2f}",
        flush=True,
    )

split = [replace(chain, split="train" if k < 16 else "test") for k, chain in enumerate(chains)]
for options in ({"name": "undersample"}, {"name": "ga", "fitness": "exact"}, {"name": "ga", "fitness": "surrogate"}):
    runs = [rsaframe.evaluate(split, task=pipeline.task, balancer=options, seed=seed).metrics for seed in range(3)]
    print(
        options,
        {name: round(float(np.mean([run.get(name, np.nan) for run in runs])), 4) for name in ("fitness.best", "auc")},
    )
