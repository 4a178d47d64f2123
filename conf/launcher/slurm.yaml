# @package _global_
# One Slurm job for each run. Needs the slurm extra, a shared file system and an MLflow server in tracking.uri.
defaults:
  - override /hydra/launcher: submitit_slurm

hydra:
  job:
    env_set:
      OMP_NUM_THREADS: ${hydra.launcher.cpus_per_task} # not every cluster hides a node's other cores
  launcher:
    cpus_per_task: 4
    mem_gb: 8
    timeout_min: 240
