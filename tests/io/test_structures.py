import gzip
import io
import subprocess

import gemmi
import numpy as np
import pytest
from made import PEPTIDE, PEPTIDE_LETTERS, SHARED, helix, needs, needs_shared, source

from rsaframe import InputError
from rsaframe.io.collection import read_collection, read_labels
from rsaframe.io.dssp import read_classic
from rsaframe.io.structure import Labelling, read_structure
from rsaframe.surface import atom_areas

LINES = helix(PEPTIDE)
NEIGHBOUR = helix(PEPTIDE, "B", shift=(5, -5, 0))


def read(lines, name="x.pdb", **options):
    return read_structure(source(name, lines if isinstance(lines, bytes) else "".join(lines)), Labelling(**options))


def number(line):
    return int(line[22:26])


def as_cif(lines):
    structure = gemmi.read_pdb_string("".join(lines))
    structure.setup_entities()
    return structure.make_mmcif_document().as_string()


def as_binary_cif(lines):
    from biotite.structure.io import pdb, pdbx

    file, content = pdbx.BinaryCIFFile(), io.BytesIO()
    pdbx.set_structure(file, pdb.PDBFile.read(io.StringIO("".join(lines))).get_structure(1))
    file.write(content)
    return content.getvalue()


WATER = "HETATM  900  O   HOH A 101       1.000   3.000   3.000  1.00 20.00           O\n"
HYDROGEN = "ATOM    901  H   MET A   1      -0.500  -0.800   0.000  1.00 20.00           H\n"
SAME_PROTEIN = {
    "cif": ("x.cif", as_cif(LINES).encode()),
    "bcif": ("x.bcif", as_binary_cif(LINES)),
    "gzip": ("x.pdb.gz", gzip.compress("".join(LINES).encode())),
    "crlf": ("x.pdb", [line.replace("\n", "\r\n") for line in LINES]),
    "water and hydrogen": ("x.pdb", [HYDROGEN, *LINES, WATER]),
    "models": ("x.pdb", ["MODEL        1\n", *LINES, "ENDMDL\n", "MODEL        2\n", *LINES[:30], "ENDMDL\n"]),
    "altlocs": (
        "x.pdb",
        [
            LINES[0][:16] + "A" + LINES[0][17:],
            LINES[0][:16] + "B" + LINES[0][17:30] + "   2.000" + LINES[0][38:],
            *LINES[1:],
        ],
    ),
    "beside another chain": ("x.pdb", [*LINES, "TER\n", *NEIGHBOUR]),
}


@pytest.mark.parametrize("kind", SAME_PROTEIN)
def test_the_same_protein_gets_the_same_labels(kind):
    name, content = SAME_PROTEIN[kind]
    chain = read(content, name)[0]
    assert (chain.id, chain.sequence) == ("x_A", PEPTIDE_LETTERS)
    assert chain.asa == pytest.approx(read(LINES)[0].asa, abs=0.6)


@needs("mkdssp")
def test_areas_agree_with_mkdssp(tmp_path):
    lines = helix(PEPTIDE * 3)
    header = [
        "HEADER    TEST" + " " * 36 + "01-JAN-00   1ABC\n",
        "CRYST1    1.000    1.000    1.000  90.00  90.00  90.00 P 1           1\n",
    ]
    (tmp_path / "x.pdb").write_text("".join([*header, *lines, "END\n"]))
    report = subprocess.run(
        ["mkdssp", "--output-format", "dssp", tmp_path / "x.pdb"], capture_output=True, check=True
    ).stdout
    (theirs,), (ours,) = read_classic(source("x.dssp", report)), read(lines)
    assert ours.sequence == theirs.sequence
    assert np.corrcoef(ours.asa, theirs.asa)[0, 1] > 0.998
    assert np.abs(ours.asa - theirs.asa).mean() < 2


def test_selenomethionine_is_methionine():
    (chain,) = read(helix(["ALA", "MSE", *PEPTIDE]))
    assert chain.sequence.startswith("AMM")
    assert not np.isnan(chain.asa).any()


