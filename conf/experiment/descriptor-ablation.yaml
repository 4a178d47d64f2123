# @package _global_
# What the long-range descriptor adds, beside a control that knows only the chain's length.
sweep:
  task: rsa2,rsa3
  descriptor: none,length,long-range
