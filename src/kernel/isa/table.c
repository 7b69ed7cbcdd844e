#include "kernel/isa/isa.h"

#define QUOTE(word) #word
#define NAME(word) QUOTE(word)
#define ENTRY(kernel) .kernel = ISA_SYMBOL(kernel),

const ori_kernels ISA_SYMBOL(kernels) = {.name = NAME(ORI_ISA), EACH_KERNEL(ENTRY)};
