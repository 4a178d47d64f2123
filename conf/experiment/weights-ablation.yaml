# @package _global_
# What the kernel's feature weights add.
sweep:
  task: rsa2,rsa3
  feature_weights: false,true
