"""What the libraries give to a host, and what they take from it."""

import os
import re

from installation import ROOT, declared_functions, dynamic_entries, run, without_comments

# Calls that end the process, change its state or print. A fortified call is __NAME_chk.
FORBIDDEN = re.compile(
    r"""_*(
        exit | Exit | quick_exit | abort | assert\w* | v?errx? | error
      | s?rand | s?random | s?[delnmj]?rand48
      | setlocale | setenv | putenv | unsetenv | chdir | umask
      | (sysv_|bsd_)?signal | sigaction | sigprocmask | raise | kill | pthread_kill | alarm
      | v?[fd]?printf | f?puts | putchar | perror | v?warnx? | v?syslog | stdout | stderr
      | (openblas|goto|omp)_set_num_threads\w*
    )(_chk)?""",
    re.VERBOSE,
)


def symbols(file, *options):
    """Maps each name, without its version, to nm's letter for its kind."""
    lines = (line.split() for line in run("nm", "--portability", *options, file).splitlines())
    return {fields[0].partition("@")[0]: fields[1] for fields in lines if len(fields) > 1}


def exports(installed, library):
    found = symbols(installed.shared(library), "--dynamic", "--defined-only")
    # The linker adds an absolute symbol for each version that the script names.
    return {name: kind for name, kind in found.items() if kind != "A"}


def test_the_exports_are_the_functions_in_the_headers(installed, any_library):
    assert sorted(exports(installed, any_library)) == declared_functions(any_library)


def test_the_version_script_lists_each_function_once(any_library):
    script = without_comments(next(ROOT.glob(f"src/**/{any_library}.map")))
    listed = "".join(re.findall(r"global:(.*?)(?:local:|})", script, flags=re.DOTALL))
    assert sorted(listed.replace(";", " ").split()) == declared_functions(any_library)


def test_no_data_is_exported(installed, any_library):
    assert set(exports(installed, any_library).values()) == {"T"}


def test_the_soname_carries_the_major_version_of_the_abi(installed, any_library):
    soname = f"lib{any_library}.so.{os.environ['PACKAGE_ABI_VERSION'].split('.')[0]}"
    assert dynamic_entries(installed.shared(any_library), "SONAME") == [soname]
    assert (installed.libdir / soname).samefile(installed.shared(any_library))


def test_every_global_symbol_in_the_archive_has_our_prefix(installed, any_library):
    names = symbols(installed.archive(any_library), "--extern-only", "--defined-only")
    assert set(declared_functions(any_library)) <= set(names)
    assert [name for name in names if not name.startswith(("nn_", "ori_"))] == []


def test_nothing_imported_exits_prints_or_changes_the_host(installed, any_library):
    names = symbols(installed.shared(any_library), "--dynamic", "--undefined-only")
    assert {"free", "MPI_Allreduce"} & set(names)
    assert [name for name in names if FORBIDDEN.fullmatch(name)] == []


def test_the_stripped_core_is_within_its_size_limit(installed, tmp_path):
    stripped = tmp_path / "stripped.so"
    run("strip", "-o", stripped, installed.shared("origann"))
    assert stripped.stat().st_size < 1_500_000
