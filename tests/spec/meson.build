catalog_dep = declare_dependency(
  link_with: static_library('test_catalog', 'catalog.c', 'attempt.c',
                            dependencies: [test_support_dep, jansson_dep]),
  include_directories: '.',
  dependencies: [test_support_dep, jansson_dep],
)

foreach topic : ['catalog', 'grammar', 'shapes']
  test('spec/' + topic,
       executable('test_' + topic, 'test_@0@.c'.format(topic), dependencies: catalog_dep),
       suite: 'numeric')
endforeach
