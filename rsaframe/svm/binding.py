"""LIBSVM's `svm_train` on a precomputed kernel, without the slow conversion of its Python interface."""

import ctypes

import numpy as np
from libsvm import svm

from rsaframe.arrays import Bools, Floats, Ints
from rsaframe.parallel import interruptibly, thread_map
from rsaframe.svm.gram import Gram
from rsaframe.svm.rows import blocks


def buffer_bytes(size: int) -> int:
    """What a `KernelMatrix` of so many rows takes."""
    return 16 * -(-size // 2) * (size + 1)


class KernelMatrix:
    """A kernel matrix laid out as LIBSVM reads it, with `spare` rows and columns of zeros at the end.

    LIBSVM looks up K(i, j) as `x[i][(int) x[j][0].value].value`. It never reads the `index` half of these
    16-byte nodes, so a second row lives there, which halves the memory.
    """

    def __init__(self, gram: Gram, rows: Ints, spare: int = 0, buffer: Ints | None = None) -> None:
        self.size = len(rows) + spare
        buffer = np.empty(buffer_bytes(self.size), np.uint8) if buffer is None else buffer
        self._nodes = buffer[: buffer_bytes(self.size)].view(np.float64).reshape(-1, self.size + 1, 2)
        self._nodes[len(rows) // 2 :] = self._nodes[:, len(rows) + 1 :] = 0
        self._nodes[:, 0, :] = np.arange(1, 2 * len(self._nodes) + 1).reshape(-1, 2)
        right = gram.factor(rows, left=False)

        def fill(pairs: slice) -> None:
            tile = gram.tile(gram.factor(rows[2 * pairs.start : 2 * pairs.stop], left=True), right)
            # LIBSVM rounds to float32; doing so here keeps `dot` equal to what it sees.
            tile = tile.astype(np.float32, copy=False)
            for half in (0, 1):
                part = tile[half::2]
                self._nodes[pairs.start : pairs.start + len(part), 1 : len(rows) + 1, half] = part

        thread_map(fill, blocks(-(-len(rows) // 2), 128))

    def set(self, index: int, values: Floats) -> None:
        """Set a row and its column."""
        self._nodes[index // 2, 1:, index % 2] = values
        self._nodes[:, index + 1, :] = np.pad(values, (0, self.size % 2)).reshape(-1, 2)

    def dot(self, coefficients: Floats) -> Floats:
        """The leading square block times a vector."""
        size = len(coefficients)
        paired = np.pad(coefficients, (0, size % 2)).reshape(-1, 2)
        flat = self._nodes[: len(paired)].reshape(len(paired), -1)
        sums: Floats = paired.T @ flat
        return (sums[0, 2::2] + sums[1, 3::2])[:size]

    def train(
        self, members: Ints, positive: Bools, c_positive: float, c_negative: float, tolerance: float
    ) -> tuple[Floats, float]:
        """Solve for the given rows, which may repeat. Returns yα for each member, and the bias."""
        first_value = self._nodes.ctypes.data + members // 2 * self._nodes.strides[0] + members % 2 * 8
        pointers = (first_value - svm.svm_node.value.offset).astype(np.uintp)
        # With labels of exactly ±1, LIBSVM keeps +1 as its positive class whichever comes first.
        labels = np.where(positive, 1.0, -1.0)

        problem = svm.svm_problem.__new__(svm.svm_problem)
        problem.l = len(members)
        problem.y = labels.ctypes.data_as(ctypes.POINTER(ctypes.c_double))
        problem.x = pointers.ctypes.data_as(ctypes.POINTER(ctypes.POINTER(svm.svm_node)))
        parameter = svm.svm_parameter("-s 0 -t 4 -c 1 -q")
        parameter.eps = tolerance
        parameter.cache_size = min(4 * len(members) ** 2, 8 * self.size**2) / 2**20 + 1
        parameter.nr_weight = 2
        parameter.weight_label = (ctypes.c_int * 2)(1, -1)
        parameter.weight = (ctypes.c_double * 2)(c_positive, c_negative)

        def call(_alive: object = (self, labels, pointers)) -> tuple[Floats, float]:
            svm.libsvm.svm_set_print_string_function(svm.ctypes_print_null)
            if hasattr(svm.libsvm, "omp_set_num_threads"):  # absent from builds without OpenMP
                svm.libsvm.omp_set_num_threads(1)
            pointer = svm.libsvm.svm_train(problem, parameter)
            model = pointer.contents
            u = np.zeros(len(members))
            if model.l:
                support = np.ctypeslib.as_array(model.sv_indices, (model.l,)) - 1
                u[support] = np.ctypeslib.as_array(model.sv_coef[0], (model.l,))
            bias = -model.rho[0]
            svm.libsvm.svm_free_and_destroy_model(ctypes.byref(pointer))
            return u, bias

        return interruptibly(call)
