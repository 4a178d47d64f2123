import csv
import json

import gemmi
import numpy as np
import pytest
from made import PEPTIDE, UBIQUITIN, helix, random_protein

import rsaframe
from rsaframe import api, model
from rsaframe.cli import predict
from rsaframe.io.resumable import Output
from rsaframe.surface import maximum_areas

UNTIDY = f">Cbp/p300\n{UBIQUITIN}\n>../x\nM\n>=1+1\nMKXBZJUOA\n><b>\nGW\n><b>\n{UBIQUITIN}\n"
SEQUENCE = "model=sequence"


@pytest.fixture
def proteins(tmp_path):
    (tmp_path / "in.fa").write_text(UNTIDY)
    return "input=in.fa"


def table(text, delimiter="\t"):
    return list(csv.DictReader(text.splitlines(), delimiter=delimiter))


def test_every_record_and_residue_appears_and_ids_stay_text(cli, proteins, tmp_path):
    rows = table(cli("predict", proteins, SEQUENCE, "plots=plots").stdout)
    assert list(rows[0])[:4] == ["id", "position", "residue", "rsa"]
    assert list(dict.fromkeys(row["id"] for row in rows)) == ["Cbp/p300", "../x", "'=1+1", "<b>", "<b>#2"]
    assert "".join(row["residue"] for row in rows) == UBIQUITIN + "MMKXBZJUOAGW" + UBIQUITIN
    assert all((row["state2"] == "exposed") == (float(row["rsa"]) >= 0.25) for row in rows)
    assert [path.parent.name for path in tmp_path.rglob("*.png")] == ["plots"] * 5
    cli("predict", proteins, SEQUENCE, "output=r.html")
    page = (tmp_path / "r.html").read_text()
    assert "<h2>&lt;b&gt;#2</h2>" in page and page.count("data:image/png") == 5


def test_formats_hold_the_same_figures_and_record_their_scale(cli, proteins, tmp_path):
    for name in ("o.tsv", "o.csv", "o.json"):
        cli("predict", proteins, SEQUENCE, f"output={name}", "task.scale=tien")
    plain, netsurfp = table((tmp_path / "o.tsv").read_text()), table((tmp_path / "o.csv").read_text(), ",")
    whole = json.loads((tmp_path / "o.json").read_text())
    assert list(netsurfp[0])[:5] == ["id", "seq", "n", "rsa", "asa"]
    assert (
        [float(r["rsa"]) for r in plain]
        == [float(r["rsa"]) for r in netsurfp]
        == [v for p in whole["proteins"] for v in p["rsa"]]
    )
    assert json.loads((tmp_path / "o.tsv.json").read_text()).items() >= {"model": "sequence", "scale": "tien"}.items()
    (default,) = rsaframe.load("sequence").predict(UBIQUITIN)
    assert whole["proteins"][0]["asa"] == pytest.approx(default["asa"], abs=0.3)
    assert whole["proteins"][0]["rsa"] == pytest.approx(default["asa"] / maximum_areas(UBIQUITIN, "tien"), abs=2e-3)


@pytest.mark.parametrize("name", ["a=b.fa", "with space, comma.fa", "é[1](2)'.fa", "~x.fa", "123", "${x}.fa"])
def test_paths_open_as_typed(cli, tmp_path, name):
    (tmp_path / name).write_text(">a\nMK\n")
    assert len(table(cli("predict", f"input={name}", SEQUENCE).stdout)) == 2
    (said,) = cli(f"dataset.path={name}", status=1).stderr.splitlines()
    assert f"{name}: no header line" in said


def test_a_fault_in_the_last_record_leaves_the_old_output(cli, tmp_path):
    (tmp_path / "in.fa").write_text(UNTIDY + ">gene\n" + "ACGT" * 9)
    (tmp_path / "o.tsv").write_text("old")
    assert cli("predict", "input=in.fa", SEQUENCE, "output=o.tsv", status=1).stderr.count("\n") == 1
    assert "overwritten" in cli("predict", "input=in.fa", SEQUENCE, "output=in.fa", status=1).stderr
    assert (tmp_path / "o.tsv").read_text() == "old" and len(list(tmp_path.iterdir())) == 2


def test_a_full_disk_is_one_line(cli, proteins):
    assert "/dev/full: No space left" in cli("predict", proteins, SEQUENCE, "output=/dev/full", status=1).stderr


