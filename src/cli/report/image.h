/* Rows that are images. */
#ifndef ORIGANN_CLI_IMAGE_H
#define ORIGANN_CLI_IMAGE_H

#include <origann/dataset.h>

#include "output.h"

/* Whether a row is height by width, with one channel or three. */
bool ori_rows_are_images(const nn_dataset *data);

/* Writes an img element that holds one row's `pixels`, with fewer of them if it is large. */
nn_status ori_page_image(FILE *page, const nn_dataset *data, const double *pixels);

#endif
