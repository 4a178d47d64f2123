"""Progress bars, shown only when stderr is a terminal and the work takes a while."""

from typing import Any


def progress(description: str, total: int | None, unit: str, *, show: bool = True) -> Any:
    from tqdm import tqdm

    return tqdm(desc=description, total=total, unit=unit, disable=None if show else True, leave=False, delay=0.5)
