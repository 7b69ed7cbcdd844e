"""A crate outside the checkout that depends on its latest commit by a git URL."""

import pytest
from crates import write_crate
from installation import ROOT, first_block, our_shared_libraries, run

SOURCE = f'git = "{ROOT.as_uri()}"'


def build(installed, folder, static):
    variables = {**installed.variables, "ORIGANN_STATIC": str(int(static))}
    run("cargo", "build", "--target-dir=target", cwd=folder, **variables)
    return folder / "target" / "debug"


@pytest.mark.parametrize("static", [False, True], ids=["shared", "static"])
def test_it_learns_the_digits(installed, static, tmp_path):
    example = (ROOT / "bindings" / "rust" / "examples" / "digits.rs").read_text()
    write_crate(tmp_path, f'{SOURCE}, features = ["read"]', {"digits": example})
    program = build(installed, tmp_path, static) / "digits"
    assert bool(our_shared_libraries(program)) != static

    variables = {} if static else installed.variables
    output = run(program, ROOT / "examples" / "data", tmp_path / "model", **variables)
    assert float(output.split()[-1]) > 0.94


def test_the_manuals_program_runs_with_the_core_alone(installed, tmp_path):
    write_crate(tmp_path, SOURCE, {"first": first_block("docs/rust.md", "rust")})
    program = build(installed, tmp_path, static=False) / "first"
    assert len(our_shared_libraries(program)) == 1
    assert run(program, **installed.variables) == "far\n"
