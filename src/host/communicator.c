#include "host/communicator.h"

#include <string.h>

#include "host/callback.h"

nn_status ori_all_reduce(ori_communicator *communicator, void *values, nn_type type, size_t count) {
    if (communicator && !communicator->failure && count) {
        ORI_HOST_SCOPE;
        communicator->failure = communicator->sum(values, type, count, communicator->user);
    }
    return communicator && communicator->failure
               ? ORI_FAIL(NN_ERROR_IO, "the sum across the ranks failed, with the code %d",
                          communicator->failure)
               : NN_OK;
}

nn_status ori_all_gather(ori_communicator *communicator, const double *local, size_t count,
                         double **all) {
    size_t ranks = communicator ? communicator->ranks : 1;
    ORI_TRY(ORI_NEW(*all, ranks * count));
    memcpy(*all + (communicator ? communicator->rank : 0) * count, local, count * sizeof *local);
    nn_status status = ori_all_reduce(communicator, *all, NN_F64, ranks * count);
    if (status) {
        ori_free(*all);
        *all = NULL;
    }
    return status;
}

nn_status ori_all_reduce_extrema(ori_communicator *communicator, double *values, size_t count,
                                 bool largest) {
    double *all = NULL;
    ORI_TRY(communicator ? ori_all_gather(communicator, values, count, &all) : NN_OK);
    for (size_t i = 0; communicator && i < communicator->ranks * count; i++) {
        double *value = &values[i % count];
        *value = i < count || (largest ? all[i] > *value : all[i] < *value) ? all[i] : *value;
    }
    ori_free(all);
    return NN_OK;
}

nn_status ori_check_consistency(ori_communicator *communicator, double value, const char *what) {
    double bounds[2] = {value, -value};
    ORI_TRY(ori_all_reduce_extrema(communicator, bounds, 2, true));
    return bounds[0] == -bounds[1] ? NN_OK
                                   : ORI_FAIL(NN_ERROR_DATA, "the ranks differ in %s", what);
}

nn_status ori_all_reduce_bytes(ori_communicator *communicator, char *bytes, size_t count) {
    float *values;
    if (!communicator) {
        return NN_OK;
    }
    ORI_TRY(ORI_NEW(values, count));
    for (size_t i = 0; i < count; i++) {
        values[i] = (unsigned char)bytes[i];
    }
    nn_status status = ori_all_reduce(communicator, values, NN_F32, count);
    for (size_t i = 0; !status && i < count; i++) {
        bytes[i] = (char)(unsigned char)values[i];
    }
    ori_free(values);
    return status;
}
