"""Train the shipped models that are missing from rsaframe/data. Delete a model to train it again.

    python scripts/train_models.py structure_db.dat [NAME ...]

Embeddings are cached as they are made, so an interrupted run continues where it stopped. With `--validate`,
nothing is saved: an eighth of the clusters is held out and scored, which is how the settings were chosen.
"""

import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from promod3 import read_entries
from training_chains import accessibility_entries, domain_chains

import rsaframe
from rsaframe import Chain, profiles
from rsaframe.alphabet import codes
from rsaframe.cache import digest
from rsaframe.data import FOLDER

AREAS = "ProMod3's Lee-Richards areas in the biological assembly, scaled to DSSP's for each amino acid"
DOMAINS = "domains computed from the backbone of ProMod3 chains"

RSA = {"task": "rsa", "descriptor": "none", "svm.solver": "low-rank", "svm.rank": 200, "svm.memory": 12_000}
RSA |= {"svm.C": 0.1, "svm.epsilon": 0.04, "encoder.components": 12, "kernel.gamma": 0.1}
LEARNED = {**RSA, "encoder": "learned"}
EMBEDDED = {**RSA, "encoder": "esm2", "encoder.reduction": "learned", "encoder.networks": 4}
EMBEDDED |= {"encoder.width": 128, "encoder.epochs": 7, "encoder.dropout": 0.1}
DOMAIN = {"task": "domain", "balancer": "class-weight", "svm.solver": "low-rank", "svm.rank": 500}
LEARNED_DOMAIN = {**DOMAIN, "encoder": "learned", "encoder.width": 32, "encoder.epochs": 3, "encoder.dropout": 0.1}
LEARNED_DOMAIN |= {"encoder.components": 2, "svm.rank": 100}
EMBEDDED_DOMAIN = {**DOMAIN, "encoder": "esm2", "encoder.model": "150M", "encoder.components": 32}

# Name: the settings, and the most residues (for domains, chains) to train on.
MODELS = {
    "sequence": ({**LEARNED, "encoder.width": 96, "encoder.epochs": 8}, 2_000_000),
    "profile": ({**LEARNED, "encoder.inputs": ["pssm", "blosum"]}, 2_000_000),
    "esm-fast": ({**EMBEDDED, "encoder.model": "35M", "encoder.depth": 5, "encoder.input_dropout": 0.1}, 2_000_000),
    "esm-best": ({**EMBEDDED, "encoder.model": "650M", "encoder.input_dropout": 0.3}, 2_000_000),
    "domain-sequence": (LEARNED_DOMAIN, 2000),
    "domain-alignment": ({**LEARNED_DOMAIN, "encoder.inputs": ["pssm", "blosum"]}, 2000),
    "domain-esm": ({**EMBEDDED_DOMAIN, "descriptor": ["contacts", "position"]}, 1000),
}


def profile_of(entry, rng):
    """Users' alignments are often shallower than ProMod3's, so half are thinned to a few draws from theirs."""
    frequencies = entry.frequencies + 1e-9
    if rng.random() < 0.5:
        depth = int(np.exp(rng.uniform(0, np.log(30))))
        shares = frequencies / frequencies.sum(axis=1, keepdims=True, dtype=float)
        frequencies = rng.multinomial(depth, shares) + np.eye(21)[codes(entry.sequence), :20] * (1 + depth / 3)
    return profiles.from_frequencies(frequencies, profiles.local_diversity(frequencies))


@cache
def accessibility_chains(database):
    rng = np.random.default_rng(0)
    entries = accessibility_entries(database)
    return [Chain(e.id, e.sequence, profile_of(e, rng), asa=e.asa, cluster=cluster) for e, cluster in entries]


def chains_for(database, settings, size):
    if settings["task"] == "domain":
        entries, rng = {entry.id: entry for entry in read_entries(database)}, np.random.default_rng(0)
        return [replace(chain, profile=profile_of(entries[chain.id], rng)) for chain in domain_chains(database, size)]
    chains = accessibility_chains(database)
    return chains[: np.searchsorted(np.cumsum([len(chain) for chain in chains]), size)]


def validate(chains, settings):
    split = [replace(c, split="train" if int(digest(c.cluster), 16) % 8 else "test") for c in chains]
    return rsaframe.evaluate(split, **settings)


if __name__ == "__main__":
    database, *names = (word for word in sys.argv[1:] if word != "--validate")
    for name in names or MODELS:
        settings, size = MODELS[name]
        if "--validate" in sys.argv:
            print(validate(chains_for(Path(database), settings, size), settings))
        elif not (FOLDER / f"{name}.model").exists():
            model = rsaframe.train(chains_for(Path(database), settings, size), **settings)
            model.about["labels"] = DOMAINS if settings["task"] == "domain" else AREAS
            model.about["parameters"]["dataset"] = "ProMod3 structure database"
            model.save(FOLDER / f"{name}.model")
            print(f"{name}: {model.about['chains']} chains, {model.about['residues']} residues", flush=True)
