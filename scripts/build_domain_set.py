"""Rebuild the embedded domain set.

    python scripts/build_domain_set.py structure_db.dat swissprot.fasta

`scripts/README.md` says where to get the two files.
"""

import sys
from dataclasses import replace
from pathlib import Path

from training_chains import domain_chains

from rsaframe.data import FOLDER
from rsaframe.homology import with_clusters
from rsaframe.io.packed import write_packed
from rsaframe.search import Search
from rsaframe_plugins.encoders.alignment import measures

SIZE = 250

structures, sequences = map(Path, sys.argv[1:])
chains = with_clusters([replace(chain, cluster=None) for chain in domain_chains(structures, SIZE)])
chains = [
    replace(chain, features={"alignment": measures(chain.alignment)}) for chain in Search(sequences).attach(chains)
]
write_packed(FOLDER / "promod_domains.npz", chains)
print(f"{len(chains)} chains, {sum(map(len, chains))} residues")
