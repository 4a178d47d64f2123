"""Kernels, each written as one matrix product followed by one function of its entries."""

from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from rsaframe.arrays import Floats
from rsaframe.errors import require


class Kernel(Protocol):
    """`K(x, y) = finish(factor(x, left=True) @ factor(y, left=False).T)`."""

    stationary: ClassVar[bool]
    """K depends on x − y alone, so the features may be centred, which keeps float32 accurate."""

    def factor(self, x: Floats, *, left: bool) -> Floats: ...

    def finish(self, products: Floats) -> Floats:
        """May overwrite its argument."""
        ...


@dataclass(frozen=True)
class Rbf:
    """Gaussian kernel exp(−gamma |x − y|²)."""

    gamma: float = 0.01
    stationary: ClassVar[bool] = True

    def __post_init__(self) -> None:
        require(0 < self.gamma < np.inf, f"kernel.gamma must be above 0, not {self.gamma}.")

    def factor(self, x: Floats, *, left: bool) -> Floats:
        factor = np.ones((len(x), x.shape[1] + 2), x.dtype)
        np.multiply(x, 2 * self.gamma if left else 1, out=factor[:, :-2])
        factor[:, -2 if left else -1] = -self.gamma * np.einsum("ij,ij->i", x, x)
        return factor

    def finish(self, products: Floats) -> Floats:
        return np.exp(products, out=products)


@dataclass(frozen=True)
class Linear:
    """Dot product x · y."""

    stationary: ClassVar[bool] = False

    def factor(self, x: Floats, *, left: bool) -> Floats:
        return x

    def finish(self, products: Floats) -> Floats:
        return products


@dataclass(frozen=True)
class Polynomial:
    """Polynomial kernel (gamma x · y + coef0)^degree."""

    degree: int = 2
    gamma: float = Rbf.gamma
    """The paper's 1 overfits windows badly unless C is tiny."""
    coef0: float = 1.0
    stationary: ClassVar[bool] = False

    def __post_init__(self) -> None:
        require(self.degree >= 1, f"kernel.degree must be 1 or more, not {self.degree}.")
        require(0 < self.gamma < np.inf, f"kernel.gamma must be above 0, not {self.gamma}.")

    def factor(self, x: Floats, *, left: bool) -> Floats:
        constant = np.full((len(x), 1), self.coef0 if left else 1, x.dtype)
        return np.hstack([x * self.gamma if left else x, constant])

    def finish(self, products: Floats) -> Floats:
        power = products
        for _ in range(self.degree - 1):  # np.power is many times slower
            power = power * products
        return power
