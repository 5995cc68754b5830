"""Reads the fields and the grid of an output file."""

from __future__ import annotations

import os
from typing import Any

import h5py
import numpy as np

from .reports import BadInput
from .styles import STYLES, Style

METRES = {"km": 1000, "m": 1, "cm": 0.01}
SVERDRUP = 1e6  # m3/s


def checked(index: int, count: int, option: str) -> int:
    if not -count <= index < count:
        raise BadInput(f"{option} {index} is out of range: the file has {count}, from 0 on.")
    return index % count


class Output:
    """One record of an output file. It reads a level at a time, so any size of file will do."""

    def __init__(self, path: str, record: int) -> None:
        try:
            self.file = h5py.File(path, "r")
            self.grid = dict(
                line.split(" = ") for line in self.file.attrs["grid"].decode().splitlines()
            )
            self.z = self.file["z"][:]
        except (OSError, KeyError) as error:
            cause = "is not a Halocline output file" if os.path.exists(path) else "does not exist"
            raise BadInput(f"{path} {cause}. Name what output.file named.") from error
        self.record = checked(record, len(self.file["time"]), "--record")
        self.depth = self.read("depth")
        self.sphere = self.grid["grid.geometry"] == "sphere"
        extent = np.inf if self.sphere else max(np.ptp(self.faces(axis)) for axis in "xy")
        self.unit = "km" if extent >= 5000 else "m" if extent >= 1 else "cm"
        self.depth_unit = "cm" if self.faces("z")[-1] > -1 and self.unit == "cm" else "m"

    def read(self, name: str, *index: int) -> Any:
        """A part of a dataset, with 0 on land in either form of the file."""
        values = self.file[name][index]
        land = values == self.file[name].attrs.get("_FillValue", 0)
        return np.where(land, 0, values).astype(float)

    def style(self, name: str) -> Style:
        passive = [key for key in self.file if key.startswith("passive_")]
        if name in passive:
            return Style(f"Passive tracer {name.partition('_')[2]}", "cividis")
        if name not in STYLES:
            raise BadInput(
                f"there is no field {name}. Choose from {', '.join([*STYLES, *passive])}."
            )
        return STYLES[name]

    def faces(self, axis: str) -> Any:
        """The positions of all faces, as the file has them: in m or degrees, and z upwards."""
        faces = self.file[{"x": "x_u", "y": "y_v", "z": "z_w"}[axis]][:]
        return np.append(faces, 2 * self.file[axis][-1] - faces[-1])

    def edges(self, axis: str) -> Any:
        """The same in the units of a picture's axes, and z downwards."""
        if axis == "z":
            return -self.faces(axis) / METRES[self.depth_unit]
        return self.faces(axis) / (1 if self.sphere else METRES[self.unit])

    def axis_label(self, axis: str) -> str:
        if axis == "z":
            return f"Depth ({self.depth_unit})"
        if self.sphere:
            return "Longitude (°E)" if axis == "x" else "Latitude (°N)"
        return f"{axis} ({self.unit})"

    def when(self) -> str:
        seconds = self.file["time"][self.record]
        if seconds >= 2 * 86400:
            return f"day {seconds / 86400:.4g}"
        return f"{seconds / 3600:.3g} h" if seconds >= 3600 else f"{seconds:g} s"

    def stored(self, name: str, level: int) -> Any:
        return self.read(name, self.record, level)

    def centred(self, name: str, level: int) -> Any:
        """A velocity at cell centres. The first face is 0 at a wall, so wrapping round is right."""
        faces = self.stored(name, level)
        if name == "w":  # it is 0 on the floor
            return (faces + (self.stored(name, level + 1) if level + 1 < len(self.z) else 0)) / 2
        return (faces + np.roll(faces, -1, axis=1 if name == "u" else 0)) / 2

    def spacings(self) -> tuple[Any, Any, float]:
        """In m: dx at the centres and on the south faces of each row, and dy."""
        if not self.sphere:
            dx = float(self.grid["grid.dx"])
            return dx, dx, float(self.grid["grid.dy"])
        radius = float(self.grid["grid.radius"])
        dlon, dy = (np.radians(np.diff(self.edges(axis))[0]) * radius for axis in "xy")
        dx, dx_v = (dlon * np.cos(np.radians(self.file[y][:]))[:, None] for y in ("y", "y_v"))
        return dx, dx_v, dy

    def streamfunction(self) -> Any:
        """The eastward transport north of each cell's centre, in Sv. High values turn clockwise."""
        thicknesses = -np.diff(self.faces("z"))
        at_rest = sum(self.stored("u", k) * dz for k, dz in enumerate(thicknesses))
        zstar = 1 + self.read("eta", self.record) / np.where(self.depth > 0, self.depth, 1)
        on_faces = at_rest * (zstar + np.roll(zstar, 1, axis=1)) / 2 * self.spacings()[2]
        transport = (on_faces + np.roll(on_faces, -1, axis=1)) / 2
        return (np.cumsum(transport[::-1], axis=0)[::-1] - transport / 2) / SVERDRUP

    def vorticity(self, level: int) -> Any:
        """Circulation over area at each corner in open water, averaged to the cell centres."""
        dx, dx_v, dy = self.spacings()
        along_x, along_y = self.stored("u", level) * dx, self.stored("v", level) * dy
        circulation = along_y - np.roll(along_y, 1, 1) - along_x + np.roll(along_x, 1, 0)
        water = self.depth > -self.z[level]
        for axis, letter in enumerate("yx"):
            water = water & np.roll(water, 1, axis)
            if letter not in self.grid["grid.periodic"]:
                np.moveaxis(water, axis, 0)[0] = False
        values = np.where(water, circulation / (dx_v * dy), 0)
        for axis in 0, 1:
            values = (values + np.roll(values, -1, axis)) / 2
        return values

    def level(self, name: str, level: int, centre: tuple[str, ...] = ("u", "v")) -> Any:
        """A field on one level, with land masked. The velocities in `centre` leave their faces."""
        if name == "depth":
            values = self.depth
        elif name == "eta":
            values = self.read(name, self.record)
        elif name == "speed":
            values = np.hypot(self.centred("u", level), self.centred("v", level))
        elif name == "streamfunction":
            values = self.streamfunction()
        elif name == "vorticity":
            values = self.vorticity(level)
        else:
            values = self.centred(name, level) if name in centre else self.stored(name, level)
        return np.ma.masked_where(self.depth <= -self.z[level], values)
