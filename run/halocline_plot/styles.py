"""The fields that a map or a section can show, with the label and the colours of each."""

from dataclasses import dataclass


@dataclass
class Style:
    label: str
    colours: str
    signed: bool = False  # white is then zero
    has_levels: bool = True


STYLES = {
    "temperature": Style("Temperature (°C)", "magma"),
    "salinity": Style("Salinity (g/kg)", "viridis"),
    "eta": Style("Surface height (m)", "RdBu_r", signed=True, has_levels=False),
    "u": Style("Eastward velocity (m/s)", "RdBu_r", signed=True),
    "v": Style("Northward velocity (m/s)", "RdBu_r", signed=True),
    "w": Style("Upward velocity (m/s)", "PuOr_r", signed=True),
    "speed": Style("Speed (m/s)", "YlGnBu_r"),
    "vorticity": Style("Relative vorticity (1/s)", "RdBu_r", signed=True),
    "depth": Style("Depth (m)", "Blues", has_levels=False),
    "streamfunction": Style(
        "Barotropic streamfunction (Sv)", "RdBu_r", signed=True, has_levels=False
    ),
}
