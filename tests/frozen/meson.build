if not get_option('readers')
  subdir_done()
endif

frozen_dep = declare_dependency(
  link_with: static_library(
    'test_frozen', 'observe.c', '../spec/catalog.c', '../store/safetensors.c',
    dependencies: [origann_read_static_dep, fixtures_dep],
  ),
  dependencies: [origann_read_static_dep, fixtures_dep],
)
frozen_files = meson.current_source_dir()

test_files = executable('test_files', 'test_files.c', dependencies: frozen_dep)
foreach isa : kernel_isas.keys()
  test('files_' + isa, test_files, args: frozen_files, env: {'ORIGANN_KERNELS': isa},
       suite: 'frozen')
endforeach

test('newer', executable('test_newer', 'test_newer.c', dependencies: frozen_dep), suite: 'frozen')

# `./dev freeze` runs both, and `./dev check` the second.
executable('make_files', 'make_files.c', dependencies: [frozen_dep, zoo_dep])
executable('print_catalog', 'print_catalog.c', dependencies: frozen_dep)
