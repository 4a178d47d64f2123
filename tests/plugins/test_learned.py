"""The convolutional network against a residue-by-residue formula, and on a rule that needs its context."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made import random_protein

import rsaframe
from rsaframe import Chain, InputError, testing
from rsaframe_plugins.encoders.learned import Learned
from rsaframe_plugins.encoders.network import DILATIONS, Network, membership, packed


def by_hand(network, x):
    def layer(weights, values):
        return np.append(values, 1) @ weights

    h = np.array([layer(network.first, row).clip(0) for row in x])
    width = h.shape[1]
    for k, block in enumerate(network.blocks):
        step, changes = DILATIONS[k % len(DILATIONS)], []
        for i in range(len(h)):
            seen = [h[j] if 0 <= j < len(h) else np.zeros(width) for j in (i - step, i, i + step)]
            changes.append(layer(block[:-width], np.ravel([*seen, h.mean(axis=0)])).clip(0) @ block[-width:])
        h = h + changes
    return np.array([layer(network.second, row).clip(0) for row in h])


@given(st.lists(st.integers(1, 30), min_size=1, max_size=4), st.integers(0, 6))
def test_packed_chains_each_get_the_formula(lengths, depth):
    rng = np.random.default_rng(depth)
    network = Network(*(rng.normal(0, 0.3, shape) for shape in ((4, 5), (depth, 26, 5), (6, 2))))
    chains, members = [rng.normal(size=(length, 3)) for length in lengths], membership(lengths, 16)
    together = network.forward(np, packed(chains, 16), members)
    for x, own in zip(chains, members.T, strict=True):
        assert together[own > 0] == pytest.approx(by_hand(network, x), abs=1e-4)
        assert network.hidden(x) == pytest.approx(by_hand(network, x), abs=1e-4)


def test_several_networks_are_each_applied_and_survive_saving(tmp_path):
    pytest.importorskip("torch")
    rng = np.random.default_rng(0)
    chains = [Chain(str(k), random_protein(rng, 30), asa=rng.uniform(0, 90, 30), cluster=str(k)) for k in range(10)]
    encoder = {"name": "learned", "width": 6, "depth": 2, "epochs": 1, "networks": 2}
    rsaframe.train(chains, task="rsa", descriptor="none", encoder=encoder).save(tmp_path / "two.model")
    two = rsaframe.load(tmp_path / "two.model").pipeline.encoder
    (x,) = two.unreduced(chains[:1])
    one = by_hand(Network(two.first[:21], two.blocks[:2], two.second[:7]), x)
    other = by_hand(Network(two.first[21:], two.blocks[2:], two.second[7:]), x)
    assert np.abs(one - other).max() > 0.01
    expected = np.hstack([one, other]) @ two.projection[:-1] + two.projection[-1]
    assert two.encode(chains[:1])[0] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("more", [{}, {"networks": 2, "input_dropout": 0.05}])
def test_it_learns_what_lies_outside_the_window(more):
    pytest.importorskip("torch")
    rng = np.random.default_rng(0)
    sequences = [random_protein(rng, 80) for _ in range(60)]
    chains = [
        Chain(str(k), s, cluster=str(k), columns={"exposed": "".join("eb"[a in "AVILMFWC"] for a in s[3:]) + "???"})
        for k, s in enumerate(sequences)
    ]
    split = [replace(chain, split="test" if k < 10 else "train") for k, chain in enumerate(chains)]
    encoder = {"name": "learned", "width": 24, "depth": 2, **more}
    metrics = rsaframe.evaluate(split, task="rsa2", descriptor="none", encoder=encoder).metrics
    assert metrics["auc"] > 0.95 > 0.6 > metrics["baseline.majority.auc"]


def test_it_keeps_the_contract():
    pytest.importorskip("torch")
    testing.check("encoder", Learned(("pssm", "blosum"), width=8, depth=1, epochs=1))


def test_an_unknown_input_is_named():
    with pytest.raises(InputError, match="blosum"):
        Learned(("blossum",))
