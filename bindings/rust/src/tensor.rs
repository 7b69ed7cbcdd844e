//! Named, typed tensors, for models with several inputs or outputs.

use std::collections::BTreeMap;
use std::ops::Range;
use std::{ptr, slice};

use crate::error::{check, check_same_length, fetch_value, fetch_values};
use crate::matrix::sealed::Typed;
use crate::text::{self, Text};
use crate::{Batch, Context, Error, ErrorKind, Loss, Model, Result, Side, sys};

/// What a [`Tensor`] can hold: `u8`, `i32`, `i64`, `f32` or `f64`.
pub trait TensorElement: Typed + Copy {}
impl TensorElement for u8 {}
impl TensorElement for i32 {}
impl TensorElement for i64 {}
impl TensorElement for f32 {}
impl TensorElement for f64 {}

/// A slice seen as a packed, row-major array, whose first axis counts the rows.
#[derive(Clone, Debug)]
pub struct Tensor<'a> {
    bytes: &'a [u8],
    element_type: sys::nn_type,
    shape: Vec<usize>,
    lengths: Option<&'a [usize]>,
}

impl<'a> Tensor<'a> {
    /// `shape` is the rows and then the input's own axes. A sequence may have fewer steps than the
    /// model's.
    pub fn new<T: TensorElement>(values: &'a [T], shape: &[usize]) -> Result<Self> {
        let count = shape.iter().try_fold(1_usize, |count, &size| count.checked_mul(size));
        if shape.is_empty() || values.is_empty() || count != Some(values.len()) {
            let message =
                format!("{} values do not make rows of the shape {shape:?}", values.len());
            return Err(Error::new(ErrorKind::Shape, message));
        }
        // SAFETY: the element types have no padding.
        let bytes = unsafe { slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) };
        Ok(Self { bytes, element_type: T::TYPE, shape: shape.to_vec(), lengths: None })
    }

    /// Sets how many steps of each row are not padding.
    pub fn with_lengths(self, lengths: &'a [usize]) -> Result<Self> {
        check_same_length(("lengths", lengths.len()), ("rows", self.row_count()))?;
        Ok(Self { lengths: Some(lengths), ..self })
    }

    fn row_count(&self) -> usize {
        self.shape[0]
    }

    fn select_rows(&self, rows: Range<usize>) -> Self {
        let row_bytes = self.bytes.len() / self.row_count();
        Self {
            bytes: &self.bytes[rows.start * row_bytes..rows.end * row_bytes],
            element_type: self.element_type,
            shape: [&[rows.len()], &self.shape[1..]].concat(),
            lengths: self.lengths.map(|lengths| &lengths[rows]),
        }
    }
}

/// An input or an output of a model.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TensorInfo {
    /// Its name in the spec.
    pub name: String,
    /// The shape of one row, with the channels last.
    pub shape: Vec<usize>,
}

/// One output of [`Model::predict_tensors`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct OutputTensor {
    /// The rows, and then the output's own axes.
    pub shape: Vec<usize>,
    /// In row-major order.
    pub values: Vec<f32>,
}

impl Model {
    /// The inputs or the outputs, in the order of the spec.
    pub fn tensors(&self, side: Side) -> Vec<TensorInfo> {
        let model = self.0.get();
        let describe = |index| TensorInfo {
            name: unsafe { text::copy(sys::nn_model_tensor_name(model, side as _, index)) }
                .unwrap_or_default(),
            shape: self.tensor_shape(side, index),
        };
        (0..unsafe { sys::nn_model_tensor_count(model, side as _) }).map(describe).collect()
    }

    pub(crate) fn tensor_shape(&self, side: Side, index: usize) -> Vec<usize> {
        let (model, side) = (self.0.get(), side as _);
        let axes = 0..unsafe { sys::nn_model_tensor_rank(model, side, index) };
        axes.map(|axis| unsafe { sys::nn_model_tensor_size(model, side, index, axis) }).collect()
    }

