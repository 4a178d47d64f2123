"""Names for the array types that stages pass around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# The names are for the reader: NumPy's stubs get too many dtypes wrong (a weighted bincount is not an integer).
Floats = NDArray[Any]
Ints = NDArray[Any]
Bools = NDArray[np.bool_]
