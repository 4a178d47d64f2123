"""KernelSVC beside scikit-learn-intelex, scikit-learn and stock LIBSVM, on the same arrays, threads and tolerance.

    python benchmarks/svm.py CB513_FOLDER [CASE ...] [--limit SECONDS] [--only SOLVER,SOLVER]

Each fit runs in a process of its own, one after another, so that its peak memory is its own. Agreement is the
largest difference in decision values from rsaframe's, on rows that were not trained on. The cases
`quarter-million` and `low-rank` run only when named; give the second `--only rsaframe --unchecked`.
"""

import argparse
import multiprocessing
import tempfile
import time
from functools import cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from threadpoolctl import threadpool_info

from rsaframe.settings import resolve
from rsaframe.study import Study

HELD_OUT = 10_000
CACHE_MB = 8000
RBF = {"C": 1, "gamma": 0.01}


@cache
def residues(folder, encoder="pssm"):
    """Kim & Park's 315 weighted features for every residue, and whether it is exposed."""
    study = Study.of(resolve({"task": "rsa2", "dataset.path": folder, "descriptor": "none", "encoder": encoder}))
    pipeline = study.settings.pipeline
    windows = pipeline.windows(study.chains)
    labels = np.concatenate([pipeline.task.labels(chain) for chain in study.chains])
    return windows.take(np.arange(len(windows))) * windows.feature_weights(), labels == 1


def windows(folder, rows, **settings):
    x, y = residues(folder)
    return x[:rows], y[:rows], x[-HELD_OUT:], settings


def rare_positives(folder):
    x, y = residues(folder)
    kept = np.sort(np.append(np.flatnonzero(y)[:1600], np.flatnonzero(~y)[:18_400]))
    return x[kept], y[kept], x[-HELD_OUT:], {**RBF, "class_weight": {True: 6.25, False: 0.54}}


def seven_features(folder):
    x, y, held_out, _ = windows(folder, 20_000)
    columns = [21 * 7 + k for k in (3, 7, 9, 10, 11)] + [21 * 6 + 10, 21 * 8 + 10]
    return x[:, columns] / 2, y, held_out[:, columns] / 2, {"C": 64, "gamma": 0.5}


def embeddings(folder):
    from rsaframe_plugins.esm.embedding import LanguageModel

    study = Study.of(resolve({"task": "rsa2", "dataset.path": folder}))
    chains = study.chains[: np.searchsorted(np.cumsum([len(c) for c in study.chains]), 20_000 + HELD_OUT) + 1]
    entries = LanguageModel("8M").analyse([chain.sequence for chain in chains])
    x = np.concatenate([entry["embedding"] for entry in entries], dtype=np.float32)
    return x[:20_000], residues(folder)[1][:20_000], x[-HELD_OUT:], {"C": 1, "gamma": 0.5 / x.var(axis=0).sum()}


def photographs(_, rows=20_000, **settings):
    """Outside protein science: which of scikit-learn's two photographs a grey 8 × 8 patch comes from."""
    from sklearn.datasets import load_sample_images

    rng = np.random.default_rng(0)
    patches = np.array([sliding_window_view(image.mean(axis=2) / 255, (8, 8)) for image in load_sample_images().images])
    y, row, column = (rng.integers(size, size=rows + HELD_OUT) for size in patches.shape[:3])
    x = patches[y, row, column].reshape(len(y), -1).astype(np.float32)
    return x[:rows], y[:rows] == 1, x[rows:], {"C": 10, "gamma": 0.5, **settings}


def quarter_million(folder):
    x, y = residues(Path(folder).with_name("train"), "blosum")
    return x[:250_000], y[:250_000], x[-HELD_OUT:], RBF


CASES = {
    **{
        f"windows-{rows}": lambda folder, rows=rows: windows(folder, rows, **RBF)
        for rows in (1000, 2000, 20_000, 70_000)
    },
    "rare-positives": rare_positives,
    "seven-features": seven_features,
    "embeddings": embeddings,
    "linear": lambda folder: windows(folder, 20_000, C=1, kernel="linear"),
    "polynomial": lambda folder: windows(folder, 20_000, **RBF, kernel="poly", degree=2, coef0=1),
    "photographs": photographs,
    "quarter-million": quarter_million,
    "low-rank": lambda folder: photographs(folder, 2_000_000, solver="low-rank", rank=200),
}


class Stock:
    """libsvm-official as its own Python interface runs it."""

    def __init__(self, C, kernel="rbf", gamma=1, degree=3, coef0=0, class_weight=None):
        weights = f"-w1 {class_weight[True]} -w-1 {class_weight[False]}" if class_weight else ""
        code = ["linear", "poly", "rbf"].index(kernel)
        self.options = f"-q -t {code} -c {C} -g {gamma} -d {degree} -r {coef0} -m {CACHE_MB} {weights}"

    def fit(self, x, y):
        from libsvm import svmutil
        from scipy.sparse import csr_matrix

        self.model = svmutil.svm_train(np.where(y, 1, -1), csr_matrix(x), self.options)
        self.support_, self.dual_coef_ = np.array(self.model.get_sv_indices()) - 1, np.array(self.model.get_sv_coef()).T
        return self

    def decision_function(self, x):
        from libsvm import svmutil

        return np.ravel(svmutil.svm_predict([], x, self.model, "-q")[2])