    /// Gives every output by name, for any number of rows of the named inputs, on this thread.
    pub fn predict_tensors(
        &self,
        inputs: &[(&str, Tensor<'_>)],
    ) -> Result<BTreeMap<String, OutputTensor>> {
        let row_count = inputs.first().map_or(1, |(_, tensor)| tensor.row_count());
        for (name, tensor) in inputs {
            let rows = format!("rows in the input '{name}'");
            check_same_length((&rows, tensor.row_count()), ("in the first input", row_count))?;
        }
        let batch_size = self.choose_batch_size(row_count);
        let mut context = Context::for_prediction(self, row_count)?;
        let mut outputs = BTreeMap::new();
        for first in (0..row_count).step_by(batch_size) {
            let rows = first..row_count.min(first + batch_size);
            let locate = |error: Error| match first {
                0 => error,
                _ => Error::new(error.kind(), format!("counting from row {first}: {error}")),
            };
            for (name, tensor) in inputs {
                context.set_input(self, name, &tensor.select_rows(rows.clone())).map_err(locate)?;
            }
            let mut batch = context.run(self).map_err(locate)?;
            if first == 0 {
                for TensorInfo { name, .. } in self.tensors(Side::Outputs) {
                    let mut shape = batch.tensor_shape(&name)?;
                    shape[0] = row_count;
                    let columns = shape[1..].iter().product();
                    let values = fetch_values(row_count, columns, |_, _| sys::NN_OK)?;
                    outputs.insert(name, OutputTensor { shape, values });
                }
            }
            for (name, OutputTensor { values, .. }) in &mut outputs {
                let offset = values.len() / row_count * first;
                batch.tensor(name, &mut values[offset..]).map_err(locate)?;
            }
        }
        Ok(outputs)
    }
}

impl Context {
    /// Copies 1 to `max_batch` rows of an input, which stays set until it is set again.
    pub fn set_input(&mut self, model: &Model, name: &str, tensor: &Tensor<'_>) -> Result<()> {
        let (context, name) = (self.with(model)?, Text::new(name)?);
        check(unsafe {
            sys::nn_context_set_input(
                context,
                name.get(),
                tensor.bytes.as_ptr().cast(),
                tensor.element_type,
                tensor.shape.as_ptr(),
                tensor.shape.len(),
                tensor.lengths.map_or(ptr::null(), <[usize]>::as_ptr),
            )
        })
    }
}

impl Batch<'_> {
    /// The shape, rows first, of an output or of a value that `as(NAME)` named.
    pub fn tensor_shape(&self, name: &str) -> Result<Vec<usize>> {
        let (context, name) = (self.context.get(), Text::new(name)?);
        let mut shape = [0; sys::NN_MAX_TENSOR_RANK as usize];
        let (sizes, capacity) = (shape.as_mut_ptr(), shape.len());
        let rank = fetch_value(|rank| unsafe {
            sys::nn_context_get_tensor_shape(context, name.get(), sizes, capacity, rank)
        })?;
        Ok(shape[..rank].to_vec())
    }

    /// Copies out the values of such a tensor.
    pub fn tensor(&mut self, name: &str, values: &mut [f32]) -> Result<()> {
        let (context, name) = (self.context.get_mut(), Text::new(name)?);
        let (data, capacity) = (values.as_mut_ptr().cast(), values.len());
        check(unsafe {
            sys::nn_context_get_tensor(context, name.get(), data, sys::NN_F32, capacity)
        })
    }

    /// The loss of one output, against class indices (`i32` or `i64`) or against a target for each
    /// of its values. [`backward`](Self::backward) takes the sum over the outputs of each one's
    /// loss times its `weight`, which the result does not include.
    pub fn compute_loss<T: TensorElement>(
        &mut self,
        loss: &Loss,
        output: &str,
        targets: &[T],
        weight: f64,
    ) -> Result<f64> {
        let (loss, context, name) = (loss.0.get(), self.context.get_mut(), Text::new(output)?);
        let (data, count) = (targets.as_ptr().cast(), targets.len());
        fetch_value(|value| unsafe {
            sys::nn_loss_compute(loss, context, name.get(), data, T::TYPE, count, weight, value)
        })
    }

    /// In place of a loss on `output`: the gradient of your own objective with respect to it.
    pub fn set_tensor_gradient(&mut self, output: &str, gradient: &[f32]) -> Result<()> {
        let (context, name) = (self.context.get_mut(), Text::new(output)?);
        let (values, count) = (gradient.as_ptr(), gradient.len());
        check(unsafe { sys::nn_context_set_tensor_gradient(context, name.get(), values, count) })
    }

    /// After [`backward`](Self::backward): copies out the gradient with respect to `input`.
    pub fn tensor_gradient(&mut self, input: &str, gradient: &mut [f32]) -> Result<()> {
        let (context, name) = (self.context.get_mut(), Text::new(input)?);
        let (values, capacity) = (gradient.as_mut_ptr(), gradient.len());
        check(unsafe { sys::nn_context_get_tensor_gradient(context, name.get(), values, capacity) })
    }
}
