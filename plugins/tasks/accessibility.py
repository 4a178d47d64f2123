"""Relative solvent accessibility: in three states, in two, or as a number."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from rsaframe import Chain, InputError, Prediction, state
from rsaframe.arrays import Bools, Floats, Ints
from rsaframe.errors import require
from rsaframe.evaluation import metrics
from rsaframe.stages import Table
from rsaframe.surface import maximum_areas
from rsaframe.tasks import (
    Classification,
    Regression,
    fit_logistic,
    labelled,
    probabilities,
    residue_columns,
    rounded,
)

TWO_STATES, THREE_STATES = ("buried", "exposed"), ("buried", "intermediate", "exposed")
NO_AREA = 0.5  # Å²; DSSP prints whole numbers, so this much is its 0


@dataclass(frozen=True, kw_only=True)
class _Scaled:
    scale: str = "rost-sander"
    """The maximum areas: rost-sander or tien."""

    def __post_init__(self) -> None:
        maximum_areas("", self.scale)

    def relative(self, chain: Chain) -> Floats:
        """As a fraction; NaN where unknown."""
        if chain.asa is None:
            return np.full(len(chain), np.nan)
        return np.where(chain.asa < NO_AREA, 0, chain.asa) / maximum_areas(chain.sequence, self.scale)

    def on(self, chains: Sequence[Chain]) -> Self:
        two_state = [chain for chain in chains if chain.asa is None and "exposed" in chain.columns]
        for chain in two_state[:1]:
            raise InputError(
                f"{chain.source}: {chain.id} is labelled only as exposed or buried. "
                "Use task=rsa2, or give an asa column."
            )
        return self


def is_exposed(relative: Floats, threshold: float) -> Bools:
    """Buried is under the threshold; at 0%, buried is no area at all."""
    return relative >= threshold / 100 - 1e-9 if threshold else relative > 0


def _check_threshold(name: str, value: float) -> None:
    require(
        value == 0 or 1 <= value < 100,
        f"task.{name} is a percentage: 0, or from 1 to below 100; not {value:g}. For a quarter, use 25.",
    )


@dataclass(frozen=True, kw_only=True)
class TwoStates(_Scaled, Classification):
    """Buried under the threshold, in percent, and exposed from it."""

    threshold: float = 25.0
    given: bool = state(False)
    """The data says exposed or buried, and not by which rule."""

    classes: ClassVar[tuple[str, ...]] = TWO_STATES

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_threshold("threshold", self.threshold)

    @property
    def reported(self) -> dict[str, object]:
        return dict.fromkeys(("threshold", "scale"), "given by the data") if self.given else {}

    def on(self, chains: Sequence[Chain]) -> Self:
        given = [chain for chain in chains if chain.asa is None and "exposed" in chain.columns]
        for chain in given[:1]:
            require(
                (self.threshold, self.scale) == (TwoStates.threshold, TwoStates.scale),
                f"{chain.source}: the exposed column fixes the threshold and the scale. "
                "Leave out task.threshold and task.scale, or give an asa column.",
            )
        return replace(self, given=bool(given))

    def labels(self, chain: Chain) -> Floats:
        if chain.asa is None and "exposed" in chain.columns:
            return np.array([{"b": 0, "e": 1}.get(letter, np.nan) for letter in chain.columns["exposed"]])
        relative = self.relative(chain)
        return np.where(np.isnan(relative), np.nan, is_exposed(relative, self.threshold))

    def as_prediction(self, predicted: Chain) -> Prediction:
        """For `rsaframe score`: from a chain that carries another tool's predictions as if they were labels."""
        relative = self.relative(predicted)
        return Prediction(is_exposed(relative, self.threshold) * 1.0, np.column_stack([-relative, relative]))


@dataclass(frozen=True, kw_only=True)
class ThreeStates(_Scaled, Classification):
    """Buried under the lower threshold, in percent, exposed from the upper, and intermediate between."""

    lower: float = 9.0
    upper: float = 36.0

    classes: ClassVar[tuple[str, ...]] = THREE_STATES
    defaults: ClassVar[dict[str, object]] = {"svm.C": 1.5}

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_threshold("lower", self.lower)
        _check_threshold("upper", self.upper)
        require(self.lower < self.upper, f"task.lower ({self.lower:g}) must be under task.upper ({self.upper:g}).")

    def states(self, relative: Floats) -> Ints:
        return np.asarray(is_exposed(relative, self.lower).astype(int) + is_exposed(relative, self.upper))

    def labels(self, chain: Chain) -> Floats:
        relative = self.relative(chain)
        return np.where(np.isnan(relative), np.nan, self.states(relative))

    def as_prediction(self, predicted: Chain) -> Prediction:
        relative = self.relative(predicted)
        scores = np.column_stack([-relative, -np.abs(relative - (self.lower + self.upper) / 200), relative])
        return Prediction(self.states(relative).astype(float), scores)


