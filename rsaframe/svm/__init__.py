"""LIBSVM's exact solution, with the kernel computed by BLAS."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rsaframe.svm.estimator import KernelSVC, KernelSVR

__all__ = ["KernelSVC", "KernelSVR"]


def __getattr__(name: str) -> Any:
    # scikit-learn takes a second to import, and the command line seldom needs it.
    if name in __all__:
        from rsaframe.svm import estimator

        return getattr(estimator, name)
    raise AttributeError(name)
