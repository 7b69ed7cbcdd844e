# The first python3 on the path may be one without the distribution's packages.
cli_python = disabler()
foreach candidate : ['python3', '/usr/bin/python3']
  program = find_program(candidate, required: false)
  if program.found() and run_command(program, '-c', 'import numpy, pytest',
                                     check: false).returncode() == 0
    cli_python = program
    break
  endif
endforeach
if is_disabler(cli_python)
  assert(not get_option('tests').enabled(), 'The tests of the command need pytest and numpy.')
  warning('The command is not tested: that needs a python3 with pytest and numpy.')
  subdir_done()
endif

foreach name : ['columns', 'examples', 'formats', 'images', 'interrupt', 'mapping', 'misreads',
                'positions', 'predict', 'report', 'saving', 'score', 'solvers', 'tables', 'train',
                'transfer', 'usage']
  test('cli_' + name, cli_python,
    args: ['-B', '-m', 'pytest', '-q', '-p', 'no:cacheprovider', files('test_' + name + '.py')],
    env: {
      'ORIGANN_COMMAND': origann_command.full_path(),
      'ORIGANN_EXAMPLES': meson.project_build_root() / 'examples',
    },
    depends: [origann_command, example_programs],
    suite: 'cli',
    timeout: 300,
  )
endforeach
