# Each of our libraries holds a hidden copy, so nothing here has state that they must share.
util_lib = static_library('origann-util',
  'cpu_limits.c', 'file.c', 'file_permissions.c',
  'memory.c', 'pool.c', 'status.c', 'text.c', 'thread.c', 'thread_tuner.c',
  include_directories: core_include,
  dependencies: [math_dep, threads_dep],
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
