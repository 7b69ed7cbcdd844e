read_version_script = meson.current_source_dir() / 'origann-read.map'

png_dep = dependency('libpng', version: '>= 1.6')
read_deps = [
  png_dep, zlib_dep, jansson_dep, math_dep, threads_dep,
  dependency('libutf8proc'),
  dependency('iconv'),
  cc.find_library('csv', has_headers: 'csv.h'),
]

origann_read_lib = both_libraries('origann-read',
  'array.c', 'dataset.c', 'decode.c', 'directory.c', 'failure.c', 'formats.c', 'idx.c', 'image.c',
  'labels.c', 'map.c', 'npy.c', 'source.c',
  'table/block.c', 'table/date.c', 'table/layout.c', 'table/memory.c', 'table/number.c',
  'table/partition.c', 'table/reader.c', 'table/sample.c', 'table/select.c', 'table/split.c',
  'table/string_pool.c', 'table/style.c', 'table/table.c', 'table/value.c', 'table/window.c',
  'encoder/encode.c', 'encoder/encoder.c', 'encoder/fields.c', 'encoder/fit.c',
  'encoder/fit_categories.c', 'encoder/fit_numbers.c', 'encoder/fit_targets.c',
  'encoder/inference.c', 'encoder/json.c', 'encoder/keys.c', 'encoder/missing_codes.c',
  'encoder/names.c', 'encoder/retarget.c', 'encoder/settings.c', 'encoder/spellings.c',
  'encoder/targets.c', 'encoder/totals.c', 'encoder/update.c',
  'vocabulary/ids.c', 'vocabulary/learn.c', 'vocabulary/tokens.c', 'vocabulary/vocabulary.c',
  include_directories: source_include,
  link_with: util_lib,
  dependencies: [origann_dep, read_deps],
  gnu_symbol_visibility: 'hidden',
  link_args: cc.get_supported_link_arguments('-Wl,--version-script=' + read_version_script),
  link_depends: read_version_script,
  version: abi_version,
  install: true,
)
install_headers('../../include/origann/read.h', '../../include/origann/table.h',
                '../../include/origann/vocabulary.h', subdir: 'origann')

origann_read_dep = declare_dependency(
  link_with: origann_read_lib.get_shared_lib(),
  dependencies: origann_dep,
)
# Linked through its objects: meson would put the shared core library behind the archive.
origann_read_objects_dep = declare_dependency(
  link_with: static_library('origann-read-objects',
                            objects: origann_read_lib.extract_all_objects(recursive: true)),
  dependencies: read_deps,
)
origann_read_static_dep = declare_dependency(
  dependencies: [origann_read_objects_dep, origann_static_dep],
)
meson.override_dependency('origann-read',
  get_option('default_library') == 'static' ? origann_read_static_dep : origann_read_dep)
