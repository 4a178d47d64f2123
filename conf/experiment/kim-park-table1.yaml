# @package _global_
# Kim & Park, Table I: kernels, by binary classifier. For its two-state column add task=rsa2 window=13,
# and for the other degrees kernel=poly kernel.degree=3.
sweep:
  kernel: rbf,linear,poly
