# @package _global_
# Zou et al., Table 1: five ways to sample, on their seven features. For five seeds add -m seed=0,1,2,3,4.
task: {name: domain}
descriptor: {name: entropy}
sweep:
  balancer: undersample,ga,none,duplicate,ga-over
