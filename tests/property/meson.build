# ORIGANN_CASES sets how many cases run, and ORIGANN_FIRST_CASE the number of the first.
property_tests = {
  'architectures': [eight_cores_dep],
  'call_order': [eight_cores_dep],
  'any_call': [eight_cores_dep, allocations_dep, safetensors_dep, declare_dependency(
    sources: files('calls.c'),
    compile_args: '-DVERSION_SCRIPT="@0@"'.format(meson.project_source_root() / 'src/origann.map'),
  )],
}
if get_option('readers')
  property_tests += {'any_reader_call': [origann_read_static_dep, allocations_dep, declare_dependency(
    sources: files('calls.c', '../host/readings.c'),
    compile_args: '-DVERSION_SCRIPT="@0@"'.format(
      meson.project_source_root() / 'src/read/origann-read.map'),
  )]}
endif
foreach topic, needs : property_tests
  program = executable('test_' + topic, 'test_@0@.c'.format(topic), 'draw.c',
                       dependencies: [zoo_dep] + needs)
  test('property/' + topic, program, suite: topic.startswith('any') ? 'property' : 'numeric',
       timeout: 120)
endforeach
