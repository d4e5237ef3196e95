"""The decorator that compiles a kernel."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Kernel = TypeVar("Kernel", bound=Callable[..., Any])


def compiled(**options: Any) -> Callable[[Kernel], Kernel]:
    """numba's `njit`, cached on disk if any cache folder is writable, and else compiled by each process.

    The cache notices changes to the kernel's own file only, so a kernel takes no constant or function from
    another.
    """

    def decorate(function: Kernel) -> Kernel:
        try:
            return cast(Kernel, njit(cache=True, **options)(function))
        except RuntimeError:
            return cast(Kernel, njit(**options)(function))

    return decorate
