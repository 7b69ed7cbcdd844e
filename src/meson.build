source_include = include_directories('.')
core_include = [public_include, source_include]
core_deps = [blas_dep, jansson_dep, zlib_dep, math_dep, threads_dep]

subdir('util')

core_args = [
  '-DORI_VERSION="@0@"'.format(meson.project_version()),
  '-DORI_BLAS_NAME="@0@"'.format(get_option('blas')),
  '-fno-math-errno',
]
have_openblas = true
foreach call : ['openblas_get_config', 'openblas_get_corename', 'openblas_get_parallel']
  have_openblas = have_openblas and cc.has_function(
    call, prefix: '#define _GNU_SOURCE\n#include <cblas.h>', dependencies: blas_dep)
endforeach
if have_openblas
  core_args += '-DORI_HAVE_OPENBLAS'
endif

# The kernels are compiled once for each isa, and kernel/select.c picks one at run time.
kernel_isas = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  kernel_isas += {
    'avx2': ['-mavx2', '-mfma'],
    'avx512': ['-mavx512f', '-mavx512dq', '-mavx512bw', '-mavx512vl', '-mfma',
               '-mprefer-vector-width=512'],
  }
endif
# A subproject takes its parent's build type, and unoptimised kernels are many times slower.
kernel_options = meson.is_subproject() and get_option('optimization') == '0' ? ['optimization=3'] : []
kernel_objects = []
foreach isa, flags : kernel_isas
  kernel_objects += static_library(
    'kernels_' + isa,
    files(
      'kernel/isa/activation.c',
      'kernel/isa/depthwise.c',
      'kernel/isa/linear.c',
      'kernel/isa/loss.c',
      'kernel/isa/microkernel.c',
      'kernel/isa/norm.c',
      'kernel/isa/rows.c',
      'kernel/isa/sequence.c',
      'kernel/isa/table.c',
      'kernel/isa/update.c',
      'kernel/isa/upsample.c',
      'kernel/isa/window.c',
      'kernel/isa/winograd.c',
    ),
    c_args: core_args + flags + ['-DORI_ISA=' + isa, '-ffp-contract=fast', '-fno-trapping-math'],
    include_directories: core_include,
    gnu_symbol_visibility: 'hidden',
    pic: true,
    override_options: kernel_options,
  ).extract_all_objects(recursive: false)
endforeach

core_sources = files(
  'data/bounds.c',
  'data/contents.c',
  'data/dataset.c',
  'data/encoding.c',
  'data/join.c',
  'data/kmeans.c',
  'data/names.c',
  'data/prepare.c',
  'data/random.c',
  'data/rows.c',
  'data/scaling.c',
  'graph/build.c',
  'graph/parameter.c',
  'graph/query.c',
  'graph/shape.c',
  'graph/tensor.c',
  'host/callback.c',
  'host/communicator.c',
  'host/cores.c',
  'host/diagnostics.c',
  'host/last_error.c',
  'kernel/backend.c',
  'kernel/gemm/blas.c',
  'kernel/gemm/gemm.c',
  'kernel/gemm/gradient.c',
  'kernel/gemm/linear.c',
  'kernel/select.c',
  'layer/lower.c',
  'layer/parse.c',
  'layer/registry.c',
  'loss/cross_entropy.c',
  'loss/distance.c',
  'loss/loss.c',
  'model/access.c',
  'model/backward.c',
  'model/build.c',
  'model/context.c',
  'model/describe.c',
  'model/forward.c',
  'model/head.c',
  'model/layers.c',
  'model/loss.c',
  'model/optimizer.c',
  'model/parameters.c',
  'model/predict.c',
  'model/tensors.c',
  'op/activation.c',
  'op/attention.c',
  'op/augment.c',
  'op/batch_norm.c',
  'op/cast.c',
  'op/columns.c',
  'op/conv.c',
  'op/conv_transpose.c',
  'op/dense.c',
  'op/depthwise_conv.c',
  'op/dot.c',
  'op/dropout.c',
  'op/embedding.c',
  'op/group_norm.c',
  'op/grouped_conv.c',
  'op/identity.c',
  'op/input.c',
  'op/layer_norm.c',
  'op/linear_map.c',
  'op/merge.c',
  'op/passes.c',
  'op/pool.c',
  'op/positions.c',
  'op/prelu.c',
  'op/recurrent.c',
  'op/reshape.c',
  'op/resize_sequence.c',
  'op/softmax.c',
  'op/upsample.c',
  'op/waves.c',
  'op/window.c',
  'op/winograd.c',
  'optim/adagrad.c',
  'optim/adam.c',
  'optim/registry.c',
  'optim/rmsprop.c',
  'optim/schedule.c',
  'optim/search.c',
  'optim/sgd.c',
  'optim/solver.c',
  'optim/solvers.c',
  'runtime/autodiff.c',
  'runtime/backward.c',
  'runtime/executor.c',
  'runtime/forward.c',
  'runtime/fusion.c',
  'runtime/gradients.c',
  'runtime/memory.c',
  'runtime/plan.c',
  'runtime/program.c',
  'runtime/schedule.c',
  'runtime/steps.c',
  'spec/parse.c',
  'spec/table.c',
  'store/model.c',
  'store/optimizer.c',
  'store/read.c',
  'store/write.c',
  'train/bound_data.c',
  'train/catalog.c',
  'train/checkpoint.c',
  'train/consistency.c',
  'train/default_model.c',
  'train/defaults.c',
  'train/evaluate.c',
  'train/fingerprint.c',
  'train/full_batch.c',
  'train/holdout.c',
  'train/metrics.c',
  'train/mini_batch.c',
  'train/options.c',
  'train/order.c',
  'train/outliers.c',
  'train/preprocessing.c',
  'train/progress.c',
  'train/run.c',
  'train/sample_weights.c',
  'train/statistics.c',
  'train/trainer.c',
  'train/whiten.c',
)

# Binding at load keeps the dynamic linker, and its lock, out of a first prediction.
core_link_args = cc.get_supported_link_arguments('-Wl,-z,now')
if host_machine.system() != 'darwin'
  core_link_args += '-Wl,--version-script=' + meson.current_source_dir() / 'origann.map'
endif

origann_lib = both_libraries(
  'origann', core_sources,
  objects: kernel_objects,
  link_with: util_lib,
  c_args: core_args,
  include_directories: core_include,
  dependencies: core_deps,
  gnu_symbol_visibility: 'hidden',
  link_args: core_link_args,
  link_depends: 'origann.map',
  version: abi_version,
  install: true,
)

origann_dep = declare_dependency(
  link_with: origann_lib.get_shared_lib(), include_directories: public_include)
origann_static_dep = declare_dependency(
  link_with: origann_lib.get_static_lib(), include_directories: public_include,
  dependencies: core_deps)
meson.override_dependency('origann',
  get_option('default_library') == 'static' ? origann_static_dep : origann_dep)

# The benchmark's yardstick: the same engine with one BLAS call for each whole product.
origann_untiled_dep = declare_dependency(
  link_with: static_library(
    'origann_untiled', core_sources,
    objects: kernel_objects,
    link_with: util_lib,
    c_args: core_args + '-DORI_UNTILED',
    include_directories: core_include,
    dependencies: core_deps,
    build_by_default: false,
  ),
  include_directories: public_include,
  dependencies: core_deps,
)
