fs = import('fs')

sanitizer_flags = []
if get_option('b_sanitize') != 'none'
  sanitizer_flags += '-DUNDER_SANITIZER'
endif
if get_option('b_sanitize').contains('thread')
  sanitizer_flags += '-DUNDER_THREAD_SANITIZER'
endif

# Each of these tests starts workers.
host_tests = {
  'float_mode': [safetensors_dep, zoo_dep],
  'out_of_memory': [allocations_dep, zoo_dep],
  'real_time': [allocations_dep, zoo_dep, declare_dependency(
    link_args: '-Wl,--wrap=pthread_mutex_lock,--wrap=pthread_mutex_trylock')],
  'workers': [zoo_dep],
}
foreach name, needs : host_tests
  test(name,
       executable('test_' + name, 'test_' + name + '.c', c_args: sanitizer_flags,
                  dependencies: [fixtures_dep, eight_cores_dep] + needs),
       suite: ['host', 'threads'], timeout: 300)
endforeach

test('diagnostics',
     executable('test_diagnostics', 'test_diagnostics.c', dependencies: test_support_dep),
     suite: 'host')

test('memory',
     executable('test_memory', 'test_memory.c', dependencies: [fixtures_dep, allocations_dep]),
     suite: 'host')

many_threads = executable('test_many_threads', 'test_many_threads.c', dependencies: zoo_dep)
test('many_threads', many_threads, suite: ['host', 'threads'], timeout: 300)

routes = executable('test_routes', 'test_routes.c', dependencies: fixtures_dep)
test('routes', routes, suite: 'host', timeout: 300)

# Debian keeps three builds of OpenBLAS side by side. With AVX-512, products as small as ours skip
# the buffers that its threads share, so the kernels of an older CPU get a run too.
foreach build : ['pthread', 'openmp', 'serial']
  blas_folder = '/usr/lib' / host_machine.cpu_family() + '-linux-gnu' / 'openblas-' + build
  if not fs.is_dir(blas_folder)
    continue
  endif
  blas_path = {'LD_LIBRARY_PATH': blas_folder}
  if build != 'pthread'
    test('many_threads_' + build, many_threads, args: build, env: blas_path,
         suite: 'host', timeout: 300)
    test('routes_' + build, routes, env: blas_path, suite: 'host', timeout: 300)
  endif
  if host_machine.cpu_family() == 'x86_64'
    test('many_threads_' + build + '_older_cpu', many_threads, args: build,
         env: blas_path + {'OPENBLAS_CORETYPE': 'Nehalem'}, suite: 'host', timeout: 300)
  endif
endforeach

# Few systems have a German locale installed, so one is compiled into the build folder.
localedef = find_program('localedef', required: false)
german_locale = []
locale_path = {}
if localedef.found() and fs.is_file('/usr/share/i18n/locales/de_DE')
  german_locale = custom_target('german_locale', output: 'de_DE.UTF-8',
                                command: [localedef, '-i', 'de_DE', '-f', 'UTF-8', '@OUTPUT@'])
  locale_path = {'LOCPATH': meson.current_build_dir()}
endif
test('locale', executable('test_locale', 'test_locale.c', dependencies: zoo_dep),
     depends: german_locale, env: locale_path, suite: 'host', timeout: 120)

if get_option('readers')
  test('readers',
       executable('test_readers', 'test_readers.c', 'readings.c',
                  dependencies: [origann_read_static_dep, fixtures_dep, allocations_dep]),
       depends: german_locale, env: locale_path, suite: 'host', timeout: 120)
endif

test('cores', executable('test_cores', 'test_cores.c',
                         include_directories: source_include, dependencies: fixtures_dep))

wrapped = ['sched_getaffinity', 'ori_pool_run', 'ori_get_kernels', 'ori_blas_multiply']
test('work',
     executable('test_work', 'test_work.c', include_directories: source_include,
                link_args: '-Wl,--wrap=' + ',--wrap='.join(wrapped), dependencies: test_support_dep),
     suite: 'host', timeout: 300)
