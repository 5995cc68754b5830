"""The heat flux and the vertical velocity of an initial file: their sign, place and effect."""

import pytest
from file_cases import DEPTH, DT, NX, NY, NZ, h5py, load, np, save, state, wet
from initial_cases import LEVELS, Reader, ocean, warnings, xarray

NONHYDROSTATIC = ["physics.model=nonhydrostatic", "free_surface.tolerance=1e-3"]
TOPS = np.arange(NZ) * DEPTH / NZ
FLOOR = state()["depth"]

# Single precision holds these values exactly. Neither range is even about 0.
FLUX = np.random.default_rng(2).integers(-800, 200, (NY, NX)).astype(float)
W = np.random.default_rng(3).integers(-32, 65, (NZ, NY, NX)) / 2**16


@pytest.fixture(scope="module")
def reader(shared_halocline):
    return Reader(shared_halocline)


def with_flux(name="heat_flux", factor=1, **attributes):
    values = np.where(wet(FLOOR, "heat_flux"), factor * FLUX, np.nan)
    return ocean().assign({name: (("y", "x"), values, attributes)})


def with_w(name="w", factor=1, levels=TOPS, units="m", **attributes):
    values = np.where(wet(FLOOR, "w"), factor * W, np.nan)
    data = ocean().assign({name: (("z_w", "y", "x"), values, attributes)})
    return data if levels is None else data.assign_coords(z_w=("z_w", levels, {"units": units}))


def assert_reads(reader, data, field, values, *keys):
    """Without a warning, and to the bit, as a checkpoint of step 0 shows."""
    result = reader.start(data, *keys, "time.steps=0", "checkpoint.file=start.h5")
    assert warnings(result) == []
    held = load(reader.folder / "start.h5")[field].squeeze()
    assert np.array_equal(held, np.where(wet(FLOOR, field), values, 0))


# The heat flux


@pytest.mark.parametrize("model", [[], NONHYDROSTATIC], ids=["hydrostatic", "nonhydrostatic"])
def test_the_sea_gains_the_heat_that_the_flux_brings(reader, epsilon, model):
    steps, rho0, specific_heat = 10, 1026, 3991.86795711963
    keys = [*model, f"time.steps={steps}", f"physics.rho0={rho0}", "output.file=heated.h5"]
    result = reader.start(with_flux(factor=2), *keys, ranks=2)
    assert {check["name"]: check["status"] for check in result.report["checks"]}["heat"] == "pass"

    out, sea = load(reader.folder / "heated.h5"), FLOOR > 0
    thickness = DEPTH / NZ * (1 + out["eta"][:, sea] / FLOOR[sea])
    before, after = (out["temperature"].astype(float).sum(axis=1)[:, sea] * thickness).sum(axis=1)
    brought = 2 * FLUX[sea].sum() * steps * DT / (rho0 * specific_heat)  # per area of one cell
    assert after - before == pytest.approx(brought, rel=0, abs=4 * epsilon * before)


@pytest.mark.parametrize(
    "name, factor, attributes",
    [
        ("heat_flux", 1, {"units": "W/m^2"}),
        ("hfds", 1, {"units": "Wm-2", "positive": "down"}),
        ("oceQnet", 1, {"units": "Watts/meter**2"}),
        ("heat_flux", -1000, {"units": "erg cm-2 s-1", "positive": "up"}),
        ("qnet", -1, {"units": "J m-2 s-1", "positive": "UP"}),
        ("var1", 1, {"units": "W/M2", "standard_name": "surface_downward_heat_flux_in_sea_water"}),
        ("var1", -1, {"units": "W m⁻²", "standard_name": "surface_upward_heat_flux_in_air"}),
    ],
)
def test_a_flux_is_known_and_turned_downward(reader, name, factor, attributes):
    assert_reads(reader, with_flux(name, factor, **attributes), "heat_flux", FLUX)


def test_a_part_of_the_flux_keeps_its_sign_and_gets_a_warning(reader):
    data = with_flux(factor=-1, standard_name="surface_upward_latent_heat_flux")
    result = reader.start(data, "time.steps=0")
    assert ["is read as heat_flux" in line for line in warnings(result)] == [True]
    found = {item["field"]: item["min"] for item in result.report["initial_ranges"]}
    assert found["heat_flux"] == FLUX[FLOOR > 0].min()


