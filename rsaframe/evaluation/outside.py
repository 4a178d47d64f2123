"""Scores predictions that were made elsewhere, on the same chains, mask and scale as a cross-validation."""

from collections.abc import Sequence

from rsaframe.evaluation.scores import Scores, baselines_of, score
from rsaframe.evaluation.splits import folds_of
from rsaframe.stages import Prediction
from rsaframe.study import Study


def score_outside(study: Study, predictions: Sequence[Prediction]) -> Scores:
    """`predictions` follow the study's chains. The baselines are cross-validated, since they have to be fitted."""
    chains, settings, task = study.chains, study.settings, study.settings.pipeline.task
    count = min(settings.folds, len({chain.cluster for chain in chains}))
    if count < 2:
        return score(task, chains, ["fold1"] * len(chains), predictions, {})
    folds = folds_of(chains, count, settings.pipeline.seed)
    baselines = baselines_of(task, chains, folds)
    order = [k for fold in folds for k in fold.test]
    names = [fold.name for fold in folds for _ in fold.test]
    return score(task, [chains[k] for k in order], names, [predictions[k] for k in order], baselines)
