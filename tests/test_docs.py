"""Runs the commands and code of the manual, page by page."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from made import PEPTIDE, ROOT, helix, random_protein

from rsaframe.alphabet import AMINO_ACIDS

NAMES = "ALA ARG ASN ASP CYS GLN GLU GLY HIS ILE LEU LYS MET PHE PRO SER THR TRP TYR VAL"


@pytest.fixture
def users_files(tmp_path):
    rng, three = np.random.default_rng(0), dict(zip(AMINO_ACIDS, NAMES.split(), strict=True))
    proteins = {f"{k}abc": random_protein(rng, 3 * len(PEPTIDE)) for k in range(1, 9)}
    (tmp_path / "structures").mkdir()
    for name, sequence in proteins.items():
        (tmp_path / f"structures/{name}.pdb").write_text("".join(helix([three[letter] for letter in sequence])))
    (tmp_path / "proteins.fasta").write_text("".join(f">{name}\n{sequence}\n" for name, sequence in proteins.items()))
    rows = [
        f"{name}\t{sequence}\t{','.join(map(str, rng.integers(99, size=42)))}\n" for name, sequence in proteins.items()
    ]
    (tmp_path / "proteins.tsv").write_text("".join(["id\tsequence\tasa\n", *rows]))
    return tmp_path


@pytest.mark.parametrize("page", ["solver", "inputs", "predicting", "experiments", "plugins"])
def test_a_page_runs_from_top_to_bottom(page, users_files):
    blocks = re.findall(r"```(sh|python)\n(.*?)```", (ROOT / f"docs/{page}.md").read_text(), re.DOTALL)
    assert blocks
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, code in blocks:
        if name := re.match(r"# (\w+\.py)\n", code):
            (users_files / name[1]).write_text(code)
            continue
        command = ["bash", "-ec", code] if language == "sh" else [sys.executable, "-c", code]
        done = subprocess.run(command, cwd=users_files, env=environment, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr


def test_links_lead_somewhere():
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        for target in re.findall(r"\]\(([^)#:]+)[#)]", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
