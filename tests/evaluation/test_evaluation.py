from dataclasses import dataclass, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference
from sklearn.svm import SVC

import rsaframe
from rsaframe import Chain, InputError
from rsaframe.evaluation import metrics
from rsaframe.evaluation.cross_validation import cross_validate
from rsaframe.evaluation.splits import folds_of, inner_fold
from rsaframe.settings import resolve
from rsaframe.study import Study
from rsaframe.testing import toy_chains

CHAINS = toy_chains()
SMALL = {"folds": 3, "window": 3}


@given(st.integers(0, 10**6), st.sampled_from([60, 6000]))
def test_weighted_metrics_match_scikit_learn(seed, n):
    rng = np.random.default_rng(seed)
    observed, predicted, chain = np.arange(n) % 3, rng.integers(3, size=n), rng.integers(6, size=n)
    scores, weights = (rng.normal(size=n) + observed).round(1 if n < 100 else 9), rng.integers(1, 4, (1, 6)) * 1.0
    each = {"sample_weight": weights[0, chain]}
    counts = metrics.confusion(observed, predicted, 3, chain, weights)
    area, precision = metrics.ranking(observed == 2, scores, chain, weights)
    assert metrics.mcc(counts)[0] == pytest.approx(reference.matthews_corrcoef(observed, predicted, **each))
    assert metrics.recalls(counts).mean() == pytest.approx(
        reference.balanced_accuracy_score(observed, predicted, **each)
    )
    assert area[0] == pytest.approx(reference.roc_auc_score(observed == 2, scores, **each), abs=2e-5)
    assert precision[0] == pytest.approx(reference.average_precision_score(observed == 2, scores, **each), abs=1e-3)
    assert metrics.auc_of_columns(observed == 2, scores[:, None])[0] == pytest.approx(
        reference.roc_auc_score(observed == 2, scores)
    )
    assert metrics.pearson(observed, scores, chain, np.ones((1, 6)))[0] == pytest.approx(
        np.corrcoef(observed, scores)[0, 1]
    )


@given(st.lists(st.tuples(st.integers(0, 11), st.integers(1, 300)), min_size=1, max_size=40), st.integers(0, 99))
def test_no_cluster_straddles_a_fold(shapes, seed):
    chains = [
        Chain(str(k), "A" * length, cluster=str(cluster))
        for k, (cluster, length) in enumerate([*shapes, (20, 5), (21, 5), (22, 5), (23, 5)])
    ]
    folds = folds_of(chains, 3, seed)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(len(chains)))
    for fold in (*folds, inner_fold(chains, folds[0], seed)):
        assert len(fold.test) and not {chains[k].cluster for k in fold.train} & {chains[k].cluster for k in fold.test}


def test_a_fold_equals_scikit_learn_on_hand_built_windows():
    result = rsaframe.evaluate(CHAINS, task="rsa2", descriptor="none", **SMALL)
    rows, task = [], result.study.settings.pipeline.task
    for chain in result.chains:
        units = [[*(np.clip(scores, -7, 7) + 7) / 14, 0] for scores in chain.profile]
        padded = np.array([[0] * 20 + [1], *units, [0] * 20 + [1]])
        weights = np.array([[np.exp(-(z**2) / 100) + 1] * 20 + [1] for z in (-1, 0, 1)])
        rows += [(padded[k : k + 3] * weights).ravel() for k in range(len(chain))]
    x, y = np.array(rows), np.concatenate([task.labels(chain) for chain in result.chains])
    test = np.repeat(result.folds, [len(chain) for chain in result.chains]) == "fold2"
    expected = SVC(gamma=0.01, class_weight="balanced").fit(x[~test], y[~test]).decision_function(x[test])
    assert np.abs(np.concatenate([p.margins[:, 0] for p in result.predictions])[test] - expected).max() < 0.01
    assert result.metrics["fold2.auc"] == pytest.approx(reference.roc_auc_score(y[test], expected), abs=1e-3)
    assert result.metrics["auc.low"] < result.metrics["auc"] < result.metrics["auc.high"]


@dataclass(frozen=True)
class LabelMean:
    """Learns from labels, and so would show any leak."""

    mean: float = rsaframe.state(0.0)

    def fit(self, chains, labels):
        return replace(self, mean=float(np.mean(np.concatenate(labels))))

    def describe(self, chains, window):
        assert all(chain.asa is None for chain in chains)
        return [np.arange(len(chain))[:, None] % 2 * self.mean * 9 for chain in chains]


