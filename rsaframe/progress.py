"""Progress bars, shown only when stderr is a terminal and the work takes a while."""

import sys
from contextlib import AbstractContextManager
from typing import Any


def progress(
    description: str, total: int | None, unit: str, *, show: bool = True, done: int = 0, delay: float = 0.5
) -> Any:
    """A delayed bar appears only with an update, so one whose first step may be long should have no `delay`."""
    from tqdm import tqdm

    return tqdm(
        desc=description,
        total=total,
        unit=unit,
        unit_scale=(total or 0) >= 10_000,
        disable=None if show else True,
        leave=False,
        delay=delay,
        initial=done,
        dynamic_ncols=True,
    )


def bars_hidden() -> AbstractContextManager[None]:
    """For writing to the terminal while a bar may be showing."""
    from tqdm import tqdm

    hidden: AbstractContextManager[None] = tqdm.external_write_mode(sys.stderr)
    return hidden