def estimator(solver, settings):
    if solver == "rsaframe":
        from rsaframe.svm import KernelSVC

        return KernelSVC(**settings)
    if solver == "libsvm":
        return Stock(**settings)
    if solver == "intelex":
        from sklearnex.svm import SVC
    else:
        from sklearn.svm import SVC
    return SVC(**settings, cache_size=CACHE_MB)


def measure(solver, file, settings, pipe):
    x, y, held_out = np.load(file).values()
    warm = np.append(np.flatnonzero(y)[:20], np.flatnonzero(~y)[:20])
    estimator(solver, settings).fit(x[warm], y[warm]).decision_function(x[warm])  # imports are not timed
    pipe.send("ready")
    fits = []
    while sum(fits) < 1.5:  # the best of several, where they are short
        start = time.perf_counter()
        model = estimator(solver, settings).fit(x, y)
        fits.append(time.perf_counter() - start)
    peak = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    pipe.send((min(fits), int(peak.split()[1]) / 1e6, model.support_, np.ravel(model.dual_coef_)))
    rows = held_out if solver in ("rsaframe", "intelex") else held_out[:500]
    start = time.perf_counter()
    values = model.decision_function(rows)
    pipe.send(((time.perf_counter() - start) * len(held_out) / len(rows), values))


def optimality(x, y, settings, support, coefficients):
    """The dual objective and LIBSVM's stopping gap on all rows, in float64 by scikit-learn's kernels."""
    from sklearn.metrics.pairwise import pairwise_kernels

    u, vectors = np.zeros(len(x)), x[support].astype(float)
    u[support] = coefficients
    kernel = {"metric": settings.get("kernel", "rbf"), "filter_params": True, **settings}
    margins = np.concatenate(
        [
            pairwise_kernels(part.astype(float), vectors, **kernel) @ u[support]
            for part in np.array_split(x, len(x) // 500)
        ]
    )
    weights = settings.get("class_weight", {True: 1, False: 1})
    upper, lower = settings["C"] * weights[True] * y, -settings["C"] * weights[False] * ~y
    score, near = np.where(y, 1, -1) - margins, 1e-6 * settings["C"]
    return np.abs(u).sum() - u @ margins / 2, score[u < upper - near].max() - score[u > lower + near].min()


def gemm_rate():
    a, times = np.ones((3000, 3000), np.float32), []
    for _ in range(4):
        start = time.perf_counter()
        a @ a.copy()
        times.append(time.perf_counter() - start)
    return 2 * 3000**3 / min(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("cases", nargs="*", default=list(CASES)[:-2])
    parser.add_argument("--limit", type=float, default=300)
    parser.add_argument("--only", default="rsaframe,intelex,sklearn,libsvm")
    parser.add_argument("--unchecked", action="store_true", help="skip the float64 check of optimality")
    options, rate, context = parser.parse_args(), gemm_rate(), multiprocessing.get_context("spawn")
    print(
        f"float32 GEMM: {rate / 1e9:.0f} GFLOP/s;",
        [(i.get("architecture"), i["num_threads"]) for i in threadpool_info()],
    )
    print("case solver fit_s share_of_gemm peak_GB objective gap agreement predict_s")
    for case in options.cases:
        x, y, held_out, settings = CASES[case](options.folder)
        reference = None
        with tempfile.NamedTemporaryFile(suffix=".npz") as file:
            np.savez(file.name, x, y, held_out)
            for solver in options.only.split(","):
                ours, theirs = context.Pipe()
                process = context.Process(target=measure, args=(solver, file.name, settings, theirs))
                process.start()
                theirs.close()
                ours.recv()
                if not ours.poll(options.limit):
                    process.kill()
                    print(case, solver, f">{options.limit:g}", flush=True)
                    continue
                (seconds, peak, support, coefficients), (predicting, values) = ours.recv(), ours.recv()
                process.join()
                reference = values if reference is None else reference
                checked = not options.unchecked and (solver == "rsaframe" or len(x) <= 20_000)
                objective, gap = optimality(x, y, settings, support, coefficients) if checked else (np.nan, np.nan)
                # The work that no exact method avoids: each row against each support vector, using symmetry.
                share = 2 * x.shape[1] * len(support) * (len(x) - len(support) / 2) / rate / seconds
                agreement = np.abs(values - reference[: len(values)]).max()
                print(
                    f"{case} {solver} {seconds:.3f} {share:.1%} {peak:.2f} "
                    f"{objective:.3f} {gap:.5f} {agreement:.4f} {predicting:.3f}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
