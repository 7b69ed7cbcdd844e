# Each target replays its corpus as a test. run.sh builds and runs it with libFuzzer.
fuzz_deps = [origann_static_dep]
fuzz_targets = {
  'spec': {'sources': files('spec.c', 'models.c')},
  'checkpoint': {'sources': files('checkpoint.c', 'models.c'), 'mutator': 'mutate.c'},
}
if get_option('readers')
  fuzz_deps = [origann_read_static_dep]
  fuzz_targets += {
    'model': {'sources': files('model.c', 'models.c'), 'mutator': 'mutate.c'},
    # With pieces this small, a short input has several blocks and threads.
    'csv': {'sources': files('csv.c', '../../src/read/table/reader.c'),
            'arguments': '-DORI_PIECE_BYTES=512'},
    'idx': {'sources': files('array.c'), 'arguments': '-DFIRST_BYTE=0'},
    'npy': {'sources': files('array.c'), 'arguments': '-DFIRST_BYTE=0x93'},
  }
endif

fuzz_include = [source_include, include_directories('../../src/read')]
fuzz_wraps = ['-Wl,--wrap=malloc', '-Wl,--wrap=calloc', '-Wl,--wrap=realloc',
              '-Wl,--wrap=pthread_create']
foreach name, target : fuzz_targets
  options = {
    'c_args': target.get('arguments', []),
    'include_directories': fuzz_include,
    'dependencies': fuzz_deps,
  }
  test('fuzz_' + name,
    executable('replay_' + name, 'replay.c', 'fuzz.c', target['sources'],
               link_args: fuzz_wraps, kwargs: options),
    args: meson.current_source_dir() / 'corpus' / name,
    suite: 'fuzz',
  )
  if '-fsanitize=fuzzer-no-link' in get_option('c_args')
    executable('fuzz_' + name, 'libfuzzer.c', 'fuzz.c', target['sources'],
               target.get('mutator', []),
               link_args: fuzz_wraps + '-fsanitize=fuzzer', kwargs: options)
  endif
endforeach
