/* OpenBLAS's own calls. Each is NULL under another BLAS. */
#ifndef TESTS_OPENBLAS_H
#define TESTS_OPENBLAS_H

__attribute__((weak)) int openblas_get_num_threads(void);
__attribute__((weak)) void openblas_set_num_threads(int threads);

/* 0 for the serial build, 1 for pthreads and 2 for OpenMP. */
__attribute__((weak)) int openblas_get_parallel(void);

#endif
