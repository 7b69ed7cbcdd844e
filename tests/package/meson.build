# These tests install the libraries as they ship, then link and run programs on this machine.
if meson.is_cross_build() or get_option('b_sanitize') != 'none' or get_option('b_coverage')
  subdir_done()
endif

package_pytest = find_program('pytest', required: get_option('tests'))
package_meson = find_program('meson', required: get_option('tests'))
if not (package_pytest.found() and package_meson.found())
  subdir_done()
endif

installed_targets = [origann_lib.get_shared_lib(), origann_lib.get_static_lib()]
if get_option('readers')
  installed_targets += [origann_read_lib.get_shared_lib(), origann_read_lib.get_static_lib()]
  if get_option('command')
    installed_targets += origann_command
  endif
endif
if mpi_dep.found()
  installed_targets += [origann_mpi_lib.get_shared_lib(), origann_mpi_lib.get_static_lib()]
  if is_variable('origann_mpi_command')
    installed_targets += origann_mpi_command
  endif
endif

# `./dev check` runs the tests in bindings/, and `./dev check --full` those in source/.
test('package', package_pytest,
  args: ['-q', '-p', 'no:cacheprovider', '-o', 'norecursedirs=bindings source',
         meson.current_source_dir()],
  env: {
    'CC': ' '.join(cc.cmd_array()),
    'PACKAGE_ABI_VERSION': abi_version,
    'PACKAGE_BUILD': meson.project_build_root(),
    'PACKAGE_MESON': package_meson.full_path(),
    'PYTHONDONTWRITEBYTECODE': '1',
  },
  depends: installed_targets,
  suite: 'package',
  timeout: 300,
)
