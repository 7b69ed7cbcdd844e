"""The training loop of `partial_fit`, whose optimizer persists from call to call."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from origann import _arrays, _core
from origann._arrays import Array
from origann._context import Context, Loss, Optimizer
from origann._dataset import Dataset
from origann._diagnostics import collect_diagnostics, emit_warnings
from origann._errors import Error, remap_row_indices
from origann._model import Model
from origann._specs import join_options

# Further from zero than this many scales, float32 keeps under three digits of a column.
MAX_STANDARDIZED_MEAN = 10_000


def fit_scaling(model: Model, data: Dataset, scale: str) -> None:
    """Creates a trainer on a copy of `model`, because it also zeroes the weights of the
    features that are constant in `data`."""
    scaled = model.copy()
    options = join_options({"validation": 0, "optimizer": "sgd", "scale": scale, "threads": 1})
    trainer = _core.trainer_create(scaled._handle, data._handle, None, options)
    model.input_scaling, model.input_bounds = scaled.input_scaling, scaled.input_bounds
    if model.task == "numbers":
        model.output_scaling = scaled.output_scaling
    # The model keeps the bounds of its inputs, but this loop clips no target.
    diagnostics = collect_diagnostics(_core.trainer_get_diagnostics, trainer)
    emit_warnings(warning for warning in diagnostics if warning.code != "outlier_target")


def _enable_constant_features(model: Model) -> None:
    """Makes the features that were constant so far trainable. Their old value still gives 0."""
    means, scales = model.input_scaling
    if (is_constant := scales == _arrays.CONSTANT_FEATURE_SCALE).any():
        model.input_scaling = means, np.where(is_constant, np.maximum(1, np.abs(means)), scales)


def _check_float32_precision(model: Model) -> None:
    for means, scales in (model.input_scaling, model.output_scaling):
        if np.any((np.abs(means) / MAX_STANDARDIZED_MEAN > scales) & (scales > 0)):
            raise ValueError("partial_fit takes float32: first center the columns far from 0")


class TrainingLoop:
    def __init__(self, model: Model, optimizer_spec: str | None, seed: int) -> None:
        self.model = model
        self.optimizer_spec = optimizer_spec
        self.optimizer = Optimizer(model, optimizer_spec) if optimizer_spec else Optimizer(model)
        self.seed = seed
        self.epoch = 0

    @contextmanager
    def roll_back_on_error(self, may_take_several_steps: bool) -> Iterator[None]:
        """The `Model` object keeps its identity, and takes over the handle of a snapshot."""
        snapshot = _core.model_clone(self.model._handle)
        # A step that fails leaves the optimizer unchanged.
        optimizer_state = self.optimizer.to_bytes() if may_take_several_steps else None
        try:
            yield
        except BaseException:
            optimizer_state = optimizer_state or self.optimizer.to_bytes()
            self.model._attach_handle(snapshot)
            self.optimizer = Optimizer.from_bytes(self.model, optimizer_state)
            raise

    def run_epoch(
        self,
        inputs: Array,
        targets: Array,
        weights: Array | None,
        *,
        loss_spec: str | None,
        batch_size: int,
        threads: int,
    ) -> None:
        """`targets` are class indices or floats."""
        model, row_count = self.model, len(inputs)
        _enable_constant_features(model)
        _check_float32_precision(model)
        context = Context(model, "train", max_batch=min(batch_size, row_count), threads=threads)
        loss = Loss(loss_spec or _core.model_get_default_loss(model._handle))
        compute_loss = loss.targets if targets.dtype.kind == "f" else loss.labels
        order = np.random.default_rng([self.seed, self.epoch]).permutation(row_count)
        if weights is not None:
            order = order[weights[order] != 0]
        for start in range(0, len(order), batch_size):
            rows = order[start : start + batch_size]
            try:
                context.forward(
                    inputs[rows], row_weights=None if weights is None else weights[rows]
                )
                compute_loss(context, targets[rows])
            except Error as error:
                remap_row_indices(error, rows)
                raise
            context.backward()
            self.optimizer.step(context)
        self.epoch += 1
