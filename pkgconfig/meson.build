# Meson lists each library's dependencies as private, which is what `pkg-config --static` needs.
pkgconfig = import('pkgconfig')

pkgconfig.generate(
  origann_lib,
  name: 'origann',
  description: 'Train and run neural networks on CPUs',
)

if get_option('readers')
  pkgconfig.generate(
    origann_read_lib,
    name: 'origann-read',
    description: 'Read tables, arrays and images into origann data sets',
    requires: origann_lib,
  )
endif

foreach name : ['origann-config.cmake', 'origann-config-version.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: {
      'INCLUDEDIR': get_option('prefix') / get_option('includedir'),
      'LIBDIR': get_option('prefix') / get_option('libdir'),
      'POINTER_BYTES': cc.sizeof('void *'),
      'READERS': get_option('readers').to_string('TRUE', 'FALSE'),
      'VERSION': meson.project_version(),
    },
    install_dir: get_option('libdir') / 'cmake' / 'origann',
  )
endforeach
