"""One protein's predictions, and their plot along its chain."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from rsaframe.arrays import Floats, Ints
from rsaframe.chain import Chain
from rsaframe.smoothing import running_mean
from rsaframe.stages import Prediction, Table

MOST_POINTS = 2000
MOST_CUTS = 20  # more lines would hide the tracks
# Light enough to read letters on. Orange against blue is clear to the colour-blind.
SHADES = ("#eda54a", "#cfcfcf", "#7fb2dd", "#8fcf9a", "#d9a0d0", "#e8dc74", "#f09a8e", "#8fd6d2", "#c7ab8a", "#b4aee8")
_ACCESSIBILITY = {"buried": 0, "intermediate": 1, "exposed": 2}
_PLAIN = "#5b7fa6"


@dataclass(frozen=True)
class Result:
    chain: Chain
    prediction: Prediction
    table: Table
    tracks: Mapping[str, Floats]
    classes: tuple[str, ...]

    @property
    def key(self) -> dict[str, int]:
        """Each state, or each domain, with its place in `SHADES`."""
        if domains := self.prediction.domains:
            return {f"domain {k + 1}": (k + 2) % len(SHADES) for k in range(len(domains))}
        if "state3" in self.table:
            return _ACCESSIBILITY
        names = self.classes if "state" in self.table else ()
        if set(names) <= _ACCESSIBILITY.keys():
            return {name: _ACCESSIBILITY[name] for name in names}
        return {name: k % len(SHADES) for k, name in enumerate(names)}

    @property
    def shades(self) -> Ints:
        """Each residue's place in `SHADES`, or −1."""
        key, shades = self.key, np.full(len(self.chain), -1)
        if self.prediction.domains:
            for shade, domain in zip(key.values(), self.prediction.domains, strict=True):
                for first, last in domain:
                    shades[first - 1 : last] = shade
        elif key:
            shades[:] = [key.get(str(state), -1) for state in self.table.get("state3") or self.table["state"]]
        return shades


def tracks_of(prediction: Prediction, classes: tuple[str, ...]) -> dict[str, Floats]:
    if not classes:
        return {"predicted RSA" if prediction.probabilities is not None else "prediction": prediction.values}
    shares = prediction.scores if prediction.probabilities is None else prediction.probabilities
    return {f"P({name})": shares[:, k] for k, name in enumerate(classes) if k or len(classes) > 2}


def plot(result: Result, kind: str, *, captioned: bool = True) -> bytes:
    """`kind` is png, svg or pdf. A page that gives the id and the key itself can do without the caption."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    length, domains = len(result.chain), result.prediction.domains
    heights = [3] * len(result.tracks) + [1] * bool(domains)
    top = 0.35 if captioned else 0.1
    size = top + 0.5 + 0.5 * sum(heights)
    figure = Figure(figsize=(10, size))
    figure.subplots_adjust(left=0.06, right=0.975, top=1 - top / size, bottom=0.5 / size, hspace=0.2)
    panels = figure.subplots(len(heights), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    for axes, (name, values) in zip(panels, result.tracks.items(), strict=False):
        _draw_track(axes, name, values, result)
    if domains:
        _draw_domains(panels, result)
    if captioned:
        panels[0].set_title(result.chain.id[:60], loc="left", parse_math=False)
        if panels[0].get_legend_handles_labels()[0]:
            panels[0].legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False, borderaxespad=0)
    step = -(-length // MOST_POINTS)
    label = "position" + f" (each bar is a mean over about {step} residues)" * (step > 1)
    panels[-1].set(xlabel=label, xlim=(0.5, max(length, 20) + 0.5))
    panels[-1].xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    image = io.BytesIO()
    figure.savefig(image, format=kind, dpi=120)
    return image.getvalue()


def _draw_track(axes: Any, name: str, values: Floats, result: Result) -> None:
    step = -(-len(values) // MOST_POINTS)
    edges = np.append(np.arange(0, len(values), step), len(values)) + 0.5

    def bars(heights: Floats, colour: str, label: str | None = None) -> None:
        # Axes.stairs would do, but takes far longer, as it looks for the extremes of each segment in turn.
        axes.fill_between(edges, np.append(heights, 0), step="post", color=colour, linewidth=0, label=label)

    if "state3" in result.table and step == 1:
        shades = result.shades
        for state, shade in result.key.items():
            # The most buried residues are the ones that people look for, so even a zero gets a sliver.
            bars(np.where(shades == shade, np.maximum(values, 0.02), 0), SHADES[shade], state)
    else:
        bars(running_mean(values, step // 2)[::step], _PLAIN)
    axes.set(ylabel=name)
    if values.min() >= 0 and values.max() <= 1:
        axes.set(ylim=(0, 1), yticks=[0, 0.5, 1])
    axes.spines[["top", "right"]].set_visible(False)


def _draw_domains(panels: Any, result: Result) -> None:
    """In the last panel, with each cut carried up through the others."""
    for number, (shade, domain) in enumerate(zip(result.key.values(), result.prediction.domains or (), strict=True), 1):
        panels[-1].broken_barh([(a - 0.5, b - a + 1) for a, b in domain], (0, 1), color=SHADES[shade], linewidth=0)
        for first, last in domain:
            if (share := (last - first) / max(len(result.chain), 20)) > 0.025:
                text = f"{number}: {first}-{last}" if share > 0.12 else str(number)
                panels[-1].text((first + last) / 2, 0.45, text, ha="center", va="center")
    panels[-1].set(ylabel="domain", yticks=[], ylim=(0, 1))
    panels[-1].spines[["top", "right", "left"]].set_visible(False)
    cuts = [position + 0.5 for position, _ in result.prediction.cuts]
    for axes in panels[:-1] if len(cuts) <= MOST_CUTS else ():
        axes.vlines(cuts, 0, 1, transform=axes.get_xaxis_transform(), color="#222", linewidth=0.8, linestyle="--")
