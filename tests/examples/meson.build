# These tests use the Python that the tests of the command found.
examples_python = get_variable('cli_python', disabler())
if meson.is_cross_build() or is_disabler(examples_python)
  subdir_done()
endif

foreach name, example : {'descent': descent_example, 'postal_code': postal_code_example}
  test('examples_' + name, examples_python,
    args: ['-B', '-m', 'pytest', '-q', '-p', 'no:cacheprovider', files('test_' + name + '.py')],
    env: {'ORIGANN_' + name.to_upper(): example.full_path()},
    depends: example,
    suite: 'examples',
    timeout: 300,
  )
endforeach

test('examples_record', examples_python,
  args: ['-B', '-m', 'pytest', '-q', '-p', 'no:cacheprovider', files('test_record.py')],
  env: {'ORIGANN_RECORD': record_example.full_path(), 'ORIGANN_COMMAND': origann_command.full_path()},
  depends: [record_example, origann_command],
  suite: 'examples',
  timeout: 300,
)

test('examples_recipes', examples_python,
  args: ['-B', '-m', 'pytest', '-q', '-p', 'no:cacheprovider', files('test_recipes.py')],
  env: {'ORIGANN_EXAMPLES': meson.project_build_root() / 'examples'},
  depends: recipes,
  suite: 'examples',
  timeout: 300,
)
