"""The owning pointers of nn.hpp."""

import re

import pytest
from installation import (
    CXX_COMPILER,
    LIBRARIES,
    STRICT,
    declared_functions,
    first_block,
    our_shared_libraries,
    run,
)

RELEASING = r"""#include <cstring>
#include <origann/nn.hpp>

int main() {
    static const float inputs[2] = {1, 2};
    int released = 0;
    void (*release)(void *) = [](void *count) { ++*static_cast<int *>(count); };
    try {
        auto data = origann::make<nn_dataset>(nn_dataset_wrap, inputs, NN_F32, 2, 1, 1, release,
                                              &released);
        auto moved = std::move(data);
        origann::make<nn_model>(nn_model_create, "input(2) dens(3)", 1);
    } catch (const origann::error &error) {
        nn_set_last_error(NN_ERROR_IO, "a later failure");
        return error.status() != NN_ERROR_SPEC || !std::strstr(error.what(), "dens") ||
               released != 1;
    }
    return 1;
}
"""


def build(installed, program, folder, *flags):
    source = folder / "program.cpp"
    source.write_text(program, encoding="utf-8")
    package = installed.pkg_config("--cflags", "--libs", "origann")
    run(*CXX_COMPILER, "-std=c++11", *STRICT, *flags, source, "-o", folder / "program", *package)
    return folder / "program"


def test_the_manuals_program_runs_with_the_core_alone(installed, tmp_path):
    program = build(installed, first_block("docs/linking.md", "cpp"), tmp_path)
    assert len(our_shared_libraries(program)) == 1
    assert run(program, **installed.variables) == "far\n"


def test_a_failure_is_thrown_with_its_message_and_owners_let_go_once(installed, tmp_path):
    run(build(installed, RELEASING, tmp_path), **installed.variables)


@pytest.mark.parametrize("flags", [["-fno-exceptions"], ["-std=c++20"]], ids=lambda flags: flags[0])
def test_every_handle_has_an_owner(installed, flags, tmp_path):
    functions = " ".join(name for library in LIBRARIES for name in declared_functions(library))
    handles = re.findall(r"(\w+)_destroy\b", functions)
    assert "nn_model" in handles
    owners = "".join(f"origann::owner<{handle}> a_{handle};\n" for handle in handles)
    build(installed, "#include <origann/nn.hpp>\n" * 2 + owners, tmp_path, "-fsyntax-only", *flags)
