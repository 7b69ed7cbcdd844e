if not get_option('readers')
  subdir_done()
endif

# OpenBLAS's own workers would take memory and time under the caps, at moments of their choosing.
limits_env = {'OPENBLAS_NUM_THREADS': '1'}

# Sanitizers and emulators need memory and time of their own.
capped = get_option('b_sanitize') == 'none' and not meson.is_cross_build()
test('limits_edges',
  executable('test_edges', 'test_edges.c', 'caps.c', 'model_edges.c', 'data_edges.c', 'file_edges.c',
             'text_edges.c',
             c_args: ['-DCAPPED=@0@'.format(capped.to_int()),
                      '-DPAGE="@0@"'.format(meson.project_source_root() / 'docs/limits.md')],
             dependencies: [origann_read_static_dep, test_support_dep]),
  env: limits_env,
  suite: 'limits',
  timeout: 120,
)

if not get_option('command')
  subdir_done()
endif

test('limits_kills', cli_python,
  args: ['-B', '-m', 'pytest', '-q', '-p', 'no:cacheprovider', files('test_kills.py')],
  env: limits_env + {
    'ORIGANN_COMMAND': origann_command.full_path(),
    'PYTHONPATH': meson.project_source_root() / 'tests/cli',
  },
  depends: origann_command,
  suite: ['limits', 'cli'],
  timeout: 300,
)

# For test_growth.py, which `./dev check --full` runs.
executable('measure', 'measure.c')
executable('jobs', 'jobs.c', dependencies: [origann_read_static_dep, test_support_dep])
