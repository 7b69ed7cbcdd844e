use std::fmt;

use crate::{sys, text};

/// The result of a call that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure, with a message of one line that names its cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// The library's statuses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A short buffer, an unknown name or index, or a handle of another model.
    Argument,
    /// A spec does not parse, or an option is unknown or out of range.
    Spec,
    /// Sizes that must agree do not.
    Shape,
    /// A bad value in the data, such as NaN or a wrong label.
    Data,
    /// Calls in the wrong order.
    State,
    /// The computation outgrew `f32`, as with too large a rate.
    Diverged,
    /// Out of memory.
    Memory,
    /// A size past a documented limit.
    Limit,
    /// A file cannot be read or written.
    Io,
    /// A file is damaged, or of another kind.
    Format,
    /// The metric asked for does not apply.
    Undefined,
    /// A status of a newer library.
    Other,
}

impl Error {
    /// Makes an error, such as one for a trainer's callback to return.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { kind, message }
    }

    /// What kind of failure it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    #[cold]
    fn last(status: sys::nn_status) -> Self {
        let kind = match status {
            sys::NN_ERROR_ARGUMENT => ErrorKind::Argument,
            sys::NN_ERROR_SPEC => ErrorKind::Spec,
            sys::NN_ERROR_SHAPE => ErrorKind::Shape,
            sys::NN_ERROR_DATA => ErrorKind::Data,
            sys::NN_ERROR_STATE => ErrorKind::State,
            sys::NN_ERROR_DIVERGED => ErrorKind::Diverged,
            sys::NN_ERROR_MEMORY => ErrorKind::Memory,
            sys::NN_ERROR_LIMIT => ErrorKind::Limit,
            sys::NN_ERROR_IO => ErrorKind::Io,
            sys::NN_ERROR_FORMAT => ErrorKind::Format,
            sys::NN_ERROR_UNDEFINED => ErrorKind::Undefined,
            _ => ErrorKind::Other,
        };
        Self::new(kind, unsafe { text::copy(sys::nn_last_error()) }.unwrap_or_default())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Takes the thread's message at once, before another call replaces it.
#[inline]
pub(crate) fn check(status: sys::nn_status) -> Result<()> {
    if status == sys::NN_OK { Ok(()) } else { Err(Error::last(status)) }
}

/// Fails unless two slices that a call reads with one count have the same length.
pub(crate) fn check_same_length(first: (&str, usize), second: (&str, usize)) -> Result<()> {
    let ((first_name, first_length), (second_name, second_length)) = (first, second);
    if first_length == second_length {
        return Ok(());
    }
    let message =
        format!("there are {first_length} {first_name} and {second_length} {second_name}");
    Err(Error::new(ErrorKind::Shape, message))
}

/// The value that a call writes through its last argument.
pub(crate) fn fetch_value<T: Default>(call: impl FnOnce(*mut T) -> sys::nn_status) -> Result<T> {
    let mut value = T::default();
    check(call(&mut value))?;
    Ok(value)
}

/// The `rows` x `columns` values that a call writes, given a buffer and its capacity.
pub(crate) fn fetch_values<T: Clone + Default>(
    rows: usize,
    columns: usize,
    call: impl FnOnce(*mut T, usize) -> sys::nn_status,
) -> Result<Vec<T>> {
    let count = rows.saturating_mul(columns);
    let mut values = Vec::new();
    values.try_reserve_exact(count).map_err(|_| {
        Error::new(ErrorKind::Memory, format!("out of memory for {rows} x {columns} values"))
    })?;
    values.resize(count, T::default());
    check(call(values.as_mut_ptr(), count))?;
    Ok(values)
}

/// The values of a call that returns their count when its buffer is NULL.
pub(crate) fn fetch_all_values<T: Clone + Default>(
    call: impl Fn(*mut T, usize, *mut usize) -> sys::nn_status,
) -> Result<Vec<T>> {
    let count = fetch_value(|count| call(std::ptr::null_mut(), 0, count))?;
    fetch_values(count, 1, |values, capacity| call(values, capacity, &mut 0))
}
