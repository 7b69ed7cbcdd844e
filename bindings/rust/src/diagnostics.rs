use std::fmt;

use crate::error::check;
use crate::handle::{Handle, destroyed_by};
use crate::{Result, sys, text};

/// What successful calls decided or detected that a user should know, such as a column that was
/// left out. The library prints nothing; `Display` gives one line for each entry.
pub struct Diagnostics(pub(crate) Handle<sys::nn_diagnostics>);
destroyed_by!(nn_diagnostics, nn_diagnostics_destroy);

/// One entry of [`Diagnostics`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// The stable name of its kind, such as "outlier_target". Later releases may add kinds.
    pub code: String,
    /// The name of the column that it concerns.
    pub column: Option<String>,
    /// The number of affected rows, or 0 where rows are not counted.
    pub row_count: usize,
    /// The whole entry as one line that is safe to print.
    pub message: String,
}

impl Diagnostics {
    /// Creates an empty list, for the methods whose name ends in `diagnostics_into`.
    pub fn new() -> Result<Self> {
        Handle::new(|list| unsafe { sys::nn_diagnostics_create(list) }).map(Self)
    }

    /// Creates a list with the entries that `add_entries` adds.
    pub(crate) fn collect(
        add_entries: impl FnOnce(*mut sys::nn_diagnostics) -> sys::nn_status,
    ) -> Result<Self> {
        let mut diagnostics = Self::new()?;
        check(add_entries(diagnostics.0.get_mut()))?;
        Ok(diagnostics)
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        unsafe { sys::nn_diagnostics_count(self.0.get()) }
    }

    /// Whether there is nothing to report.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Copies of the entries, in the order in which they were first added.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Diagnostic> {
        (0..self.len()).map(|index| unsafe {
            let list = self.0.get();
            Diagnostic {
                code: text::copy(sys::nn_diagnostics_code(list, index)).unwrap_or_default(),
                column: text::copy(sys::nn_diagnostics_column(list, index))
                    .filter(|name| !name.is_empty()),
                row_count: sys::nn_diagnostics_row_count(list, index),
                message: text::copy(sys::nn_diagnostics_message(list, index)).unwrap_or_default(),
            }
        })
    }
}

impl fmt::Debug for Diagnostics {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_list().entries(self.iter()).finish()
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().try_for_each(|diagnostic| writeln!(formatter, "{diagnostic}"))
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}
