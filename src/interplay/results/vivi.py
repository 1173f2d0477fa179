"""The matrix of variable importance and variable interaction."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from interplay.data.intake import as_numbers
from interplay.errors import check_count, listing, unknown
from interplay.fitting.seriation import leading, mirrored, seriate
from interplay.fitting.zen_path import zen_paths
from interplay.results.base import PlotMethod, Result, per_target
from interplay.results.info import Info, t_95
from interplay.results.selection import PairSelection
from interplay.results.tables import describe, tidy
from interplay.wording import counted

# From here on, a pair's H owes much to predictions at combinations that the data never shows.
STRONG_ASSOCIATION = 0.7


@dataclass(frozen=True, eq=False, repr=False)
class Vivi(Result):
    """Importance on the diagonal, pairwise interaction off it.

    Parameters
    ----------
    values : (p, p) array or frame, or (p, p, k) array if `info` has k > 1 targets
        Copied. NaN means unknown. It need not be symmetric: the heatmap shows both triangles,
        and whatever needs one number per pair reads the lower one.
    features : p names
        By default a frame's columns, or x0, x1, ...
    info : how the numbers were obtained.
    std_error : sampling error, shaped like `values`.
    association : (p, p) in [0, 1]
        Dependence between the features. It inflates H, so the displays mark pairs at 0.7 or above.
    uncertain : bool, shaped like `values`
        Estimates not told apart from 0. The displays mark them.
    confirmed : bool, shaped like `values`
        The pairs that held-out rows confirm; see `with_confirmed`.
    importance_label, interaction_label : titles of the colour bars.
    caption : shown under every display.
    importance_caption : the part of the caption that describes the diagonal, and goes when that is replaced.

    Examples
    --------
    >>> vivi = Vivi([[1, 0, 0.1], [0, 2, 0.8], [0.1, 0.8, 5]], ["age", "area", "zone"])
    >>> vivi.reorder().features
    ('zone', 'area', 'age')
    >>> vivi.zen_path(0)
    [['area', 'zone', 'age']]
    """

    values: np.ndarray = per_target(2)
    features: tuple[str, ...] = None  # type: ignore[assignment]
    _: KW_ONLY
    info: Info = field(default_factory=Info)
    std_error: np.ndarray | None = per_target(2, default=None)
    association: np.ndarray | None = None
    uncertain: np.ndarray | None = per_target(2, default=None)
    confirmed: np.ndarray | None = per_target(2, default=None)
    importance_label: str = "importance"
    interaction_label: str = "interaction"
    caption: str = ""
    importance_caption: str = ""
    can_average = True

    def __post_init__(self) -> None:
        given = vars(self)
        values, given["features"] = _named_matrix(given["values"], self.features, self.info)
        given["values"] = values
        if given["std_error"] is not None:
            given["std_error"] = _shaped(given["std_error"], values.shape, "std_error")
        for flags in ("uncertain", "confirmed"):
            if given[flags] is not None:
                given[flags] = _shaped(given[flags], values.shape, flags) > 0
        if self.association is not None:
            given["association"] = _shaped(self.association, values.shape[:2], "association")
            if (abs(given["association"] - 0.5) > 0.5 + 1e-9).any():
                raise ValueError("association must lie in [0, 1]. For correlations, pass absolute values.")
        super().__post_init__()

    @property
    def importance(self) -> np.ndarray:
        """The diagonal: (p,), or (p, k) for several targets."""
        return self.values.diagonal().T

    @property
    def lower(self) -> np.ndarray | None:
        """For refits, the bottom of each entry's 95% interval."""
        if (margins := self._margins) is None:
            return None
        lower = self.by_target.values - margins
        is_pair = ~np.eye(len(lower), dtype=bool)[..., None]  # H is never below 0
        return self.info.as_given(np.where(is_pair, np.maximum(lower, 0.0), lower))

    @property
    def upper(self) -> np.ndarray | None:
        """For refits, the top of each entry's 95% interval."""
        return None if self._margins is None else self.info.as_given(self.by_target.values + self._margins)

    @property
    def _margins(self) -> np.ndarray | None:
        if self.std_error is None or not self.info.n_refits:
            return None
        return t_95(self.info.n_refits - 1) * self.by_target.std_error

    @property
    def dependent(self) -> np.ndarray:
        """Which pairs of features depend strongly on each other, (p, p)."""
        off_diagonal = ~np.eye(len(self.features), dtype=bool)
        association = 0.0 if self.association is None else self.association
        return off_diagonal & (association >= STRONG_ASSOCIATION)

    def pair_strength(self) -> np.ndarray:
        """One number per pair, (p, p) and symmetric: the lower triangle, at its largest over the targets."""
        return np.fmax.reduce(mirrored(self.by_target.values), axis=-1)

    def reorder(self) -> Vivi:
        """Put features that interact side by side, with the strongest at the top left.

        Features are clustered on their interactions by average linkage. At each merge the branch with the
        higher mean score (see `top`) goes first. Several targets share one order.
        """
        return self._take(seriate(self.by_target.values))

    def select(self, features: str | Iterable[str]) -> Vivi:
        """The matrix of these features, in the order given."""
        places = {name: place for place, name in enumerate(self.features)}
        names = list(dict.fromkeys(map(str, [features] if np.isscalar(features) else features)))
        if not names:
            raise ValueError(f"features is empty. Choose from {listing(self.features)}.")
        for name in names:
            if name not in places:
                raise unknown("features", name, "a feature of this matrix", self.features)
        return self._take(np.array([places[name] for name in names]))

    def top(self, k: int) -> Vivi:
        """The k features that score highest, in their present order.

        A feature's score is its importance plus its largest interaction, each rescaled to [0, 1].
        """
        return self._take(leading(self.by_target.values, check_count("k", k)))

    def with_importance(self, importance: Any, *, label: str | None = None, reorder: bool = True) -> Vivi:
        """Replace the diagonal.

        Parameters
        ----------
        importance : mapping, pandas Series, vector, or result with `features` and `values`
            Matched by name; a plain vector goes by position. Extra names are ignored. Features left out
            keep their value, and the caption says so. One number per feature serves every target.
        label : title of the colour bar; by default the result's `label`, or "importance".
        reorder : whether to reorder by the new values.
        """
        names, entries = _named_vector(importance, self.features)
        given = {name: place for place, name in enumerate(names)}
        places = [place for place, name in enumerate(self.features) if name in given]
        if not places:
            raise ValueError(
                f"importance names {listing(names)}, none of which is in this matrix. "
                f"Use the names {listing(self.features)}."
            )
        sources = [given[self.features[place]] for place in places]

        def overwritten(matrix: np.ndarray, diagonal: Any) -> np.ndarray:
            outputs = self.values.shape[2:] if np.ndim(diagonal) > 1 else ()
            vector = _shaped(diagonal, (len(names), *outputs), "importance")
            copy = matrix.copy()
            self.info.by_output(copy)[places, places] = vector.reshape(len(names), -1)[sources]
            return copy

        is_result = hasattr(importance, "features") and not hasattr(importance, "items")
        error = getattr(importance, "std_error", None) if is_result else None
        std_error, unknowns = self.std_error, np.full(len(names), np.nan)
        if error is not None or std_error is not None:
            before = np.full(self.values.shape, np.nan) if std_error is None else std_error
            std_error = overwritten(before, unknowns if error is None else error)
        kept = [name for name in self.features if name not in given]
        remark = f"Importance of {listing(kept)} was not replaced." if kept else ""
        updated = replace(
            self,
            values=overwritten(self.values, entries),
            std_error=std_error,
            uncertain=None if self.uncertain is None else overwritten(self.uncertain, np.zeros(len(names))),
            importance_label=label or (is_result and getattr(importance, "label", None)) or "importance",
            caption=f"{self.caption.replace(self.importance_caption, '').strip()} {remark}".strip(),
            importance_caption=remark,
        )
        return updated.reorder() if reorder else updated

    def with_confirmed(self, selection: PairSelection, *, only: bool = False) -> Vivi:
        """Record in `confirmed` the pairs that `select_interactions` selected.

        `only` also sets every other interaction to 0, so that the displays and zen paths keep just those.
        """
        if not isinstance(selection, PairSelection):
            raise TypeError(
                "selection must be one model's result of select_interactions(), "
                f"not a {type(selection).__name__}."
            )
        places = {name: place for place, name in enumerate(self.features)}
        if not any(name in places for pair in selection.pairs for name in pair):
            raise ValueError(
                f"selection tested none of this matrix's features ({listing(self.features)}). "
                "Use the selection of the same model."
            )
        confirmed = np.zeros(self.values.shape, bool)
        for first, second in selection.selected:
            if first in places and second in places:
                confirmed[places[first], places[second]] = confirmed[places[second], places[first]] = True
        if not only:
            return replace(self, confirmed=confirmed)
        kept = confirmed.copy()
        kept[np.diag_indices(len(places))] = True
        arrays = self._indexed(..., "values", "std_error", "uncertain")
        remark = f"Pairs not confirmed at a false discovery rate of {selection.fdr:g} are shown as 0."
        return replace(
            self,
            confirmed=confirmed,
            caption=f"{self.caption} {remark}".strip(),
            **{name: np.where(kept, array, 0) for name, array in arrays.items()},  # type: ignore[arg-type]
        )

    def zen_path(
        self, cutoff: float | None = None, *, method: str = "greedy", connect: bool = True
    ) -> list[list[str]]:
        """Sequences of features in which every strong pair appears as neighbours.

        Parameters
        ----------
        cutoff : pairs strictly above it are strong. By default, the 0.8 quantile of the interactions,
            or 0 if all pairs but the `confirmed` ones are 0.
        method : "greedy" or "strict"
            "greedy" walks from the strongest pair, always on to the strongest unused one, and needs few
            panels. Where the strong pairs fall into separate groups, or the strongest is one of several
            dead ends, it gives way to "strict", which lists the pairs from strongest to weakest.
        connect : bool
            True gives one path, whose joints may be pairs that failed the cutoff. False breaks the
            path there, so that all neighbours are strong pairs.
        """
        strength = self.pair_strength()
        if cutoff is None and self.confirmed is not None:
            others = np.tril(~self.by_target.confirmed.any(axis=-1), -1)
            cutoff = None if strength[others].any() else 0.0
        paths = zen_paths(strength, cutoff, method, connect)
        return [[self.features[place] for place in path] for path in paths]

    def to_frame(self) -> Any:
        """The long table: one row per cell and target, going down each column in turn."""
        columns, rows = np.indices(self.values.shape[:2]).reshape(2, -1)
        names = np.array(self.features)
        keys = {
            "feature_1": names[rows],
            "feature_2": names[columns],
            "measure": np.where(rows == columns, "importance", "interaction"),
            "row": rows,
            "column": columns,
        }
        cells = self._indexed((rows, columns), "values", "std_error", "uncertain", "confirmed")
        if self.association is not None:
            cells["association"] = np.repeat(self.association[rows, columns], len(self.info.targets))
        return tidy(self.info, keys, {"value": cells.pop("values"), **cells})

    heatmap = PlotMethod("vivi.heatmap.heatmap")
    network = PlotMethod("vivi.network.network")
    plot = heatmap

    def __repr__(self) -> str:
        importance = np.fmax.reduce(self.info.by_output(self.importance), axis=-1)
        strength = self.pair_strength()
        rows = []
        for place, partner in enumerate(np.nan_to_num(strength).argmax(axis=1)):
            value = strength[place, partner]
            pair = (self.features[partner], value) if value > 0 else ("", "")
            rows.append((self.features[place], importance[place], *pair))
        title = f"Vivi of {counted(len(rows), 'feature')}"
        if self.info.has_output_axis:
            title += f", largest over {len(self.info.targets)} targets"
        header = ("feature", self.importance_label, "strongest partner", self.interaction_label)
        return describe(title, self.info, header, rows, remark=self.caption)

    def _indexed(self, index: Any, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name)[index] for name in names if getattr(self, name) is not None}

    def _take(self, places: np.ndarray) -> Vivi:
        arrays = self._indexed(
            np.ix_(places, places), "values", "std_error", "uncertain", "confirmed", "association"
        )
        return replace(self, features=tuple(self.features[place] for place in places), **arrays)


