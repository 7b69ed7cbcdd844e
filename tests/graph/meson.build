graph_batch_dep = declare_dependency(
  link_with: static_library('test_graph_batch', 'batch.c', 'specs.c',
                            dependencies: [zoo_dep, jansson_dep]),
  dependencies: [zoo_dep, jansson_dep],
)

foreach name, needs : {
  'tensors': [], 'gradients': [], 'learning': [], 'models': [], 'threads': eight_cores_dep,
}
  test('graph/' + name,
       executable('test_' + name, 'test_' + name + '.c', dependencies: [graph_batch_dep, needs]),
       suite: name == 'threads' ? ['graph', 'threads'] : 'graph', timeout: 120)
endforeach
