"""Trains the network with torch, under a linear readout that predicts the labels."""

from collections.abc import Sequence

import numpy as np
import torch

from rsaframe.arrays import Floats, Ints
from rsaframe.progress import progress

from ..esm.products import fastest_float
from .network import Network, Recipe, affine, membership, packed

OUTPUTS = 64
BATCH_RESIDUES = 2000
LEAST_STEPS = 100
ROWS = 256  # batches are padded to a multiple, since each new shape costs torch a compilation
PEAK_RATE = 0.2  # over the width
DECAY = 0.3


def trained(inputs: Sequence[Floats], labels: Sequence[Floats], recipe: Recipe, seed: int) -> Network:
    """The labels may be classes or numbers, with NaN for none."""
    sample = np.concatenate(inputs[:: -(-len(inputs) // 200)], dtype=np.float32)
    centre, spread = sample.mean(axis=0), sample.std(axis=0) + 1e-3
    targets, rng, width = _targets(labels), np.random.default_rng(seed), recipe.width

    def kept(shape: tuple[int, ...], dropped: float) -> Floats:
        return (rng.random(shape, np.float32) >= dropped) / np.float32(1 - dropped)

    def drawn(rows: int, columns: int, gain: float = 1) -> torch.Tensor:
        return torch.tensor(rng.normal(0, gain / rows**0.5, (rows, columns)), dtype=torch.float32, requires_grad=True)

    first, second = drawn(len(centre) + 1, width), drawn(width + 1, OUTPUTS)
    blocks = [drawn(5 * width + 1, width, 0.7) for _ in range(recipe.depth)]
    readout = drawn(OUTPUTS + 1, targets[0].shape[1], 0.1)
    layers, plan = [first, *blocks, second, readout], _batches([len(x) for x in inputs], recipe.epochs, rng)
    optimiser = torch.optim.AdamW(layers, weight_decay=DECAY, betas=(0.9, 0.98), fused=True)
    rates = np.interp((np.arange(len(plan)) + 0.5) / len(plan), [0, 0.1, 1], [0, PEAK_RATE / width, 0])
    precision = getattr(torch, "float32" if torch.cuda.is_available() else fastest_float())

    with progress("Training the network", len(plan), " steps") as bar:
        for batch, rate in zip(plan, rates.tolist(), strict=True):
            x = packed([(inputs[k] - centre) / spread for k in batch], ROWS)
            members = membership([len(inputs[k]) for k in batch], ROWS)
            if recipe.input_dropout:
                x *= kept(x.shape, recipe.input_dropout)
            arrays = x, members, kept((len(x), width), recipe.dropout)
            network = Network(first.to(precision), [block.to(precision) for block in blocks], second.to(precision))
            hidden = network.forward(torch, *(torch.from_numpy(array).to(precision) for array in arrays))
            wanted = torch.from_numpy(packed([targets[k] for k in batch], ROWS))
            known = ~wanted.isnan() & torch.from_numpy(members.any(axis=1, keepdims=True))
            estimates = affine(readout, hidden.float())
            loss = torch.nn.functional.smooth_l1_loss(estimates[known], wanted[known], reduction="sum", beta=0.6)
            optimiser.zero_grad()
            torch.autograd.backward(loss / BATCH_RESIDUES)
            torch.nn.utils.clip_grad_norm_(layers, 1)
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()
            bar.update()
    one, *middle, two, _ = (layer.detach().numpy() for layer in layers)
    one[:-1] /= spread[:, None]
    one[-1] -= centre @ one[:-1]
    return Network(one, np.array(middle, np.float32), two)


def _targets(labels: Sequence[Floats]) -> list[Floats]:
    """Standardised, with a column for each class if the labels are classes."""
    columns = np.concatenate(labels)[:, None]
    values = np.unique(columns[~np.isnan(columns)])
    if (values % 1 == 0).all() and len(values) <= 30:
        columns = np.where(np.isnan(columns), np.nan, columns == values)
    columns = columns - np.nanmean(columns, axis=0)
    return np.split(columns / (np.nanstd(columns) + 1e-9), np.cumsum([len(own) for own in labels])[:-1])


def _batches(lengths: Sequence[int], epochs: int, rng: np.random.Generator) -> list[Ints]:
    """The chains of each step. A small set gets smaller batches, so that it still takes enough steps."""
    order = np.concatenate([rng.permutation(len(lengths)) for _ in range(epochs)])
    filled = np.cumsum(np.array(lengths)[order])
    return np.split(order, np.flatnonzero(np.diff(filled // min(BATCH_RESIDUES, filled[-1] / LEAST_STEPS))) + 1)
