"""How much of a two-state run's error goes with shallow profiles, and how much with the source of its labels.

    python benchmarks/shortfall.py predictions.tsv ASA_TABLE DATABASE.fasta

The predictions are a cross-validation's, made with PSI-BLAST on that database. ASA_TABLE labels some of the same
chains from their areas.
"""

import csv
import sys
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np

from rsaframe import Chain
from rsaframe.io.files import Source
from rsaframe.io.table import read_table
from rsaframe.search import Search
from rsaframe_plugins.tasks.accessibility import TwoStates

predictions, table, database = map(Path, sys.argv[1:])
with predictions.open() as file:
    rows = {name: list(own) for name, own in groupby(csv.DictReader(file, delimiter="\t"), lambda row: row["id"])}
called, observed = (
    {name: np.array([row[column] == "exposed" for row in own]) for name, own in rows.items()}
    for column in ("predicted", "observed")
)
chains = [Chain(name, "".join(row["residue"] for row in own)) for name, own in rows.items()]
hits = {chain.id: len(chain.alignment) - 1 for chain in Search(database, "psiblast").attach(chains)}


def report(title, labels):
    right = np.concatenate([(called[name] == own)[~np.isnan(own)] for name, own in labels.items()])
    print(f"{title}: {len(labels)} chains, {right.mean():.1%}")


for low, high in pairwise([0, 10, 50, 200, np.inf]):
    report(f"{low} to {high} hits", {name: own for name, own in observed.items() if low <= hits[name] < high})
kept = {name: own for name, own in observed.items() if len(own) >= 30 and hits[name] >= 5}
report("30 residues and 5 hits or more, like KP480", kept)
areas = {chain.id: TwoStates().labels(chain) for chain in read_table(Source(str(table)))}
report("Chains that have areas, by the set's own labels", {name: observed[name] for name in areas})
report("The same, by their areas", areas)
