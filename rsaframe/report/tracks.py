"""A plot of one protein's predictions along its chain."""

import io
from collections.abc import Mapping

import numpy as np

from rsaframe.arrays import Floats
from rsaframe.chain import Chain, Domains
from rsaframe.smoothing import running_mean
from rsaframe.stages import Prediction

MOST_POINTS = 2000


def tracks_of(prediction: Prediction, classes: tuple[str, ...]) -> dict[str, Floats]:
    if not classes:
        return {"predicted RSA" if prediction.probabilities is not None else "prediction": prediction.values}
    shares = prediction.scores if prediction.probabilities is None else prediction.probabilities
    return {f"P({name})": shares[:, k] for k, name in enumerate(classes) if k or len(classes) > 2}


def plot(chain: Chain, tracks: Mapping[str, Floats], domains: Domains | None, kind: str) -> bytes:
    """`kind` is png, svg or pdf."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    heights = [3] * len(tracks) + [1] * bool(domains)
    size = 1.0 + 0.5 * sum(heights)
    figure = Figure(figsize=(10, size))
    figure.subplots_adjust(left=0.07, right=0.99, top=1 - 0.35 / size, bottom=0.5 / size, hspace=0.18)
    panels = figure.subplots(len(heights), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    step = -(-len(chain) // MOST_POINTS)
    edges = np.append(np.arange(0, len(chain), step), len(chain)) + 0.5
    for axes, (name, values) in zip(panels, tracks.items(), strict=False):
        axes.stairs(running_mean(values, step // 2)[::step], edges, fill=True, color="#4878a8")
        axes.set(ylabel=name, ylim=(0, 1) if values.min() >= 0 and values.max() <= 1 else None)
    for number, domain in enumerate(domains or (), 1):
        panels[-1].broken_barh([(a - 0.5, b - a + 1) for a, b in domain], (0, 1), color=f"C{number % 10}", alpha=0.6)
        for first, last in domain:
            if last - first > len(chain) / 40:
                panels[-1].text((first + last) / 2, 0.45, str(number), ha="center", va="center")
        panels[-1].set(ylabel="domain", yticks=[], ylim=(0, 1))
    panels[0].set_title(chain.id[:100], loc="left", parse_math=False)
    panels[-1].set(xlabel="position", xlim=(0.5, len(chain) + 0.5))
    panels[-1].xaxis.set_major_locator(MaxNLocator(integer=True))
    image = io.BytesIO()
    figure.savefig(image, format=kind, dpi=120)
    return image.getvalue()
