"""The base of dataclasses that nobody can change, not even through their arrays."""

from typing import Any

import numpy as np


class Frozen:
    """Makes the arrays of a frozen dataclass read-only too, also after unpickling."""

    def __post_init__(self) -> None:
        vars(self).update(_read_only(vars(self)))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(_read_only(state))


def _read_only(value: Any) -> Any:
    """Lock the arrays, as views so that whoever made them can still write to their own."""
    if isinstance(value, np.ndarray):
        value = value.view()
        value.flags.writeable = False
    elif type(value) is dict:
        value = {key: _read_only(part) for key, part in value.items()}
    elif isinstance(value, tuple) and value and isinstance(value[0], np.ndarray):
        value = tuple(map(_read_only, value))
    return value
