use crate::error::check;
use crate::handle::{Handle, ModelId, destroyed_by};
use crate::text::Text;
use crate::{Batch, Dataset, Matrix, Model, Result, sys};

/// One thread's activations, gradients and workers, for one model.
///
/// It borrows the model call by call, so that an optimizer can change the model in between. Giving
/// it any other model, a copy included, is [`ErrorKind::Argument`](crate::ErrorKind::Argument).
#[derive(Debug)]
pub struct Context {
    handle: Handle<sys::nn_context>,
    model: ModelId,
}
destroyed_by!(nn_context, nn_context_destroy);

impl Context {
    /// `spec` is "predict", "train" or "stream", with options: `"train(max_batch=64, threads=2)"`.
    pub fn new(model: &Model, spec: &str) -> Result<Self> {
        let spec = Text::spec(spec)?;
        let handle = Handle::new(|result| unsafe {
            sys::nn_context_create(model.0.get(), spec.get(), result)
        })?;
        Ok(Self { handle, model: ModelId::of(model) })
    }

    /// A context on this thread, with the batch size that suits `row_count` rows of `model`.
    pub(crate) fn for_prediction(model: &Model, row_count: usize) -> Result<Self> {
        Self::new(model, &format!("predict(max_batch={})", model.choose_batch_size(row_count)))
    }

    /// The handle, for use while `model` is borrowed.
    #[inline]
    pub(crate) fn with(&mut self, model: &Model) -> Result<*mut sys::nn_context> {
        self.model.check(model, "context")?;
        Ok(self.handle.get_mut())
    }

    /// Runs 1 to `max_batch` rows through the model.
    pub fn forward<'a, 'b>(
        &'a mut self,
        model: &'a Model,
        inputs: impl Into<Matrix<'b>>,
    ) -> Result<Batch<'a>> {
        let (values, rows, columns, stride) = inputs.into().parts();
        check(unsafe { sys::nn_forward(self.with(model)?, values, rows, columns, stride) })?;
        Ok(Batch { context: &mut self.handle, model })
    }

    /// The same for the inputs that [`set_input`](Self::set_input) was given.
    pub fn run<'a>(&'a mut self, model: &'a Model) -> Result<Batch<'a>> {
        check(unsafe { sys::nn_context_run(self.with(model)?) })?;
        Ok(Batch { context: &mut self.handle, model })
    }

    /// Predicts any number of rows on this context's workers. In a stream, row i is the next step
    /// of stream i.
    pub fn predict<'a>(
        &mut self,
        model: &Model,
        inputs: impl Into<Matrix<'a>>,
        outputs: &mut [f32],
    ) -> Result<()> {
        let (values, rows, columns, stride) = inputs.into().parts();
        let (context, capacity, outputs) = (self.with(model)?, outputs.len(), outputs.as_mut_ptr());
        check(unsafe {
            sys::nn_context_predict(context, values, rows, columns, stride, outputs, capacity)
        })
    }

    /// The same for the rows of a data set.
    pub fn predict_dataset(
        &mut self,
        model: &Model,
        data: &Dataset,
        outputs: &mut [f64],
    ) -> Result<()> {
        let (context, capacity, outputs) = (self.with(model)?, outputs.len(), outputs.as_mut_ptr());
        check(unsafe { sys::nn_context_predict_dataset(context, data.0.get(), outputs, capacity) })
    }

    /// How many steps of each sequence are not padding, for the next pass alone.
    pub fn set_lengths(&mut self, model: &Model, lengths: &[usize]) -> Result<()> {
        let context = self.with(model)?;
        check(unsafe { sys::nn_context_set_lengths(context, lengths.as_ptr(), lengths.len()) })
    }

    /// Makes `rows` streams, from number `first`, start anew.
    pub fn reset_streams(&mut self, model: &Model, first: usize, rows: usize) -> Result<()> {
        check(unsafe { sys::nn_context_reset_streams(self.with(model)?, first, rows) })
    }

    /// Copies out the accumulated gradient of a parameter, in the parameter's layout.
    pub fn gradient(&mut self, model: &Model, name: &str, gradient: &mut [f32]) -> Result<()> {
        let (context, name) = (self.with(model)?, Text::new(name)?);
        check(unsafe {
            sys::nn_context_get_gradient(context, name.get(), gradient.as_mut_ptr(), gradient.len())
        })
    }

    /// Replaces that gradient.
    pub fn set_gradient(&mut self, model: &Model, name: &str, gradient: &[f32]) -> Result<()> {
        let (context, name) = (self.with(model)?, Text::new(name)?);
        check(unsafe {
            sys::nn_context_set_gradient(context, name.get(), gradient.as_ptr(), gradient.len())
        })
    }

    /// Drops the accumulated gradients, as a step does.
    pub fn clear_gradients(&mut self, model: &Model) -> Result<()> {
        check(unsafe { sys::nn_context_clear_gradients(self.with(model)?) })
    }
}
