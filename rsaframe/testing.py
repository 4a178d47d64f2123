"""Checks that a plugin keeps its stage's contract. In a test: `rsaframe.testing.check("encoder", MyEncoder())`."""

import copy
import dataclasses
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import rsaframe
from rsaframe import contracts
from rsaframe.alphabet import AMINO_ACIDS, GAP, HYDROPATHY, codes, look_up
from rsaframe.arrays import Floats
from rsaframe.balancing import TrainingSet
from rsaframe.cache import digest
from rsaframe.chain import Chain
from rsaframe.errors import PluginError, unknown
from rsaframe.model import content_key
from rsaframe.profiles import from_alignment
from rsaframe.registry import GROUPS, origin_of
from rsaframe.surface import maximum_areas
from rsaframe.svm.gram import Gram
from rsaframe.svm.kernels import Rbf
from rsaframe.svm.machine import Solver
from rsaframe.svm.rows import Dense


def toy_chains(count: int = 12, length: int = 70, seed: int = 0) -> list[Chain]:
    """Random chains with every field filled. Hydrophobic residues tend to be buried, so there is something to learn."""
    rng = np.random.default_rng(seed)
    chains = []
    for k in range(count):
        sequence = "".join(rng.choice(list(AMINO_ACIDS), length + k))
        alignment = np.tile(codes(sequence), (8, 1))
        changed = rng.random(alignment[1:].shape) < 0.3
        alignment[1:][changed] = rng.choice([*range(20), GAP], changed.sum())
        relative = np.clip(0.22 - 0.06 * look_up(HYDROPATHY, sequence) + rng.normal(0, 0.15, len(sequence)), 0, 1)
        middle, end = len(sequence) // 2, len(sequence)
        chains.append(
            Chain(
                f"toy{k:02}",
                sequence,
                profile=from_alignment(alignment),
                alignment=alignment,
                asa=relative * maximum_areas(sequence, "rost-sander"),
                domains=(((1, middle),), ((middle + 1, end),)) if k % 3 and middle else (((1, end),),),
                cluster=f"toy{k:02}",
            )
        )
    return chains


def check(group: str, plugin: Any, chains: Sequence[Chain] | None = None) -> None:
    """Raises `PluginError` at the first breach. Give `chains` if the plugin needs columns of its own.

    It checks shapes, determinism, untouched inputs, very short chains and unusual letters, a whole training run,
    and, if the plugin is registered, that a saved model predicts the same after loading.
    """
    if group not in GROUPS:
        raise unknown("group", group, GROUPS)
    _expect(plugin, dataclasses.is_dataclass(plugin) and not isinstance(plugin, type), "be an object of a dataclass")
    if group == "dataset":
        first, second = ([(c.id, content_key(c)) for c in plugin.load().chains] for _ in range(2))
        _expect(plugin, first and first == second, "load the same chains, at least one, every time")
        return
    chains = list(chains or toy_chains())
    before = _contents(chains)
    if group in ("encoder", "descriptor"):
        _check_features(group, plugin, chains)
    elif group == "balancer":
        _check_balancer(plugin)
    elif group == "combiner":
        _check_combiner(plugin)
    _check_in_a_model(group, plugin, chains)
    _expect(plugin, _contents(chains) == before, "leave the chains that it is given unchanged")


def _expect(plugin: object, condition: object, what: str) -> None:
    if not condition:
        raise PluginError(f"{origin_of(plugin)} must {what}.")


def _contents(chains: Sequence[Chain]) -> list[str]:
    return [digest(content_key(chain), chain.asa) for chain in chains]


def _awkward(like: Chain) -> list[Chain]:
    chains = []
    for sequence in ("M", "GW", "MKXBZJUOAL"):
        rows = codes(sequence)[None]
        columns = {name: text[: len(sequence)] for name, text in like.columns.items()}
        chains.append(Chain(sequence, sequence, from_alignment(rows), rows, columns=columns))
    return chains


def _check_features(group: str, plugin: Any, chains: list[Chain]) -> None:
    stage = plugin.fit(chains, [np.arange(len(c)) % 2.0 for c in chains]) if hasattr(plugin, "fit") else plugin
    given = [replace(chain, asa=None, domains=None) for chain in (*chains, *_awkward(chains[0]))]

    def features(batch: Sequence[Chain]) -> list[Floats]:
        arrays = contracts.encoded(stage, batch) if group == "encoder" else contracts.described(stage, batch, 15)
        return copy.deepcopy(arrays)

    before = _contents(given)
    first = features(given)
    _expect(plugin, _contents(given) == before, "leave the chains that it is given unchanged")
    _expect(plugin, all(map(np.array_equal, first, features(given))), "give the same result every time")
    alone = all(np.allclose(features([given[k]])[0], first[k], atol=0.02) for k in (0, -1))
    _expect(plugin, alone, "give a chain the same features whatever else is in the batch")


def _check_balancer(plugin: Any) -> None:
    rng = np.random.default_rng(0)
    positive, chain = np.arange(160) % 4 == 0, np.arange(160) // 16
    x = (rng.normal(size=(160, 4)) + positive[:, None]).astype(np.float32)
    before, results = digest(x, positive, chain), []
    for _ in range(2):
        training = TrainingSet(positive, chain, chain, Gram.of(Dense(x), Rbf(0.2)), Solver())
        samples = contracts.balanced(plugin, training, np.random.default_rng(1))
        results.append([digest(*dataclasses.astuple(sample)) for sample in samples])
        _expect(plugin, digest(x, positive, chain) == before, "leave the training set unchanged")
    _expect(plugin, results[0] == results[1], "draw every random number from the rng that it is given")


def _check_combiner(plugin: Any) -> None:
    for n_classes in (2, 3, 5):
        contests = contracts.contests(plugin, n_classes)
        # Row k holds the margins that perfect classifiers give a residue of class k.
        margins = np.array([[(k in c.positive) - (k in c.negative) + 1e-3 for c in contests] for k in range(n_classes)])
        given = margins.copy()
        states, _ = contracts.combined(plugin, given, n_classes)
        _expect(plugin, np.array_equal(given, margins), "leave the margins unchanged")
        _expect(plugin, states.tolist() == list(range(n_classes)), "choose the class that wins all its contests")


def _check_in_a_model(group: str, plugin: Any, chains: list[Chain]) -> None:
    settings: dict[str, object] = {
        "task": "rsa2",
        "encoder": "blosum",
        "descriptor": "none",
        "window": 3,
        group: plugin,
    }
    model = rsaframe.train(chains, **settings)
    tested = [*chains[:2], *_awkward(chains[0])]
    expected = model.predict(tested)
    _expect(plugin, rsaframe.train(chains, **settings).predict(tested) == expected, "train the same from the same seed")
    if origin_of(plugin).group:
        with tempfile.TemporaryDirectory() as folder:
            model.save(Path(folder, "saved.model"))
            loaded = rsaframe.load(Path(folder, "saved.model"))
        _expect(
            plugin, loaded.predict(tested) == expected, "keep all that it learns in fields made with rsaframe.state()"
        )
