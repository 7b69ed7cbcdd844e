/* origann: train and run neural networks on CPUs. base.h states the rules that all calls share. */
#ifndef ORIGANN_NN_H
#define ORIGANN_NN_H

#include <origann/base.h>
#include <origann/context.h>
#include <origann/dataset.h>
#include <origann/diagnostics.h>
#include <origann/kmeans.h>
#include <origann/loss.h>
#include <origann/metrics.h>
#include <origann/model.h>
#include <origann/optimizer.h>
#include <origann/predict.h>
#include <origann/prepare.h>
#include <origann/random.h>
#include <origann/store.h>
#include <origann/team.h>
#include <origann/tensor.h>
#include <origann/trainer.h>

#endif
