use crate::error::{fetch_value, fetch_values};
use crate::{Result, sys};

/// Seeded random numbers, for sampling and exploring. They are not for secrets. A clone repeats
/// them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Random(u64);

impl Random {
    /// Any number is a seed.
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// The seed of a generator that goes on from here.
    pub fn state(&self) -> u64 {
        self.0
    }

    /// From 0 to just below 1.
    pub fn uniform(&mut self) -> f64 {
        unsafe { sys::nn_random_uniform(&mut self.0) }
    }

    /// From 0 to `count - 1`, each as likely. A count of 0 gives 0.
    pub fn below(&mut self, count: usize) -> usize {
        unsafe { sys::nn_random_below(&mut self.0, count) }
    }

    /// The numbers from 0 to `count - 1` in a random order.
    pub fn order(&mut self, count: usize) -> Result<Vec<usize>> {
        fetch_values(count, 1, |order, count| unsafe {
            sys::nn_random_order(&mut self.0, order, count)
        })
    }

    /// Draws an index. A temperature of 1 follows the probabilities, and 0 takes the likeliest.
    pub fn draw(&mut self, probabilities: &[f32], temperature: f64) -> Result<usize> {
        let (values, count) = (probabilities.as_ptr(), probabilities.len());
        fetch_value(|index| unsafe {
            sys::nn_random_draw(&mut self.0, values, count, temperature, index)
        })
    }
}
