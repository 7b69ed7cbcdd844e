test('pool',
  executable('test_pool', 'test_pool.c',
             include_directories: source_include, dependencies: test_support_dep),
  suite: 'threads', timeout: 120)

test('thread_tuner',
  executable('test_thread_tuner', 'test_thread_tuner.c',
             include_directories: source_include, dependencies: test_support_dep))
