mpi_version_script = meson.current_source_dir() / 'origann-mpi.map'
mpi_sources = files('join.c')

origann_mpi_lib = both_libraries('origann-mpi', mpi_sources,
  dependencies: [origann_dep, mpi_dep],
  gnu_symbol_visibility: 'hidden',
  link_args: cc.get_supported_link_arguments('-Wl,--version-script=' + mpi_version_script),
  link_depends: mpi_version_script,
  version: abi_version,
  install: true,
)
install_headers('../../include/origann/mpi.h', subdir: 'origann')

origann_mpi_dep = declare_dependency(
  link_with: origann_mpi_lib.get_shared_lib(),
  dependencies: [origann_dep, mpi_dep],
)
origann_mpi_static_dep = declare_dependency(
  sources: mpi_sources,
  dependencies: [origann_static_dep, mpi_dep],
)
meson.override_dependency('origann-mpi',
  get_option('default_library') == 'static' ? origann_mpi_static_dep : origann_mpi_dep)

import('pkgconfig').generate(
  name: 'origann-mpi',
  description: 'Train origann models across the processes of an MPI job',
  libraries: ['-L${libdir}', '-lorigann-mpi'],
  requires: ['origann', mpi_dep],
)
