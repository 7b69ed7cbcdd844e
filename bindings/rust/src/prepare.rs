use std::ptr;

use crate::handle::Handle;
use crate::{Dataset, Element, Matrix, Result, sys};

/// Which rows to hold out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Split {
    /// Those that this seed picks.
    Random(u64),
    /// The last ones.
    InOrder,
}

impl Dataset {
    /// Copies the rest of the rows, and then the `share` that is held out.
    pub fn split(&self, share: f64, how: Split) -> Result<(Self, Self)> {
        let (how, seed) = match how {
            Split::Random(seed) => (sys::NN_SPLIT_RANDOM, seed),
            Split::InOrder => (sys::NN_SPLIT_IN_ORDER, 0),
        };
        let mut held_out = ptr::null_mut();
        let rest = Handle::new(|rest| unsafe {
            sys::nn_dataset_split(self.0.get(), share, how, seed, rest, &mut held_out)
        })?;
        let held_out = Handle::new(|result| {
            unsafe { *result = held_out };
            sys::NN_OK
        })?;
        Ok((Self(rest), Self(held_out)))
    }

    /// Cuts a series, with a row for each step, into overlapping examples: `past` steps as the
    /// inputs, and the `ahead` steps after them as the targets.
    pub fn windows<'a, T: Element>(
        series: impl Into<Matrix<'a, T>>,
        past: usize,
        ahead: usize,
    ) -> Result<Self> {
        let (values, steps, channels, stride) = series.into().parts();
        Handle::new(|data| unsafe {
            sys::nn_dataset_from_series(
                values.cast(),
                T::TYPE,
                steps,
                channels,
                stride,
                past,
                ahead,
                data,
            )
        })
        .map(Self)
    }
}