def test_a_flux_whose_sign_is_in_doubt_is_not_passed_over(reader):
    upward = "surface_upward_heat_flux_in_air"
    reader.refuses(with_flux(positive="down", standard_name=upward), "says the opposite")
    reader.refuses(with_flux(positive="upward"), 'Write "up" or "down"')
    reader.warns(with_flux(long_name="Net upward heat flux"), "is read as positive down")
    reader.same(with_flux("Qnet"), warning="programs disagree on its sign")


def test_a_flux_that_no_sea_has_is_doubted_or_refused(reader):
    reader.warns(with_flux(factor=10), "an ocean has -2000 to 2000")
    reader.refuses(with_flux(units="J m-2"), "do not convert to the W m-2 of heat_flux")
    reader.refuses(with_flux(factor=np.nan), "no value for heat_flux at the wet point")


def test_a_restart_keeps_the_flux_unless_a_file_gives_another(reader):
    whole = reader.start(with_flux(), "time.steps=4").report["digest"]
    reader.start(None, "checkpoint.file=half.h5", "output.file=chain.h5")
    resume = ["init.restart=half.h5", "time.steps=4", "output.file=chain.h5"]
    assert reader.run(*resume).report["digest"] == whole
    assert not list(reader.folder.glob("chain.h5.*"))

    save(reader.folder / "flux.h5", {"heat_flux": -FLUX})
    reader.run(*resume, "init.file=flux.h5", "checkpoint.file=end.h5")
    held = load(reader.folder / "end.h5")["heat_flux"].squeeze()
    assert np.array_equal(held, np.where(FLOOR > 0, -FLUX, 0))
    assert [path.name for path in reader.folder.glob("chain.h5.*")] == ["chain.h5.earlier-1"]


# The vertical velocity


@pytest.mark.parametrize(
    "how",
    [
        {"levels": -TOPS},
        {"levels": None},  # the coordinate z is then that of the other fields only
        {"name": "wo", "factor": -1, "positive": "down", "levels": 100 * TOPS, "units": "cm"},
        {"name": "var1", "standard_name": "upward_sea_water_velocity"},
    ],
    ids=["heights", "no levels", "downward", "standard name"],
)
def test_w_is_known_and_turned_upward(reader, how):
    assert_reads(reader, with_w(**how), "w", W, *NONHYDROSTATIC)


def test_w_in_another_place_is_refused(reader):
    for data, phrase in [
        (ocean().assign(w=(("z", "y", "x"), W)), "on the centres of the cells"),
        (with_w(levels=-LEVELS, units=""), "on the centres of the cells"),
        (with_w(levels=TOPS + DEPTH / NZ), "on the bottom faces of the cells"),
        (with_w(levels=TOPS[::-1]), "reversed"),
        (with_w(levels=TOPS * 1.16), "levels (z_w) that are not the grid's"),
        (xarray.Dataset({"w": (("k", "y", "x"), np.zeros((NZ + 1, NY, NX)))}), "Drop the level"),
    ]:
        reader.refuses(data, phrase, *NONHYDROSTATIC)


def test_a_fast_w_gets_a_warning(reader):
    reader.warns(with_w(factor=2000), "an ocean has -1 to 1", *NONHYDROSTATIC)


def test_the_hydrostatic_model_ignores_w(reader):
    reader.same(with_w(levels=LEVELS).assign(wo=(("z", "y", "x"), W)))


def test_a_file_need_not_have_w_or_a_flux(reader):
    reader.same(ocean().assign(oxygen=ocean().salinity), *NONHYDROSTATIC)


@pytest.mark.parametrize("writer", [["output.cf=on"], NONHYDROSTATIC], ids=["hydrostatic", "own"])
def test_the_output_of_either_model_gives_w(reader, writer):
    reader.start(with_w(), *writer, "output.file=in.nc.out")
    (reader.folder / "in.nc.out").replace(reader.folder / "in.nc")
    with h5py.File(reader.folder / "in.nc") as file:
        last = file["w"][-1]
    assert_reads(reader, None, "w", last, *NONHYDROSTATIC)
