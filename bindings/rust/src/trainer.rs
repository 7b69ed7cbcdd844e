use std::borrow::Borrow;
use std::ffi::{c_int, c_void};
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::{ptr, thread};

use crate::error::{check, fetch_all_values, fetch_value};
use crate::handle::{Handle, destroyed_by};
use crate::text::{self, Text};
use crate::{Dataset, Diagnostics, Metrics, Model, Result, sys};

/// A training run that can stop and resume. It keeps its data sets alive, and unchanged.
///
/// `M` is `&mut Model` after [`new`](Self::new), and `Model` after [`load`](Self::load).
#[derive(Debug)]
pub struct Trainer<M> {
    handle: Handle<sys::nn_trainer>,
    // Never lent mutably: a model that was swapped out would be trained with no borrow on it.
    model: M,
}
destroyed_by!(nn_trainer, nn_trainer_destroy);

/// Why a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stop {
    /// Every epoch was run.
    Epochs,
    /// The validation loss stopped falling.
    Early,
    /// The callback cancelled it. Another run goes on from there.
    Cancelled,
    /// A solver met its tolerance.
    Converged,
    /// A solver found no lower cost within the precision of `f32`.
    Stalled,
    /// A reason of a newer library.
    Other,
}

/// Why a callback is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Event {
    /// Some steps were taken. The option `progress_every` says how many.
    Steps,
    /// An epoch ended, and was validated.
    Epoch,
}

fn raw(data: Option<&Dataset>) -> *const sys::nn_dataset {
    data.map_or(ptr::null(), |data| data.0.get())
}

impl<'a> Trainer<&'a mut Model> {
    /// `options` is a list such as `"epochs=20, optimizer=adam(lr=1e-3)"`. With no `validation`
    /// set, the option of that name says what share of `data` to hold out.
    pub fn new(
        model: &'a mut Model,
        data: &Dataset,
        validation: Option<&Dataset>,
        options: &str,
    ) -> Result<Self> {
        let (data, validation, options) = (data.0.get(), raw(validation), Text::spec(options)?);
        let handle = Handle::new(|result| unsafe {
            sys::nn_trainer_create(model.0.get_mut(), data, validation, options.get(), result)
        })?;
        Ok(Self { handle, model })
    }
}

impl Trainer<Model> {
    /// Goes on from a checkpoint, bit for bit. The data must be the same.
    pub fn load(
        path: impl AsRef<Path>,
        data: &Dataset,
        validation: Option<&Dataset>,
        options: &str,
    ) -> Result<Self> {
        let (path, options) = (Text::path(path)?, Text::spec(options)?);
        let handle = Handle::new(|result| unsafe {
            sys::nn_trainer_load(path.get(), data.0.get(), raw(validation), options.get(), result)
        })?;
        Self::from_handle(handle)
    }

    /// Trains a copy of `model` without a random fifth of the rows, which
    /// [`evaluate`](Self::evaluate) then scores. That estimates how `model` will do once it is
    /// trained on all of `data` with `options`.
    pub fn create_holdout(model: &Model, data: &Dataset, options: &str) -> Result<Self> {
        let options = Text::spec(options)?;
        Self::from_handle(Handle::new(|result| unsafe {
            sys::nn_trainer_create_holdout(model.0.get(), data.0.get(), options.get(), result)
        })?)
    }

    fn from_handle(handle: Handle<sys::nn_trainer>) -> Result<Self> {
        let model =
            Handle::new(|model| unsafe { sys::nn_trainer_share_model(handle.get(), model) })?;
        Ok(Self { handle, model: Model(model) })
    }

    /// Ends the trainer, and gives its model.
    pub fn into_model(self) -> Model {
        self.model
    }
}

impl<M: Borrow<Model>> Trainer<M> {
    /// Trains to the last epoch or an early stop. With validation, the best epoch's weights stay.
    pub fn run(&mut self) -> Result<Stop> {
        self.run_with(|_| Ok(()))
    }

