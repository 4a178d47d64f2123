"""MMseqs2 beside PSI-BLAST: time for a batch of chains, and the accuracy that their profiles give.

    python benchmarks/search.py TABLE DATABASE.fasta

Databases are prepared before the timing, and searches come from the cache if they have been run before, so time
with an empty `searches` folder in the cache. Also trains on each kind of profile and tests on every other.
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import rsaframe
from rsaframe import Chain, profiles
from rsaframe.io.files import Source
from rsaframe.io.table import read_table
from rsaframe.search import Search

chains, database = read_table(Source(sys.argv[1])), Path(sys.argv[2])
found = {}
for program in ("mmseqs", "psiblast"):
    search = Search(database, program)
    search.attach([Chain("prepare", "X")])
    start = time.perf_counter()
    found[program] = search.attach(chains)
    depth = np.median([len(chain.alignment) for chain in found[program]])
    print(
        f"{program}: {len(chains)} chains in {time.perf_counter() - start:.0f} s, median depth {depth:.0f}", flush=True
    )
found["psiblast's alignment"] = [replace(c, profile=profiles.from_alignment(c.alignment)) for c in found["psiblast"]]
for name, own in found.items():
    metrics = rsaframe.evaluate(own, task="rsa2").metrics
    print(
        f"{name}: accuracy {metrics['accuracy']:.4f} ({metrics['accuracy.low']:.4f} to {metrics['accuracy.high']:.4f})"
    )

model = rsaframe.train(task="rsa2")
for name, own in found.items():
    labels = np.concatenate([model.pipeline.task.labels(chain) for chain in own])
    called = np.concatenate([prediction.values for prediction in model.predict_chains(own)])
    print(
        f"trained on the embedded HH-suite profiles, given {name}: {np.mean((labels == called)[~np.isnan(labels)]):.4f}"
    )
