"""Every place that names the release agrees with meson.build."""

import re

import pytest
from installation import C_COMPILER, ROOT, STRICT, VERSION, run

PROGRAM = r"""#include <stdio.h>
#include <origann/base.h>
int main(void) {
    printf("%d.%d.%d %s", NN_VERSION_MAJOR, NN_VERSION_MINOR, NN_VERSION_PATCH, nn_version());
}
"""
CRATE = r'name = "origann(?:-sys)?"\nversion = "(.*)"'
MENTIONS = [
    ("CHANGELOG.md", r"\A# Changelog\s+## (\S+)"),
    ("bench/rust/Cargo.lock", CRATE),
    ("bindings/rust/Cargo.lock", CRATE),
    ("bindings/rust/Cargo.toml", CRATE),
    ("bindings/rust/Cargo.toml", r'origann-sys = .* version = "=(.*)"'),
    ("bindings/rust/sys/Cargo.toml", CRATE),
]


def test_the_headers_and_the_library_name_the_release(installed, tmp_path):
    source, program = tmp_path / "version.c", tmp_path / "version"
    source.write_text(PROGRAM)
    flags = installed.pkg_config("--cflags", "--libs", "origann")
    run(*C_COMPILER, *STRICT, source, "-o", program, *flags)
    assert run(program, **installed.variables).split() == [VERSION, VERSION]


def test_pkg_config_names_the_release(installed, any_library):
    assert installed.pkg_config("--modversion", any_library) == [VERSION]


@pytest.mark.parametrize(("file", "pattern"), MENTIONS)
def test_the_crates_and_the_changelog_name_the_release(file, pattern):
    assert set(re.findall(pattern, (ROOT / file).read_text(encoding="utf-8"))) == {VERSION}


def test_the_python_package_takes_its_version_from_the_build():
    assert 'dynamic = ["version"]' in (ROOT / "pyproject.toml").read_text(encoding="utf-8")
