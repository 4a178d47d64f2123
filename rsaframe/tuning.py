"""Chooses C, γ and the window inside each training fold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from rsaframe.chain import Chain
from rsaframe.errors import require
from rsaframe.evaluation.splits import Fold, inner_fold
from rsaframe.fitting import fit_folds
from rsaframe.pipeline import Pipeline


@dataclass(frozen=True)
class Tuning:
    """The `tune.*` options: values to try, in every combination."""

    C: tuple[float, ...] = ()
    gamma: tuple[float, ...] = ()
    window: tuple[int, ...] = ()

    def candidates(self, pipeline: Pipeline) -> dict[str, Pipeline]:
        """By a description of what each changes."""
        require(
            not self.gamma or hasattr(pipeline.kernel, "gamma"),
            "This kernel has no gamma. Remove tune.gamma.",
        )
        found = {}
        for c, gamma, window in product(self.C or [None], self.gamma or [None], self.window or [None]):
            name = " ".join(f"{k}={v:g}" for k, v in (("C", c), ("gamma", gamma), ("window", window)) if v is not None)
            found[name] = replace(
                pipeline,
                solver=pipeline.solver if c is None else replace(pipeline.solver, C=c),
                kernel=pipeline.kernel if gamma is None else replace(pipeline.kernel, gamma=gamma),  # type: ignore[type-var]
                window=pipeline.window if window is None else window,
            )
        return found

    def choose(
        self, pipeline: Pipeline, chains: Sequence[Chain], folds: Sequence[Fold], share: str | None = None
    ) -> list[str]:
        """For each fold, the candidate that does best on chains held out from its training chains."""
        candidates = self.candidates(pipeline)
        if len(candidates) == 1:
            return list(candidates) * len(folds)
        inner = [inner_fold(chains, fold, pipeline.seed) for fold in folds]
        scores = np.zeros((len(candidates), len(folds)))
        for row, candidate in zip(scores, candidates.values(), strict=True):
            for k, fitted in enumerate(fit_folds(candidate, chains, inner, share=share)):
                held_out = [chains[index] for index in inner[k].test]
                decoded = pipeline.task.decode(held_out, fitted.predictions)
                row[k] = next(iter(pipeline.task.metrics(held_out, decoded, np.ones((1, len(held_out)))).values()))[0]
        return [list(candidates)[best] for best in np.nan_to_num(scores, nan=-np.inf).argmax(axis=0)]
