# @package _global_
# Jobs on a running Ray cluster. Needs the ray extra on every node, and an MLflow server in tracking.uri.
defaults:
  - override /hydra/launcher: ray

hydra:
  launcher:
    ray:
      init:
        address: auto
        object_store_memory: null # the launcher sets it otherwise, and a running cluster refuses that
        logging_level: WARNING
      remote:
        num_cpus: 2
