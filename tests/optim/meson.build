foreach topic : ['pytorch', 'schedules', 'step']
  program = executable('test_' + topic, 'test_@0@.c'.format(topic), dependencies: numeric_test_dep)
  foreach tier, variables : numeric_test_tiers
    test('optim/@0@ (@1@)'.format(topic, tier), program, env: variables, suite: 'numeric')
  endforeach
endforeach

test('optim/rosenbrock',
     executable('test_rosenbrock', 'test_rosenbrock.c', include_directories: source_include,
                dependencies: test_support_dep),
     suite: 'numeric')
