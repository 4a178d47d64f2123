# @package _global_
# Kim & Park, Table III: two states at four thresholds. Its three-state column is the default run.
task: {name: rsa2}
sweep:
  task.threshold: 25,16,5,0
