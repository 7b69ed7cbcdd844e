use crate::error::check;
use crate::handle::{Handle, destroyed_by};
use crate::text::Text;
use crate::{Result, sys};

/// What training minimises: a mean over the rows of a [`Batch`](crate::Batch).
#[derive(Debug)]
pub struct Loss(pub(crate) Handle<sys::nn_loss>);
destroyed_by!(nn_loss, nn_loss_destroy);

impl Loss {
    /// `spec` is such as `"mse"` or `"cross_entropy(label_smoothing=0.1)"`.
    pub fn new(spec: &str) -> Result<Self> {
        let spec = Text::new(spec)?;
        Handle::new(|loss| unsafe { sys::nn_loss_create(spec.get(), loss) }).map(Self)
    }

    /// Multiplies each row's weight by that of its class.
    pub fn set_class_weights(&mut self, weights: &[f32]) -> Result<()> {
        let loss = self.0.get_mut();
        check(unsafe { sys::nn_loss_set_class_weights(loss, weights.as_ptr(), weights.len()) })
    }
}
