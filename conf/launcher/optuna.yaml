# @package _global_
# Optuna searches ranges such as svm.C='tag(log,interval(0.1,10))' for the task's first metric. Needs the optuna extra.
# The best trial's score is optimistic, as it was chosen on the test folds: report one from tune.* instead.
defaults:
  - override /hydra/sweeper: optuna

hydra:
  sweeper:
    direction: maximize
    n_trials: 20
    n_jobs: 1
    sampler:
      seed: 0
