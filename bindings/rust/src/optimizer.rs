use std::path::Path;

use crate::error::{check, fetch_all_values, fetch_value};
use crate::handle::{Handle, ModelId, destroyed_by};
use crate::text::Text;
use crate::{Context, Model, Result, sys};

/// An update rule, and its state for one model.
#[derive(Debug)]
pub struct Optimizer {
    handle: Handle<sys::nn_optimizer>,
    model: ModelId,
}
destroyed_by!(nn_optimizer, nn_optimizer_destroy);

impl Optimizer {
    /// `spec` is such as `"sgd(lr=0.1, momentum=0.9)"`.
    pub fn new(model: &mut Model, spec: &str) -> Result<Self> {
        let spec = Text::spec(spec)?;
        Self::create(model, |model, result| unsafe {
            sys::nn_optimizer_create(model, spec.get(), result)
        })
    }

    /// Restores what [`save`](Self::save) wrote, so that later steps are bit-identical. `model`
    /// needs parameters of the same names and shapes.
    pub fn load(model: &mut Model, path: impl AsRef<Path>) -> Result<Self> {
        let path = Text::path(path)?;
        Self::create(model, |model, result| unsafe {
            sys::nn_optimizer_load(model, path.get(), result)
        })
    }

    /// The same from memory.
    pub fn from_bytes(model: &mut Model, bytes: &[u8]) -> Result<Self> {
        Self::create(model, |model, result| unsafe {
            sys::nn_optimizer_load_memory(model, bytes.as_ptr().cast(), bytes.len(), result)
        })
    }

    fn create(
        model: &mut Model,
        create_handle: impl FnOnce(*mut sys::nn_model, *mut *mut sys::nn_optimizer) -> sys::nn_status,
    ) -> Result<Self> {
        let handle = Handle::new(|result| create_handle(model.0.get_mut(), result))?;
        Ok(Self { handle, model: ModelId::of(model) })
    }

    /// Writes the options, step count and moment estimates, but not the model's weights.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = Text::path(path)?;
        check(unsafe { sys::nn_optimizer_save(self.handle.get(), path.get()) })
    }

    /// The bytes that [`save`](Self::save) writes.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        fetch_all_values(|bytes: *mut u8, capacity, size| unsafe {
            sys::nn_optimizer_save_memory(self.handle.get(), bytes.cast(), capacity, size)
        })
    }

    /// Updates the model by the gradients that the context holds, and clears them.
    pub fn step(&mut self, model: &mut Model, context: &mut Context) -> Result<()> {
        self.model.check(model, "optimizer")?;
        check(unsafe { sys::nn_step(self.handle.get_mut(), context.with(model)?) })
    }

    /// Reads a numeric option, "step" (the steps taken) or "rate" (that of the next step).
    pub fn get(&self, key: &str) -> Result<f64> {
        let key = Text::new(key)?;
        fetch_value(|value| unsafe { sys::nn_optimizer_get(self.handle.get(), key.get(), value) })
    }

    /// Changes a numeric option, such as "lr".
    pub fn set(&mut self, key: &str, value: f64) -> Result<()> {
        let key = Text::new(key)?;
        check(unsafe { sys::nn_optimizer_set(self.handle.get_mut(), key.get(), value) })
    }
}
