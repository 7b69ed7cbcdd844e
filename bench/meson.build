bench_sources = files(
  'layer.c', 'logistic.c', 'main.c', 'mnist.c', 'peak.c', 'predict.c', 'support.c', 'task.c',
  'train.c',
)
bench_deps = [math_dep]
bench_args = [
  '-DBENCH_COMPILER="@0@ @1@"'.format(cc.get_id(), cc.version()),
  '-ffp-contract=fast', # or peak.c would time separate multiplies and adds
]

fann_dep = dependency('fann', required: false)
if fann_dep.found()
  bench_sources += files('fann.c')
  bench_deps += fann_dep
  bench_args += '-DBENCH_FANN="@0@"'.format(fann_dep.version())
endif

if get_option('readers')
  bench_sources += files('table.c')
  bench_deps += origann_read_objects_dep
  bench_args += '-DBENCH_READERS'
endif

executable('origann-bench', bench_sources,
           c_args: bench_args, dependencies: bench_deps + [origann_static_dep])

# The same engine with one whole cblas_sgemm call per product, to show what tiling gains.
executable('origann-bench-untiled', bench_sources,
           c_args: bench_args, dependencies: bench_deps + [origann_untiled_dep],
           build_by_default: false)
