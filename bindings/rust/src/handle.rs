//! Owning pointers, and the three rules on which the crate's `unsafe` blocks rest.
//!
//! 1. A call that takes a handle as const gets it from `&self`, and any other from `&mut self`.
//! 2. Contexts, optimizers and trainers point to a model inside the library. A call that reaches
//!    the model that way also borrows the one `Model` that owns it, and [`ModelId`] checks that it is
//!    that one. Destroying them only counts a reference down, atomically.
//! 3. An array goes with the length of its slice, or with the sizes of a checked `Matrix`.

use std::fmt;
use std::ptr::{self, NonNull};

use crate::error::check;
use crate::{Error, ErrorKind, Model, Result, sys};

pub(crate) trait Destroy {
    const DESTROY: unsafe extern "C" fn(*mut Self);
}

macro_rules! destroyed_by {
    ($handle:ident, $destroy:ident) => {
        impl crate::handle::Destroy for crate::sys::$handle {
            const DESTROY: unsafe extern "C" fn(*mut Self) = crate::sys::$destroy;
        }
    };
}
pub(crate) use destroyed_by;

pub(crate) struct Handle<T: Destroy>(NonNull<T>);

// SAFETY: no handle belongs to a thread, and threads may share one in calls that take it as const.
unsafe impl<T: Destroy> Send for Handle<T> {}
unsafe impl<T: Destroy> Sync for Handle<T> {}

impl<T: Destroy> Handle<T> {
    /// Owns what `create` writes through its argument, if it writes anything.
    pub(crate) fn optional(
        create: impl FnOnce(*mut *mut T) -> sys::nn_status,
    ) -> Result<Option<Self>> {
        let mut result = ptr::null_mut();
        check(create(&mut result))?;
        Ok(NonNull::new(result).map(Self))
    }

    pub(crate) fn new(create: impl FnOnce(*mut *mut T) -> sys::nn_status) -> Result<Self> {
        Ok(Self::optional(create)?.expect("a call that succeeds makes its handle"))
    }

    pub(crate) fn get(&self) -> *const T {
        self.0.as_ptr()
    }

    pub(crate) fn get_mut(&mut self) -> *mut T {
        self.0.as_ptr()
    }
}

impl<T: Destroy> Drop for Handle<T> {
    fn drop(&mut self) {
        unsafe { T::DESTROY(self.get_mut()) }
    }
}

impl<T: Destroy> fmt::Debug for Handle<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// The address of the model that a handle keeps alive, which no other model can have meanwhile.
#[derive(Debug)]
pub(crate) struct ModelId(usize);

impl ModelId {
    pub(crate) fn of(model: &Model) -> Self {
        Self(model.0.get() as usize)
    }

    #[inline]
    pub(crate) fn check(&self, model: &Model, name: &str) -> Result<()> {
        if self.0 == Self::of(model).0 {
            return Ok(());
        }
        Err(Error::new(ErrorKind::Argument, format!("the {name} was made for another model")))
    }
}
