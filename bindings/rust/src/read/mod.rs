//! Data files, tables of raw values, and the encoders that turn them into a model's inputs.

mod array;
mod columns;
mod encoder;
mod table;
mod vocabulary;

pub use array::{Array, Numbers};
pub use columns::TimeUnit;
pub use encoder::{Column, Encode, Encoder, Unusual};
pub use table::{Reader, Table, is_table};
pub use vocabulary::{TextLabels, Unit, Vocabulary};

use std::path::Path;

use crate::handle::Handle;
use crate::text::{Text, Texts};
use crate::{Dataset, Result, sys};

/// What the labels in a file stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u32)]
#[non_exhaustive]
pub enum Goal {
    /// Classes if they are text, one-hot rows, or a few whole numbers that repeat.
    Auto = sys::NN_GOAL_AUTO,
    /// Classes, or their probabilities.
    Classify = sys::NN_GOAL_CLASSIFY,
    /// Numbers to predict.
    Regress = sys::NN_GOAL_REGRESS,
    /// A class index, or -1 for none, for each position of a model's output.
    Positions = sys::NN_GOAL_POSITIONS,
}

impl Dataset {
    /// Reads an IDX, .npy or PNG file with no labels, or a directory with a directory of PNG files for
    /// each class.
    pub fn read(inputs: impl AsRef<Path>) -> Result<Self> {
        Self::read_files(inputs.as_ref(), None, Goal::Auto)
    }

    /// Reads a file of inputs, and a file with a label for each row.
    pub fn read_labelled(
        inputs: impl AsRef<Path>,
        labels: impl AsRef<Path>,
        goal: Goal,
    ) -> Result<Self> {
        Self::read_files(inputs.as_ref(), Some(labels.as_ref()), goal)
    }

    /// Makes a row of grey pixels from each PNG file.
    pub fn read_images(paths: &[impl AsRef<Path>]) -> Result<Self> {
        let paths = Texts::new(paths.iter().map(Text::path))?;
        Handle::new(|data| unsafe { sys::nn_dataset_read_images(paths.get(), paths.len(), data) })
            .map(Self)
    }

    fn read_files(inputs: &Path, labels: Option<&Path>, goal: Goal) -> Result<Self> {
        let inputs = Text::path(inputs)?;
        let labels = labels.map_or(Ok(Text::NULL), Text::path)?;
        Handle::new(|data| unsafe {
            sys::nn_dataset_read(inputs.get(), labels.get(), goal as _, data)
        })
        .map(Self)
    }
}
