foreach name : ['fit', 'defaults', 'preprocessing', 'head', 'holdout',
                'solver_changes', 'stopping', 'resume', 'metrics', 'threshold', 'outliers']
  test(name, executable('test_' + name, 'test_' + name + '.c', dependencies: fixtures_dep),
       suite: 'train', timeout: 120)
endforeach

test('same_bits',
     executable('test_same_bits', 'test_same_bits.c', dependencies: [fixtures_dep, eight_cores_dep]),
     suite: ['train', 'threads', 'numeric'], timeout: 300)

solving_dep = declare_dependency(sources: files('solving.c'), dependencies: fixtures_dep)
digits_dep = declare_dependency(
  compile_args: '-DDIGITS="@0@"'.format(meson.project_source_root() / 'examples/data/digits20'),
  dependencies: zlib_dep,
)
foreach name, needs : {'optimum': numeric_test_dep, 'solver_runs': [], 'digits': digits_dep}
  program = executable('test_' + name, 'test_' + name + '.c', dependencies: [solving_dep, needs])
  foreach tier, variables : numeric_test_tiers
    test('train/@0@ (@1@)'.format(name, tier), program, env: variables,
         suite: ['train', 'numeric'], timeout: 300)
  endforeach
endforeach

test('solver_threads',
     executable('test_solver_threads', 'test_solver_threads.c',
                dependencies: [solving_dep, eight_cores_dep]),
     suite: ['train', 'threads', 'numeric'], timeout: 300)

foreach name, needs : {
  'kinds': catalog_dep, 'kinds_scale': [], 'shaped_data': [], 'zoo': numeric_test_dep,
}
  test(name, executable('test_' + name, 'test_' + name + '.c', dependencies: [zoo_dep, needs]),
       suite: 'train', timeout: 120)
endforeach
test('zoo_threads',
     executable('test_zoo_threads', 'test_zoo_threads.c', dependencies: [zoo_dep, eight_cores_dep]),
     suite: ['train', 'threads', 'numeric'], timeout: 300)
