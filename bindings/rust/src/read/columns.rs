//! Typed columns, which encode as the same values in a CSV file do.

use std::ffi::c_char;
use std::ptr;

use super::Table;
use crate::error::{check, check_same_length};
use crate::text::{Text, Texts};
use crate::{Result, sys};

/// The unit of timestamps and durations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u32)]
#[non_exhaustive]
pub enum TimeUnit {
    /// 86,400 seconds.
    Days = sys::NN_TIME_DAYS,
    /// Whole seconds.
    Seconds = sys::NN_TIME_SECONDS,
    /// 10⁻³ seconds.
    Milliseconds = sys::NN_TIME_MILLISECONDS,
    /// 10⁻⁶ seconds.
    Microseconds = sys::NN_TIME_MICROSECONDS,
    /// 10⁻⁹ seconds.
    Nanoseconds = sys::NN_TIME_NANOSECONDS,
}

/// Typed columns. `missing`, where given, has one flag for each row, which is true where the value
/// is missing. A failed call leaves the table unchanged.
impl Table {
    /// Adds integers. As categories, ids and classes they keep every digit.
    pub fn add_integers(
        &mut self,
        name: &str,
        values: &[i64],
        missing: Option<&[bool]>,
    ) -> Result<()> {
        self.add_column(name, values.len(), missing, |table, name, missing| unsafe {
            sys::nn_table_add_integers(table, name, values.as_ptr(), missing, values.len())
        })
    }

    /// The same for unsigned integers.
    pub fn add_unsigned_integers(
        &mut self,
        name: &str,
        values: &[u64],
        missing: Option<&[bool]>,
    ) -> Result<()> {
        self.add_column(name, values.len(), missing, |table, name, missing| unsafe {
            sys::nn_table_add_unsigned_integers(table, name, values.as_ptr(), missing, values.len())
        })
    }

    /// Adds booleans. As classes they are named "false" and "true".
    pub fn add_booleans(
        &mut self,
        name: &str,
        values: &[bool],
        missing: Option<&[bool]>,
    ) -> Result<()> {
        self.add_column(name, values.len(), missing, |table, name, missing| unsafe {
            sys::nn_table_add_booleans(table, name, values.as_ptr().cast(), missing, values.len())
        })
    }

    /// Adds timestamps, which count `unit` since 1970-01-01 00:00 UTC.
    pub fn add_timestamps(
        &mut self,
        name: &str,
        values: &[i64],
        unit: TimeUnit,
        missing: Option<&[bool]>,
    ) -> Result<()> {
        let row_count = values.len();
        self.add_column(name, row_count, missing, |table, name, missing| unsafe {
            sys::nn_table_add_timestamps(
                table,
                name,
                values.as_ptr(),
                unit as _,
                missing,
                row_count,
            )
        })
    }

    /// Adds durations, which encode as numbers of seconds.
    pub fn add_durations(
        &mut self,
        name: &str,
        values: &[i64],
        unit: TimeUnit,
        missing: Option<&[bool]>,
    ) -> Result<()> {
        let row_count = values.len();
        self.add_column(name, row_count, missing, |table, name, missing| unsafe {
            sys::nn_table_add_durations(table, name, values.as_ptr(), unit as _, missing, row_count)
        })
    }

    /// Adds a column whose row `i` is `dictionary[codes[i]]`. A negative code is missing.
    pub fn add_categories(
        &mut self,
        name: &str,
        codes: &[i32],
        dictionary: &[impl AsRef<str>],
    ) -> Result<()> {
        let (row_count, entries) = (codes.len(), Texts::of(dictionary)?);
        self.add_column(name, row_count, None, |table, name, _| unsafe {
            let (codes, entry_count) = (codes.as_ptr(), entries.len());
            sys::nn_table_add_categories(table, name, codes, row_count, entries.get(), entry_count)
        })
    }

    /// Adds text in Arrow's large string layout: row `i` is `bytes[offsets[i]..offsets[i + 1]]`.
    pub fn add_strings(
        &mut self,
        name: &str,
        bytes: &[u8],
        offsets: &[i64],
        missing: Option<&[bool]>,
    ) -> Result<()> {
        // Arrow allows a column of no rows to have no offsets. The library always reads one.
        let offsets = if offsets.is_empty() { &[0] } else { offsets };
        let (byte_count, row_count) = (bytes.len(), offsets.len() - 1);
        self.add_column(name, row_count, missing, |table, name, missing| unsafe {
            let (bytes, offsets) = (bytes.as_ptr().cast(), offsets.as_ptr());
            sys::nn_table_add_strings(table, name, bytes, byte_count, offsets, missing, row_count)
        })
    }

    /// Calls `add` with the table, the name and a mask that is NULL or has `row_count` bytes.
    fn add_column(
        &mut self,
        name: &str,
        row_count: usize,
        missing: Option<&[bool]>,
        add: impl FnOnce(*mut sys::nn_table, *const c_char, *const u8) -> sys::nn_status,
    ) -> Result<()> {
        if let Some(flags) = missing {
            check_same_length(("values", row_count), ("flags in `missing`", flags.len()))?;
        }
        let (name, mask) = (Text::new(name)?, missing.map_or(ptr::null(), <[bool]>::as_ptr));
        check(add(self.0.get_mut(), name.get(), mask.cast()))
    }
}
