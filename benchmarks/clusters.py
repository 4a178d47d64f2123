"""Our clusters against the pairs that MMseqs2 finds above 30% identity at its highest sensitivity.

    python benchmarks/clusters.py TABLE [TABLE ...]

It takes the first 5,000 distinct sequences of the tables, in turns.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from itertools import zip_longest
from pathlib import Path

from rsaframe import Chain
from rsaframe.homology import with_clusters
from rsaframe.io.fasta import as_record
from rsaframe.io.files import Source
from rsaframe.io.table import read_table

rows = zip_longest(*(read_table(Source(path)) for path in sys.argv[1:]))
sequences = list(dict.fromkeys(chain.sequence for row in rows for chain in row if chain))[:5000]
with tempfile.TemporaryDirectory() as work:
    os.environ["RSAFRAME_CACHE"] = work
    start = time.perf_counter()
    clusters = [chain.cluster for chain in with_clusters([Chain(str(k), s) for k, s in enumerate(sequences)])]
    middle = time.perf_counter()
    Path(work, "all.fa").write_text("".join(as_record(str(k), sequence) for k, sequence in enumerate(sequences)))
    search = ["mmseqs", "easy-search", "all.fa", "all.fa", "hits", "tmp", "-s", "7.5", "-e", "0.001", "-v", "1"]
    subprocess.run([*search, "--format-output", "query,target,fident"], cwd=work, check=True, stdout=subprocess.DEVNULL)
    hits = [line.split() for line in Path(work, "hits").read_text().splitlines()]
pairs = {(min(int(a), int(b)), max(int(a), int(b))) for a, b, identity in hits if a != b and float(identity) > 0.3}
together = sum(clusters[a] == clusters[b] for a, b in pairs) / len(pairs)
print(f"{len(sequences):,} chains in {middle - start:.0f} s (MMseqs2's search: {time.perf_counter() - middle:.0f} s)")
print(
    f"{len(set(clusters)):,} clusters, largest {max(Counter(clusters).values())}; "
    f"{together:.2%} of {len(pairs):,} pairs kept together"
)
