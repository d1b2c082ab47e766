"""`eccsoc doctor`."""

import json


def test_missing_tool_is_reported(eccsoc):
    assert "verilator is not on PATH" in eccsoc("demo", status=1, PATH="").stderr
    assert "verilator" in eccsoc("doctor", status=1, PATH="").stdout.partition("install these packages")[2]
    assert "verilator" in eccsoc("doctor", "--install", status=1, PATH="").stderr


def test_doctor_json(eccsoc):
    checks = {
        check["name"]: check for check in json.loads(eccsoc("doctor", "--json", PRJXRAY_DB_DIR="").stdout)
    }
    assert checks["verilator"]["path"]
    assert checks["openssl"]["path"]
    assert "openXC7" in checks["PRJXRAY_DB_DIR"]["remedy"]
