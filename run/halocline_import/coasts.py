"""Which waters are joined: thin barriers of land, and lakes."""

from __future__ import annotations

import numpy as np
from scipy import ndimage, sparse

from .grid import Grid


def main_waters(sea: np.ndarray) -> np.ndarray:
    """Keeps the largest connected sea in each cell. The shape is (ny, parts_y, nx, parts_x)."""
    within_a_cell = np.zeros((3, 3, 3, 3), bool)
    within_a_cell[1, :, 1, 1] = within_a_cell[1, 1, 1, :] = True
    labels, count = ndimage.label(sea, within_a_cell)
    sizes = np.bincount(labels.ravel())
    sizes[0] = 0  # the land
    rank = (sizes * (count + 1) + np.arange(count + 1))[labels]  # The label decides a tie.
    return sea & (rank == rank.max(axis=(1, 3), keepdims=True))


class Coasts:
    """Finds the faces of the grid that land blocks in the source.

    An isthmus that is thinner than a cell is lost in the mean, and then two oceans meet. So each
    cell stands for its largest connected sea, and a face is open only if the seas of its two cells
    touch there. Any path through open faces is then a path through the source's sea too.
    """

    def __init__(self, grid: Grid) -> None:
        self.periodic = grid.periodic
        self.sea_points = np.zeros(grid.shape, np.int32)
        self.west_open, self.south_open = np.ones((2, *grid.shape), bool)
        self.last_row = np.array(True)

    def add_band(self, j: int, sea: np.ndarray) -> None:
        """Takes the subgrid of the rows from j on. Bands must come from south to north."""
        main, rows = main_waters(sea), slice(j, j + len(sea))
        self.sea_points[rows] = main.sum(axis=(1, 3))
        self.west_open[rows] = (main[..., 0] & np.roll(main[..., -1], 1, axis=2)).any(axis=1)
        to_the_south = np.roll(main[:, -1], 1, axis=0)
        to_the_south[0] = self.last_row
        self.south_open[rows] = (main[:, 0] & to_the_south).any(axis=2)
        self.last_row = main[-1, -1]

    def restore_barriers(self, depth: np.ndarray) -> int:
        """Of two wet cells with a blocked face between them, dries the one with less sea."""
        blocked = neighbours(depth > 0, self.periodic, ~self.west_open, ~self.south_open)
        order = np.argsort(self.sea_points.take(blocked), axis=0, kind="stable")
        lesser, greater = np.take_along_axis(blocked, order, axis=0)
        before = np.count_nonzero(depth)
        for n in np.argsort(self.sea_points.take(lesser), kind="stable"):
            if depth.flat[greater[n]] > 0:
                depth.flat[lesser[n]] = 0
        return before - np.count_nonzero(depth)


def neighbours(wet: np.ndarray, periodic: bool, west: np.ndarray, south: np.ndarray) -> np.ndarray:
    """The flat indices (2, n) of the pairs of wet cells that share one of the chosen faces."""
    west, south = west & wet & np.roll(wet, 1, axis=1), south & wet & np.roll(wet, 1, axis=0)
    west[:, 0] &= periodic
    south[0] = False
    index = np.arange(wet.size, dtype=np.int32).reshape(wet.shape)
    pairs_x = [index[west], np.roll(index, 1, axis=1)[west]]
    return np.hstack([pairs_x, [index[south], np.roll(index, 1, axis=0)[south]]])


def label_basins(wet: np.ndarray, periodic: bool) -> np.ndarray:
    """Gives a number to each body of water. The numbers on land mean nothing."""
    labels, count = ndimage.label(wet)
    joined = wet[:, 0] & wet[:, -1] & periodic
    links = np.ones(joined.sum()), (labels[joined, 0], labels[joined, -1])
    graph = sparse.coo_matrix(links, shape=(count + 1, count + 1))
    return sparse.csgraph.connected_components(graph, directed=False)[1][labels]


def treat_lakes(depth: np.ndarray, grid: Grid, remove: bool) -> str:
    """A lake is any water that is not joined to the largest body. Returns what was done."""
    wet = depth > 0
    j, i = np.nonzero(wet)
    basin = label_basins(wet, grid.periodic)[wet]
    areas = np.bincount(basin, np.cos(np.radians(grid.lat.centres))[j])
    ocean, *lakes = np.argsort(-areas, kind="stable")[: np.count_nonzero(areas)]
    if not lakes:
        return "there are no lakes"
    largest = []
    for lake in lakes[:5]:
        cells = np.flatnonzero(basin == lake)
        middle = cells[len(cells) // 2]
        lon, lat = grid.lon.centres[i[middle]], grid.lat.centres[j[middle]]
        largest.append(f"{len(cells)} at {lon:.1f} E {lat:.1f} N")
    found = f"{len(lakes)} lakes or closed seas, of {np.sum(basin != ocean)} columns"
    found += f" (the largest: {', '.join(largest)})"
    if not remove:
        return f"kept {found}; --remove-lakes makes them land"
    depth[wet] *= basin == ocean
    return f"removed {found}"
