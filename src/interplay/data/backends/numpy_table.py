"""Tables held as two-dimensional NumPy arrays."""

from collections.abc import Mapping

import numpy as np

from interplay.data.column import Column, plain_array
from interplay.data.table import Table

# A contiguous column is quicker to read, but copies of all would double the data.
_MOST_COPIED = 1 << 17  # rows


class NumpyColumn(Column):
    def _plain(self) -> tuple[np.ndarray, np.ndarray]:
        return plain_array(self.native if len(self) > _MOST_COPIED else np.ascontiguousarray(self.native))

    def _build(self, values: np.ndarray) -> np.ndarray:
        return values.astype(str if self.native.dtype.kind == "U" else self.native.dtype)

    def _blank(self) -> np.ndarray:
        kind = self.native.dtype.kind
        return np.array([None], self.native.dtype if kind in "fMm" else float if kind in "iub" else object)

    def _widened(self, new_levels: np.ndarray | None) -> np.ndarray:
        return self.floats().astype(object) if self.native.dtype == object else self.floats()

    def _append(self, other: np.ndarray) -> np.ndarray:
        return np.concatenate([self.native, other])


class NumpyTable(Table):
    column_type = NumpyColumn

    def _native_column(self, index: int) -> np.ndarray:
        return self.native[:, index]

    def _select(self, indices: list[int]) -> np.ndarray:
        return self.native.take(indices, axis=1)

    def _slice(self, rows: slice) -> np.ndarray:
        return self.native[rows]

    def mix(
        self, points: np.ndarray, others: np.ndarray, coalitions: np.ndarray, player_of: np.ndarray
    ) -> np.ndarray:
        from_point = coalitions[:, player_of]
        return np.where(from_point, self.native[points, None], self.native[others]).reshape(-1, self.width)

    def build(self, rows: np.ndarray, replace: Mapping[int, Column] | None = None) -> np.ndarray:
        # `take` is the faster, but copies the whole of an array that is not in row order.
        built = self.native.take(rows, axis=0) if self.native.flags.c_contiguous else self.native[rows]
        for index, column in (replace or {}).items():
            # A longer string or a fraction must widen the array, not be cut to fit it.
            built = built.astype(np.promote_types(built.dtype, column.native.dtype), copy=False)
            built[:, index] = column.native
        return built
