# What the suites data, store, train and host share.
fixtures_dep = declare_dependency(
  link_with: static_library('test_fixtures', 'fixtures.c', dependencies: test_support_dep),
  dependencies: test_support_dep,
)
zoo_dep = declare_dependency(
  link_with: static_library('test_zoo_models', '../train/zoo.c', '../train/kinds.c',
                            dependencies: fixtures_dep),
  dependencies: fixtures_dep,
)
eight_cores_dep = declare_dependency(
  sources: files('eight_cores.c'),
  link_args: '-Wl,--wrap=sched_getaffinity,--wrap=pthread_create',
)
allocations_dep = declare_dependency(
  sources: files('allocations.c'),
  link_args: '-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc,--wrap=free',
)

foreach name : ['dataset', 'scaling']
  test(name, executable('test_' + name, 'test_' + name + '.c', dependencies: fixtures_dep),
       suite: 'data', timeout: 120)
endforeach
foreach name : ['kmeans', 'prepare', 'random']
  test(name,
       executable('test_' + name, 'test_' + name + '.c',
                  dependencies: [fixtures_dep, allocations_dep]),
       suite: 'data', timeout: 120)
endforeach
