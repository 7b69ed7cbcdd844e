"""Serves one peer to the driver, with the requests of origann-bench and a few more.

version          the peer's version, and the kernels that it uses
load JSON        starts a new job from a task that origann-bench exported
layer JSON       the same for layers with no loss
gradients PATH   how far that job's outputs and gradients are from those in a file
mnist JSON       trains on MNIST until the goal
regression JSON  loads the data of a logistic regression, for the next two
fit JSON         times one whole fit
objective PATH   the objective of the weights in a file
read PATH        times the reading of a CSV file
table JSON       fits and scores models on two CSV files
"""

import importlib
import json
import sys
import time

from peers.task import Job, Task


def microseconds_per_step(job: Job, least_passes: int, milliseconds: int) -> float:
    start = time.perf_counter()
    passes, elapsed = 0, 0.0
    while passes < least_passes or 1000 * elapsed < milliseconds:
        job.run_pass()
        passes += 1
        elapsed = time.perf_counter() - start
    return 1e6 * elapsed / (passes * job.task.steps)


def main() -> None:
    peer = importlib.import_module(f"peers.{sys.argv[1]}")
    for line in sys.stdin:
        request, _, rest = line.strip().partition(" ")
        answer: dict[str, object] = {}
        if request == "version":
            answer["version"] = peer.version()
        elif request == "load":
            job: Job = peer.PeerJob(Task(**json.loads(rest)))
        elif request == "layer":
            fields, options = json.loads(rest)
            passes = importlib.import_module("peers.torch_passes")
            job = layer_job = passes.LayerJob(Task(**fields), **options)
        elif request == "gradients":
            answer = layer_job.differences(rest)
        elif request == "run":
            answer["microseconds"] = microseconds_per_step(job, *map(int, rest.split()))
        elif request == "check":
            answer["outcome"] = job.outcome()
        elif request == "mnist":
            answer = peer.mnist(**json.loads(rest))
        elif request == "regression":
            regression = importlib.import_module("peers.regression").Regression(**json.loads(rest))
        elif request == "fit":
            answer = regression.fit(**json.loads(rest))
        elif request == "objective":
            answer["cost"] = regression.objective_of_file(rest)
        elif request == "read":
            answer = peer.read(rest)
        elif request == "table":
            answer = peer.table(**json.loads(rest))
        else:
            sys.exit(f"unknown request: {request}")
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
