# @package _global_
# Jobs side by side on this machine, sharing its cores. Needs the joblib extra.
defaults:
  - override /hydra/launcher: joblib

hydra:
  launcher:
    n_jobs: 2
