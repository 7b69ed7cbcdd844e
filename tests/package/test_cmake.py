"""find_package(origann) in a project outside the checkout, against a prefix that has moved."""

import shutil

import pytest
from installation import LIBRARIES, VERSION, attempt, first_block, our_shared_libraries, run

pytestmark = pytest.mark.skipif(not shutil.which("cmake"), reason="cmake is not installed")

READER = """#include <origann/read.h>
int main(void) {
    nn_array *array;
    return nn_array_read("absent", &array) != NN_ERROR_IO || !nn_last_error()[0];
}
"""


def configure(installed, directory, project):
    (directory / "first.c").write_text(first_block("README.md", "c"), encoding="utf-8")
    (directory / "CMakeLists.txt").write_text(project)
    prefix = f"-DCMAKE_PREFIX_PATH={installed.libdir / 'cmake'}"
    return attempt("cmake", "-S", directory, "-B", directory / "build", "-G", "Ninja", prefix)


def test_each_target_links_a_program_that_runs(installed, tmp_path):
    (tmp_path / "reader.c").write_text(READER)
    programs = {"origann_static": "first.c"}
    if "origann-read" in LIBRARIES:
        programs |= {"read": "reader.c", "read_static": "reader.c"}
    project = first_block("docs/linking.md", "cmake")
    project += f"find_package(origann {VERSION} EXACT REQUIRED static)\n"
    for target, source in programs.items():
        project += f"add_executable({target} {source})\n"
        project += f"target_link_libraries({target} PRIVATE origann::{target})\n"
    result = configure(installed, tmp_path, project)
    assert result.returncode == 0, result.stderr
    run("cmake", "--build", tmp_path / "build")

    for name in ["first", *programs]:
        program = tmp_path / "build" / name
        assert bool(our_shared_libraries(program)) != name.endswith("static")
        run(program, cwd=tmp_path)


@pytest.mark.parametrize(
    ("request_arguments", "message"),
    [("999 REQUIRED", '"999"'), ("0...0.0.1 REQUIRED", "0.0.1"), ("REQUIRED gpu", "'gpu'")],
)
def test_a_version_or_a_component_that_is_not_there_is_refused(
    installed, request_arguments, message, tmp_path
):
    project = "cmake_minimum_required(VERSION 4.4)\nproject(none NONE)\n"
    result = configure(installed, tmp_path, f"{project}find_package(origann {request_arguments})\n")
    assert result.returncode != 0
    assert message in result.stderr
    assert "origann-config.cmake" in result.stderr
