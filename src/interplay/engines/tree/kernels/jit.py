"""How kernels are compiled, cached and announced."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit
from numba.core import event

# No blanket fastmath: it assumes that there is no NaN. Threads come from the runner, which is safe after a fork.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_INNER: dict[str, Any] = {"no_cpython_wrapper": True, "_nrt": False}


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile a function that Python calls, and keep the machine code on disk."""
    try:
        return njit(cache=True, **_OPTIONS, **options)(function)
    except RuntimeError:  # no cache folder is writable
        return njit(**_OPTIONS, **options)(function)


def summing_kernel(function: Callable[..., Any]) -> Any:
    """A kernel whose sums may be reordered, and so vectorised."""
    return kernel(function, fastmath={"reassoc"})


def subroutine(function: Callable[..., Any]) -> Any:
    """Compile a part of a kernel. It cannot allocate, and so pays for no reference counting."""
    return njit(**_OPTIONS, **_INNER)(function)


def step(function: Callable[..., Any]) -> Any:
    """A subroutine so small that it is inlined."""
    return njit(forceinline=True, **_OPTIONS, **_INNER)(function)


def plain(array: np.ndarray, dtype: Any) -> np.ndarray:
    """Make an array contiguous and writable, as Numba would compile a kernel again for any other kind."""
    return np.require(array, dtype, ("C", "W"))


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """An array that starts on a cache line, so that no vector straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    buffer = np.zeros(size + 64, np.uint8)
    start = -buffer.ctypes.data % 64
    return buffer[start : start + size].view(dtype).reshape(shape)


class _CompileNotice(event.Listener):
    """Says once that kernels are being compiled, which Numba reports only if its cache has nothing to load."""

    wanted = True
    given = False

    def on_start(self, started: event.Event) -> None:
        ours = started.data["dispatcher"].py_func.__module__.startswith("interplay.")
        if ours and self.wanted and not self.given:
            self.given = True
            print(
                "interplay: compiling kernels. This takes a few seconds, the first time only.",
                file=sys.stderr,
            )

    def on_end(self, ended: event.Event) -> None:
        pass


compile_notice = _CompileNotice()
event.register("numba:compile", compile_notice)
