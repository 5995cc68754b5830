"""The model's grid of longitudes, latitudes and levels."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from . import BadInput

EARTH_RADIUS = 6371e3  # m
DEFAULT_LATITUDE = 72  # Drake Passage is open, and no cell is narrower than 0.3 of its height
MOST_COLUMNS = 10**8

# Data are often round numbers, which fall exactly on a threshold such as the centre of a level.
# Round-off would then decide, and it depends on the source's units and order. So each threshold is
# moved by a margin that is larger than round-off, and is not a round number itself.
TIE_METRES = 0.1 / math.pi
TIE_FRACTION = 0.01 / math.pi


@dataclass
class Axis:
    """Equal cells along longitude or latitude, in degrees."""

    start: float
    step: float
    count: int

    @property
    def end(self) -> float:
        return self.start + self.count * self.step

    @property
    def centres(self) -> np.ndarray:
        return self.start + (np.arange(self.count) + 0.5) * self.step

    def faces(self) -> Axis:
        """The cells whose centres are the west or south faces of these cells."""
        return Axis(self.start - self.step / 2, self.step, self.count)

    def split(self, parts: int) -> Axis:
        return Axis(self.start, self.step / parts, self.count * parts)


@dataclass
class Grid:
    lon: Axis
    lat: Axis
    thicknesses: np.ndarray  # m, from the top

    @property
    def shape(self) -> tuple[int, int]:
        return self.lat.count, self.lon.count

    @property
    def periodic(self) -> bool:
        return math.isclose(self.lon.end - self.lon.start, 360)

    @property
    def bottoms(self) -> np.ndarray:
        return np.cumsum(self.thicknesses)

    @property
    def centres(self) -> np.ndarray:
        return self.bottoms - self.thicknesses / 2

    def __str__(self) -> str:
        return (
            f"{self.lon.count} x {self.lat.count} cells of {self.lon.step:.6g} x "
            f"{self.lat.step:.6g} degrees, in {extent(self.lon.start, self.lon.end, 'E')} and "
            f"{extent(self.lat.start, self.lat.end, 'N')}; "
            f"{len(self.thicknesses)} levels to {self.bottoms[-1]:g} m"
        )


def extent(start: float, end: float, direction: str) -> str:
    return f"{round(start, 4):g} to {round(end, 4):g} {direction}"


def default_region(lon_edges: np.ndarray, lat_edges: np.ndarray, resolution: float) -> list[float]:
    """The whole cells that a source covers, away from the poles."""

    def whole_cells(start: float, end: float) -> list[float]:
        first = math.ceil(start / resolution - TIE_FRACTION)
        last = math.floor(end / resolution + TIE_FRACTION)
        if last - first < 2:
            raise BadInput(
                f"--depth covers fewer than 2 x 2 cells within {DEFAULT_LATITUDE} degrees of the "
                "equator; give --region, or a finer --resolution"
            )
        return [first * resolution, last * resolution]

    everywhere = math.isclose(lon_edges[-1] - lon_edges[0], 360)
    longitudes = [0.0, 360.0] if everywhere else whole_cells(lon_edges[0], lon_edges[-1])
    south, north = max(lat_edges[0], -DEFAULT_LATITUDE), min(lat_edges[-1], DEFAULT_LATITUDE)
    return longitudes + whole_cells(south, north)


def box_width(box: list[float], option: str) -> float:
    """Checks a box of the command line, and returns its width in degrees."""
    west, east, south, north = box
    width = east - west if east >= west else east - west + 360  # 170 to -170 crosses the date line
    if not (west <= 360 and 0 < width <= 360 and -89 <= south < north <= 89):
        raise BadInput(
            f"{option} takes WEST EAST SOUTH NORTH, with WEST from -360 to 360, a width of more "
            "than 0 and at most 360 degrees, and -89 <= SOUTH < NORTH <= 89"
        )
    return width


def cells_in(box: list[float], grid: Grid) -> np.ndarray:
    """The columns that a box of --land overlaps, so that even a thin box makes a barrier."""
    west, _, south, north = box
    half_width, reach = box_width(box, "--land") / 2, 0.5 - TIE_FRACTION
    x = (grid.lon.centres - west - half_width + 180) % 360 - 180
    y = grid.lat.centres - (south + north) / 2
    inside = np.outer(
        abs(y) < (north - south) / 2 + reach * grid.lat.step,
        abs(x) < half_width + reach * grid.lon.step,
    )
    if not inside.any():
        raise BadInput(f"--land {' '.join(f'{n:g}' for n in box)} is outside the grid: {grid}")
    return inside


def make_grid(region: list[float], resolution: float, thicknesses: list[float]) -> Grid:
    west, _, south, north = region
    width = box_width(region, "--region")
    nx, ny = round(width / resolution), round((north - south) / resolution)
    if min(nx, ny) < 2 or nx * ny > MOST_COLUMNS:
        raise BadInput(
            f"the grid would have {nx} x {ny} columns, but needs at least 2 x 2 and at most "
            f"{MOST_COLUMNS:,}; change --resolution or --region"
        )
    lon, lat = Axis(west, width / nx, nx), Axis(south, (north - south) / ny, ny)
    return Grid(lon, lat, np.array(thicknesses))
