import io
import subprocess
import tarfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made import SHARED, mutated, needs, needs_shared, random_protein, source

from rsaframe import Chain, InputError, profiles
from rsaframe.alphabet import AMINO_ACIDS, codes
from rsaframe.io import cuff_barton, domain_lists, dssp, pair_matrix, predictions
from rsaframe.io.collection import read_collection
from rsaframe.io.fasta import read_fasta
from rsaframe.io.files import Source
from rsaframe.io.profile_files import ProfileFiles
from rsaframe.io.structure import Labelling
from rsaframe.io.table import read_table

SEQUENCE = "MKWVC"
SCORES = profiles.from_sequence(SEQUENCE).astype(int)
SCORES[:, [2, 3]] = -10, -11
A3M = ">q\nMKWVC\n>h1\nMRW-C\n>h2\n-KFIC\n"
STOCKHOLM = "# STOCKHOLM 1.0\nh1 MRaW-C\nq  MK.WVC\nh2 -K.FIC\n//\n"
ALL = "RES:M,K,W,V,a,\nDSSPACC:e,b,b,e,b,\nalign1:M,K,W,V,C,\nalign2:M,R,W,.,C,\nalign3:M,R,\n"


def pssm(width):
    head = "\nLast position-specific scoring matrix\n" + " " * 9 + "".join(f"{a:>{width}}" for a in AMINO_ACIDS * 2)
    rows = [
        f"{k + 1:>5} {a}  " + "".join(f"{v:>{width}}" for v in SCORES[k]) + "   5" * 20 for k, a in enumerate(SEQUENCE)
    ]
    return "\n".join([head, *rows, "", "        K    Lambda", "PSI Gapped  0.04  0.26"])


def mmseqs_pssm():
    order = [AMINO_ACIDS.index(a) for a in sorted(AMINO_ACIDS)]
    rows = [f"{k}\t{a}\t" + "\t".join(map(str, SCORES[k, order])) for k, a in enumerate("LRWIC")]
    return "\n".join(["Query profile of sequence 0", "Pos\tCns\t" + "\t".join(sorted(AMINO_ACIDS)), *rows])


def hhm():
    lines = ["HHsearch 1.5", "#", "NULL" + "\t4321" * 20, "HMM\t" + "\t".join(sorted(AMINO_ACIDS)), "M->M", "0\t*"]
    for k, letter in enumerate(SEQUENCE, 1):
        lines.append(f"{letter} {k}\t" + "\t".join("0" if a == letter else "*" for a in sorted(AMINO_ACIDS)) + f"\t{k}")
        lines += ["\t0\t*\t*\t*\t*\t*\t*\t1000\t0\t0", ""]
    return "\n".join([*lines, "//"])


def attached(name, content, chain=None):
    return ProfileFiles([source(name, content)]).attach(chain or Chain("q", SEQUENCE))


@pytest.mark.parametrize("content", [pssm(3), pssm(4), mmseqs_pssm(), pssm(3).replace("\n", "\r\n")])
def test_every_pssm_layout_gives_the_same_scores(content):
    assert "-10-11" in pssm(3)
    assert np.array_equal(attached("q.pssm", content).profile, SCORES)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("q.a3m", "#5\t1\n>ss_pred\nCHHHC\n>ss_conf\n91239\n>q\nMKW\nVC\n>h1\nMRaaW-C\n>h2\n-KFIcC\n\0"),
        ("q.a2m", ">q\nMK.WVC\n>h1\nMRaW-C\n>h2\n-K.FIC\n"),
        ("q.fasta", ">h1\nmraw-c\n>q\nmk-wvc\n>h2\n-k-fic\n"),
        ("q.sto", STOCKHOLM),
        ("q.fasta.a3m", A3M),
    ],
)
def test_every_alignment_format_gives_the_same_alignment(name, content):
    chain = attached(name, content)
    assert chain.alignment.tolist() == [codes(row).tolist() for row in ("MKWVC", "MRW-C", "-KFIC")]
    assert np.array_equal(chain.profile, attached("q.a3m", A3M).profile)


@pytest.mark.parametrize(("name", "content"), [("q.hhm", hhm()), ("q.a3m", ">q\nMKWVC\n")])
def test_a_lone_sequence_scores_like_blosum62(name, content):
    assert np.abs(attached(name, content).profile - profiles.from_sequence(SEQUENCE)).max() < 0.6


