use std::slice;

use crate::{Error, ErrorKind, Result, sys};

pub(crate) mod sealed {
    pub trait Typed {
        #[doc(hidden)]
        const TYPE: crate::sys::nn_type;
    }
}

/// What a data set can hold: `u8`, `f32` or `f64`.
pub trait Element: sealed::Typed + Copy + Send + Sync + 'static {}
impl Element for u8 {}
impl Element for f32 {}
impl Element for f64 {}

macro_rules! element {
    ($element:ty, $constant:ident) => {
        impl sealed::Typed for $element {
            const TYPE: sys::nn_type = sys::$constant;
        }
    };
}
element!(u8, NN_U8);
element!(f32, NN_F32);
element!(f64, NN_F64);
element!(i32, NN_I32);
element!(i64, NN_I64);

/// A slice seen as rows, one for each example. Nested arrays, such as `&[[1.0, 2.0], [3.0, 4.0]]`,
/// convert to it by themselves.
#[derive(Clone, Copy, Debug)]
pub struct Matrix<'a, T = f32> {
    values: &'a [T],
    rows: usize,
    columns: usize,
    stride: usize,
}

impl<'a, T> Matrix<'a, T> {
    /// Packed rows of `columns` values.
    pub fn new(values: &'a [T], columns: usize) -> Result<Self> {
        if values.len().checked_rem(columns) != Some(0) {
            let message = format!("{} values do not make rows of {columns}", values.len());
            return Err(Error::new(ErrorKind::Shape, message));
        }
        Ok(Self::packed(values, values.len() / columns, columns))
    }

    /// One row.
    pub fn row(values: &'a [T]) -> Self {
        Self::packed(values, 1, values.len())
    }

    /// Rows that start `stride` values apart.
    pub fn strided(values: &'a [T], rows: usize, columns: usize, stride: usize) -> Result<Self> {
        let end = rows.saturating_sub(1).saturating_mul(stride).saturating_add(columns);
        if stride < columns || end > values.len() {
            let message = format!(
                "{} values do not hold {rows} rows of {columns} at a stride of {stride}",
                values.len()
            );
            return Err(Error::new(ErrorKind::Shape, message));
        }
        Ok(Self { values, rows, columns, stride })
    }

    fn packed(values: &'a [T], rows: usize, columns: usize) -> Self {
        Self { values, rows, columns, stride: columns }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of values in a row.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The start, the rows, the columns and the stride, which stay within the slice.
    pub(crate) fn parts(&self) -> (*const T, usize, usize, usize) {
        (self.values.as_ptr(), self.rows, self.columns, self.stride)
    }
}

impl<'a, T: Element, const COLUMNS: usize> From<&'a [[T; COLUMNS]]> for Matrix<'a, T> {
    fn from(rows: &'a [[T; COLUMNS]]) -> Self {
        // SAFETY: arrays have no padding, and these values already lie in memory.
        let values = unsafe { slice::from_raw_parts(rows.as_ptr().cast(), rows.len() * COLUMNS) };
        Self::packed(values, rows.len(), COLUMNS)
    }
}

impl<'a, T: Element, const ROWS: usize, const COLUMNS: usize> From<&'a [[T; COLUMNS]; ROWS]>
    for Matrix<'a, T>
{
    fn from(rows: &'a [[T; COLUMNS]; ROWS]) -> Self {
        rows.as_slice().into()
    }
}

impl<'a, T: Element, const COLUMNS: usize> From<&'a Vec<[T; COLUMNS]>> for Matrix<'a, T> {
    fn from(rows: &'a Vec<[T; COLUMNS]>) -> Self {
        rows.as_slice().into()
    }
}
