# What is left null is filled by the encoder, then the task, then the general default: `rsaframe plugins` lists them.
# The options of each group come from the plugins, so a third party's need no file here.
defaults:
  - _self_
  - experiment: null
  - task: null
  - dataset: null
  - encoder: null
  - descriptor: null
  - kernel: null
  - balancer: null
  - combiner: null
  - launcher: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

window: null
folds: null
seed: null
output: null
tracking:
  uri: null

hydra:
  output_subdir: null
  run:
    dir: .
  job:
    name: rsaframe
    chdir: false