def test_copies_of_a_sequence_do_not_swamp_the_others():
    rows = np.array([codes("AAAAAAAA")] * 50 + [codes("WWWWWWWW")])
    assert profiles.sequence_weights(rows)[-1] == pytest.approx(0.5)


@pytest.mark.parametrize("sequence", ["MKWV", "MKWVCA", "DDPGE"])
@pytest.mark.parametrize(
    ("name", "content"),
    [("q.pssm", pssm(4)), ("q.pssm", mmseqs_pssm()), ("q.hhm", hhm()), ("q.a3m", A3M)],
    ids=range(4),
)
def test_the_profile_of_another_sequence_is_refused_by_both_names(name, content, sequence):
    with pytest.raises(InputError, match=f"{name}: the profile .* but q has"):
        attached(name, content, Chain("q", sequence))


def test_a_full_length_profile_is_placed_on_a_structure_with_gaps():
    chain = attached("q.pssm", pssm(4), Chain("q", "KXV", numbers=("2", "", "4")))
    assert chain.sequence == "KWV"
    assert np.array_equal(chain.profile, SCORES[1:4])


def test_cuff_barton_labels_never_come_from_the_access_line():
    chain = cuff_barton.read_cuff_barton(source("q.all", ALL))
    assert (chain.sequence, chain.columns, len(chain.alignment)) == (SEQUENCE, {"exposed": "ebbeb"}, 2)
    concise = cuff_barton.read_cuff_barton(source("q.concise", "seq_x:MRW.C\nOrigSeq:MKWVC\naccess:EEBBE\n"))
    assert (concise.columns, len(concise.alignment)) == ({}, 2)


def test_profiles_are_read_from_an_archive_without_extracting_it(tmp_path):
    (tmp_path / "set").mkdir()
    (tmp_path / "set/chains.tsv").write_text("id\tsequence\texposed\nq\tMKWVC\tebbeb\n")
    with tarfile.open(tmp_path / "set/profiles.tar.gz", "w:gz") as archive:
        member = tarfile.TarInfo("../q.a3m")
        member.size = len(A3M)
        archive.addfile(member, io.BytesIO(A3M.encode()))
    assert len(read_collection(tmp_path / "set", Labelling()).chains[0].alignment) == 3
    assert not list(tmp_path.rglob("*.a3m"))


def test_cath_and_scop_lists_use_the_authors_numbers():
    chain = Chain("1abc_A", "MKWVCA", numbers=("-1", "0", "1", "1A", "2", "3"))
    cath = "1abcA D02 F00  2  A -1 - A 0 -  A 2 - A 3 -  1  A 1 - A 1 A\n"
    scop = "d1abca1\t1abc\tA:-1-0,A:2-3\ta.1\t1\tcl=1\nd1abca2\t1abc\tA:1-1A\ta.2\t2\tcl=1\n"
    for listing in (source("cath", cath), source("scop", scop)):
        found = domain_lists.with_domains(chain, domain_lists.read_domain_list(listing), listing)
        assert found.domains == (((1, 2), (5, 6)), ((3, 4),))


NETSURFP = "id, seq, n, rsa\n>q,M,1,0.5\n>q,K,2,0\n>q,W,3,0.25\n"
REPROF = "##General\n# PACC\t: Absolute\n# \nNo\tAA\tPACC\tPREL\n1\tM\t94\t50\n2\tK\t0\t0\n3\tW\t56.75\t25\n"


def scored(content, name="q.csv"):
    theirs = predictions.from_tables([source(name, content)])
    return predictions.as_labels("q", theirs, [Chain("q", "MKW")], "rost-sander")[0]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("all.csv", NETSURFP),
        ("all.csv", NETSURFP.replace(">q", "0000_renamed")),
        ("all.csv", NETSURFP.replace(",", ";").replace(".", ",")),
        ("q.reprof", REPROF),
        ("other.csv", ",residue,rsa\n0,M,50\n1,K,0\n2,W,25\n"),
        ("q.tsv", "position\trsa\n3\t.25\n1\t.5\n2\t0\n"),
    ],
)
def test_each_rivals_format_gives_the_same_areas(name, content):
    assert scored(content, name).asa == pytest.approx([94, 0, 56.75])


