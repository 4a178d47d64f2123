"""What `predict` takes as input, and what it does with records that it cannot use. Run in this process, for speed."""

import csv
import re

import numpy as np
import pytest
from made import PEPTIDE, PEPTIDE_LETTERS, UBIQUITIN, helix, mutated, random_protein

from rsaframe import InputError, model, profiles
from rsaframe.cli import label, predict
from rsaframe.io.resumable import Output

OTHER = random_protein(np.random.default_rng(0), 50)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def write(tmp_path):
    def written(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    return written


@pytest.fixture
def predicted(tmp_path):
    """One column of the output, by id."""

    def run(*arguments, column="residue", status=0):
        assert predict.run([*arguments, "output=out.tsv"]) == status
        found = {}
        for row in csv.DictReader((tmp_path / "out.tsv").read_text().splitlines(), delimiter="\t"):
            found[row["id"]] = found.get(row["id"], "") + row[column]
        return found

    return run


def a3m(query):
    rng = np.random.default_rng(0)
    return f">101\n{query}\n" + "".join(f">hit\n-{mutated(rng, query, 0.4)[1:]}\n" for _ in range(5))


def test_bad_records_are_counted_and_can_be_left_out(write, predicted):
    write("in.fa", ">a\nMKV.\n>stop\nMK*V\n>empty\n>biomart\nSequence unavailable\n>\nMK\n>z\nGW\n")
    with pytest.raises(InputError, match=r"line 3: stop .*\(3 more failed.\).*other 2 proteins, add skip_invalid=true"):
        predicted("input=in.fa", "model=sequence")
    assert predicted("input=in.fa", "model=sequence", "skip_invalid=true", status=3) == {"a": "MKV", "z": "GW"}
    write("in.csv", "id,sequence\na,M*K\n")
    with pytest.raises(InputError, match=r"stop codon\.$"):
        predicted("input=in.csv", "model=sequence", "skip_invalid=true")


def test_a_folder_of_structures_and_fasta_has_one_set_of_columns(write, predicted):
    write("in/a.fa", ">a\nMKV\n")
    write("in/b.pdb", "".join(helix(PEPTIDE[:3], first=7)))
    write("in/broken.cif", "nothing")
    write("in/notes.md", "nothing")
    found = predicted("input=in", "model=sequence", "skip_invalid=true", column="number", status=3)
    assert found == {"a": "", "b_A": "789"}
    with pytest.raises(InputError, match="also an input"):
        predict.run(["input=in", "model=domain-sequence", "output=in/a.fa"])


def test_alignments_are_found_by_accession_or_by_sequence_or_are_the_input(write, predicted, monkeypatch):
    write("in.fa", f">sp|P1|UBQ\n{UBIQUITIN}\n>other\n{OTHER}\n")
    write("named/P1.afa", a3m(UBIQUITIN))
    write("named/other.a3m", a3m(OTHER))
    write("alphafold/1/hits.a3m", a3m(UBIQUITIN))
    write("alphafold/2/hits.a3m", a3m(OTHER))
    built, build = [], profiles.from_alignment
    monkeypatch.setattr(profiles, "from_alignment", lambda rows: built.append(rows.shape) or build(rows))
    expected = predicted("input=in.fa", "profiles=named", column="rsa")
    assert built == [(6, 76), (6, 50)]
    assert predicted("input=in.fa", "profiles=alphafold", column="rsa") == expected
    assert list(predicted("input=alphafold", column="rsa").values()) == list(expected.values())
    assert predicted("input=named/other.a3m") == {"other": OTHER}


def test_a_resumed_run_computes_the_same_batches(write, predicted, monkeypatch):
    write("in.fa", "".join(f">{k}\n{s}\n" for k, s in enumerate(["MKV", "GW", "AAA", "MKV", "CC", "DDD", "MKV", "E"])))
    monkeypatch.setattr(model, "BATCH_RESIDUES", 5)
    computed, compute, append = [], model.Model.predict_chains, Output.append
    monkeypatch.setattr(
        model.Model, "predict_chains", lambda m, cs: computed.append([c.sequence for c in cs]) or compute(m, cs)
    )
    whole = predicted("input=in.fa", "model=sequence", column="rsa")
    assert computed == [["GW"], ["MKV"], ["AAA"], ["CC", "DDD"], ["E"]]

    def dies_after_one(self, text, records):
        append(self, text, records)
        raise KeyboardInterrupt

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(Output, "append", dies_after_one)
        predicted("input=in.fa", "model=sequence")
    computed.clear()
    assert predicted("input=in.fa", "model=sequence", column="rsa") == whole
    assert computed == [["AAA"], ["MKV"], ["CC", "DDD"], ["E"]]


def test_an_outputs_name_never_lies_about_its_content(write, tmp_path):
    write("x.pdb", "".join(helix(PEPTIDE)))
    label.run(["input=x.pdb", "output=x.fasta"])
    assert (tmp_path / "x.fasta").read_text() == f">x_A\n{PEPTIDE_LETTERS}\n"
    for verb in (label, predict):
        with pytest.raises(InputError, match=r"plain text, not \.xlsx"):
            verb.run(["input=x.pdb", "output=x.xlsx"])


def test_the_report_shades_each_letter_by_its_state_or_domain(write, predicted, tmp_path):
    def shades(*arguments):
        predict.run([*arguments, "output=r.html"])
        return "".join(re.findall(r"<b class=s(\d) title=", (tmp_path / "r.html").read_text()))

    write("in.fa", f">a\n{UBIQUITIN * 9}\n")
    states = predicted("input=in.fa", "model=sequence", column="state3")["a"]
    expected = states.replace("buried", "0").replace("intermediate", "1").replace("exposed", "2")
    assert shades("input=in.fa", "model=sequence") == expected
    domains = predicted("input=in.fa", "model=domain-sequence", column="domains")["a"]
    runs = re.finditer(r"(\d)\1*", shades("input=in.fa", "model=domain-sequence"))
    assert {f"{run.start() + 1}-{run.end()}" for run in runs} == set(re.split("[,;]", domains))
