use std::path::Path;
use std::slice::from_raw_parts;

use crate::handle::{Handle, destroyed_by};
use crate::text::{self, Text};
use crate::{Result, sys};

/// The numbers or the text in one IDX, .npy or PNG file.
#[derive(Debug)]
pub struct Array(Handle<sys::nn_array>);
destroyed_by!(nn_array, nn_array_destroy);

/// An array's packed, row-major numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Numbers<'a> {
    /// Unsigned bytes, booleans and pixels.
    U8(&'a [u8]),
    /// Any others, if this type keeps every value.
    F32(&'a [f32]),
    /// The rest.
    F64(&'a [f64]),
}

impl Array {
    /// Reads a file, plain or gzipped.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = Text::path(path)?;
        Handle::new(|array| unsafe { sys::nn_array_read(path.get(), array) }).map(Self)
    }

    /// The size of the first axis.
    pub fn rows(&self) -> usize {
        unsafe { sys::nn_array_rows(self.0.get()) }
    }

    /// The product of the other sizes.
    pub fn columns(&self) -> usize {
        unsafe { sys::nn_array_columns(self.0.get()) }
    }

    /// The shape as the file gives it.
    pub fn shape(&self) -> Vec<usize> {
        let array = self.0.get();
        let axes = 0..unsafe { sys::nn_array_rank(array) };
        axes.map(|axis| unsafe { sys::nn_array_size(array, axis) }).collect()
    }

    /// `None` if the array holds text.
    pub fn numbers(&self) -> Option<Numbers<'_>> {
        let (count, mut element) = (self.rows() * self.columns(), 0);
        // SAFETY: the array owns that many values of that type, and never changes.
        unsafe {
            let values = sys::nn_array_numbers(self.0.get(), &mut element);
            match element {
                _ if values.is_null() => None,
                sys::NN_U8 => Some(Numbers::U8(from_raw_parts(values.cast(), count))),
                sys::NN_F32 => Some(Numbers::F32(from_raw_parts(values.cast(), count))),
                sys::NN_F64 => Some(Numbers::F64(from_raw_parts(values.cast(), count))),
                _ => None,
            }
        }
    }

    /// One element, or `None` if the array holds numbers.
    pub fn text(&self, row: usize, column: usize) -> Option<String> {
        unsafe { text::copy(sys::nn_array_text(self.0.get(), row, column)) }
    }
}
