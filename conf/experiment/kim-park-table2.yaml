# @package _global_
# Kim & Park, Table II: window lengths, by binary classifier.
sweep:
  task: rsa2,rsa3
  window: 11,13,15,17,19