def test_a_gap_stays_a_gap_and_numbers_stay_the_authors():
    lines = [line for line in helix(PEPTIDE, first=-2) if number(line) not in (3, 4)]
    (chain,) = read([line[:22] + "  10A" + line[27:] if number(line) == 11 else line for line in lines])
    assert chain.sequence == "MALKEXXLSARCAD"
    assert chain.numbers == ("-2", "-1", "0", "1", "2", "", "", "5", "6", "7", "8", "9", "10", "10A")
    assert np.flatnonzero(np.isnan(chain.asa)).tolist() == [5, 6]


def test_unresolved_residues_come_from_seqres_and_are_masked():
    seqres = [f"SEQRES   1 A   14  {' '.join(PEPTIDE[:13])}\n", f"SEQRES   2 A   14  {PEPTIDE[13]}\n"]
    (chain,) = read([*seqres, *(line for line in LINES if number(line) not in (1, 8, 9))])
    assert chain.sequence == PEPTIDE_LETTERS
    assert np.flatnonzero(np.isnan(chain.asa)).tolist() == [0, 7, 8]


def test_a_truncated_side_chain_is_masked():
    (chain,) = read([line for line in LINES if " NZ " not in line])
    assert np.flatnonzero(np.isnan(chain.asa)).tolist() == [PEPTIDE.index("LYS")]


@pytest.mark.parametrize("kept", [["CA"], ["N", "CA", "C", "O"]])
def test_a_chain_without_side_chains_is_refused(kept):
    with pytest.raises(InputError, match="side chains are missing"):
        read([line for line in LINES if line[12:16].strip() in kept])


def test_other_chains_bury_residues_only_on_request():
    both = [*LINES, "TER\n", *NEIGHBOUR]
    in_file = read(both, context="file")[0].asa
    assert in_file.sum() < read(both)[0].asa.sum() - 50
    rotation = [" ".join(f"{v:9.6f}" for v in row) for row in np.eye(3)]
    rows = [f"REMARK 350   BIOMT{k + 1}   {copy} {rotation[k]} {shift[k]:14.5f}\n"
            for copy, shift in ((1, (0, 0, 0)), (2, (5, -5, 0))) for k in range(3)]  # fmt: skip
    remarks = ["REMARK 350 BIOMOLECULE: 1\n", "REMARK 350 APPLY THE FOLLOWING TO CHAINS: A\n", *rows]
    assert read([*remarks, *LINES], context="assembly")[0].asa == pytest.approx(in_file, abs=1)


def test_low_confidence_is_masked_only_in_predicted_models():
    lines = helix(PEPTIDE, b_factors=[40] + [92] * 12 + [55])
    for header in (["TITLE     ALPHAFOLD MONOMER V2.0 PREDICTION\n"], []):
        assert np.flatnonzero(np.isnan(read([*header, *lines])[0].asa)).tolist() == [0, 13]
    assert not np.isnan(read(["EXPDTA    X-RAY DIFFRACTION\n", *lines])[0].asa).any()
    assert not np.isnan(read(helix(PEPTIDE, b_factors=[85] + [25] * 12 + [75]))[0].asa).any()


def test_dssp_cysteines_breaks_and_chains():
    rows = ["    1    1 A M", "    2    2 A a", "    3        !", "    4    5 A K", "    5        !*", "    6    1 B W"]
    text = "  #  RESIDUE AA\n" + "".join(f"{row:<34}{10 * k:>4}\n" for k, row in enumerate(rows))
    a, b = read_classic(source("x.dssp", text))
    assert (a.id, a.sequence, b.id, b.sequence) == ("x_A", "MCXXK", "x_B", "W")
    np.testing.assert_array_equal(a.asa, [0, 10, np.nan, np.nan, 30])


def test_dssp_in_mmcif_form():
    names = "".join(
        f"_dssp_struct_summary.{name}\n" for name in ("label_asym_id", "label_seq_id", "label_comp_id", "accessibility")
    )
    (chain,) = read([f"data_x\nloop_\n{names}A 1 MET 50.5\nA 3 CYS 0\n"], "x.cif")
    assert chain.sequence == "MXC"
    np.testing.assert_array_equal(chain.asa, [50.5, np.nan, 0])


