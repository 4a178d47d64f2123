# @package _global_
# Jobs on a running Ray cluster. Needs the ray extra on every node, and an MLflow server in tracking.uri.
defaults:
  - override /hydra/launcher: ray

hydra:
  launcher:
    ray:
      init:
        address: auto
      remote:
        num_cpus: 2
