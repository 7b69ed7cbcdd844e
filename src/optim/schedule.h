/* Schedules: the factor on the learning rate at each step. */
#ifndef ORI_OPTIM_SCHEDULE_H
#define ORI_OPTIM_SCHEDULE_H

#include "spec/spec.h"

extern const ori_family ori_schedules;

/* `planned` is the length of the run, or 0 if that is not known. It stands in for `steps`. */
nn_status ori_schedule_check(const ori_spec *schedule, double planned);
double ori_schedule_factor(const ori_spec *schedule, double planned, double steps_taken);

#endif
