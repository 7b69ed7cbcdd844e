project('origann', 'c',
  version: '1.1.0',
  license: 'MIT',
  meson_version: '>= 1.0.0',
  default_options: [
    'c_std=c2x', # C23, by the name that Meson 1.0 knows
    'buildtype=release',
    'warning_level=2',
    'default_library=both',
    'pkgconfig.relocatable=true',
  ],
)

# The ABI's version. The first number is the SONAME's, and rises only when a program built against
# an older release would break. The second rises when calls are added.
abi_version = '1.1.0'

cc = meson.get_compiler('c')
if not cc.compiles(files('tests/package/c23.c'), args: '-std=c2x', name: 'C23')
  error('origann needs a C23 compiler: set CC to GCC 16 or clang 22, as in CC=clang-22')
endif
add_project_arguments('-D_GNU_SOURCE', language: 'c')
add_project_arguments(
  cc.get_supported_arguments(
    '-Wshadow', '-Wvla', '-Wmissing-prototypes', '-Wstrict-prototypes', '-Wformat=2',
    '-Wno-missing-field-initializers',
  ),
  language: 'c',
)
# Some linkers default to DT_RPATH, which LD_LIBRARY_PATH cannot override to select another BLAS.
add_project_link_arguments(cc.get_supported_link_arguments('-Wl,--enable-new-dtags'), language: 'c')

math_dep = cc.find_library('m', required: false)
threads_dep = dependency('threads')
zlib_dep = dependency('zlib')
jansson_dep = dependency('jansson', version: '>= 2.11')
blas_dep = dependency(get_option('blas'))
mpi_dep = dependency('mpi-c', 'ompi-c', 'mpich', required: get_option('mpi'))

subdir('include')
subdir('src')
if mpi_dep.found()
  subdir('src/mpi')
endif
if get_option('readers')
  subdir('src/read')
  if get_option('command')
    subdir('src/cli')
  endif
endif
if get_option('python')
  subdir('bindings/python')
endif
subdir('pkgconfig')
if not meson.is_subproject()
  subdir('examples')
  subdir('bench')
  subdir('tests')
endif
