# @package _global_
# Kim & Park on Holbrook, Muskal & Kim's chains, at 20%. A split column in the dataset fixes the test chains.
task: {name: rsa2, threshold: 20}
