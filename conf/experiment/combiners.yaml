# @package _global_
# Kim & Park's four ways to get three states from binary classifiers.
sweep:
  combiner: dag2,dag1,dag3,jury
