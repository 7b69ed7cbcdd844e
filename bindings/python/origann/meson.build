package_sources = [
  '__init__.py',
  '_arrays.py',
  '_columns.py',
  '_context.py',
  '_core.pyi',
  '_dataset.py',
  '_diagnostics.py',
  '_errors.py',
  '_estimator_base.py',
  '_estimators.py',
  '_fork.py',
  '_frames.py',
  '_graph.py',
  '_incremental.py',
  '_metrics.py',
  '_model.py',
  '_model_base.py',
  '_onnx.py',
  '_onnx_operators.py',
  '_progress.py',
  '_pytorch.py',
  '_specs.py',
  '_table.py',
  '_text.py',
  'py.typed',
]
python.install_sources(package_sources, subdir: 'origann')

# This directory of the build is the whole package, so that tests can import it from there.
copies = []
foreach source : package_sources
  copies += import('fs').copyfile(source)
endforeach

# The library's symbols stay inside the module, apart from any other origann in the process.
shared_module('_core', extension_sources,
  name_prefix: '',
  name_suffix: 'abi3.so',
  dependencies: [
    python.dependency(version: '>= 3.14').as_system(),
    origann_read_static_dep,
  ],
  gnu_symbol_visibility: 'hidden',
  link_args: cc.get_supported_link_arguments('-Wl,--exclude-libs,ALL'),
  link_depends: copies,
  install: true,
  install_dir: python.get_install_dir(subdir: 'origann'),
  install_tag: 'python-runtime',
)
