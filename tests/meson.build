cmocka_dep = dependency('cmocka', required: get_option('tests'))
if not cmocka_dep.found()
  subdir_done()
endif

# Tests link the static library, so that they can wrap the calls that it makes.
test_support_dep = declare_dependency(
  link_with: static_library('test_support', 'support/support.c',
                            dependencies: [origann_static_dep, cmocka_dep]),
  include_directories: '.',
  dependencies: [origann_static_dep, cmocka_dep, math_dep, threads_dep],
)

foreach directory : [
  'util', 'spec', 'kernel', 'layer', 'loss', 'optim', 'data', 'model', 'graph', 'store', 'train',
  'host', 'team', 'property', 'package',
]
  subdir(directory)
endforeach
if get_option('readers')
  subdir('read')
  if get_option('command')
    subdir('cli')
  endif
  subdir('examples')
endif
subdir('frozen')
subdir('fuzz')
subdir('limits')
if mpi_dep.found()
  subdir('mpi')
endif
