"""What windows of clutter are like. Distances are measured against it, so that what is common counts little."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.linalg.lapack import strtri

from gbf_recognition.clutter import clutter_scenes
from gbf_recognition.filters import Filter
from turnsight_imaging.arrays import Array
from turnsight_imaging.pictures import as_grey

# Added to each variance, as a share of it. More distrusts the finest detail.
_RIDGE = 0.03


@dataclass(frozen=True, eq=False)
class Background:
    """The statistics of filtered clutter, which are the same at every place.

    Attributes:
        mean: (channels,).
        autocovariance: (2 cells - 1, 2 cells - 1, channels, channels): between cells at each offset.
    """

    mean: Array
    autocovariance: Array

    def __hash__(self) -> int:
        return hash(self.autocovariance.tobytes())

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Background)
            and np.array_equal(self.mean, other.mean)
            and np.array_equal(self.autocovariance, other.autocovariance)
        )

    def whiten(self, patterns: Array) -> Array:
        """Patterns as vectors (N, D), in coordinates where clutter has no mean and unit covariance."""
        return np.asarray((patterns - self.mean).reshape(len(patterns), -1) @ whitening(self).T)

    @cached_property
    def halved(self) -> "Background":
        """The statistics of cells pooled two by two."""
        # A pattern with an odd number of cells loses its last one.
        spare = (len(self.autocovariance) + 1) // 2 % 2
        lags = slice(spare, len(self.autocovariance) - spare)
        return Background(self.mean, halved(self.autocovariance[lags, lags].astype(np.float32)))


def halved(grid: Array) -> Array:
    """Every other cell of a grid (rows, columns, ...), smoothed by 1, 2, 1 along both axes."""
    for _ in range(2):
        grid = (grid[:-2:2] + grid[2::2] + 2 * grid[1:-1:2]).swapaxes(0, 1)
    return grid / 16


@cache
def whitening(background: Background) -> Array:
    """(D, D): the inverse Cholesky factor of a window's covariance. Models share their background, and so this."""
    cells = (len(background.autocovariance) + 1) // 2
    lags = np.arange(cells) - np.arange(cells)[:, None] + cells - 1
    blocks = background.autocovariance.astype(np.float32)[lags[:, None, :, None], lags[None, :, None, :]]
    size = cells * cells * len(background.mean)
    covariance = blocks.transpose(0, 1, 4, 2, 3, 5).reshape(size, size)
    covariance[np.diag_indices(size)] *= 1 + _RIDGE
    return np.ascontiguousarray(strtri(cholesky(covariance, lower=True, check_finite=False), lower=True)[0])


@cache
def deviations(background: Background, count: int) -> Array:
    """(count, D): random windows with clutter's covariance, and no mean."""
    white = np.random.default_rng(0).standard_normal((len(whitening(background)), count), np.float32)
    return np.ascontiguousarray(solve_triangular(whitening(background), white, lower=True, check_finite=False).T)


@cache
def precision(background: Background) -> Array:
    """(D, D): the inverse of a window's covariance."""
    return np.asarray(whitening(background).T @ whitening(background))


@cache
def learn_background(filter_: Filter) -> Background:
    """The statistics of generated clutter under a filter."""
    grids = [filter_.apply(scene if filter_.colour else as_grey(scene)) for scene in clutter_scenes()]
    mean = np.concatenate([grid.reshape(-1, grid.shape[-1]) for grid in grids]).mean(0, dtype=float)
    side = max(len(grid) for grid in grids) + filter_.cells
    spectra = np.array([np.fft.rfft2(grid - mean, (side, side), axes=(0, 1)) for grid in grids], np.complex64)
    cross = np.moveaxis(spectra.conj(), 0, -1) @ np.moveaxis(spectra, 0, -2)
    sums = np.fft.irfft2(cross, (side, side), axes=(0, 1))
    lags = np.arange(1 - filter_.cells, filter_.cells)
    autocovariance = sums[np.ix_(lags, lags)] / sum(grid[..., 0].size for grid in grids)
    return Background(mean.astype(np.float32), autocovariance.astype(np.float16))
