"""Programs build against an installed copy with nothing but what pkg-config says."""

import os
import shutil

import pytest
from installation import (
    C_COMPILER,
    LIBRARIES,
    OPTIONS,
    STRICT,
    Installation,
    blocks,
    declared_functions,
    first_block,
    headers_of,
    our_shared_libraries,
    run,
)

both_linkages = pytest.mark.parametrize("static", [False, True], ids=["shared", "static"])


def build_and_run(installed, library, program, static, folder):
    source, executable = folder / "program.c", folder / "program"
    source.write_text(program, encoding="utf-8")
    flags = installed.pkg_config("--cflags", "--libs", *(["--static"] if static else []), library)
    if static:
        # Many systems ship no archives of the dependencies. Ours are enough to show a missing one.
        archives = {f"-l{name}": str(installed.archive(name)) for name in LIBRARIES}
        flags = [archives.get(flag, flag) for flag in flags]
    math = ["-lm"] if "<math.h>" in program else []
    run(*C_COMPILER, "-std=c11", *STRICT, source, "-o", executable, *flags, *math)

    assert bool(our_shared_libraries(executable)) != static
    return run(executable, cwd=folder, **installed.variables)


@both_linkages
def test_the_first_c_block_of_the_readme_is_a_program_that_runs(installed, static, tmp_path):
    build_and_run(installed, "origann", first_block("README.md", "c"), static, tmp_path)


def test_the_first_programs_of_the_manual_train_and_predict(installed, tmp_path):
    train, predict = blocks("docs/first-program.md", "c")
    assert "off by 0." in build_and_run(installed, "origann", train, False, tmp_path)
    assert build_and_run(installed, "origann", predict, False, tmp_path) == "41 m\n"


@pytest.mark.skipif(not OPTIONS.get("pkgconfig.relocatable"), reason="the build is not relocatable")
def test_a_prefix_that_has_moved_serves_from_its_new_place(installed, library, tmp_path):
    moved = Installation(tmp_path / "moved")
    shutil.copytree(installed.destination, moved.destination, symlinks=True)
    flags = moved.pkg_config("--cflags-only-I", "--libs-only-L", library)
    assert {str(moved.includedir), str(moved.libdir)} <= {os.path.normpath(f[2:]) for f in flags}
    build_and_run(moved, library, first_block("README.md", "c"), False, tmp_path)


@both_linkages
def test_every_function_links_with_the_flags_of_its_package(installed, library, static, tmp_path):
    includes = "".join(f"#include <origann/{header.name}>\n" for header in headers_of(library))
    table = "".join(f"    (void (*)(void)){name},\n" for name in declared_functions(library))
    program = (
        f"{includes}void (*functions[])(void) = {{\n{table}}};\n"
        "int main(void) { return nn_version()[0] == 0; }\n"
    )
    build_and_run(installed, library, program, static, tmp_path)


def test_a_shared_link_names_no_dependency(installed, library):
    assert set(installed.pkg_config("--libs-only-l", library)) == {f"-l{library}", "-lorigann"}
