import pytest

from eccsoc.analysis.published import PAPERS
from eccsoc.boards.area import measure_accelerator_area, measure_drbg_area
from eccsoc.boards.catalog import BOARDS
from eccsoc.gateware.backends.registry import create_backend
from eccsoc.gateware.curves.nist import BINARY_CURVES
from eccsoc.gateware.presets import get_preset

#: The CPU, its peripherals, the ARX unit, the flash controller and the DRBG.
OTHER_LUT_COUNT = 5_300
#: Routing fails at a higher LUT utilisation. b233 exceeds this one, but has been routed.
MAX_LUT_UTILISATION = 0.82
#: The maximum numbers of LUTs and DSPs.
AREA_LIMITS = {
    "x25519": (11_000, 86),
    "x25519-fast": (63_400 - OTHER_LUT_COUNT, 236),
    "x25519-small": (5_000, 16),
    "x25519-nodsp": (14_000, 0),
    "b233": (15_500, 0),
    "b233-fast": (63_400 - OTHER_LUT_COUNT, 0),
    "b163-fast": (26_000, 0),
    "b409-fast": (40_000, 0),
    "b571-fast": (140_000, 0),
}


@pytest.mark.slow
@pytest.mark.parametrize(("name", "published"), [(paper.preset, paper.luts) for paper in PAPERS])
def test_paper_preset_within_125_percent_of_published_luts(name, published):
    design = get_preset(name)
    assert create_backend(design).min_lut_count < measure_accelerator_area(design).luts <= 1.25 * published
    assert measure_accelerator_area(design).dsps == 0


@pytest.mark.slow
@pytest.mark.parametrize("name", [curve.replace("-", "").lower() for curve in BINARY_CURVES])
def test_standard_preset_fits_35t_with_cpu(name):
    area, capacity = measure_accelerator_area(get_preset(name)), BOARDS["arty-a7-35"].capacity
    assert not area.list_excesses(capacity)
    assert area.luts + OTHER_LUT_COUNT <= (1 if name == "b233" else MAX_LUT_UTILISATION) * capacity.luts


@pytest.mark.slow
@pytest.mark.parametrize("name", AREA_LIMITS)
def test_tuned_preset_within_area_limit(name):
    area, (luts, dsps) = measure_accelerator_area(get_preset(name)), AREA_LIMITS[name]
    assert area.luts <= luts
    assert area.dsps <= dsps


@pytest.mark.slow
def test_area_separates_accelerator_and_drbg():
    area, drbg_area = measure_accelerator_area(get_preset("x25519")), measure_drbg_area(get_preset("x25519"))
    assert area.dsps > 0
    assert area.luts > 3000
    # Ascon's state alone has 320 bits.
    assert drbg_area.ffs >= 320
    assert drbg_area.dsps == 0