@pytest.mark.parametrize(
    "settings",
    [
        {"balancer": "ga", "balancer.generations": 3},
        {"descriptor": LabelMean()},
        {"tune.C": [0.01, 1]},
        {"svm.solver": "low-rank"},
        {"task": "domain"},
    ],
    ids=["ga", "fitted", "tuned", "low-rank", "calibrated"],
)
def test_the_labels_of_test_chains_change_no_prediction(settings):
    chains = [replace(chain, split="test" if k < 3 else "train") for k, chain in enumerate(CHAINS)]
    other = [replace(c, asa=c.asa[::-1], domains=(((1, 20),), ((21, 70),))) if c.split == "test" else c for c in chains]
    one, two = (
        rsaframe.evaluate(own, **{"task": "rsa2", "window": 3, **settings}).predictions for own in (chains, other)
    )
    assert all(np.array_equal(a.scores, b.scores) and a.cuts == b.cuts for a, b in zip(one, two, strict=True))


def test_one_seed_fixes_a_run_whatever_the_order_of_chains():
    settings = {"balancer": "ga", "balancer.generations": 2, "balancer.population": 4, **SMALL}
    first = rsaframe.evaluate(CHAINS, **settings).metrics
    assert rsaframe.evaluate(CHAINS[::-1], **settings).metrics == first
    assert rsaframe.evaluate(CHAINS, seed=1, **settings).metrics != first


def test_jobs_of_a_sweep_share_classifiers_and_get_the_same_metrics(monkeypatch):
    studies = {
        c: Study.of(resolve({"combiner": c, "balancer": "undersample", **SMALL}), CHAINS) for c in ("jury", "dag1")
    }
    alone = cross_validate(studies["dag1"]).metrics
    cross_validate(studies["jury"], share=True)
    monkeypatch.setattr("rsaframe.fitting._train", None)
    assert cross_validate(studies["dag1"], share=True).metrics == pytest.approx(alone, abs=1e-3)


def test_tuning_picks_the_better_value():
    result = rsaframe.evaluate(CHAINS, task="rsa2", tune={"gamma": [500, 0.05]}, **SMALL)
    assert result.notes["tuned"].count("gamma=0.05") == 3


def test_masked_residues_are_not_scored_and_overlap_is_reported():
    chains = [
        replace(c, split="test" if k < 2 else "train", cluster="x" if k in (1, 5) else c.cluster)
        for k, c in enumerate(CHAINS)
    ]
    chains[0] = replace(chains[0], asa=np.where(np.arange(70) < 69, np.nan, chains[0].asa))
    result = rsaframe.evaluate(chains, task="rsa2")
    assert result.metrics["accuracy"] * 72 == pytest.approx(round(result.metrics["accuracy"] * 72))
    assert result.notes["overlap"].endswith(": toy01")


EXPOSED = [replace(c, asa=None, columns={"exposed": "".join("be"[int(a > 40)] for a in c.asa)}) for c in CHAINS]


def test_two_state_labels_are_logged_as_given():
    assert (
        rsaframe.evaluate(EXPOSED, task="rsa2", **SMALL).study.settings.parameters()["task.threshold"]
        == "given by the data"
    )


@pytest.mark.parametrize(
    ("chains", "settings", "message"),
    [
        (EXPOSED, {}, "Use task=rsa2"),
        (EXPOSED, {"task": "rsa2", "task.threshold": 16}, "fixes the threshold"),
        (CHAINS[:4], {}, "only 4 homology clusters"),
        ([replace(c, asa=c.asa * 0) for c in CHAINS], {"task": "rsa2"}, "No residue is exposed"),
        ([replace(CHAINS[0], profile=None), *CHAINS[1:]], {}, "toy00 has no profile"),
        ([replace(c, profile=None) for c in CHAINS], {"encoder": "pssm"}, "nor do 11 more"),
        ([replace(c, domains=None) for c in CHAINS], {"task": "domain"}, "No chain has labels"),
    ],
)
def test_unsound_runs_are_refused(chains, settings, message):
    with pytest.raises(InputError, match=message):
        rsaframe.evaluate(chains, **settings)


def test_the_embedded_proteins_beat_the_baseline():
    chains = resolve({}).dataset.load().chains
    assert len({chain.cluster for chain in chains}) == 126
    found = rsaframe.evaluate(chains[:40], task="rsa2", folds=3).metrics
    assert found["accuracy.low"] > found["baseline.majority.accuracy.high"]
