"""Seconds and peak memory of every verb and Python entry point, on a small, a usual and a tenfold input.

    python benchmarks/product.py DATA [--cpu]

DATA holds rsa/train, rsa/pssm_swissprot and structures/pdb_chains.tar.gz. Each case is one process, started cold with
an empty cache. --cpu gives processor time in place of elapsed time, for a busy machine.
"""

import argparse
import csv
import gzip
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

# Residues to predict, residues with profiles to predict and score, residues to train on, structures, and runs.
SIZES = {
    "Small": (500, 500, 1000, 1, 2),
    "Usual": (70_000, 12_000, 3000, 30, 3),
    "Ten times": (700_000, 120_000, 30_000, 300, 30),
}


def command(text):
    return ["-m", "rsaframe", *text.split()]


def python(code):
    return ["-c", f"import rsaframe; {code}"]


# Each case: which of the sizes it takes, their unit, and the arguments of Python. Some read what an earlier one wrote.
CASES = {
    "`predict model=sequence`": (0, "residues", command("predict input=many.fa model=sequence output=out.tsv")),
    "`predict model=profile`": (1, "residues", command("predict input=some.tsv profiles=pssm output=theirs.csv")),
    "`predict task=domain model=domain-sequence`": (
        0,
        "residues",
        command("predict input=many.fa task=domain model=domain-sequence output=out.tsv"),
    ),
    "`label`": (3, "structures", command("label input=structures output=out.tsv")),
    "`score`": (1, "residues", command("score predictions=theirs.csv dataset.path=some.tsv")),
    "`compare`": (4, "runs", command("compare")),
    "`train task=rsa2`": (2, "residues", command("train task=rsa2 dataset.path=training output=out.model")),
    "Cross-validation, `task=rsa2`": (2, "residues", command("task=rsa2 dataset.path=training")),
    "`plugins`": (None, "", command("plugins")),
    "`rsaframe.evaluate`": (2, "residues", python("rsaframe.evaluate('training', task='rsa2')")),
    "`rsaframe.train`": (2, "residues", python("rsaframe.train('training', task='rsa2')")),
    "`rsaframe.load`, `predict`": (
        0,
        "residues",
        python("rsaframe.load('sequence').predict(open('many.fa').read().split()[1::2])"),
    ),
}


def first_chains(table, residues, least=1):
    """Only the standard library is used here: a child's peak memory counts its parent's at the fork."""
    rows = []
    with gzip.open(table, "rt") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            rows.append(row)
            residues -= len(row["sequence"])
            if residues <= 0 and len(rows) >= least:
                return rows
    raise SystemExit(f"{table} has too few residues.")


def write_table(path, rows):
    path.parent.mkdir(exist_ok=True)
    path.write_text("id\tsequence\tasa\n" + "".join(f"{r['id']}\t{r['sequence']}\t{r['asa']}\n" for r in rows))


def unpack(archive, folder, *, ids=None, count=None):
    folder.mkdir(exist_ok=True)
    with tarfile.open(archive) as members:
        wanted = [m for m in members if m.isfile() and (ids is None or Path(m.name).stem in ids)]
        for member in wanted[:count]:
            (folder / Path(member.name).name).write_bytes(members.extractfile(member).read())


def prepare(work, data, sizes):
    predicted, profiled, trained, structures, runs = sizes
    many = first_chains(data / "rsa/train/chains.tsv.gz", predicted)
    (work / "many.fa").write_text("".join(f">{row['id']}\n{row['sequence']}\n" for row in many))
    pssm = data / "rsa/pssm_swissprot"
    for table, folder, residues, least in (
        ("some.tsv", "pssm", profiled, 1),
        ("training/chains.tsv", "training", trained, 8),  # seven folds need seven clusters
    ):
        write_table(work / table, rows := first_chains(pssm / "chains.tsv.gz", residues, least))
        unpack(pssm / "pssm.tar.gz", work / folder, ids={row["id"] for row in rows})
    unpack(data / "structures/pdb_chains.tar.gz", work / "structures", count=structures)
    write_table(work / "few.tsv", first_chains(pssm / "chains.tsv.gz", 0, 4))
    costs = ",".join(str(k + 1) for k in range(runs))
    run(work, command(f"-m task=rsa2 folds=2 dataset.path=few.tsv svm.C={costs}"))


def run(work, arguments):
    """Elapsed seconds, processor seconds, and the peak in MB."""
    with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryFile("w+") as said:
        environment = {k: v for k, v in os.environ.items() if k != "MLFLOW_TRACKING_URI"} | {"RSAFRAME_CACHE": cache}
        start = time.perf_counter()
        process = subprocess.Popen([sys.executable, *arguments], cwd=work, env=environment, stdout=said, stderr=said)
        _, status, usage = os.wait4(process.pid, 0)
        elapsed = time.perf_counter() - start
        if status:
            said.seek(0)
            raise SystemExit(f"{' '.join(arguments)} failed:\n{said.read()}")
    return elapsed, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e3


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cpu", action="store_true")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        folders = [Path(root, str(k)) for k in range(len(SIZES))]
        for work, sizes in zip(folders, SIZES.values(), strict=True):
            work.mkdir()
            prepare(work, given.data, sizes)
        print(f"| Job | Sizes | {' | '.join(SIZES)} |\n|---|---|{'---|' * len(SIZES)}")
        for name, (which, unit, arguments) in CASES.items():
            timed = [run(work, arguments) for work in (folders[:1] if which is None else folders)]
            cells = [f"{cpu if given.cpu else elapsed:.1f} s, {peak:,.0f} MB" for elapsed, cpu, peak in timed]
            sizes = "" if which is None else " / ".join(f"{size[which]:,}" for size in SIZES.values()) + f" {unit}"
            print(f"| {name} | {sizes} | {' | '.join(cells + [''] * (len(SIZES) - len(cells)))} |", flush=True)


if __name__ == "__main__":
    main()