@pytest.mark.parametrize("value", ["", "n/a", "inf"])
def test_a_rivals_missing_value_is_named_by_its_position(value):
    with pytest.raises(InputError, match=f"q has the rsa '{value}' at position 3"):
        scored(NETSURFP.replace("0.25", value))


PARSERS = {
    "netsurfp": (NETSURFP, scored),
    "reprof": (REPROF, scored),
    "predicted domains": ("id\tdomains\nq\t1-1,3-3;2-2\n", scored),
    "pssm": (pssm(3), lambda data: attached("q.pssm", data)),
    "mmseqs": (mmseqs_pssm(), lambda data: attached("q.pssm", data)),
    "hhm": (hhm(), lambda data: attached("q.hhm", data)),
    "a3m": (A3M, lambda data: attached("q.a3m", data)),
    "stockholm": (STOCKHOLM, lambda data: attached("q.sto", data)),
    "all": (ALL, lambda data: cuff_barton.read_cuff_barton(source("q.all", data))),
    "fasta": (A3M.replace("-", ""), lambda data: list(read_fasta(source("q.fa", data)))),
    "table": ('id,sequence,asa,domains\nq,MK,"1,2",1-2\n', lambda data: read_table(source("q.csv", data))),
    "dssp": (
        "  #  RESIDUE AA\n    1    1 A M              0   0   48\n"
        "    2        !\n    3    5 A a  E     +A   16   0A  66\n",
        lambda data: dssp.read_classic(source("q.dssp", data)),
    ),
    "cath": (
        "1abcA D01 F00  1  A 0 - A 9 -\nd1\t1abc\tA:1-5\n",
        lambda data: domain_lists.read_domain_list(source("q", data)),
    ),
    "matrix": (
        " ".join(AMINO_ACIDS) + "".join(f"\n{a}" + " 1" * 20 for a in AMINO_ACIDS),
        lambda data: pair_matrix.read_pair_matrix(source("q", data)),
    ),
}
JUNK = st.binary(max_size=3) | st.text(' \t\n-*>:,.;"0159aAXé²ß', max_size=6).map(str.encode)


@pytest.mark.parametrize("kind", PARSERS)
@settings(max_examples=250)
@given(edits=st.lists(st.tuples(st.floats(0, 1), st.integers(0, 12), JUNK), min_size=1, max_size=3))
@pytest.mark.filterwarnings("error")
def test_damaged_files_give_a_result_or_one_clean_line(kind, edits):
    text, parse = PARSERS[kind]
    data = text.encode()
    for place, removed, added in edits:
        start = int(place * len(data))
        data = data[:start] + added + data[start + removed :]
    try:
        result = parse(data)
    except InputError as error:
        assert str(error).startswith("q")
    else:
        assert getattr(result, "profile", None) is None or np.isfinite(result.profile).all()
        assert getattr(result, "asa", None) is None or (len(result.asa) == 3 and np.isfinite(result.asa).all())


@needs_shared
@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("rsa/rs126", 124),
        ("rsa/cb513_asa", 346),
        ("rsa/hmk24", 23),
        ("rsa/pssm_uniref90", 236),
        ("domains/fupred.tsv.gz", 2549),
    ],
)
def test_benchmark_sets_open_as_they_stand(name, count):
    chains, left_out = read_collection(SHARED / name, Labelling())
    assert (len(chains), left_out) == (count, [])


@needs("hhmake")
def test_an_alignment_and_the_hhm_made_from_it_land_on_one_scale(tmp_path):
    rng = np.random.default_rng(0)
    rows = [random_protein(rng, 120)]
    for _ in range(60):
        rows.append(mutated(rng, rows[rng.integers(len(rows))], 0.15))
    (tmp_path / "q.a3m").write_text("".join(f">s{k}\n{row}\n" for k, row in enumerate(rows)))
    subprocess.run(["hhmake", "-i", "q.a3m", "-o", "q.hhm", "-v", "0"], cwd=tmp_path, check=True)
    files = [ProfileFiles([Source(str(tmp_path / f"q.{kind}"))]) for kind in ("hhm", "a3m")]
    one, other = (own.attach(Chain("q", rows[0])).profile.ravel() for own in files)
    assert np.corrcoef(one, other)[0, 1] > 0.97
    assert one.std() == pytest.approx(other.std(), rel=0.1)
