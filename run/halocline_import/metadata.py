"""The names and units by which data sets describe what Halocline needs."""

from __future__ import annotations

import re
from dataclasses import dataclass

import xarray as xr


@dataclass
class Unit:
    """value * scale + offset is in the unit `name`, and is plausible from `least` to `most`."""

    name: str
    least: float
    most: float
    spellings: dict[str, float]  # a pattern of `spelling`, and its scale

    def conversion(self, units: str) -> tuple[float, float] | None:
        for pattern, scale in self.spellings.items():
            if re.fullmatch(pattern, spelling(units)):
                return scale, {KELVIN: -273.15, FAHRENHEIT: -32 * 5 / 9}.get(pattern, 0)
        return None


KELVIN, FAHRENHEIT = "(deg)?(k|kelvins?)", "(deg)?(f|fahrenheit)"
PER_SECOND = "(/s|s-1)"
METRES = Unit(
    "m", -12000, 12000, {"m": 1, "km": 1e3, "cm": 0.01, "ft|feet|foot": 0.3048, "fathoms?": 1.8288}
)
CELSIUS = Unit("degC", -5, 45, {"(deg)?(c|celsius|centigrade)": 1, KELVIN: 1, FAHRENHEIT: 5 / 9})
PER_MILLE = Unit(
    "g/kg or PSU",
    0,
    60,
    {r"psu|pss(-?78)?|ppt|1|1e-0?3|0?\.001|g(/kg|kg-1)|/mille?": 1, "kg(/kg|kg-1)": 1e3},
)
SPEED = Unit(
    "m/s",
    -90,
    90,
    {"m" + PER_SECOND: 1, "cm" + PER_SECOND: 0.01, "km(/h|h-1)": 1 / 3.6, "knots?|kts?": 463 / 900},
)
STRESS = Unit("N/m2", -30, 30, {"pa|pascals?|n(/m2|m-2)": 1, "dyn(es?)?(/cm2|cm-2)": 0.1})


def spelling(units: str) -> str:
    """Shortens units, so that "Meters per second" becomes "m/s", and "m s**-1" becomes "ms-1"."""
    units = re.sub(r"[\s_*^]|\.(?!\d)", "", units.lower())
    words = {"met(er|re)s?": "m", "kilo": "k", "centi(?=m)": "c", "sec(ond)?s?": "s", "per": "/"}
    for word, short in {**words, "degrees?|°": "deg", "newtons?": "n"}.items():
        units = re.sub(word, short, units)
    return units


def attribute(variable: xr.DataArray, name: str) -> str:
    text = str(variable.attrs.get(name, "")).strip().lower()
    # Files that were converted from GRIB, as ERA5's are, have standard_name = "unknown".
    return "" if (name, text) == ("standard_name", "unknown") else text


@dataclass
class Quantity:
    """How to know a variable. The three kinds of name are patterns, in lower case."""

    title: str
    standard_names: str
    names: str
    long_names: str
    units: list[Unit]
    has_levels: bool = False

    def has_standard_name(self, variable: xr.DataArray) -> bool:
        return bool(re.fullmatch(self.standard_names, attribute(variable, "standard_name")))

    def has_usual_name(self, variable: xr.DataArray) -> bool:
        """A standard name of something else, such as air_temperature, overrules the other names."""
        return not attribute(variable, "standard_name") and bool(
            re.fullmatch(self.names, str(variable.name).lower())
            or re.match(self.long_names, attribute(variable, "long_name"))
        )


FLOOR = Quantity(
    "elevation or depth",
    r"sea_floor_depth\w*|(surface_|bedrock_)?altitude|height(_above_\w+)?|depth",
    r"z|rose|elev(ation)?|altitude|topo(graphy)?|depth|deptho|bathy(metry|_meter)?",
    r"relief|elevation|topography|bathymetry|(sea.?floor|ocean|bottom) depth",
    [METRES],
)
TEMPERATURE = Quantity(
    "temperature",
    r"sea_water_(potential_|conservative_)?temperature",
    r"t|ct|p?temp|temperature|t_an|theta|(big)?thetao|votemper|water_temp",
    r"(sea.?water |ocean )?(potential |conservative |in.situ )?temperature",
    [CELSIUS],
    has_levels=True,
)
SALINITY = Quantity(
    "salinity",
    r"sea_water_(practical_|absolute_)?salinity",
    r"s|sa|so|p?sal|salt|salinity|s_an|vosaline",
    r"(sea.?water |ocean )?(practical |absolute )?salinity",
    [PER_MILLE],
    has_levels=True,
)
EASTWARD_WIND = Quantity(
    "eastward wind",
    r"eastward_wind|surface_downward_eastward_stress",
    r"u|u10m?|uas|uwnd|u_?wind|tau_?x|tauu",
    r"(zonal|eastward) (surface )?wind",
    [SPEED, STRESS],
)
NORTHWARD_WIND = Quantity(
    "northward wind",
    r"northward_wind|surface_downward_northward_stress",
    r"v|v10m?|vas|vwnd|v_?wind|tau_?y|tauv",
    r"(meridional|northward) (surface )?wind",
    [SPEED, STRESS],
)
