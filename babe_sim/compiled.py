"""The decorator that compiles a kernel, and a way to watch it at work.

numba is imported late, so that a command can watch without paying for it.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache
from typing import Any, TypeVar, cast

Kernel = TypeVar("Kernel", bound=Callable[..., Any])

Watcher = Callable[[str], AbstractContextManager[object]]
"""Makes the context in which the kernel of that name is compiled."""

_watchers: list[Watcher] = []


def compiled(**options: Any) -> Callable[[Kernel], Kernel]:
    """numba's `njit`, cached on disk if any cache folder is writable, and else compiled by each process.

    The cache notices changes to the kernel's own file only, so a kernel takes no constant or function from
    another.
    """
    from numba import njit

    _listen()

    def decorate(function: Kernel) -> Kernel:
        try:
            return cast(Kernel, njit(cache=True, **options)(function))
        except RuntimeError:
            return cast(Kernel, njit(**options)(function))

    return decorate


@contextmanager
def watching_compilation(watcher: Watcher) -> Iterator[None]:
    """The watcher hears of each kernel that this process does not find in the cache."""
    _watchers.append(watcher)
    try:
        yield
    finally:
        _watchers.remove(watcher)


@cache
def _listen() -> None:
    from numba.core import event

    under_way: list[ExitStack] = []

    class Listener(event.Listener):
        def on_start(self, compilation: event.Event) -> None:
            under_way.append(contexts := ExitStack())
            # The others are what that kernel calls. numba's lock keeps threads apart.
            for watcher in _watchers if len(under_way) == 1 else ():
                contexts.enter_context(watcher(compilation.data["dispatcher"].__name__))

        def on_end(self, compilation: event.Event) -> None:
            under_way.pop().close()

    event.register("numba:compile", Listener())
