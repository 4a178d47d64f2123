"""A zip of NumPy arrays, as models and cache entries are. Reading one runs no code from it."""

import io
import zipfile
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError)


def read_arrays(archive: zipfile.ZipFile) -> dict[str, NDArray[Any]]:
    """Each member is read whole, so that its checksum is verified before NumPy trusts its header."""
    if any(member.comment for member in archive.infolist()):  # a damaged length, which hides the later members
        raise zipfile.BadZipFile
    return {
        name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
        for name in archive.namelist()
    }