@dataclass(frozen=True, kw_only=True)
class RealValued(_Scaled, Regression):
    """RSA as a fraction, by epsilon-regression; states and a probability follow from it."""

    threshold: float = 25.0
    """For the two-state call, in percent."""
    trained_scale: str | None = state()

    defaults: ClassVar[dict[str, object]] = {"svm.C": 0.3, "svm.epsilon": 0.1}
    adjustable: ClassVar[tuple[str, ...]] = ("scale", "threshold")
    THRESHOLDS: ClassVar[Floats] = np.array([0, 2.5, 5, 10, 15, 20, 25, 30, 40, 50, 60, 75, 100])

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_threshold("threshold", self.threshold)

    def labels(self, chain: Chain) -> Floats:
        """Capped at 1, which terminal residues can pass."""
        return np.minimum(self.relative(chain), 1)

    def calibrate(self, chains: Sequence[Chain], predictions: Sequence[Prediction]) -> Self:
        """A logistic curve from the estimate to the chance of passing each of a ladder of thresholds."""
        observed, _, estimates = labelled(self, chains, [p.scores for p in predictions])
        curves = [fit_logistic(_curved(estimates), is_exposed(observed, t).astype(int), 2) for t in self.THRESHOLDS]
        return replace(self, calibration=np.array(curves), trained_scale=self.scale)

    def decode(self, chains: Sequence[Chain], predictions: Sequence[Prediction]) -> list[Prediction]:
        return [self._decoded(chain, prediction) for chain, prediction in zip(chains, predictions, strict=True)]

    def _decoded(self, chain: Chain, prediction: Prediction) -> Prediction:
        to_scale = maximum_areas(chain.sequence, self.trained_scale or self.scale) / maximum_areas(
            chain.sequence, self.scale
        )
        values = np.clip(prediction.scores[:, 0] * to_scale, 0, 1)
        if self.calibration is None:
            return replace(prediction, values=values)
        passing = np.column_stack([probabilities(_curved(prediction.scores), c)[:, 1] for c in self.calibration])
        step = np.interp(self.threshold / to_scale, self.THRESHOLDS, range(len(self.THRESHOLDS)))
        exposed = (passing * np.maximum(1 - np.abs(step[:, None] - np.arange(passing.shape[1])), 0)).sum(axis=1)
        return replace(prediction, values=values, probabilities=np.column_stack([1 - exposed, exposed]))

    def table(self, chain: Chain, prediction: Prediction) -> Table:
        relative = prediction.values.round(3)  # so that the states agree with the figure that is shown
        columns: dict[str, Any] = residue_columns(chain) | {
            "rsa": rounded(relative),
            "asa": rounded(relative * maximum_areas(chain.sequence, self.scale), 1),
            "state2": [TWO_STATES[exposed] for exposed in is_exposed(relative, self.threshold).tolist()],
            "state3": [THREE_STATES[k] for k in ThreeStates().states(relative)],
        }
        return columns | (
            {} if prediction.probabilities is None else {"p_exposed": rounded(prediction.probabilities[:, 1])}
        )

    def metrics(self, chains: Sequence[Chain], predictions: Sequence[Prediction], weights: Floats) -> dict[str, Floats]:
        observed, chain, values = labelled(self, chains, [p.values for p in predictions])
        exposed = is_exposed(observed, self.threshold)
        counts = metrics.confusion(
            exposed.astype(int), is_exposed(values, self.threshold).astype(int), 2, chain, weights
        )
        found = super().metrics(chains, predictions, weights) | {
            "accuracy": metrics.accuracy(counts),
            "auc": metrics.ranking(exposed, values, chain, weights)[0],
            "mcc": metrics.mcc(counts),
        }
        if predictions[0].probabilities is not None:
            chances = labelled(self, chains, [np.asarray(p.probabilities)[:, 1] for p in predictions])[2]
            found["calibration_error"] = metrics.calibration_error(exposed, chances, chain, weights)
        return found

    def as_prediction(self, predicted: Chain) -> Prediction:
        relative = self.labels(predicted)
        return Prediction(relative, relative[:, None])


def _curved(estimates: Floats) -> Floats:
    """The logit is steeper among buried residues than among exposed ones."""
    return np.hstack([estimates, np.clip(estimates, 0.1, 0.3), np.minimum(estimates, 0.1)])
