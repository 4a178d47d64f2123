"""Seven folds of CB513 through the command line, and one fit through the pipeline, beside scikit-learn-intelex.

    python benchmarks/cross_validation.py CB513_FOLDER

The peer is handed ready-made features, folds and class weights; our time includes reading, clustering and logging.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from rsaframe.evaluation.cross_validation import planned_folds
from rsaframe.fitting import fit_folds
from rsaframe.settings import resolve
from rsaframe.study import Study

folder = Path(sys.argv[1]).resolve()
with tempfile.TemporaryDirectory() as work:
    start = time.perf_counter()
    command = [sys.executable, "-m", "rsaframe", "task=rsa2", f"dataset.path={folder}", "output=out"]
    subprocess.run(command, cwd=work, env=os.environ | {"RSAFRAME_CACHE": work}, check=True)
    ours, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6
    accuracy = json.loads(Path(work, "out/metrics.json").read_text())["accuracy"]
print(f"rsaframe, seven folds: {ours:.1f} s, {peak:.2f} GB, accuracy {accuracy:.4f}", flush=True)

study = Study.of(resolve({"task": "rsa2", "dataset.path": folder}))
pipeline, folds = study.settings.pipeline, planned_folds(study)
start = time.perf_counter()
fit_folds(pipeline, study.chains, folds[:1])
print(f"rsaframe, the first fold alone, features included: {time.perf_counter() - start:.1f} s", flush=True)

from sklearnex.svm import SVC  # noqa: E402  (after our own fit, as it starts threads)

windows = pipeline.windows(study.chains)
x = windows.take(np.arange(len(windows))) * windows.feature_weights()
y = np.concatenate([pipeline.task.labels(chain) for chain in study.chains])
right, times = 0, []
for fold in folds:
    train, test = windows.rows_of(fold.train), windows.rows_of(fold.test)
    start = time.perf_counter()
    model = SVC(C=1, gamma=0.01, class_weight="balanced", cache_size=8000).fit(x[train], y[train])
    right += np.sum(model.predict(x[test]) == y[test])
    times.append(time.perf_counter() - start)
    print(f"scikit-learn-intelex, {fold.name}, {len(train):,} rows: {times[-1]:.1f} s", flush=True)
print(f"intelex, seven folds: {sum(times):.1f} s, accuracy {right / len(y):.4f}; {sum(times) / ours:.1f}x ours")
