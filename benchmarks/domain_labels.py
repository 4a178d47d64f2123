"""How well the domains computed from coordinates agree with CATH, on the chains that both have.

python benchmarks/domain_labels.py structure_db.dat cath.tsv.gz
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "scripts"))
from computed_domains import domains_of
from promod3 import read_entries

from rsaframe.io.files import Source
from rsaframe.io.table import read_table
from rsaframe_plugins.tasks.domain import DomainBoundaries

entries = {entry.id[:4].lower(): entry for entry in read_entries(Path(sys.argv[1]))}
task, chains, computed = DomainBoundaries(), [], []
for chain in read_table(Source(sys.argv[2])):
    entry = entries.get(chain.id[:4].lower())
    if entry and (start := chain.sequence.find(entry.sequence)) >= 0 and len(entry.sequence) >= 0.9 * len(chain):
        shifted = tuple(tuple((a + start, b + start) for a, b in domain) for domain in domains_of(entry))
        chains.append(chain)
        computed.append(task.as_prediction(replace(chain, domains=shifted)))
scores = task.metrics(chains, computed, np.ones((1, len(chains))))
print(len(chains), "chains:", {name: round(scores[name].item(), 3) for name in list(scores)[-4:]})
