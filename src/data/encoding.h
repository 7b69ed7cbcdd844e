/* The text that says how raw records become inputs. The core keeps and compares it, and leaves
 * its meaning to origann-read, which has the Unicode tables. */
#ifndef ORI_DATA_ENCODING_H
#define ORI_DATA_ENCODING_H

#include "util/memory.h"

/* Replaces `*encoding` by a copy of `text`, which may be NULL. */
nn_status ori_encoding_set(const char *text, char **encoding);

/* Whether the inputs are the ids of a text's tokens. */
bool ori_encoding_is_text(const char *encoding);

/* Where both are set, they describe the same inputs. */
nn_status ori_encoding_check_same(const char *of_model, const char *of_data);

#endif
