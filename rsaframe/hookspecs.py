"""The hooks through which every plugin, built-in or not, registers. Each returns classes by name."""

from collections.abc import Mapping

import pluggy

hookimpl = pluggy.HookimplMarker("rsaframe")
hookspec = pluggy.HookspecMarker("rsaframe")


class Hooks:
    @hookspec
    def rsaframe_tasks(self) -> Mapping[str, type] | None:
        """Options for `task=`."""

    @hookspec
    def rsaframe_datasets(self) -> Mapping[str, type] | None:
        """Options for `dataset=`."""

    @hookspec
    def rsaframe_encoders(self) -> Mapping[str, type] | None:
        """Options for `encoder=`."""

    @hookspec
    def rsaframe_descriptors(self) -> Mapping[str, type] | None:
        """Options for `descriptor=`."""

    @hookspec
    def rsaframe_kernels(self) -> Mapping[str, type] | None:
        """Options for `kernel=`."""

    @hookspec
    def rsaframe_balancers(self) -> Mapping[str, type] | None:
        """Options for `balancer=`."""

    @hookspec
    def rsaframe_combiners(self) -> Mapping[str, type] | None:
        """Options for `combiner=`."""
