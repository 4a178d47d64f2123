"""List the ProMod3 chains that are related to a benchmark chain, so that no shipped model trains on them.

    python scripts/find_relatives.py structure_db.dat BENCHMARK_DATA

A relative is any MMseqs2 hit at its highest sensitivity with E ≤ 0.01, ten times looser than is usual.
Writes `scripts/relatives.tsv`, with the group of sets (`rsa`, `domains`) that each chain is related to.
"""

import csv
import gzip
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from promod3 import read_entries

database, benchmarks = map(Path, sys.argv[1:])
with tempfile.TemporaryDirectory() as name:
    work = Path(name)
    (work / "ours.fa").write_text("".join(f">{e.id}\n{e.sequence}\n" for e in read_entries(database)))
    theirs = set()
    for table in sorted(benchmarks.rglob("*.tsv.gz")):
        with gzip.open(table, "rt") as file:
            rows = csv.DictReader(file, delimiter="\t")
            theirs |= {(table.relative_to(benchmarks).parts[0], r["sequence"]) for r in rows if "sequence" in r}
    (work / "theirs.fa").write_text("".join(f">{g}_{k}\n{s}\n" for k, (g, s) in enumerate(sorted(theirs))))
    search = [
        "mmseqs",
        "easy-search",
        "theirs.fa",
        "ours.fa",
        "hits",
        "tmp",
        "-s",
        "7.5",
        "-e",
        "0.01",
        "-v",
        "1",
    ]
    subprocess.run([*search, "--max-seqs", "2000", "--format-output", "query,target"], cwd=work, check=True)
    groups = defaultdict(set)
    for line in (work / "hits").read_text().splitlines():
        query, target = line.split()
        groups[target].add(query.split("_")[0])
lines = [f"{chain}\t{','.join(sorted(related))}\n" for chain, related in sorted(groups.items())]
Path(__file__).with_name("relatives.tsv").write_text("id\trelated_to\n" + "".join(lines))
