# Linked statically to our own libraries, so that it runs from any prefix with no search path.
command_deps = [origann_read_static_dep, jansson_dep, math_dep]
command_objects = static_library('command',
  'arguments.c', 'banner.c', 'csv.c', 'data_source.c', 'diagnostics.c', 'eval.c', 'files.c',
  'final_evaluation.c', 'help.c', 'holdout_run.c', 'import.c', 'inference.c', 'info.c', 'main.c',
  'model_output.c', 'options.c', 'output.c', 'predict.c', 'progress.c', 'reference.c', 'run.c',
  'start.c', 'summary.c', 'tables.c', 'train.c', 'report/classes.c', 'report/curves.c',
  'report/evaluation_sample.c', 'report/image.c', 'report/importance.c', 'report/largest_errors.c',
  'report/page.c', 'report/plot.c', 'report/regression.c', 'report/report.c',
  include_directories: [source_include, 'report'],
  dependencies: command_deps,
).extract_all_objects(recursive: false)

origann_command = executable('origann', 'ranks_single.c',
  objects: command_objects,
  include_directories: source_include,
  dependencies: command_deps,
  install: true,
)
if mpi_dep.found()
  origann_mpi_command = executable('origann-mpi', 'ranks_mpi.c',
    objects: command_objects,
    include_directories: source_include,
    dependencies: [command_deps, origann_mpi_static_dep],
    install: true,
  )
endif

# The output of `origann manual`, kept in the tree since a cross build cannot run the command.
install_man('../../docs/origann.1')
