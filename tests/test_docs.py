"""Runs the commands and code of the manual, page by page."""

import dataclasses
import os
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from made import PEPTIDE, ROOT, helix, random_protein

from rsaframe.alphabet import AMINO_ACIDS
from rsaframe.chain import MAX_LENGTH
from rsaframe.cli import VERBS, predict
from rsaframe.cli.help import help_text
from rsaframe.io import alignment, coordinates, files, predictions, profile_files
from rsaframe.options import option_fields
from rsaframe.profiles import KEPT_DEPTH
from rsaframe.report.formats import FORMATS
from rsaframe.settings import DEFAULTS, Plain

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
    blocks = re.findall(r"```(sh|python|toml)\n(.*?)```", (ROOT / f"docs/{page}.md").read_text(), re.DOTALL)
    assert blocks
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, code in blocks:
        if name := re.match(r"# (\w+\.(?:py|toml))\n", code):
            (users_files / name[1]).write_text(code)
            continue
        command = ["bash", "-ec", code] if language == "sh" else [sys.executable, "-c", code]
        done = subprocess.run(command, cwd=users_files, env=environment, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
    if (users_files / "pyproject.toml").exists():
        check_that_the_package_installs(users_files)


def check_that_the_package_installs(folder):
    """In the folder as the tutorial leaves it, with its runs, and with nothing downloaded."""
    pytest.importorskip("setuptools", "70.1")
    install = ["-m", "pip", "install", "-q", "--no-index", "--no-deps", "--no-build-isolation", "--target=site", "."]
    subprocess.run([sys.executable, *install], cwd=folder, check=True)
    listed = subprocess.check_output([sys.executable, "-m", "rsaframe", "plugins"], cwd=folder / "site", text=True)
    assert "charged residues nearby. [rsaframe-charge 0.1]" in listed


def test_links_lead_somewhere():
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        for name, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name}: {name}"
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
                slugs = [re.sub(r"[^\w\- ]", "", heading).replace(" ", "-") for heading in headings]
                assert anchor in slugs, f"{page.name}: {name}#{anchor}"


def section(page, heading):
    return (ROOT / f"docs/{page}.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]


def documented_defaults(heading):
    rows = re.findall(r"(?m)^\| `(\w+)` \|([^|]*)\|", section("reference", heading))
    return {name: default.strip(" `") for name, default in rows}


def defaults_of(options):
    special = {dataclasses.MISSING: "required", None: "", (): ""}
    fields = option_fields(options).values()
    return {f.name: special.get(f.default, str(f.default).lower().removesuffix(".0")) for f in fields}


@pytest.mark.parametrize("verb", ["predict", "label", "score"])
def test_the_reference_and_the_help_have_a_verbs_options(verb):
    defaults = defaults_of(import_module(f"rsaframe.cli.{verb}").Options)
    assert documented_defaults(verb) == defaults
    assert [name for name in defaults if f"{name}=" not in help_text(verb, [])] == []


def test_the_reference_has_every_command_and_setting():
    assert set(re.findall(r"`rsaframe (\w+)`", section("reference", "Commands"))) == set(VERBS)
    assert documented_defaults("Settings") == DEFAULTS | defaults_of(Plain)


def test_the_manual_has_every_format_and_limit():
    written = [f".{kind}" for kind in (*FORMATS, *predict.STRUCTURES, *predict.IMAGES)]
    for text, suffixes in (
        (section("predicting", "Formats"), written),
        (section("predicting", "Scoring another tool"), predictions.SUFFIXES),
        (section("inputs", "Structures"), coordinates.SUFFIXES),
        (section("inputs", "Profiles") + section("inputs", "Structures"), profile_files.SUFFIXES),
    ):
        assert [suffix for suffix in suffixes if f"`{suffix}`" not in text] == []
    limits = [f"| {MAX_LENGTH:,} residues", f"| {alignment.MAX_DEPTH:,} sequences", f"up to {KEPT_DEPTH:,} are"]
    limits += [f"| {size // 10**9} GB" for size in (files.MAX_BYTES, files.MAX_ARCHIVE_BYTES)]
    assert [limit for limit in limits if limit not in section("inputs", "Limits")] == []