def _named_matrix(values: Any, features: Any, info: Info) -> tuple[np.ndarray, tuple[str, ...]]:
    """A square matrix and its feature names: those given, or a frame's, or x0, x1, ..."""
    frame = nw.from_native(values, pass_through=True)
    if isinstance(frame, nw.DataFrame):
        features = frame.columns if features is None else features
        values = (
            _rows_in_column_order(values) if nw.dependencies.is_pandas_dataframe(values) else frame.to_numpy()
        )
    matrix = as_numbers(values, "values")
    outputs = (len(info.targets),) if info.has_output_axis else ()
    matrix = matrix[..., 0] if matrix.shape[2:] == (1,) else matrix
    if matrix.size == 0 or matrix.shape != matrix.shape[:1] * 2 + outputs or matrix.ndim < 2:
        raise ValueError(
            f"values must be square, of shape (p, p{''.join(f', {k}' for k in outputs)}) for p features, "
            f"not {matrix.shape}. A third axis needs one entry for each of several info.targets."
        )
    return info.by_output(matrix), _feature_names(features, len(matrix))


def _rows_in_column_order(frame: Any) -> Any:
    rows, columns = [str(label) for label in frame.index], [str(label) for label in frame.columns]
    if sorted(rows) == sorted(columns):
        return frame.iloc[[rows.index(name) for name in columns]]
    has_row_names = any(isinstance(label, str) for label in frame.index)
    if has_row_names and len(rows) == len(columns):
        raise ValueError(
            f"The frame's rows ({listing(rows)}) and columns ({listing(columns)}) name different features. "
            "Give both the same names, or pass frame.to_numpy() and features."
        )
    return frame


