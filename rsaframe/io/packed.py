"""The compact form of the embedded sets: one `.npz` of arrays joined over chains."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from rsaframe.chain import Chain
from rsaframe.io.files import atomic
from rsaframe.io.table import format_domains, parse_domains


def write_packed(path: Path, chains: Sequence[Chain]) -> None:
    """Scores are kept to a quarter of a unit, areas to 1 Å², and `features` to 1/255."""
    arrays: dict[str, Any] = {
        "id": [chain.id for chain in chains],
        "sequence": [chain.sequence.encode() for chain in chains],
        "cluster": [chain.cluster for chain in chains],
        "domains": [format_domains(chain.domains or ()).encode() for chain in chains],
        "profile": np.round(4 * np.concatenate([np.asarray(chain.profile) for chain in chains])).astype(np.int8).T,
    }
    if chains[0].asa is not None:
        arrays["asa"] = np.round(np.concatenate([np.asarray(chain.asa) for chain in chains])).astype(np.float16)
    for name in chains[0].features:
        values = np.concatenate([chain.features[name] for chain in chains])
        arrays[f"features.{name}"] = np.round(255 * values).astype(np.uint8).T
    with atomic(path) as temporary:
        np.savez_compressed(temporary, **arrays)


def read_packed(path: Path) -> list[Chain]:
    with np.load(path, allow_pickle=False) as file:
        arrays: Mapping[str, Any] = dict(file)
    features = {name.removeprefix("features."): arrays[name].T for name in arrays if name.startswith("features.")}
    chains, start = [], 0
    for name, letters, cluster, domains in zip(
        *(arrays[k].tolist() for k in ("id", "sequence", "cluster", "domains")), strict=True
    ):
        part = slice(start, start := start + len(letters))
        chains.append(
            Chain(
                name,
                letters.decode(),
                profile=arrays["profile"].T[part] / np.float32(4),
                asa=arrays["asa"][part].astype(np.float32) if "asa" in arrays else None,
                domains=parse_domains(domains.decode(), len(letters), name) if domains else None,
                cluster=cluster,
                features={key: values[part] / np.float32(255) for key, values in features.items()},
                source="the embedded set",
            )
        )
    return chains