    /// The same, with a callback. If it fails or panics, the run stops as if cancelled, and then
    /// the error or the panic goes on from this call.
    pub fn run_with(
        &mut self,
        mut callback: impl FnMut(&mut Progress<'_>) -> Result<()>,
    ) -> Result<Stop> {
        let trainer = self.handle.get_mut();
        let model = self.model.borrow();
        let mut run = Run { callback: &mut callback, model, result: Ok(Ok(())) };
        let user = (&raw mut run).cast();
        let status = check(unsafe { sys::nn_trainer_run(trainer, Some(report), user) });
        run.result.unwrap_or_else(|payload| panic::resume_unwind(payload))?;
        status?;
        Ok(match unsafe { sys::nn_trainer_stop_reason(trainer) } {
            sys::NN_STOP_EPOCHS => Stop::Epochs,
            sys::NN_STOP_EARLY => Stop::Early,
            sys::NN_STOP_CANCELLED => Stop::Cancelled,
            sys::NN_STOP_CONVERGED => Stop::Converged,
            sys::NN_STOP_STALLED => Stop::Stalled,
            _ => Stop::Other,
        })
    }

    /// The model's metrics on the validation set or the held-out rows.
    pub fn evaluate(&self, options: &str) -> Result<Metrics> {
        let options = Text::spec(options)?;
        Metrics::create(self.model(), |result| unsafe {
            sys::nn_trainer_evaluate(self.handle.get(), options.get(), result)
        })
    }

    /// The model as it now stands.
    pub fn model(&self) -> &Model {
        self.model.borrow()
    }

    /// A value such as "epoch", "loss" or "validation_loss", or an option of the optimizer.
    pub fn get(&self, key: &str) -> Result<f64> {
        get(self.handle.get(), key)
    }

    /// Changes a numeric option of the optimizer.
    pub fn set(&mut self, key: &str, value: f64) -> Result<()> {
        set(self.handle.get_mut(), key, value)
    }

    /// Writes a checkpoint.
    pub fn save(&mut self, path: impl AsRef<Path>) -> Result<()> {
        save(self.handle.get_mut(), path.as_ref())
    }

    /// The options in force, every one spelled out.
    pub fn options(&self) -> String {
        unsafe { text::copy(sys::nn_trainer_options(self.handle.get())) }.unwrap_or_default()
    }

    /// What the trainer did to its data, such as clipping outliers.
    pub fn diagnostics(&self) -> Result<Diagnostics> {
        let trainer = self.handle.get();
        Diagnostics::collect(|list| unsafe { sys::nn_trainer_get_diagnostics(trainer, list) })
    }

    /// The rows that the option `validation` held out.
    pub fn held_out(&self) -> Result<Vec<usize>> {
        fetch_all_values(|rows, capacity, count| unsafe {
            sys::nn_trainer_get_held_out(self.handle.get(), rows, capacity, count)
        })
    }
}

/// A trainer as its callback sees it, paused between two steps.
#[derive(Debug)]
pub struct Progress<'a> {
    trainer: *mut sys::nn_trainer,
    model: &'a Model,
    event: Event,
    cancelled: bool,
}

impl Progress<'_> {
    /// What has just happened.
    pub fn event(&self) -> Event {
        self.event
    }

    /// The model, for the length of this call.
    pub fn model(&self) -> &Model {
        self.model
    }

    /// As [`Trainer::get`].
    pub fn get(&self, key: &str) -> Result<f64> {
        get(self.trainer, key)
    }

    /// As [`Trainer::set`].
    pub fn set(&mut self, key: &str, value: f64) -> Result<()> {
        set(self.trainer, key, value)
    }

    /// As [`Trainer::save`].
    pub fn save(&mut self, path: impl AsRef<Path>) -> Result<()> {
        save(self.trainer, path.as_ref())
    }

    /// Ends the run when the callback returns.
    pub fn cancel(&mut self) {
        self.cancelled = true;
    }
}

fn get(trainer: *const sys::nn_trainer, key: &str) -> Result<f64> {
    let key = Text::new(key)?;
    fetch_value(|value| unsafe { sys::nn_trainer_get(trainer, key.get(), value) })
}

fn set(trainer: *mut sys::nn_trainer, key: &str, value: f64) -> Result<()> {
    let key = Text::new(key)?;
    check(unsafe { sys::nn_trainer_set(trainer, key.get(), value) })
}

fn save(trainer: *mut sys::nn_trainer, path: &Path) -> Result<()> {
    let path = Text::path(path)?;
    check(unsafe { sys::nn_trainer_save(trainer, path.get()) })
}

struct Run<'a> {
    callback: &'a mut dyn FnMut(&mut Progress<'_>) -> Result<()>,
    model: &'a Model,
    result: thread::Result<Result<()>>,
}

impl Run<'_> {
    fn is_ok(&self) -> bool {
        matches!(self.result, Ok(Ok(())))
    }
}

/// No panic may unwind through the library, so one waits in the run until the library returns.
unsafe extern "C" fn report(
    trainer: *mut sys::nn_trainer,
    event: sys::nn_event,
    user: *mut c_void,
) -> c_int {
    let run = unsafe { &mut *user.cast::<Run<'_>>() };
    let event = match event {
        sys::NN_EVENT_STEPS => Event::Steps,
        sys::NN_EVENT_EPOCH => Event::Epoch,
        _ => return 0,
    };
    let mut progress = Progress { trainer, model: run.model, event, cancelled: false };
    if run.is_ok() {
        run.result = panic::catch_unwind(AssertUnwindSafe(|| (run.callback)(&mut progress)));
    }
    c_int::from(progress.cancelled || !run.is_ok())
}
