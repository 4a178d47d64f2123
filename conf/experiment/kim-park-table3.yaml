# @package _global_
# Kim & Park, Table III: two states at four thresholds. They chose class weights by trial, for accuracy;
# level weights suit that best. Its three-state column is balancer=none with no experiment.
task: {name: rsa2}
balancer: {name: none}
sweep:
  task.threshold: 25,16,5,0
