use crate::error::{check, fetch_value};
use crate::handle::Handle;
use crate::{Loss, Matrix, Model, Result, sys};

/// The rows of a forward pass. While it is in use, their model cannot change.
///
/// ```
/// # use origann::{Context, Loss, Model, Optimizer};
/// let mut model = Model::new("input(2) dense(8) tanh dense(2) softmax", 42)?;
/// let mut context = Context::new(&model, "train(max_batch=4)")?;
/// let mut optimizer = Optimizer::new(&mut model, "adam(lr=0.05)")?;
/// let loss = Loss::new("cross_entropy")?;
/// let inputs = [[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]];
///
/// for _ in 0..200 {
///     let mut batch = context.forward(&model, &inputs)?;
///     batch.loss_labels(&loss, &[0, 1, 1, 0])?;
///     batch.backward()?;
///     optimizer.step(&mut model, &mut context)?;
/// }
/// assert!(model.predict(&[[1.0, 0.0]])?[1] > 0.9);
/// # Ok::<(), origann::Error>(())
/// ```
#[derive(Debug)]
pub struct Batch<'a> {
    pub(crate) context: &'a mut Handle<sys::nn_context>,
    pub(crate) model: &'a Model,
}

impl Batch<'_> {
    /// Copies out the model's output for each row.
    pub fn output(&self, outputs: &mut [f32]) -> Result<()> {
        let context = self.context.get();
        check(unsafe { sys::nn_context_get_output(context, outputs.as_mut_ptr(), outputs.len()) })
    }

    /// Copies out what one layer gave for each row.
    pub fn layer_output(&mut self, layer: usize, outputs: &mut [f32]) -> Result<()> {
        let (context, capacity) = (self.context.get_mut(), outputs.len());
        check(unsafe {
            sys::nn_context_get_layer_output(context, layer, outputs.as_mut_ptr(), capacity)
        })
    }

    /// Weighs the rows in the loss that follows.
    pub fn set_row_weights(&mut self, weights: &[f32]) -> Result<()> {
        let context = self.context.get_mut();
        check(unsafe { sys::nn_context_set_row_weights(context, weights.as_ptr(), weights.len()) })
    }

    /// The loss against one class index for each row, or for each position of each row.
    pub fn loss_labels(&mut self, loss: &Loss, labels: &[i32]) -> Result<f64> {
        // The library is told the rows alone, and reads a label for each of their positions.
        let rows = Matrix::new(labels, self.model.outputs() / self.model.channels())?.rows();
        let context = self.context.get_mut();
        fetch_value(|value| unsafe {
            sys::nn_loss_labels(loss.0.get(), context, labels.as_ptr(), rows, value)
        })
    }

    /// The loss against one target for each row and output.
    pub fn loss_targets<'a>(&mut self, loss: &Loss, targets: impl Into<Matrix<'a>>) -> Result<f64> {
        let (targets, rows, columns, stride) = targets.into().parts();
        let context = self.context.get_mut();
        fetch_value(|value| unsafe {
            sys::nn_loss_targets(loss.0.get(), context, targets, rows, columns, stride, value)
        })
    }

    /// In place of a loss: the gradient of your own objective with respect to the output.
    pub fn set_output_gradient<'a>(&mut self, gradient: impl Into<Matrix<'a>>) -> Result<()> {
        let (values, rows, columns, stride) = gradient.into().parts();
        let context = self.context.get_mut();
        check(unsafe {
            sys::nn_context_set_output_gradient(context, values, rows, columns, stride)
        })
    }

    /// The same with respect to the input of a last softmax or sigmoid.
    pub fn set_logit_gradient<'a>(&mut self, gradient: impl Into<Matrix<'a>>) -> Result<()> {
        let (values, rows, columns, stride) = gradient.into().parts();
        let context = self.context.get_mut();
        check(unsafe { sys::nn_context_set_logit_gradient(context, values, rows, columns, stride) })
    }

    /// After a loss or a gradient: adds the parameters' gradients to those that the context holds.
    pub fn backward(&mut self) -> Result<()> {
        check(unsafe { sys::nn_backward(self.context.get_mut()) })
    }

    /// After [`backward`](Self::backward): copies out the gradient with respect to the inputs.
    pub fn input_gradient(&mut self, gradient: &mut [f32]) -> Result<()> {
        let (context, capacity) = (self.context.get_mut(), gradient.len());
        check(unsafe {
            sys::nn_context_get_input_gradient(context, gradient.as_mut_ptr(), capacity)
        })
    }
}
