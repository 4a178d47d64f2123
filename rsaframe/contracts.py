"""Calls plugins and checks what they return, so that a fault is laid at the right door."""

import errno
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from rsaframe.arrays import Floats, Ints
from rsaframe.balancing import Sample, TrainingSet
from rsaframe.chain import Chain
from rsaframe.errors import InputError, PluginError, require
from rsaframe.registry import origin_of
from rsaframe.stages import Balancer, Combiner, Contest, Descriptor, Encoder, Task


@contextmanager
def blaming(plugin: object) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EROFS):
            raise  # the disk's fault, not the plugin's
        cause = str(error) if isinstance(error, _BrokenContract) else f"it raised {type(error).__name__}: {error}"
        raise PluginError(f"{origin_of(plugin)} failed: {cause}") from error


class _BrokenContract(Exception):
    pass


def _expect(condition: object, what: str) -> None:
    if not condition:
        raise _BrokenContract(f"it must return {what}.")


def check_needs(stages: Sequence[object], chains: Sequence[Chain]) -> None:
    for stage in stages:
        if lacking := lacking_for(stage, chains):
            chain, need = lacking[0]
            others = f", nor do {len(lacking) - 1} more chains" if len(lacking) > 1 else ""
            raise InputError(
                f"{chain.source or 'input'}: {chain.id} has no {need}{others}, and {origin_of(stage).label} needs one. "
                f"Supply {chain.id}.{'a3m' if need == 'alignment' else 'pssm, .hhm or .a3m'}, "
                "give a database to search, or use a model of the sequence alone."
            )


def lacking_for(stage: object, chains: Sequence[Chain]) -> list[tuple[Chain, str]]:
    needs = getattr(stage, "needs", ())
    return [(c, need) for c in chains for need in needs if getattr(c, need) is None and need not in c.features]


def labels(task: Task, chains: Sequence[Chain]) -> list[Floats]:
    with blaming(task):
        arrays = [np.asarray(task.labels(chain), float) for chain in chains]
        for chain, array in zip(chains, arrays, strict=True):
            require(
                array.shape == (len(chain),),
                f"{chain.source}: {chain.id} has {len(chain)} residues but {array.size} labels. Give one for each.",
            )
            known = array[~np.isnan(array)]
            valid = np.isin(known, range(len(task.classes))) if task.classes else np.isfinite(known)
            _expect(
                valid.all(),
                f"class numbers (in regression, finite values) or NaN, but did not for {chain.id}",
            )
    return arrays


def encoded(encoder: Encoder, chains: Sequence[Chain]) -> list[Floats]:
    with blaming(encoder):
        return _per_residue(encoder.encode(chains), chains)


def described(descriptor: Descriptor, chains: Sequence[Chain], window: int) -> list[Floats]:
    with blaming(descriptor):
        return _per_residue(descriptor.describe(chains, window), chains)


def _per_residue(returned: Sequence[Floats], chains: Sequence[Chain]) -> list[Floats]:
    arrays = [np.asarray(array) for array in returned]
    _expect(len(arrays) == len(chains), f"one array for each of the {len(chains)} chains, not {len(arrays)}")
    for chain, array in zip(chains, arrays, strict=True):
        shape = (len(chain), arrays[0].shape[-1] if arrays[0].ndim == 2 else "k")
        _expect(array.shape == shape, f"an array of shape {shape} for {chain.id}, not {array.shape}")
        _expect(np.isfinite(array).all(), f"finite numbers, but did not for {chain.id}")
    return arrays


def balanced(balancer: Balancer, training: TrainingSet, rng: np.random.Generator) -> list[Sample]:
    with blaming(balancer):
        samples = balancer.balance(training, rng)
        _expect(isinstance(samples, Sequence) and samples, "a list of one or more Samples")
        for sample in samples:
            indices = np.asarray(sample.indices)
            _expect(indices.ndim == 1 and indices.dtype.kind in "iu", "indices as a flat array of integers")
            _expect(((indices >= 0) & (indices < len(training))).all(), f"indices from 0 to {len(training) - 1}")
            _expect(
                0 < sample.positive_weight * sample.negative_weight < np.inf and sample.positive_weight > 0,
                "weights above 0",
            )
            sides = training.positive[indices]
            if sample.synthetic is not None:
                shape = (
                    len(sides_added := np.atleast_1d(np.asarray(sample.synthetic_positive))),
                    training.features(indices[:1]).shape[1],
                )
                _expect(sample.synthetic_positive is not None, "synthetic_positive with its synthetic rows")
                _expect(sample.synthetic.shape == shape, f"synthetic rows of shape {shape}")
                sides = np.append(sides, sides_added)
            _expect(sides.any() and not sides.all(), "samples that hold both classes")
    return list(samples)


def contests(combiner: Combiner, n_classes: int) -> list[Contest]:
    with blaming(combiner):
        found = [Contest(tuple(positive), tuple(negative)) for positive, negative in combiner.contests(n_classes)]
        _expect(found, "at least one contest")
        for positive, negative in found:
            classes = {*positive, *negative}
            valid = (
                positive and negative and len(classes) == len(positive + negative) and classes <= set(range(n_classes))
            )
            _expect(valid, f"contests between different classes from 0 to {n_classes - 1}")
    return found


def combined(combiner: Combiner, margins: Floats, n_classes: int) -> tuple[Ints, Floats]:
    with blaming(combiner):
        states, scores = map(np.asarray, combiner.combine(margins, n_classes))
        _expect(
            states.shape == (len(margins),) and np.isin(states, range(n_classes)).all(),
            "one class for each row",
        )
        _expect(
            scores.shape == (len(margins), n_classes) and np.isfinite(scores).all(),
            "a finite score for each class",
        )
    return states.astype(int), scores