@pytest.mark.parametrize("kind", ["tsv", "json"])
def test_an_interrupted_run_resumes_with_nothing_lost_or_repeated(kind, proteins, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(model, "BATCH_RESIDUES", 5)
    predict.run([proteins, SEQUENCE, f"output=whole.{kind}"])
    append, appended = Output.append, []

    def dies_on_the_third(self, text, records):
        appended.append(records)
        if len(appended) == 3:
            self.file.write(b"half a li")
            raise KeyboardInterrupt
        append(self, text, records)

    monkeypatch.setattr(Output, "append", dies_on_the_third)
    with pytest.raises(KeyboardInterrupt):
        predict.run([proteins, SEQUENCE, f"output=o.{kind}"])
    assert not (tmp_path / f"o.{kind}").exists()
    predict.run([proteins, SEQUENCE, f"output=o.{kind}"])
    assert appended == [1, 2, 2, 2]
    assert (tmp_path / f"o.{kind}").read_text() == (tmp_path / f"whole.{kind}").read_text()
    assert not list(tmp_path.glob(".o.*"))


def test_a_result_does_not_depend_on_the_rest_of_the_file():
    shipped, long = rsaframe.load("sequence"), random_protein(np.random.default_rng(0), 35_000)
    beside, titin = shipped.predict([UBIQUITIN, long])
    assert beside["rsa"] == pytest.approx(shipped.predict(UBIQUITIN)[0]["rsa"], abs=1.1e-3)
    assert len(titin["rsa"]) == 35_000


def test_the_profile_model_reads_or_names_each_profile(cli, tmp_path):
    (tmp_path / "in.fa").write_text(f">sp|P1|A\n{UBIQUITIN}\n")
    (tmp_path / "msas").mkdir()
    assert "sp|P1|A has no profile" in cli("predict", "input=in.fa", "profiles=msas", status=1).stderr
    (tmp_path / "msas/sp_P1_A.a3m").write_text(f">q\n{UBIQUITIN}\n")
    assert "model=profile" in cli("predict", "input=in.fa", "profiles=msas").stderr


@pytest.mark.parametrize("kind", ["pdb", "cif"])
def test_a_structure_is_painted_by_the_authors_numbers(kind, cli, tmp_path):
    (tmp_path / "x.pdb").write_text("".join(line for line in helix(PEPTIDE, first=-3) if int(line[22:26]) != 2))
    expected = {row["number"]: 100 * float(row["rsa"]) for row in table(cli("predict", "input=x.pdb", SEQUENCE).stdout)}
    cli("predict", "input=x.pdb", SEQUENCE, f"output=painted.{kind}")
    painted = gemmi.read_structure(str(tmp_path / f"painted.{kind}"))
    sites = list(painted[0].all())
    assert [site.atom.b_iso for site in sites] == pytest.approx(
        [expected[str(s.residue.seqid)] for s in sites], abs=0.06
    )


def test_domains_as_a_table_as_fasta_and_as_gff3(cli, tmp_path):
    (tmp_path / "in.fa").write_text(f">a;b\n{UBIQUITIN * 9}\n>p\nM\n")
    asked = ("predict", "input=in.fa", "task=domain", "model=domain-sequence")
    long, short = table(cli(*asked).stdout)
    assert list(long)[:4] == ["id", "length", "n_domains", "domains"]
    assert int(long["n_domains"]) > 1 and short["domains"] == "1-1"
    assert "".join(cli(*asked, "format=fasta").stdout.splitlines()[1::2]) == UBIQUITIN * 9 + "M"
    features = [line.split("\t") for line in cli(*asked, "format=gff3").stdout.splitlines() if line.startswith("a%3Bb")]
    assert ";".join(f"{feature[3]}-{feature[4]}" for feature in features) == long["domains"]


def test_scoring_our_own_output_equals_scoring_the_model(cli, toy_table, tmp_path):
    cli("predict", "input=toy.tsv", SEQUENCE, "output=theirs.csv", "task.scale=tien")
    cli("score", "predictions=theirs.csv", toy_table, "output=a")
    cli("score", SEQUENCE, toy_table, "output=b")
    a, b = (json.loads((tmp_path / name / "metrics.json").read_text()) for name in "ab")
    assert a["pearson"] == pytest.approx(b["pearson"], abs=1e-3) and a["pearson"] > 0.3
    lines = (tmp_path / "theirs.csv").read_text().splitlines(keepends=True)
    for kept, message in ((lines[:71], "no prediction for 11"), (lines[:-1], "81 residues but 80 rows")):
        (tmp_path / "theirs.csv").write_text("".join(kept))
        assert message in cli("score", "predictions=theirs.csv", toy_table, status=1).stderr


def test_shipped_models_are_small():
    sizes = {name: path.stat().st_size for name, path in api.shipped_models().items()}
    assert {"sequence", "profile", "esm-fast", "esm-best"} <= sizes.keys()
    assert max(sizes.values()) <= 10_000_000
