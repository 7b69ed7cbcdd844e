use std::ffi::c_void;

use crate::error::{check, fetch_values};
use crate::handle::{Handle, destroyed_by};
use crate::text::{self, Texts};
use crate::{Element, Matrix, Result, sys};

/// Rows of inputs, with class labels or numeric targets. Setters copy their slices, and fail while
/// a trainer uses the data set.
#[derive(Debug)]
pub struct Dataset(pub(crate) Handle<sys::nn_dataset>);
destroyed_by!(nn_dataset, nn_dataset_destroy);

unsafe extern "C" fn release<T>(owner: *mut c_void) {
    drop(unsafe { Box::from_raw(owner.cast::<Vec<T>>()) });
}

impl Dataset {
    /// Copies the inputs, which keep their type.
    pub fn new<'a, T: Element>(inputs: impl Into<Matrix<'a, T>>) -> Result<Self> {
        let (values, rows, columns, stride) = inputs.into().parts();
        Handle::new(|data| unsafe {
            sys::nn_dataset_create(values.cast(), T::TYPE, rows, columns, stride, data)
        })
        .map(Self)
    }

    /// Takes over packed rows of `columns` values, with no copy.
    pub fn from_vec<T: Element>(inputs: Vec<T>, columns: usize) -> Result<Self> {
        let rows = Matrix::new(&inputs, columns)?.rows();
        let owner = Box::into_raw(Box::new(inputs));
        // SAFETY: nothing else reaches the vector until the library releases it, which it does
        // unless this call fails.
        let result = Handle::new(|data| unsafe {
            let (values, release) = ((*owner).as_ptr().cast(), Some(release::<T> as _));
            sys::nn_dataset_wrap(
                values,
                T::TYPE,
                rows,
                columns,
                columns,
                release,
                owner.cast(),
                data,
            )
        });
        if result.is_err() {
            unsafe { release::<T>(owner.cast()) };
        }
        result.map(Self)
    }

    /// Copies the listed rows, with all that is set for them.
    pub fn select(&self, rows: &[usize]) -> Result<Self> {
        Handle::new(|data| unsafe {
            sys::nn_dataset_select(self.0.get(), rows.as_ptr(), rows.len(), data)
        })
        .map(Self)
    }

    /// One class index for each row, from 0.
    pub fn set_labels(&mut self, labels: &[i32]) -> Result<()> {
        check(unsafe {
            sys::nn_dataset_set_labels(self.0.get_mut(), labels.as_ptr(), labels.len())
        })
    }

    /// One class for each row. The distinct numbers, in rising order, name the classes.
    pub fn set_label_numbers(&mut self, labels: &[f64]) -> Result<()> {
        let data = self.0.get_mut();
        check(unsafe { sys::nn_dataset_set_label_numbers(data, labels.as_ptr(), labels.len()) })
    }

    /// One class for each row. The distinct texts, in byte order, name the classes.
    pub fn set_label_names(&mut self, labels: &[impl AsRef<str>]) -> Result<()> {
        let (data, labels) = (self.0.get_mut(), Texts::of(labels)?);
        check(unsafe { sys::nn_dataset_set_label_names(data, labels.get(), labels.len()) })
    }

    /// One class index for each of the `positions` of a row's output. A label of -1 is left out.
    pub fn set_position_labels(&mut self, labels: &[i32], positions: usize) -> Result<()> {
        let (data, rows) = (self.0.get_mut(), Matrix::new(labels, positions)?.rows());
        check(unsafe {
            sys::nn_dataset_set_position_labels(data, labels.as_ptr(), rows, positions)
        })
    }

    /// Numbers to predict or, for a model that ends in softmax or sigmoid, probabilities.
    pub fn set_targets<'a, T: Element>(&mut self, targets: impl Into<Matrix<'a, T>>) -> Result<()> {
        let (values, rows, columns, stride) = targets.into().parts();
        let data = self.0.get_mut();
        check(unsafe {
            sys::nn_dataset_set_targets(data, values.cast(), T::TYPE, rows, columns, stride)
        })
    }

    /// How much each row counts: weight 2 is the row twice.
    pub fn set_row_weights(&mut self, weights: &[f32]) -> Result<()> {
        let data = self.0.get_mut();
        check(unsafe { sys::nn_dataset_set_row_weights(data, weights.as_ptr(), weights.len()) })
    }

    /// How much the rows of each class count in training.
    pub fn set_class_weights(&mut self, weights: &[f32]) -> Result<()> {
        let data = self.0.get_mut();
        check(unsafe { sys::nn_dataset_set_class_weights(data, weights.as_ptr(), weights.len()) })
    }

    /// How many of each sequence's steps are not padding.
    pub fn set_lengths(&mut self, lengths: &[usize]) -> Result<()> {
        let data = self.0.get_mut();
        check(unsafe { sys::nn_dataset_set_lengths(data, lengths.as_ptr(), lengths.len()) })
    }

    /// What a row is, such as an image's height, width and channels.
    pub fn set_shape(&mut self, sizes: &[usize]) -> Result<()> {
        check(unsafe { sys::nn_dataset_set_shape(self.0.get_mut(), sizes.as_ptr(), sizes.len()) })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        unsafe { sys::nn_dataset_rows(self.0.get()) }
    }

    /// The number of inputs in a row.
    pub fn columns(&self) -> usize {
        unsafe { sys::nn_dataset_columns(self.0.get()) }
    }

    /// The number of labels in a row: 1 unless they are set by position, and 0 without labels.
    pub fn positions(&self) -> usize {
        unsafe { sys::nn_dataset_positions(self.0.get()) }
    }

    /// The number of targets in a row, or 0 without targets.
    pub fn target_columns(&self) -> usize {
        unsafe { sys::nn_dataset_targets(self.0.get()) }
    }

    /// The shape of a row.
    pub fn shape(&self) -> Vec<usize> {
        let data = self.0.get();
        let axes = 0..unsafe { sys::nn_dataset_rank(data) };
        axes.map(|axis| unsafe { sys::nn_dataset_size(data, axis) }).collect()
    }

    /// The classes, of which there are none without labels.
    pub fn class_names(&self) -> Vec<String> {
        let data = self.0.get();
        unsafe {
            text::copy_each(sys::nn_dataset_classes(data), |i| sys::nn_dataset_class_name(data, i))
        }
    }

    /// A copy of the inputs, packed.
    pub fn inputs(&self) -> Result<Vec<f64>> {
        fetch_values(self.rows(), self.columns(), |values, capacity| unsafe {
            sys::nn_dataset_get_inputs(self.0.get(), 0, self.rows(), values, capacity)
        })
    }

    /// A copy of the targets, packed.
    pub fn targets(&self) -> Result<Vec<f64>> {
        fetch_values(self.rows(), self.target_columns(), |values, capacity| unsafe {
            sys::nn_dataset_get_targets(self.0.get(), 0, self.rows(), values, capacity)
        })
    }

    /// The index of each row's class, or of each position's, packed.
    pub fn labels(&self) -> Result<Vec<i32>> {
        fetch_values(self.rows(), self.positions(), |values, capacity| unsafe {
            sys::nn_dataset_get_labels(self.0.get(), 0, self.rows(), values, capacity)
        })
    }
}
