from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC

import rsaframe
from rsaframe import InputError, TrainingSet, fitness
from rsaframe.registry import registry
from rsaframe.svm.gram import Gram
from rsaframe.svm.kernels import Rbf
from rsaframe.svm.machine import Solver
from rsaframe.svm.rows import Dense
from rsaframe.testing import toy_chains


def training_set(n=400, every=5):
    positive, chain = np.arange(n) % every == 0, np.arange(n) // 20
    x = np.random.default_rng(0).normal(size=(n, 5)) + 0.6 * positive[:, None]
    return TrainingSet(positive, chain, chain, Gram.of(Dense(x), Rbf(0.1)), Solver())


def balance(name, training, **options):
    return registry().find("balancer", name).cls(**options).balance(training, np.random.default_rng(0))


@pytest.mark.parametrize(
    ("name", "size"),
    [("undersample", 80), ("ensemble", 80), ("ga", 80), ("pso", 80), ("duplicate", 320), ("ga-over", 320)],
)
def test_samplers_level_the_classes(name, size):
    training = training_set()
    for sample in balance(name, training, **({"generations": 5} if name in ("ga", "pso", "ga-over") else {})):
        assert np.bincount(training.positive[sample.indices]).tolist() == [size, size]
        assert size == 320 or len(set(sample.indices)) == 2 * size


@pytest.mark.parametrize(
    ("options", "weights"), [({}, (2.5, 0.625)), ({"power": 0}, (1, 1)), ({"minority": 3.0}, (3, 1))]
)
def test_class_weights(options, weights):
    (sample,) = balance("class-weight", training_set(), **options)
    assert (sample.positive_weight, sample.negative_weight) == weights


@pytest.mark.parametrize("every", [5, 150, 400])
def test_smote_copes_with_fewer_positives_than_neighbours(every):
    training = training_set(every=every)
    (sample,) = balance("smote", training)
    sides = np.append(training.positive[sample.indices], [] if sample.synthetic is None else sample.synthetic_positive)
    assert sides.mean() == 0.5


@pytest.mark.parametrize("name", ["ga", "ga-over", "pso"])
@pytest.mark.parametrize("kind", ["exact", "surrogate"])
def test_searches_improve_and_never_lose_their_best(name, kind):
    training = training_set(200)
    balance(name, training, fitness=kind, generations=20)
    best = training.curves["fitness.best"]
    assert best[-1] > best[0] and best == sorted(best)
    assert training.notes["fitness"] == kind


def test_a_search_stops_when_it_stalls_or_has_nothing_to_do():
    stalled, level = training_set(), training_set(every=2)
    balance("ga", stalled, crossover=0, mutation=0)
    assert len(stalled.curves["fitness.best"]) == 16
    assert len(balance("ga", level)[0].indices) == len(level) and "level" in level.notes["search"]
    with pytest.raises(InputError, match="two or more homology clusters"):
        balance("ga", training_set(every=400))


def test_fitness_is_the_auc_of_the_real_svm_and_the_surrogate_tracks_it():
    training, rng = training_set(600), np.random.default_rng(1)
    inner, validation = np.arange(400), np.arange(400, 600)
    minority, majority = training.sides(inner)
    subsets = [np.append(minority, rng.choice(majority, len(minority))) for _ in range(30)]
    x, y = training.features(np.arange(600)), training.positive
    expected = [
        roc_auc_score(y[validation], SVC(gamma=0.1).fit(x[s], y[s]).decision_function(x[validation])) for s in subsets
    ]
    for kind in (fitness.Fitness, fitness.SharedKernelFitness):
        assert kind(training, inner, validation)(subsets) == pytest.approx(expected, abs=1e-3)
    surrogate = fitness.SurrogateFitness(training, inner, validation)
    in_steps = np.concatenate([surrogate(subsets[:10]), surrogate(subsets[10:])])
    assert in_steps == pytest.approx(fitness.SurrogateFitness(training, inner, validation)(subsets), abs=1e-3)
    assert spearmanr(in_steps, expected).statistic > 0.6


@pytest.mark.parametrize("name", registry().names("balancer"))
def test_shuffled_labels_give_chance_and_real_ones_do_not(name):
    rng, chains = np.random.default_rng(0), toy_chains(20, 90)
    settings = {"task": "rsa2", "task.threshold": 40, "window": 3, "folds": 3, "kernel.gamma": 0.5, "balancer": name}
    settings |= {"balancer.generations": 8, "balancer.population": 10} if name in ("ga", "ga-over", "pso") else {}
    areas = [chain.asa / rsaframe.surface.maximum_areas(chain.sequence, "rost-sander") for chain in chains]
    shuffled = [
        replace(chain, asa=rng.permutation(own) * rsaframe.surface.maximum_areas(chain.sequence, "rost-sander"))
        for chain, own in zip(chains, areas, strict=True)
    ]
    assert rsaframe.evaluate(shuffled, **settings).metrics["auc"] == pytest.approx(0.5, abs=0.05)
    assert rsaframe.evaluate(chains, **settings).metrics["auc"] > 0.7
