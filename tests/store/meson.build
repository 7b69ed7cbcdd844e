safetensors_dep = declare_dependency(
  sources: files('safetensors.c'),
  dependencies: [fixtures_dep, jansson_dep, zlib_dep],
)

store_tests = {
  'round_trip': [safetensors_dep, zoo_dep,
                 declare_dependency(sources: files('../spec/catalog.c'),
                                    include_directories: '../support')],
  'damage': [safetensors_dep, allocations_dep, zoo_dep],
  'optimizer': [fixtures_dep],
  'large_files': [fixtures_dep, declare_dependency(link_args: '-Wl,--wrap=pread64')],
  'foreign': [safetensors_dep, zoo_dep],
  'permissions': [fixtures_dep],
  'safe_saving': [fixtures_dep, declare_dependency(
    link_args: '-Wl,--wrap=write,--wrap=pwrite64,--wrap=fsync,--wrap=rename,--wrap=access')],
}
foreach name, needs : store_tests
  test(name, executable('test_' + name, 'test_' + name + '.c', dependencies: needs),
       suite: 'store', timeout: 120)
endforeach
