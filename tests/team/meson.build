team_dep = declare_dependency(
  link_with: static_library('test_team', 'team.c', dependencies: fixtures_dep),
  dependencies: fixtures_dep,
)
foreach name : ['same_model', 'runs', 'callback']
  test('team_' + name, executable('test_' + name, 'test_' + name + '.c', dependencies: team_dep),
       suite: ['team', 'threads'], timeout: 120)
endforeach
