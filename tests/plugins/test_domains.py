from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made import SHARED, needs_shared

from rsaframe import Chain
from rsaframe_plugins.domains import agreement, decoder
from rsaframe_plugins.domains.cuts import ContactMap
from rsaframe_plugins.tasks.domain import DomainBoundaries


def evidence(domains, length, rng):
    """Contacts mostly within the true domains, and boundary scores that say nothing."""
    owner = agreement.owners(domains, length)
    pairs = np.sort(rng.integers(length, size=(8 * length, 2)))
    pairs = pairs[(np.diff(pairs)[:, 0] > 0) & ((np.diff(owner[pairs])[:, 0] == 0) | (rng.random(len(pairs)) < 0.02))]
    return decoder.Evidence(np.zeros(length), ContactMap(length, pairs, np.ones(len(pairs))), 30), owner


@given(st.integers(0, 1000))
def test_cut_counts_equal_brute_force(seed):
    rng = np.random.default_rng(seed)
    pairs = np.argwhere(np.triu(rng.random((20, 20)) < 0.3, 1))
    contacts = ContactMap(20, pairs, rng.random(len(pairs)))
    a, b = sorted(rng.choice(np.arange(1, 20), 2, replace=False))

    def counts(inside):
        return [contacts.weights[inside[pairs].sum(axis=1) == ends].sum() for ends in (2, 0, 1)]

    assert contacts.single_cuts()[:, a] == pytest.approx(counts(np.arange(20) <= a))
    assert contacts.double_cuts()[1][:, a, b] == pytest.approx(counts((np.arange(20) >= a) & (np.arange(20) < b)))


def test_the_decoder_learns_to_find_discontinuous_domains():
    rng = np.random.default_rng(0)
    kinds = [(((1, 200),),), (((1, 90),), ((91, 200),)), (((1, 50), (141, 200)), ((51, 140),))]
    weights = decoder.learn(*zip(*(evidence(domains, 200, rng) for domains in kinds * 10), strict=True))
    for domains in (*kinds, (((1, 60),), ((61, 130),), ((131, 200),))):
        assert evidence(domains, 200, rng)[0].domains(weights)[0] == domains


def test_a_chain_known_to_have_several_domains_is_cut_though_no_place_is_likely():
    def blind(length):
        return decoder.Evidence(np.zeros(length), ContactMap(length, np.zeros((0, 2), int), np.zeros(0)), 30)

    truths = [np.ones(100, int), np.repeat([1, 2], [360, 40])] * 20
    weights = decoder.learn([blind(len(truth)) for truth in truths], truths)
    (domains, cuts), (whole, _) = blind(400).domains(weights), blind(100).domains(weights)
    assert (len(domains), len(whole)) == (2, 1)
    assert cuts[0][1] < 0.5


def test_boundaries_surround_junctions_and_not_chain_ends():
    chain = Chain("x", "A" * 100, domains=(((5, 30), (71, 95)), ((31, 70),)))
    assert (np.flatnonzero(DomainBoundaries(reach=2).labels(chain)) + 1).tolist() == [29, 30, 31, 32, 69, 70, 71, 72]
    assert not DomainBoundaries().labels(replace(chain, domains=(((5, 30), (40, 95)),))).any()


def test_overlap_and_matching():
    halves = agreement.owners((((1, 50),), ((51, 100),)), 100)
    assert agreement.ndo(halves, halves) == 1
    assert agreement.ndo(halves, np.ones(100, int)) == 0.5
    assert agreement.ndo(halves, agreement.owners((((1, 60),), ((61, 100),)), 100)) == 0.8
    assert agreement.matched(np.array([50, 60, 200]), np.array([55, 221]), 20) == 1


@needs_shared
def test_the_scorer_reproduces_dctdomain(cli):
    folder = SHARED / "domains"
    done = cli(
        "score", f"predictions={folder}/fupred_dctdomain_predictions.tsv.gz", f"dataset.path={folder}/fupred.tsv.gz"
    )
    scores = {line.split()[0]: line.split()[1] for line in done.stdout.splitlines()[4:]}
    assert (scores["ndo"], scores["chain_mcc"]) == ("0.764", "0.663")
