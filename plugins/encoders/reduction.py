"""Ways to reduce embeddings to a few features. Each is fitted on a training fold and applied with NumPy."""

import numpy as np

from rsaframe.arrays import Floats

HIDDEN = (512, 64)
EPOCHS, BATCH = 5, 256


def principal_components(x: Floats, count: int) -> Floats:
    """A layer that projects on the leading axes, scaled to a total variance of 1. Its last row is the offset."""
    centre = x.mean(axis=0, dtype=np.float32)
    centred = x - centre
    variances, axes = np.linalg.eigh((centred.T @ centred).astype(float) / len(x))
    projection = axes[:, ::-1][:, :count] / np.sqrt(max(variances[::-1][:count].sum(), 1e-12))
    return np.vstack([projection, -centre @ projection]).astype(np.float32)


def apply(layer: Floats, x: Floats) -> Floats:
    return np.asarray(x.astype(np.float32, copy=False) @ layer[:-1] + layer[-1])


def hidden_layers(x: Floats, labels: Floats) -> tuple[Floats, Floats]:
    """The two ReLU layers of a small network trained to predict the labels."""
    import torch
    from torch import nn

    sample = x[:: -(-len(x) // 50_000)].astype(np.float32)
    centre, spread = sample.mean(axis=0), sample.std(axis=0) + 1e-3
    values, classes = np.unique(labels, return_inverse=True)
    targets = np.eye(len(values))[classes] if (values % 1 == 0).all() and len(values) <= 30 else labels[:, None]
    wanted = torch.tensor((targets - targets.mean(axis=0)) / (targets.std() + 1e-9), dtype=torch.float32)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        first, second = nn.Linear(x.shape[1], HIDDEN[0]), nn.Linear(*HIDDEN)
        last = nn.Linear(HIDDEN[1], wanted.shape[1])
        network = nn.Sequential(first, nn.ReLU(), nn.Dropout(0.3), second, nn.ReLU(), last)
        optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.2, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-3, total_steps=EPOCHS * -(-len(x) // BATCH))
        for _ in range(EPOCHS):
            for batch in torch.randperm(len(x)).tensor_split(-(-len(x) // BATCH)):
                inputs = torch.from_numpy((x[batch.numpy()] - centre) / spread)
                optimiser.zero_grad()
                torch.autograd.backward(nn.functional.smooth_l1_loss(network(inputs), wanted[batch], beta=0.6))
                optimiser.step()
                schedule.step()
    one, two = (np.vstack([part.weight.detach().numpy().T, part.bias.detach().numpy()]) for part in (first, second))
    one[:-1] /= spread[:, None]
    one[-1] -= centre @ one[:-1]
    return one, two
