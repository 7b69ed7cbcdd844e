foreach topic : [
  'finite', 'handles', 'import', 'misuse', 'null', 'parameters', 'predict', 'sequences',
]
  program = executable('test_' + topic, 'test_@0@.c'.format(topic), dependencies: numeric_test_dep)
  foreach tier, variables : numeric_test_tiers
    test('model/@0@ (@1@)'.format(topic, tier), program, env: variables, suite: 'numeric')
  endforeach
endforeach