def test_a_bad_file_in_a_folder_is_named_and_the_rest_kept(cli, tmp_path):
    (tmp_path / "my pdbs").mkdir()
    for k in range(20):
        (tmp_path / f"my pdbs/{k:02}.pdb").write_text("".join(LINES))
    (tmp_path / "my pdbs/07.cif").write_text("<html>Not found</html>")
    assert "07.cif: this is not a readable structure" in cli("label", "input=my pdbs", "output=t.tsv", status=3).stderr
    assert [c.sequence for c in read_collection(tmp_path / "t.tsv", Labelling()).chains] == [PEPTIDE_LETTERS] * 20


@needs_shared
def test_real_structures_open_and_both_formats_agree():
    chains, left_out = read_collection(SHARED / "structures/native", Labelling())
    assert len(left_out) == 1 and "1lzh" in left_out[0]
    by_id = {chain.id: chain for chain in chains}
    twins = [(by_id[name.removesuffix("#2")], chain) for name, chain in by_id.items() if name.endswith("#2")]
    assert len(twins) >= 10
    for one, other in twins:
        assert (one.sequence, one.numbers) == (other.sequence, other.numbers)
        np.testing.assert_allclose(one.asa, other.asa, atol=1)
    assert np.isnan(by_id["AF-Q5T5X7-F1-model_v4_A"].asa).mean() > 0.2


def test_blank_chains_that_restart_their_numbers_are_told_apart():
    chains = read([*helix(PEPTIDE, " "), *helix(PEPTIDE, " ", shift=(40, 0, 0))])
    assert [(chain.id, chain.sequence) for chain in chains] == [("x_A", PEPTIDE_LETTERS), ("x_B", PEPTIDE_LETTERS)]


def test_a_model_that_is_unconfident_throughout_gets_no_labels():
    assert np.isnan(read(helix(PEPTIDE, b_factors=[30] + [55] * 12 + [35]))[0].asa).all()


def test_what_else_a_folder_holds_does_not_get_in_the_way(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (folder := tmp_path / "set").mkdir()
    (folder / "linked").symlink_to(tmp_path / "elsewhere")
    dimer = "".join(["TITLE     2 Å\n", *LINES, "TER\n", *helix(PEPTIDE[::-1], "B", shift=(40, 0, 0))])
    (tmp_path / "elsewhere/1abc.pdb").write_bytes(dimer.encode("latin-1"))
    (folder / "1abc.fasta").write_text(f">A\n{PEPTIDE_LETTERS}\n>B\nMKV\n")
    (folder / "1abc.a3m").write_text(f">A\n{PEPTIDE_LETTERS}\n")
    (folder / "report.csv").write_text("id,Sequence Length\n1abc,14\n")
    (folder / "old.tar.gz").write_bytes(b"cut short")
    chains, (damaged,) = read_collection(folder, Labelling())
    assert [(chain.id, chain.profile is not None) for chain in chains] == [("1abc_A", True), ("1abc_B", False)]
    assert "old.tar.gz" in damaged
    (folder / "chains.tsv").write_text("id\tsequence\tasa\nold\tM\t5\n")
    assert [chain.id for chain in read_labels(folder, Labelling()).chains] == ["1abc_A", "1abc_B"]
    with pytest.raises(InputError, match="no profile of any chain"):
        read_collection(folder, Labelling(), tmp_path / "elsewhere")


def test_looked_up_areas_match_biotites_point_by_point_ones():
    from biotite.structure import AtomArray, sasa

    atoms = AtomArray(4500)
    atoms.coord = np.indices((15, 15, 20)).reshape(3, -1).T * 5.5 + np.random.default_rng(0).normal(0, 1.2, (4500, 3))
    expected = sasa(atoms, ignore_ions=False, vdw_radii=np.full(4500, 1.8))[:4200]
    found = atom_areas(atoms.coord, ["CB"] * 4500, 4200)
    assert np.std(found - expected) < 1.2 and abs(np.mean(found - expected)) < 0.1
