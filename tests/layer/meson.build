# What the tests of layers, losses, optimizers and models share.
numeric_test_dep = declare_dependency(
  link_with: static_library(
    'test_numeric', 'gradient_check.c', 'reference.c', 'rig.c', '../fixtures/fixture.c',
    c_args: '-DFIXTURE_FOLDER="@0@"'.format(meson.project_source_root() / 'tests/fixtures'),
    dependencies: catalog_dep,
  ),
  include_directories: ['.', '../fixtures'],
  dependencies: catalog_dep,
)

# Each of those tests runs on the best kernels that the CPU has, and capped at each lower tier.
numeric_test_tiers = {
  'best': [],
  'avx2': ['ORIGANN_KERNELS=avx2'],
  'baseline': ['ORIGANN_KERNELS=baseline'],
}

layer_tests = {
  'activations': [],
  'gradients': [],
  'initialisation': [],
  'networks': ['network.c', 'network_check.c', 'network_images.c', 'network_sequences.c'],
  'pytorch': [],
  'textbook': [],
}
foreach topic, sources : layer_tests
  program = executable('test_' + topic, 'test_@0@.c'.format(topic), sources,
                       dependencies: numeric_test_dep)
  foreach tier, variables : numeric_test_tiers
    test('layer/@0@ (@1@)'.format(topic, tier), program, env: variables, suite: 'numeric',
         timeout: 120)
  endforeach
endforeach
