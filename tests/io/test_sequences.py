"""FASTA and chain tables as people save them."""

import csv
import gzip
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made import source

from rsaframe import Chain, InputError
from rsaframe.io import files
from rsaframe.io.fasta import read_fasta
from rsaframe.io.files import Source
from rsaframe.io.table import read_table, write_table

CLEAN = ">a one\nMKVLAW\nGHE\n>b\nPQRS\n"
TABLE = "id\tsequence\tasa\na\tMKV\t10,nan,30.5\nb\tGW\t0,200\n"


def fasta(content):
    return [(chain.id, chain.sequence) for chain in read_fasta(source("in.fa", content))]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN,
        CLEAN.replace(">b", "\ufeff>b"),
        "\n" + CLEAN.replace("\n", "\n\n"),
        CLEAN.lower(),
        ">a\n1 MKV LAW\n7 GHE*\n> b\nPQ\u00a0RS",
        gzip.compress(CLEAN.encode()),
        CLEAN.encode("utf-16"),
        CLEAN.replace("one", "Müller's 2 Å").encode("cp1252"),
    ],
)
def test_untidy_fasta_reads_as_clean(content):
    assert fasta(content) == [("a", "MKVLAWGHE"), ("b", "PQRS")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_accents_in_ids_survive_each_encoding(encoding):
    assert fasta(">Müller_é\nMKV\n".encode(encoding)) == [("Müller_é", "MKV")]


def test_unusual_letters_and_ids_survive():
    content = ">sp|P1|A_B long text\nXBZJUO\n>../x\nM\n>=1+1\nM\n>=1+1\nM\n>=1+1#2\nM\n"
    assert [name for name, _ in fasta(content)] == ["sp|P1|A_B", "../x", "=1+1", "=1+1#2", "=1+1#2#2"]
    assert fasta(content)[0][1] == "XBZJUO"
    assert fasta(">silk\n" + "GAGAGA" * 10)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (">a\nMK\n>b\n>c\nMK", "line 3: b has no sequence"),
        (">gene\n" + "ATGGCCTTAGCA" * 3, "gene looks like DNA"),
        (">a\nMK*LL", "position 3"),
        (">a\nMK-LL", "gaps"),
        (">a\nMKß", "not an amino acid"),
        ("MKLL", "before the first record"),
        (">a\n" + "M" * 100_001, "limit"),
        (b">a\nM\x81\x90", "UTF-8"),
        (gzip.compress(CLEAN.encode())[:-9], "cut short"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_bad_fasta_names_the_cause(content, message):
    with pytest.raises(InputError, match=f"in.fa.*{message}"):
        fasta(content)


def test_a_file_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="limit"):
        source("x.pdb.gz", gzip.compress(b" " * 5000)).read_bytes()


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        'My chains,,\r\n\r\nID,Sequence,ASA\r\na,MKV,"10,nan,30.5"\r\n,,\r\nb,gw,"0, 200"\r\n',
        "\ufeffsequence; id ;asa;\nMKV;a;10,,30.5;\nGW;b;0,200;\n",
        TABLE.replace("b\tGW", "id\tsequence\tasa\nb\tGW"),
    ],
)
def test_spreadsheet_tables_read_as_clean(content):
    a, b = read_table(source("t.csv", content))
    assert (a.id, a.sequence, b.id, b.sequence) == ("a", "MKV", "b", "GW")
    np.testing.assert_array_equal(np.append(a.asa, b.asa), [10, np.nan, 30.5, 0, 200])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id\tsequence\tasa\na\tMKV\t1,2\n", "line 2: a has 3 residues but 2"),
        ("id,sequence,asa\na,MKV,1,2,3\n", "Quote"),
        ("id\tsequence\tasa\na\tMK\t1,-1\n", "impossible"),
        ("id\tsequence\tasa\na\tMKVLW\t.1,.5,.2,0,.9\n", "fractions"),
        ("id\tsequence\texposed\na\tMK\teh\n", "label 'h'"),
        ("id\tsequence\tdomains\na\tMKVL\t1-3;3-4\n", "overlap"),
        ("id\tsequence\tdomains\na\tMKVL\tJan-04\n", "Write them like"),
        ("id\tsequence\tsplit\na\tMK\tdev\n", "train or test"),
        ("id\tid\tsequence\n", "two columns"),
        ("name\tseq\na\tMK\n", "id and sequence"),
    ],
)
def test_bad_tables_name_the_cause(content, message):
    with pytest.raises(InputError, match=message):
        read_table(source("t.tsv", content))


@given(st.text("ab=+-@'\",;<>/|é", min_size=1), st.sampled_from("\t,"))
def test_ids_round_trip_and_are_never_formulas(name, delimiter):
    text = io.StringIO()
    write_table(text, [Chain(name, "MKV", asa=np.array([1, np.nan, 3]), numbers=("-1", "", "1A"))], delimiter)
    assert list(csv.reader(text.getvalue().splitlines(), delimiter=delimiter))[1][0][0] not in "=+-@"
    (chain,) = read_table(source("t.tsv", text.getvalue()))
    assert (chain.id, chain.numbers) == (name, ("-1", "", "1A"))


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "out").write_text("old")
    with pytest.raises(OSError, match="full"), files.atomic(tmp_path / "out") as path:
        path.write_text("half")
        raise OSError("disk full")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out", "old")]


def test_output_is_utf8_in_any_locale(cli, tmp_path):
    (tmp_path / "t.tsv").write_text("id\tsequence\nZoë\tMK\n", encoding="utf-8")
    assert "Zoë" in cli("label", "input=t.tsv", env={"PYTHONIOENCODING": "ascii"}).stdout


def test_a_character_cut_by_the_end_of_the_encoding_sample_is_still_read():
    text = ">é\n" + "A" * (2**20 - 7) + "\n>é\nMKV\n"
    assert text.encode()[2**20 - 1 : 2**20 + 1] == "é".encode()
    assert Source("long.fa", text.encode()).read_text() == text
