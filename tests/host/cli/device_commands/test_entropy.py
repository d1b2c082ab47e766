"""`eccsoc entropy`."""

import json
import signal
from contextlib import nullcontext
from types import SimpleNamespace

from click.testing import CliRunner

from eccsoc.cli import main
from eccsoc.cli.options.target import Target


def test_entropy_writes_one_byte_per_sample(eccsoc, lab_port, tmp_path):
    result = eccsoc("entropy", "--port", lab_port, "--samples", 1001, "--out", tmp_path / "raw", "--json")
    samples = (tmp_path / "raw").read_bytes()
    assert (len(samples), set(samples)) == (1001, {0, 1})
    assert json.loads(result.stdout)["ones"] == sum(samples)


def test_entropy_expands_home_in_output_path(eccsoc, lab_port, tmp_path):
    eccsoc("entropy", "--port", lab_port, "--samples=8", "--out=~/raw", HOME=str(tmp_path))
    assert len((tmp_path / "raw").read_bytes()) == 8


def test_interrupted_entropy_keeps_previous_samples(tmp_path, monkeypatch):
    batches = [bytes(32_768)]

    def read_samples(count):
        return batches.pop() if batches else signal.default_int_handler(signal.SIGINT, None)

    monkeypatch.setattr(Target, "open", lambda *_: nullcontext(SimpleNamespace(noise_samples=read_samples)))
    (path := tmp_path / "samples.bin").write_bytes(b"previous")
    assert CliRunner().invoke(main, ["entropy", "--out", str(path)]).exit_code == 1
    assert not batches
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"previous"]
