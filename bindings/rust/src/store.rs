//! Model files.

use std::path::Path;

use crate::error::{check, fetch_all_values};
use crate::handle::Handle;
use crate::text::{Text, fetch_text};
use crate::{Model, Result, sys};

impl Model {
    /// Writes a safetensors file with a checksum. A failure leaves an older file whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = Text::path(path)?;
        check(unsafe { sys::nn_model_save(self.0.get(), path.get()) })
    }

    /// The bytes that [`save`](Self::save) writes.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        fetch_all_values(|bytes: *mut u8, capacity, size| unsafe {
            sys::nn_model_save_memory(self.0.get(), bytes.cast(), capacity, size)
        })
    }

    /// Reads a model file, or the model in a checkpoint.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = Text::path(path)?;
        Handle::new(|model| unsafe { sys::nn_model_load(path.get(), model) }).map(Self)
    }

    /// As [`describe`](Self::describe), for a model file whose weights are not loaded.
    pub fn describe_file(path: impl AsRef<Path>) -> Result<String> {
        let path = Text::path(path)?;
        fetch_text(|buffer, capacity, size| unsafe {
            sys::nn_model_describe_file(path.get(), buffer, capacity, size)
        })
    }

    /// As [`load`](Self::load) from memory, such as `include_bytes!`.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Handle::new(|model| unsafe {
            sys::nn_model_load_memory(bytes.as_ptr().cast(), bytes.len(), model)
        })
        .map(Self)
    }

    /// Makes a model from a spec and the state dict of a PyTorch `Sequential`, as safetensors.
    pub fn import(path: impl AsRef<Path>, spec: &str) -> Result<Self> {
        let (spec, path) = (Text::new(spec)?, Text::path(path)?);
        Handle::new(|model| unsafe { sys::nn_model_import(path.get(), spec.get(), model) })
            .map(Self)
    }

    /// The same from memory.
    pub fn import_bytes(bytes: &[u8], spec: &str) -> Result<Self> {
        let spec = Text::new(spec)?;
        Handle::new(|model| unsafe {
            sys::nn_model_import_memory(bytes.as_ptr().cast(), bytes.len(), spec.get(), model)
        })
        .map(Self)
    }
}
