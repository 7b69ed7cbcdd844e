public_include = include_directories('.')

install_headers(
  files(
    'origann/base.h',
    'origann/context.h',
    'origann/dataset.h',
    'origann/diagnostics.h',
    'origann/kmeans.h',
    'origann/loss.h',
    'origann/metrics.h',
    'origann/model.h',
    'origann/nn.h',
    'origann/nn.hpp',
    'origann/optimizer.h',
    'origann/predict.h',
    'origann/prepare.h',
    'origann/random.h',
    'origann/store.h',
    'origann/team.h',
    'origann/tensor.h',
    'origann/trainer.h',
  ),
  subdir: 'origann',
)
