# @package _global_
# The same chains in three states, at 5% and 40%.
task: {name: rsa3, lower: 5, upper: 40}
