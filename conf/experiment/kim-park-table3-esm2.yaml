# @package _global_
# Table III again, with a language model in place of the profile.
task: {name: rsa2}
encoder: {name: esm2, model: 650M}
balancer: {name: none}
sweep:
  task.threshold: 25,16,5,0
