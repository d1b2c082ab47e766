import shutil

from eccsoc import Lab
from eccsoc.boards.rom import set_accelerator_clock
from eccsoc.gateware.presets import get_preset
from eccsoc.soc.firmware_build.images import Firmware, build_firmware, format_hex_image
from eccsoc.soc.simulator import process


def test_set_accelerator_clock_reported_by_firmware(tmp_path, monkeypatch):
    firmware = build_firmware(get_preset("x25519"), "lab")
    edited = Firmware(shutil.copytree(firmware.directory, tmp_path / "firmware"))
    edited.hex.write_text(format_hex_image(set_accelerator_clock(firmware, 1550 / 15)))
    monkeypatch.setattr(process, "build_firmware", lambda design, app: edited)
    with Lab.simulated("x25519") as lab:
        assert lab.info.accelerator_hz == 103_333_333
