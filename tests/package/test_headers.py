"""Every public header is installed, and serves old C and C++ with no other before it."""

import pytest
from installation import ALL_LIBRARIES, C_COMPILER, CXX_COMPILER, LIBRARIES, STRICT, headers_of, run

HEADERS = [header.name for library in LIBRARIES for header in headers_of(library)]
COMPILERS = {
    "c99": [*C_COMPILER, "-x", "c", "-std=c99", "-Wstrict-prototypes"],
    "c++11": [*CXX_COMPILER, "-x", "c++", "-std=c++11"],
}


def test_the_installed_headers_are_the_public_ones(installed):
    found = [file for file in installed.includedir.rglob("*") if file.is_file()]
    names = ["nn.hpp", *(header.name for each in ALL_LIBRARIES for header in headers_of(each))]
    expected = [installed.includedir / "origann" / name for name in names]
    assert sorted(found) == sorted(expected)


@pytest.mark.parametrize("language", COMPILERS)
@pytest.mark.parametrize("header", HEADERS)
def test_a_header_compiles_alone_and_twice(installed, header, language, tmp_path):
    source = tmp_path / "source"
    source.write_text(f"#include <origann/{header}>\n" * 2)
    run(*COMPILERS[language], *STRICT, "-fsyntax-only", f"-I{installed.includedir}", source)
