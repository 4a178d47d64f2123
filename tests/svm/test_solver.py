"""The solver against stock LIBSVM, scikit-learn and the stopping rule computed from scratch."""

import os
import signal
import subprocess
import threading
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from libsvm import svmutil
from made import needs
from sklearn.datasets import dump_svmlight_file
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC, SVR
from sklearn.utils.estimator_checks import parametrize_with_checks

from rsaframe.parallel import thread_map
from rsaframe.svm import KernelSVC, KernelSVR, exact, refinement
from rsaframe.svm import gram as tiles
from rsaframe.svm.gram import Gram
from rsaframe.svm.kernels import Linear, Polynomial, Rbf
from rsaframe.svm.machine import Solver
from rsaframe.svm.problem import Problem
from rsaframe.svm.rows import Dense

TINY = 0.5  # megabytes, which forces decomposition into working sets of about 140


def blobs(n, features=12, share=0.4, seed=0, apart=0.4):
    rng = np.random.default_rng(seed)
    y = rng.random(n) < share
    return rng.normal(size=(n, features)) + apart * y[:, None], y


def true_gap(x, y, model, **kernel):
    u = np.zeros(len(x))
    u[model.support_] = model.dual_coef_[0]
    score = np.where(y, 1, -1) - pairwise_kernels(x, filter_params=True, **kernel) @ u
    upper, lower = np.where(y, model.C * model.class_weight_[1], 0), np.where(y, 0, -model.C * model.class_weight_[0])
    assert abs(u.sum()) < 1e-5 * model.C
    assert ((lower <= u) & (u <= upper)).all()
    return score[u < upper].max(initial=-np.inf) - score[u > lower].min(initial=np.inf)


@pytest.mark.parametrize(("n", "memory"), [(500, 2000), (900, TINY), (3000, 2000)])
@pytest.mark.parametrize("weight", [1, 2.7])
@pytest.mark.parametrize(("kernel", "code"), [("rbf", 2), ("linear", 0), ("poly", 1)])
def test_decision_values_match_stock_libsvm(kernel, code, weight, n, memory):
    x, y = blobs(n)
    shape = {"gamma": 0.05, "degree": 2, "coef0": 1}
    ours = KernelSVC(kernel=kernel, class_weight={True: weight}, memory=memory, **shape).fit(x, y)
    if hasattr(svmutil.libsvm, "omp_set_num_threads"):
        svmutil.libsvm.omp_set_num_threads(1)  # its threads spin on a busy machine
    stock = svmutil.svm_train(np.where(y, 1, -1), x, f"-q -t {code} -g 0.05 -d 2 -r 1 -w1 {weight} -e 0.0001")
    expected = np.ravel(svmutil.svm_predict([], x[:300], stock, "-q")[2])
    assert np.abs(ours.decision_function(x[:300]) - expected).max() < 0.01
    assert true_gap(x, y, ours, metric=kernel, **shape) < 1.1e-3


@pytest.mark.parametrize("first", [True, False])
def test_orientation_does_not_follow_the_first_label(first):
    x, y = blobs(200, apart=2)
    order = np.argsort(y != first, kind="stable")
    assert np.mean((KernelSVC().fit(x[order], y[order]).decision_function(x) > 0) == y) > 0.95


@given(
    seed=st.integers(0, 10**6),
    c=st.sampled_from([1e-4, 0.1, 1, 64, 1000]),
    gamma=st.sampled_from([1e-5, 0.01, 1, 1000]),
    kind=st.sampled_from(["plain", "duplicates", "contradictory", "lone", "identical"]),
    weight=st.sampled_from([1, 0.3, 11.5]),
    memory=st.sampled_from([TINY, 2000]),
)
def test_stopping_rule_holds_on_all_points(seed, c, gamma, kind, weight, memory):
    x, y = blobs(240, 4, seed=seed, apart=1.2)
    if kind in ("duplicates", "contradictory"):
        x[120:], y[120:] = x[:120], y[:120] ^ (kind == "contradictory")
    elif kind == "lone":
        y = np.arange(len(y)) == 7
    elif kind == "identical":
        x[:] = 3
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        model = KernelSVC(C=c, gamma=gamma, class_weight={True: weight}, memory=memory).fit(x, y)
    assert model.converged_ == (not caught)
    assert model.converged_ or c >= 1000
    # LIBSVM keeps kernel values in float32, which limits what its own rule can see at a large C.
    assert not model.converged_ or true_gap(x, y, model, metric="rbf", gamma=gamma) < 1.1e-3 + 2e-6 * c * max(1, weight)


def test_converges_from_zero_without_any_warm_start(monkeypatch):
    monkeypatch.setattr(exact, "_start", lambda *_: None)
    x, y = blobs(1200, share=0.08)
    model = KernelSVC(gamma=0.05, class_weight="balanced", memory=2).fit(x, y)
    assert true_gap(x, y, model, metric="rbf", gamma=0.05) < 1.1e-3


