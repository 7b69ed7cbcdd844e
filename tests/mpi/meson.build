test('mpi_join',
  executable('test_join', 'test_join.c', dependencies: [origann_mpi_static_dep, test_support_dep],
             link_args: '-Wl,--wrap=nn_dataset_join,--wrap=MPI_Allreduce'),
  env: {'OMPI_MCA_btl': 'self', 'OMPI_MCA_pml': 'ob1', 'OMPI_MCA_ess_singleton_isolated': '1',
        'ASAN_OPTIONS': 'detect_leaks=0'},
  suite: 'mpi',
)

if get_option('readers') and get_option('command')
  test('mpi_command', cli_python,
    args: ['-B', '-m', 'pytest', '-q', '-p', 'no:cacheprovider', files('test_command.py')],
    env: {
      'ORIGANN_COMMAND': origann_command.full_path(),
      'ORIGANN_MPI_COMMAND': origann_mpi_command.full_path(),
      'PYTHONPATH': meson.project_source_root() / 'tests/cli',
      'ASAN_OPTIONS': 'detect_leaks=0', # Open MPI keeps memory to the end
    },
    depends: [origann_command, origann_mpi_command],
    is_parallel: false,
    suite: 'mpi',
    timeout: 300,
  )
endif
