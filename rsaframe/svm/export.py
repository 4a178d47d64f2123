"""LIBSVM's own model file."""

from collections.abc import Sequence
from os import PathLike

import numpy as np

from rsaframe.io.files import atomic
from rsaframe.svm.kernels import Linear, Polynomial, Rbf
from rsaframe.svm.machine import Machines


def write_libsvm(path: str | PathLike[str], machines: Machines, labels: Sequence[int] | None) -> None:
    """`machines` has one column per pair of `labels`, positive for the later one; or is a regression."""
    header = [f"svm_type {'c_svc' if labels else 'epsilon_svr'}", *_kernel_lines(machines)]
    if labels:
        # LIBSVM lists vectors by class, each with one coefficient per rival class, positive for the earlier class.
        # A vector is listed under every class that it supports.
        first, second = np.triu_indices(len(labels), 1)
        groups = []
        for label in range(len(labels)):
            pairs = np.flatnonzero((first == label) | (second == label))
            signed = -machines.coefficients[:, pairs]
            groups.append(np.where((signed > 0) == (first[pairs] == label), signed, 0))
        rho = machines.biases
        counts = " ".join(str(group.any(axis=1).sum()) for group in groups)
        classes = [f"label {' '.join(map(str, labels))}", f"nr_sv {counts}"]
    else:
        groups, rho, classes = [machines.coefficients], -machines.biases, []
    header += [
        f"nr_class {len(labels) if labels else 2}",
        f"total_sv {sum(group.any(axis=1).sum() for group in groups)}",
        "rho " + " ".join(map(repr, rho.tolist())),
    ]
    with atomic(path) as temporary, temporary.open("w") as file:
        print(*header, *classes, "SV", sep="\n", file=file)
        for group in groups:
            for row in np.flatnonzero(group.any(axis=1)):
                features = enumerate(machines.vectors[row].tolist(), 1)
                print(*group[row].tolist(), *(f"{k}:{value}" for k, value in features if value), file=file)


def _kernel_lines(machines: Machines) -> list[str]:
    match machines.kernel:
        case Rbf(gamma):
            return ["kernel_type rbf", f"gamma {gamma!r}"]
        case Linear():
            return ["kernel_type linear"]
        case Polynomial(degree, gamma, coef0):
            return ["kernel_type polynomial", f"degree {degree}", f"gamma {gamma!r}", f"coef0 {coef0!r}"]
    raise ValueError(f"LIBSVM has no kernel like {machines.kernel}.")
