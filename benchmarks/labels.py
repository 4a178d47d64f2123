"""`rsaframe label` beside mkdssp on a folder of PDB files, both on every core.

python benchmarks/labels.py FOLDER
"""

import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from rsaframe.io.collection import read_collection
from rsaframe.io.structure import Labelling
from rsaframe.parallel import cores
from rsaframe.surface import maximum_areas

# mkdssp refuses a file without these.
HEADER = f"HEADER{'':44}01-JAN-00   1ABC\nCRYST1    1.000    1.000    1.000  90.00  90.00  90.00 P 1           1\n"

with tempfile.TemporaryDirectory() as name:
    work = Path(name)
    (work / "dssp").mkdir()
    for path in Path(sys.argv[1]).glob("*.pdb"):
        atoms = [line for line in path.read_text().splitlines(keepends=True) if line.startswith(("ATOM", "TER"))]
        (work / path.name).write_text(HEADER + "".join(atoms) + "END\n")
    files = sorted(work.glob("*.pdb"))

    start = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "rsaframe", "label", f"input={work}", f"output={work}/out/t.tsv"], check=False
    )
    middle = time.perf_counter()
    commands = [["mkdssp", "--output-format", "dssp", file, work / "dssp" / f"{file.stem}.dssp"] for file in files]
    with ThreadPoolExecutor(cores()) as pool:
        list(pool.map(lambda command: subprocess.run(command, capture_output=True, check=False), commands))
    ours, theirs = middle - start, time.perf_counter() - middle
    found = [{c.id: c for c in read_collection(work / part, Labelling()).chains} for part in ("out", "dssp")]

rows = []
for key in found[0].keys() & found[1].keys():
    chain, other = found[0][key], dict(zip(found[1][key].numbers, found[1][key].asa, strict=True))
    maxima = maximum_areas(chain.sequence, "rost-sander")
    rows += [
        (area, other.get(number, np.nan), top)
        for number, area, top in zip(chain.numbers, chain.asa, maxima, strict=True)
    ]
a, b, top = np.array(rows)[~np.isnan(rows).any(axis=1)].T
print(f"{len(files)} files: {ours:.2f} s against {theirs:.1f} s, {theirs / ours:.1f}x")
print(
    f"{len(a):,} residues: r = {np.corrcoef(a, b)[0, 1]:.5f}; "
    f"{np.mean((a / top >= 0.25) != (b / top >= 0.25)):.2%} differ at 25%"
)
