"""Compiling and linking users' apps, valid and invalid."""

from contextlib import nullcontext
from pathlib import Path

import pytest

from eccsoc import AppCrashed, BuildError, Node
from eccsoc.gateware.presets import get_preset
from eccsoc.soc.firmware_build.images import build_firmware
from eccsoc.soc.support.progress import use_reporter

DESIGN = get_preset("x25519")


def format_app(body):
    signature = "size_t app_request(uint8_t *reply, const uint8_t *request, size_t size)"
    return f"#include <eccsoc.h>\n{signature}\n{{\n    {body}\n}}\n"


def get_response(app):
    with Node.simulated(app=app) as node, node.connect() as channel:
        return channel.request(b"")


@pytest.fixture
def directory(tmp_path, monkeypatch):
    """An app with awkward names and encodings, hidden files, and a header outside its directory."""
    monkeypatch.chdir(tmp_path)
    directory = Path("-my app, é")
    directory.mkdir()
    main = '#include "../shared.h"\nint main(void);\n' + format_app("*reply = main() * 1.5; return 1;")
    (directory / "Main File.C").write_text(main, encoding="utf-8-sig", newline="\r\n")
    # The node has functions of these names too.
    other_source = (
        '#include "../shared.h"\nint timer_get_cycles = VALUE;\nint main(void) { return timer_get_cycles; }\n'
    )
    (directory / "other.c").write_text(other_source)
    (directory / "._other.c").write_bytes(b"\0\5\26\7")
    (directory / "notes.txt").write_text("not C")
    Path("shared.h").write_text("#define VALUE 2\n")
    return directory


def test_app_directory_builds(directory):
    assert get_response(directory) == b"\3"


def test_app_edit_only_relinks_app(directory):
    get_response(directory)
    # Its path is in the object file, so no earlier run has left this firmware in the cache.
    Path("shared.h").write_text("#define VALUE 4\n")
    steps = []
    with use_reporter(lambda description: nullcontext(steps.append(description))):
        assert get_response(str(directory)) == b"\6"
    assert steps == ["Linking the app"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (format_app("return 0"), r"(?s)does not compile:.*my app.c:4:\d+: error: expected .;."),
        (
            format_app("node_lag(); return 0;"),
            "implicit declaration of function .node_lag.; did you mean .node_log.",
        ),
        (format_app("node_set_leds(1);"), "no return statement|control reaches end"),
        (
            format_app("volatile char big[5000]; return big[size] = 0;"),
            "frame size of 50.. bytes is larger than 2048",
        ),
        ("#include <eccsoc.h>\nint app_request(char *text) { return 0; }", "conflicting types"),
        ("int main(void) { return 0; }", r"must define size_t app_request\("),
        (
            format_app("extern int read_sensor(void); return read_sensor();"),
            "uses read_sensor, which neither",
        ),
        (
            format_app("static const char big[70000] = {1}; return big[size];"),
            r"is [\d,]+ bytes too large for the ROM",
        ),
        (
            format_app("static volatile char big[27000]; return big[size];"),
            r"is [\d,]+ bytes too large for the RAM",
        ),
    ],
    ids=["syntax", "typo", "no return", "stack", "signature", "no handler", "undefined", "rom", "ram"],
)
def test_invalid_app_error(tmp_path, source, message):
    (tmp_path / "my app.c").write_text(source)
    with pytest.raises(BuildError, match=message):
        build_firmware(DESIGN, tmp_path / "my app.c")


@pytest.mark.parametrize(("conversion", "fits"), [("%d", True), ("%f", False), ("%lld", False)])
def test_large_app_gets_integer_printf_only_if_its_formats_allow(tmp_path, conversion, fits):
    table = "static const char table[29 * 1024] = {1}; static const char *volatile format = "
    body = f'{table}"{conversion}"; return snprintf((char *)reply, 9, format, table[size] + 6);'
    (tmp_path / "app.c").write_text("#include <stdio.h>\n" + format_app(body))
    if fits:
        assert get_response(tmp_path / "app.c") == b"7"
    else:
        with pytest.raises(BuildError, match="too large for the ROM"):
            build_firmware(DESIGN, tmp_path / "app.c")


def test_integer_printf_crashes_on_wide_conversion_at_run_time(tmp_path):
    table = "static const char table[29 * 1024] = {1};"
    body = f"{table} return snprintf((char *)reply, 20, (const char *)request, table[size] + 6);"
    (tmp_path / "app.c").write_text("#include <stdio.h>\n" + format_app(body))
    with Node.simulated(app=tmp_path / "app.c") as node, node.connect() as channel:
        assert channel.request(b"%%f %02ld\0") == b"%f 06"
        for template in b"%.1f\0", b"%lld\0":
            with pytest.raises(AppCrashed):
                channel.request(template)
        assert "too large for a printf with floating-point" in channel.log()


def test_warning_is_repeated_and_escaped(tmp_path, caplog):
    (tmp_path / "app.c").write_text(format_app("int unused; /* \x1b[2J */ return 0;"))
    for _ in range(2):
        build_firmware(DESIGN, tmp_path / "app.c")
    assert caplog.text.count("warning: unused variable") == 2
    assert "\x1b" not in "".join(caplog.messages)


@pytest.mark.parametrize(
    ("names", "has_warning"),
    [(["app_tik"], True), (["App_Tick"], True), (["app_ticks", "app_tick"], False), (["app_stop"], False)],
)
def test_misspelt_handler_warning(tmp_path, caplog, names, has_warning):
    (tmp_path / "app.c").write_text(
        format_app("return 0;") + "".join(f"void {name}(void) {{}}\n" for name in names)
    )
    build_firmware(DESIGN, tmp_path / "app.c")
    assert caplog.messages == (
        [f"warning: the node never calls {names[0]}; did you mean app_tick?"] if has_warning else []
    )
