"""`rsaframe predict` from a cold start, on one protein and on many, beside reprof.

    python benchmarks/prediction.py TABLE

Embeddings are never taken from the cache.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from rsaframe.io.fasta import as_record
from rsaframe.io.files import Source
from rsaframe.io.table import read_table
from rsaframe.parallel import cores

RESIDUES = {"sequence": (500, 70_000, 700_000), "esm-fast": (500, 60_000), "esm-best": (5000,), "domain-esm": (500,)}
chains = read_table(Source(sys.argv[1]))
ends = np.cumsum([len(chain) for chain in chains])


def timed(work, name, command, chosen):
    Path(work, "in.fa").write_text("".join(as_record(chain.id, chain.sequence) for chain in chosen))
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=work, env=os.environ | {"RSAFRAME_CACHE": work}, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds, residues = time.perf_counter() - start, sum(map(len, chosen))
    assert status == 0
    rate, peak = residues / seconds, usage.ru_maxrss / 1e6
    print(f"{name}: {residues:,} residues in {seconds:.1f} s, {rate:,.0f} a second, {peak:.2f} GB", flush=True)


with tempfile.TemporaryDirectory() as folder:
    one = [min(chains, key=lambda chain: abs(len(chain) - 500))]
    timed(folder, "reprof", ["reprof", "-i", "in.fa", "-o", "out"], one)
    # reprof takes one protein at a time, so a batch is a process for each, on every core.
    batch = f"split -l 2 in.fa part; ls part?? | xargs -P {cores()} -I @ reprof -i @ -o @.out"
    timed(folder, "reprof", ["sh", "-c", batch], chains[: np.searchsorted(ends, 15_000)])
    for model, sizes in RESIDUES.items():
        predict = [sys.executable, "-m", "rsaframe", "predict", "input=in.fa", f"model={model}", "output=out.tsv"]
        for size in sizes:
            timed(folder, model, predict, one if size == 500 else chains[: np.searchsorted(ends, size)])
