descent_example = executable('descent', 'descent.c', dependencies: [origann_dep, math_dep])
example_programs = [
  descent_example,
  executable('fit', 'fit.c', dependencies: [origann_dep, math_dep]),
  executable('loop', 'loop.c', dependencies: origann_dep),
]
if get_option('readers')
  example_programs += executable('digits', 'digits.c', dependencies: origann_read_dep)
  record_example = executable('record', 'record.c', dependencies: origann_read_dep)
  example_programs += record_example
  postal_code_example = executable('postal_code',
    'postal_code.c', 'find_digits.c', 'normalise_digit.c',
    dependencies: [origann_read_dep, math_dep],
  )
  example_programs += postal_code_example

  recipe_dep = declare_dependency(
    link_with: static_library('recipe', 'recipe.c', dependencies: origann_read_dep),
    dependencies: [origann_read_dep, math_dep],
  )
  recipes = []
  foreach name : [
    'anomaly', 'clustering', 'forecast', 'generate', 'online', 'recommend', 'regression',
    'reinforce', 'semi_supervised', 'text', 'transfer', 'vision',
  ]
    recipes += executable(name, name + '.c', dependencies: recipe_dep)
  endforeach
endif
