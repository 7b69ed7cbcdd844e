/* Data sets from a directory that has one subdirectory of PNG images for each class. */
#ifndef ORIGANN_READ_DIRECTORY_H
#define ORIGANN_READ_DIRECTORY_H

#include <origann/read.h>

/* The caller destroys `*data`, after a failure too. */
nn_status ori_directory_read(const char *path, nn_dataset **data);

#endif