@pytest.mark.parametrize("share", [0.4, 0.08])
def test_very_many_unsettled_variables_take_turns_and_still_converge(share, monkeypatch):
    monkeypatch.setattr(refinement, "AT_ONCE", 150)
    monkeypatch.setattr(refinement, "SETTLED_COMPANY", 30)
    x, y = blobs(3000, 20, share)
    model = KernelSVC(gamma=0.02, class_weight="balanced", memory=2).fit(x, y)
    assert true_gap(x, y, model, metric="rbf", gamma=0.02) < 1.1e-3


def test_a_fit_that_cannot_converge_says_so():
    x, y = blobs(400)
    with pytest.warns(ConvergenceWarning, match="gap"):
        assert not KernelSVC(tol=1e-14, memory=TINY).fit(x, y).converged_


def test_problems_solved_together_match_their_separate_references():
    x, y = blobs(3200)
    rows = [np.arange(2600), np.concatenate([np.arange(1500, 3200), *[np.flatnonzero(y[:600])] * 3])]
    solutions = Solver().solve(Gram.of(Dense(x), Rbf(0.05)), [Problem.classification(r, y[r], 1, 1) for r in rows])
    for own, solution in zip(rows, solutions, strict=True):
        assert np.abs(solution.margins - SVC(gamma=0.05).fit(x[own], y[own]).decision_function(x)).max() < 0.01


@pytest.mark.parametrize("n", [300, 2000])
def test_regression_matches_the_reference(n):
    x, _ = blobs(n, 5)
    y = np.sin(x[:, 0]) + np.random.default_rng(1).normal(0, 0.3, n)
    assert np.abs(KernelSVR(C=2).fit(x, y).predict(x) - SVR(C=2).fit(x, y).predict(x)).max() < 0.01


@pytest.mark.parametrize("kernel", [Rbf(0.1), Linear(), Polynomial(3, 0.1, 1)])
def test_tiled_product_equals_the_whole_matrix(kernel, monkeypatch):
    for name, size in (("TILE_ROWS", 16), ("TILE_COLUMNS", 12), ("PANEL", 64)):
        monkeypatch.setattr(tiles, name, size)
    rng = np.random.default_rng(0)
    x, weights = rng.normal(size=(300, 5)), rng.random(5) + 0.5
    rows, columns, u = rng.permutation(300)[:250], rng.permutation(300)[:211], rng.normal(size=(211, 3))
    metric = {Rbf: "rbf", Linear: "linear", Polynomial: "poly"}[type(kernel)]
    whole = pairwise_kernels(x * weights, metric=metric, filter_params=True, gamma=0.1, degree=3, coef0=1)
    expected = whole[np.ix_(rows, columns)] @ u
    assert Gram.of(Dense(x), kernel, weights).dot(rows, columns, u) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("memory", [2000, 0.1], ids=["stored", "streamed"])
def test_low_rank_solver_comes_close_to_the_exact_one(memory):
    x, y = blobs(2500, 4)
    model = KernelSVC(gamma=0.1, solver="low-rank", rank=150, memory=memory).fit(x, y)
    assert len(model.support_vectors_) <= 150
    assert np.abs(model.decision_function(x) - SVC(gamma=0.1).fit(x, y).decision_function(x)).mean() < 0.05


def test_the_number_of_threads_changes_nothing(monkeypatch):
    x, y = blobs(3000)
    results = []
    for threads in "13":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        results.append(KernelSVC().fit(x, y).decision_function(x))
    assert np.array_equal(*results)


def test_ctrl_c_returns_while_a_worker_is_still_busy():
    release, finished = threading.Event(), []

    def stuck(task):
        if task == 0:
            os.kill(os.getpid(), signal.SIGINT)
        finished.append(release.wait(30))

    with pytest.raises(KeyboardInterrupt):
        thread_map(stuck, range(2))
    assert not finished
    release.set()


@parametrize_with_checks([KernelSVC(), KernelSVR()])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_grid_search():
    x, y = blobs(300, apart=1)
    assert GridSearchCV(KernelSVC(), {"gamma": [100, 0.05]}, cv=3).fit(x, y).best_params_ == {"gamma": 0.05}


@needs("svm-predict")
@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
@pytest.mark.parametrize("labels", [[0, 1], [-3, 5, 8, 9], None], ids=["two", "four", "regression"])
def test_svm_predict_agrees_with_an_exported_model(kernel, labels, tmp_path):
    x, _ = blobs(300, 4)
    y = x[:, 0] if labels is None else np.array(labels)[(x[:, : len(labels)] + np.cos(9 * x[:, :1])).argmax(axis=1)]
    model = (KernelSVC if labels else KernelSVR)(kernel=kernel).fit(x[:200], y[:200])
    model.export_libsvm(tmp_path / "model")
    dump_svmlight_file(x, y, str(tmp_path / "rows"), zero_based=False)
    subprocess.run(["svm-predict", "-q", "rows", "model", "out"], cwd=tmp_path, check=True)
    assert np.loadtxt(tmp_path / "out") == pytest.approx(model.predict(x), abs=1e-3)


@pytest.mark.parametrize("weight", [1e-6, 1e6])
def test_an_extreme_class_weight_is_solved(weight):
    x, y = blobs(600, apart=1)
    model = KernelSVC(gamma=0.05, class_weight={True: weight}, memory=TINY).fit(x, y)
    assert true_gap(x, y, model, metric="rbf", gamma=0.05) < 1.1e-3
