foreach topic : ['isas', 'microkernel', 'images', 'sequences', 'winograd']
  test('kernel/' + topic,
       executable('test_' + topic, 'test_@0@.c'.format(topic),
                  include_directories: source_include, dependencies: test_support_dep),
       suite: 'numeric', timeout: 120)
endforeach
