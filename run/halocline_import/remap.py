"""Moves a field from a source's longitudes and latitudes to the grid's, and fills its gaps."""

from __future__ import annotations

import numpy as np
from scipy import ndimage, sparse

from .axes import SourceAxis
from .grid import TIE_FRACTION, Axis
from .source import Source


def unrolled_edges(source: SourceAxis, target: Axis, longitude: bool) -> np.ndarray:
    """The source's edges, turned by whole circles so that they lie over the target."""
    edges = source.edges
    if not longitude:
        return edges
    edges = edges + 360 * round((target.start + target.end - edges[0] - edges[-1]) / 720)
    if source.periodic:
        return np.concatenate([edges[:-1] - 360, edges[:-1], edges + 360])
    return edges


def cells_at(edges: np.ndarray, points: np.ndarray) -> np.ndarray:
    return np.clip(np.searchsorted(edges, points) - 1, 0, len(edges) - 2)


def nearest(source: SourceAxis, target: Axis, longitude: bool) -> np.ndarray:
    """The source's point that is nearest to each centre of the target."""
    edges = unrolled_edges(source, target, longitude)
    return cells_at(edges, target.centres + TIE_FRACTION * target.step) % len(source.points)


def weights(source: SourceAxis, target: Axis, longitude: bool) -> sparse.csr_matrix:
    """The share of each source cell (column) in a window round each target centre (row).

    The window is the target's cell, which gives a conservative mean. But it is never narrower than
    a source cell, and a window of just that width gives linear interpolation.
    """
    edges = unrolled_edges(source, target, longitude)
    centres = np.clip(target.centres, edges[0], edges[-1])
    width = np.maximum(target.step, np.diff(edges)[cells_at(edges, centres)])
    low, high = centres - width / 2, centres + width / 2
    first, last = cells_at(edges, low), cells_at(edges, high)
    row = np.repeat(np.arange(target.count), last - first + 1)
    cell = np.concatenate([np.arange(a, b + 1) for a, b in zip(first, last)])
    start, end = np.maximum(low[row], edges[cell]), np.minimum(high[row], edges[cell + 1])
    overlap = end - start
    if not longitude:  # In a mean, cells count by their area. In an interpolation they do not.
        area = np.cos(np.radians(np.clip((start + end) / 2, -90, 90)))
        overlap *= np.where(width[row] < target.step * (1 + TIE_FRACTION), area, 1)
    share = overlap / np.bincount(row, overlap)[row]
    count = len(source.points)
    return sparse.csr_matrix((share, (row, cell % count)), shape=(target.count, count))


class Remap:
    """Takes values at `rows` and `columns` of a source to the cells of `lon` and `lat`."""

    def __init__(self, source: Source, lon: Axis, lat: Axis) -> None:
        along_x, along_y = weights(source.lon, lon, True), weights(source.lat, lat, False)
        self.columns, self.rows = np.unique(along_x.indices), np.unique(along_y.indices)
        self.along_x, self.along_y = along_x[:, self.columns], along_y[:, self.rows]

    def mean(self, values: np.ndarray) -> np.ndarray:
        return self.along_y @ (self.along_x @ values.T).T

    def __call__(self, values: np.ndarray, least_share: float = 0.5 - TIE_FRACTION) -> np.ndarray:
        """The mean of the known values. It is NaN where they cover too little of the window."""
        known = ~np.isnan(values)
        share = self.mean(known)
        share[share < least_share] = np.nan
        return self.mean(np.where(known, values, 0)) / share


def spread(values: np.ndarray, wet: np.ndarray, periodic: bool) -> None:
    """Fills wet NaNs in place, ring by ring, with the mean of their known wet neighbours.

    A value moves only through the faces of wet cells, so it never crosses land or a ridge.
    """
    ny, nx = wet.shape
    values[~wet] = np.nan
    j, i = np.nonzero(wet & np.isnan(values))
    # Past a wall, a gap's neighbour is the gap itself, which adds nothing.
    near_j = np.clip([j, j, j - 1, j + 1], 0, ny - 1)
    near_i = np.array([i - 1, i + 1, i, i])
    near_i = near_i % nx if periodic else np.clip(near_i, 0, nx - 1)
    gaps, neighbours = j * nx + i, near_j * nx + near_i
    while True:
        near = values.take(neighbours)
        reached = ~np.isnan(near).all(axis=0)
        if not reached.any():
            return
        values.put(gaps[reached], np.nanmean(near[:, reached], axis=0))
        gaps, neighbours = gaps[~reached], neighbours[:, ~reached]


def fill_surface(source: Source, values: np.ndarray, wet: np.ndarray, periodic: bool) -> None:
    """Fills every wet NaN in place. A lake with no data takes the nearest value, over land."""
    missing = np.isnan(values[wet]).mean()
    if missing > 0.5:
        raise source.refusal(
            f"it has no data for {missing:.0%} of the sea surface; give a --region in which it "
            "has data, or check that --depth has land and sea the right way round"
        )
    spread(values, wet, periodic)
    if missing > 0:
        source.notes.append(f"filled {missing:.1%} of the sea surface from its neighbours")
    lakes = wet & np.isnan(values)
    if lakes.any():
        j, i = ndimage.distance_transform_edt(
            np.isnan(values), return_distances=False, return_indices=True
        )
        values[lakes] = values[j[lakes], i[lakes]]
        source.notes.append(f"{lakes.sum()} columns in lakes with no data took the nearest value")