def _feature_names(features: Any, count: int) -> tuple[str, ...]:
    if features is None:
        return tuple(f"x{place}" for place in range(count))
    names = (features,) if isinstance(features, str) else tuple(str(name) for name in features)
    if len(names) != count:
        raise ValueError(f"features has {len(names)} names but values has {count} rows. Give one per row.")
    repeated = [name for name, times in Counter(names).items() if times > 1]
    if repeated:
        raise ValueError(f"features repeats {listing(repeated)}. Give each feature its own name.")
    return names


def _shaped(values: Any, shape: tuple[int, ...], argument: str) -> np.ndarray:
    """The values as numbers of this shape. An axis for one target may be left out."""
    array, without_target = as_numbers(values, argument), shape[:2] if shape[2:] == (1,) else shape
    if array.shape not in (shape, without_target):
        raise ValueError(f"{argument} has shape {array.shape}, but this matrix needs {without_target}.")
    return array.reshape(shape)


def _named_vector(vector: Any, default_names: Sequence[str]) -> tuple[Sequence[str], Any]:
    """The names and entries of a result, a mapping or a pandas Series. Anything else goes by position."""
    if hasattr(vector, "items"):
        entries = dict(vector.items())
        is_unlabelled = nw.dependencies.is_pandas_series(vector) and list(entries) == list(range(len(vector)))
        if is_unlabelled and "0" not in default_names:
            return default_names, vector
        values = vector if nw.dependencies.is_pandas_series(vector) else list(entries.values())
        return [str(name) for name in entries], values
    if hasattr(vector, "features"):
        return [str(name) for name in vector.features], vector.values
    return default_names, vector
