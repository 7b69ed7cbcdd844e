foreach name : ['array', 'dataset', 'map', 'image', 'table', 'layout', 'typed', 'encoder',
                'inference', 'record', 'vocabulary']
  test('read_' + name,
    executable('test_' + name, 'test_' + name + '.c', 'samples.c', 'tables.c',
               dependencies: [origann_read_static_dep, test_support_dep],
               link_args: ['-Wl,--wrap=malloc', '-Wl,--wrap=calloc', '-Wl,--wrap=realloc']),
    depends: german_locale,
    env: locale_path,
    suite: name in ['table', 'record'] ? ['read', 'threads'] : 'read',
  )
endforeach
