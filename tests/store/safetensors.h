/* The parts of a saved file, read without the library. */
#ifndef TESTS_SAFETENSORS_H
#define TESTS_SAFETENSORS_H

#include <jansson.h>

#include "data/fixtures.h"

/* Where the tensors' data starts. */
size_t data_start(blob file);

/* The header, for the caller to release. */
json_t *file_header(blob file);

/* The bytes of the tensor with this entry in the header, which stay the file's. */
blob tensor_bytes(blob file, const json_t *entry);

/* Gives an altered file the checksum that the library would have written. */
void reseal(blob file);

/* A sealed copy of the file under another header, which it releases. */
blob with_header(blob file, json_t *header);

/* A file with no metadata and the listed tensors of `file`, packed anew. It releases the list. */
blob with_tensors(blob file, json_t *tensors);

#endif
