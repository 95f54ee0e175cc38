"""Quantiles of any number of values, in bounded memory."""

import math
from collections import Counter

import numpy as np

_BINS_PER_DECADE = 1000  # Quantiles are exact to about a thousandth of their value.
_LOW, _HIGH = 1e-6, 1e6


class Histogram:
    """Counts positive values on a logarithmic scale."""

    def __init__(self) -> None:
        self._counts = Counter[int]()

    def __len__(self) -> int:
        return self._counts.total()

    def add(self, value: float | None) -> None:
        """Count a value, if there is one."""
        if value is not None and not math.isnan(value):
            self._counts[round(math.log10(min(max(value, _LOW), _HIGH)) * _BINS_PER_DECADE)] += 1

    def quantile(self, share: float) -> float | None:
        """The value below which that share lies, or None if there are no values."""
        if not self._counts:
            return None
        bins, counts = np.array(sorted(self._counts.items())).T
        rank = share * (len(self) - 1)
        below, above = 10 ** (
            bins[np.searchsorted(counts.cumsum(), [math.floor(rank), math.ceil(rank)], "right")] / _BINS_PER_DECADE
        )
        return float(below + (rank % 1) * (above - below))
