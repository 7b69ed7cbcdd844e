//! A model's weights and scaling.

use std::ptr;

use crate::error::{check, check_same_length, fetch_values};
use crate::text::{self, Text};
use crate::{Error, ErrorKind, Model, Result, sys};

/// One end of a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u32)]
#[non_exhaustive]
pub enum Side {
    /// The layers see (input - center) / spread, for each column.
    Inputs = sys::NN_SIDE_INPUTS,
    /// The caller sees center + spread * output, for each channel.
    Outputs = sys::NN_SIDE_OUTPUTS,
}

/// The scaling of one [`Side`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scaling {
    /// 0 without scaling.
    pub centers: Vec<f64>,
    /// 1 without scaling.
    pub spreads: Vec<f64>,
}

/// The range to which each input column is clipped before it is scaled.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct InputBounds {
    /// Negative infinity where there is no lower bound.
    pub lows: Vec<f64>,
    /// Infinity where there is no upper bound.
    pub highs: Vec<f64>,
}

impl Model {
    /// The names that PyTorch's `Sequential` would give, such as "0.weight".
    pub fn parameter_names(&self) -> Vec<String> {
        let model = self.0.get();
        unsafe {
            let count = sys::nn_model_parameters(model);
            text::copy_each(count, |index| sys::nn_model_parameter_name(model, index))
        }
    }

    /// A parameter's shape in PyTorch's layout.
    pub fn parameter_shape(&self, name: &str) -> Result<Vec<usize>> {
        self.parameter_values(name)?;
        let (model, name) = (self.0.get(), Text::new(name)?);
        let rank = unsafe { sys::nn_model_parameter_rank(model, name.get()) };
        let size = |axis| unsafe { sys::nn_model_parameter_size(model, name.get(), axis) };
        Ok((0..rank).map(size).collect())
    }

    fn parameter_values(&self, name: &str) -> Result<usize> {
        let text = Text::new(name)?;
        match unsafe { sys::nn_model_parameter_values(self.0.get(), text.get()) } {
            0 => {
                Err(Error::new(ErrorKind::Argument, format!("the model has no parameter {name:?}")))
            }
            values => Ok(values),
        }
    }

    /// A copy of a parameter.
    pub fn parameter(&self, name: &str) -> Result<Vec<f32>> {
        let (size, name) = (self.parameter_values(name)?, Text::new(name)?);
        fetch_values(size, 1, |values, capacity| unsafe {
            sys::nn_model_get_parameter(self.0.get(), name.get(), values, capacity)
        })
    }

    /// Replaces a parameter.
    pub fn set_parameter(&mut self, name: &str, values: &[f32]) -> Result<()> {
        let (model, name) = (self.0.get_mut(), Text::new(name)?);
        check(unsafe {
            sys::nn_model_set_parameter(model, name.get(), values.as_ptr(), values.len())
        })
    }

    /// Moves every parameter a `fraction` of the way to that of `source`, as for a target network.
    /// The two models need the same parameters and the same scaling.
    pub fn blend_parameters(&mut self, source: &Model, fraction: f64) -> Result<()> {
        check(unsafe { sys::nn_model_blend_parameters(self.0.get_mut(), source.0.get(), fraction) })
    }

    /// The scaling that training learnt, or that was set.
    pub fn scaling(&self, side: Side) -> Result<Scaling> {
        let count = match side {
            Side::Inputs => self.inputs(),
            Side::Outputs => self.channels(),
        };
        let (model, mut spreads) = (self.0.get(), vec![0.0; count]);
        let centers = fetch_values(count, 1, |centers, _| unsafe {
            sys::nn_model_get_scaling(model, side as _, centers, spreads.as_mut_ptr(), count)
        })?;
        Ok(Scaling { centers, spreads })
    }

    /// Replaces the scaling, such as by the normalisation that imported weights expect.
    pub fn set_scaling(&mut self, side: Side, centers: &[f64], spreads: &[f64]) -> Result<()> {
        let (model, count) = (self.0.get_mut(), centers.len());
        check_same_length(("centers", count), ("spreads", spreads.len()))?;
        check(unsafe {
            sys::nn_model_set_scaling(model, side as _, centers.as_ptr(), spreads.as_ptr(), count)
        })
    }

    /// The bounds that training set for the columns with outliers, or that were set.
    pub fn input_bounds(&self) -> Result<InputBounds> {
        let mut highs = vec![0.0; self.inputs()];
        let lows = fetch_values(highs.len(), 1, |lows, capacity| unsafe {
            sys::nn_model_get_input_bounds(self.0.get(), lows, highs.as_mut_ptr(), capacity)
        })?;
        Ok(InputBounds { lows, highs })
    }

    /// Replaces the bounds of every input column.
    pub fn set_input_bounds(&mut self, lows: &[f64], highs: &[f64]) -> Result<()> {
        let (model, count) = (self.0.get_mut(), lows.len());
        check_same_length(("lows", count), ("highs", highs.len()))?;
        check(unsafe {
            sys::nn_model_set_input_bounds(model, lows.as_ptr(), highs.as_ptr(), count)
        })
    }

    /// Removes all bounds, so that no input is clipped.
    pub fn clear_input_bounds(&mut self) -> Result<()> {
        let (count, model) = (self.inputs(), self.0.get_mut());
        check(unsafe { sys::nn_model_set_input_bounds(model, ptr::null(), ptr::null(), count) })
    }
}
