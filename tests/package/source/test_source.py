"""Other ways to build the sources: a release's archive, a subproject, and the core alone."""

import json

import pytest
from installation import MESON, ROOT, dynamic_entries, first_block, our_shared_libraries, run

READER = '#include <origann/table.h>\nint main(void) { return nn_path_is_table("absent"); }\n'


def test_the_archive_of_a_release_builds_and_passes_its_tests(tmp_path):
    run(MESON, "setup", tmp_path, ROOT, "-Dtests=enabled")
    run(MESON, "dist", "-C", tmp_path, "--allow-dirty", "--formats=gztar")
    assert len(list(tmp_path.glob("meson-dist/origann-*.tar.gz"))) == 1


@pytest.mark.parametrize("linkage", ["shared", "static"])
def test_a_subproject_serves_both_libraries(linkage, tmp_path):
    (tmp_path / "subprojects").mkdir()
    (tmp_path / "subprojects" / "origann").symlink_to(ROOT)
    (tmp_path / "first.c").write_text(first_block("README.md", "c"), encoding="utf-8")
    (tmp_path / "reader.c").write_text(READER)
    project = first_block("docs/linking.md", "meson")
    project += "executable('reader', 'reader.c', dependencies: dependency('origann-read'))\n"
    (tmp_path / "meson.build").write_text(project)

    build = tmp_path / "build"
    options = ["--force-fallback-for=origann", f"-Dorigann:default_library={linkage}"]
    run(MESON, "setup", build, tmp_path, *options)
    run(MESON, "compile", "-C", build, "first", "reader")
    for program in (build / "first", build / "reader"):
        assert bool(our_shared_libraries(program)) == (linkage == "shared")
        run(program, cwd=tmp_path)


def test_the_core_alone_needs_and_installs_nothing_of_the_readers(tmp_path):
    build, prefix = tmp_path / "build", tmp_path / "prefix"
    options = ["-Dreaders=false", "-Dtests=disabled", f"--prefix={prefix}", "--libdir=lib"]
    run(MESON, "setup", build, ROOT, *options)
    looked_for = json.loads(run(MESON, "introspect", "--dependencies", build))
    assert {"libpng", "libutf8proc", "iconv"}.isdisjoint(each["name"] for each in looked_for)

    run(MESON, "install", "-C", build)
    assert sorted(folder.name for folder in prefix.iterdir()) == ["include", "lib"]
    assert list(prefix.rglob("*read*")) == []
    needed = dynamic_entries(prefix / "lib" / "liborigann.so", "NEEDED")
    assert [name for name in needed if "png" in name or "csv" in name or "utf8" in name] == []
