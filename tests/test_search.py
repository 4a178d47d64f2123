"""Profile searches with the real programs, and homology clusters."""

import numpy as np
import pytest
from made import mutated, needs, random_protein

from rsaframe import Chain, InputError, profiles, search
from rsaframe.cache import Cache
from rsaframe.homology import with_clusters
from rsaframe.search import Search
from rsaframe.search.masking import masked

RNG = np.random.default_rng(0)
FAMILIES = [random_protein(RNG, length) for length in (90, 130)]
ORPHAN = random_protein(RNG, 80)


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    rng = np.random.default_rng(1)
    sequences = [mutated(rng, family, 0.4) for family in FAMILIES for _ in range(15)]
    sequences += [random_protein(rng, 150) for _ in range(100)]
    path = tmp_path_factory.mktemp("a folder") / "my db.fa"
    path.write_text("".join(f">sp|{k}|x y\n{sequence.lower()}*\n" for k, sequence in enumerate(sequences)))
    return path


@pytest.mark.parametrize(
    ("program", "iterations"),
    [pytest.param(p, n, marks=needs(p)) for p, n in (("psiblast", 3), ("psiblast", 1), ("mmseqs", 2))],
)
def test_each_chain_gets_its_own_profile_and_is_searched_once(program, iterations, database, monkeypatch, caplog):
    chains = [Chain(str(k), sequence) for k, sequence in enumerate([*FAMILIES, ORPHAN, "M", "XXU"])]
    with caplog.at_level("INFO"):
        found = Search(database, program, iterations).attach(chains)
    assert [chain.profile.shape for chain in found] == [(len(chain), 20) for chain in chains]
    assert [len(chain.alignment) for chain in found] == [16, 16, 1, 1, 1]
    assert "3 of 5 sequences had no hit" in caplog.text
    assert np.abs(found[2].profile - profiles.from_sequence(ORPHAN)).max() < 0.6
    assert (found[1].alignment[1:] == found[1].alignment[0]).mean() > 0.5
    assert np.corrcoef(found[0].profile.ravel(), profiles.from_alignment(found[0].alignment).ravel())[0, 1] > 0.9

    monkeypatch.setenv("PATH", "")
    again = Search(database, program, iterations).attach(chains[::-1])
    assert np.array_equal(again[-1].profile, found[0].profile)
    with pytest.raises(InputError, match="apt install"):
        Search(database, program, iterations).attach([Chain("new", ORPHAN[5:])])


def test_an_interrupted_search_keeps_what_it_finished(database, monkeypatch):
    asked = []

    def dies_after_one(queries, *settings):
        asked.append(list(queries))
        settings[-1](queries[0], {"profile": np.zeros((3, 20)), "alignment": np.zeros((2, 3))})
        if len(queries) > 1:
            raise KeyboardInterrupt

    monkeypatch.setitem(search._PROGRAMS, "mmseqs", dies_after_one)
    chains = [Chain("a", "MKV"), Chain("b", "MKW")]
    with pytest.raises(KeyboardInterrupt):
        Search(database).attach(chains)
    Search(database).attach(chains)
    assert asked == [["MKV", "MKW"], ["MKW"]]


def test_a_damaged_cache_entry_counts_as_missing():
    cache = Cache("damaged")
    cache.put("abcd", {"x": np.arange(1000)})
    (path,) = cache.folder.rglob("*.npz")
    content = path.read_bytes()
    for damaged in (b"", content[:500], content[:500] + b"\xff" + content[501:]):
        path.write_bytes(damaged)
        assert cache.get("abcd") is None


@pytest.mark.parametrize("stretch", ["QQQQQQQPQQQQQQQ", "LLAVIGFLVAMILGVSLWIAF", "LEKIEDRLQSVKNELRTIEAKMQDLSEK"])
def test_masking_hides_only_the_suspect_stretch(stretch):
    one, other = masked([ORPHAN[:40] + stretch + ORPHAN[40:], ORPHAN])
    assert set(one[40 : 40 + len(stretch)]) == {"X"}
    assert (one[:20], one[-20:], other) == (ORPHAN[:20], ORPHAN[-20:], ORPHAN)


def test_relatives_and_fragments_share_a_cluster():
    rng = np.random.default_rng(2)
    long = random_protein(rng, 4500)
    sequences = [
        FAMILIES[1],
        mutated(rng, FAMILIES[1], 0.55),
        FAMILIES[1][30:70],
        FAMILIES[1][5:14],
        long,
        long[1950:2050],
        ORPHAN,
        "M",
    ]
    clusters = [chain.cluster for chain in with_clusters([Chain(str(k), s) for k, s in enumerate(sequences)])]
    assert clusters == ["0", "0", "0", "0", "4", "4", "6", "7"]


def test_given_clusters_are_kept_but_identical_sequences_join():
    chains = [Chain("a", ORPHAN, cluster="x"), Chain("b", ORPHAN, cluster="y"), Chain("c", FAMILIES[0], cluster="y")]
    chains += [Chain("d", ORPHAN[1:], cluster="z"), Chain("x", FAMILIES[1])]
    clusters = [chain.cluster for chain in with_clusters(chains)]
    assert clusters[:4] == ["x", "x", "x", "z"]
    assert clusters[4] not in clusters[:4]


def test_a_shared_expression_tag_is_not_homology():
    tagged = [Chain(str(k), "MGSSHHHHHHSSGLVPRGSHM" + sequence) for k, sequence in enumerate([*FAMILIES, ORPHAN])]
    assert len({chain.cluster for chain in with_clusters(tagged)}) == 3
