use std::path::Path;

use crate::error::{check, fetch_value};
use crate::handle::{Handle, destroyed_by};
use crate::text::{self, Text, Texts};
use crate::{Result, sys};

/// Whether a path is for a [`Table`], and not for [`Dataset::read`](crate::Dataset::read).
pub fn is_table(path: impl AsRef<Path>) -> bool {
    matches!(Text::path(path), Ok(path) if unsafe { sys::nn_path_is_table(path.get()) } != 0)
}

/// Named columns of raw values.
#[derive(Debug)]
pub struct Table(pub(crate) Handle<sys::nn_table>);
destroyed_by!(nn_table, nn_table_destroy);

impl Table {
    /// Reads a whole CSV or TSV file with the default settings.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = Text::path(path)?;
        Handle::new(|table| unsafe { sys::nn_table_read(path.get(), table) }).map(Self)
    }

    /// Makes a table with no columns yet.
    pub fn new(rows: usize) -> Result<Self> {
        Handle::new(|table| unsafe { sys::nn_table_create(rows, table) }).map(Self)
    }

    /// Adds a column in which NaN is missing.
    pub fn add_numbers(&mut self, name: &str, values: &[f64]) -> Result<()> {
        let (table, name) = (self.0.get_mut(), Text::new(name)?);
        check(unsafe {
            sys::nn_table_add_numbers(table, name.get(), values.as_ptr(), values.len(), 1)
        })
    }

    /// Adds a column that is read as a file's fields are, so that an empty text is missing.
    pub fn add_text(&mut self, name: &str, values: &[impl AsRef<str>]) -> Result<()> {
        let (table, name, values) = (self.0.get_mut(), Text::new(name)?, Texts::of(values)?);
        check(unsafe { sys::nn_table_add_text(table, name.get(), values.get(), values.len()) })
    }

    /// Sets "decimal" or "date_order".
    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let (key, value) = (Text::new(key)?, Text::new(value)?);
        check(unsafe { sys::nn_table_set(self.0.get_mut(), key.get(), value.get()) })
    }

    /// Copies the listed rows, so that an encoder can learn from the training rows alone.
    pub fn select(&self, rows: &[usize]) -> Result<Self> {
        Handle::new(|table| unsafe {
            sys::nn_table_select(self.0.get(), rows.as_ptr(), rows.len(), table)
        })
        .map(Self)
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        unsafe { sys::nn_table_rows(self.0.get()) }
    }

    /// The names of the columns.
    pub fn names(&self) -> Vec<String> {
        let table = self.0.get();
        unsafe {
            text::copy_each(sys::nn_table_columns(table), |i| sys::nn_table_column_name(table, i))
        }
    }

    /// The index of the column of that name, whatever its letter case.
    pub fn find(&self, name: &str) -> Result<usize> {
        let name = Text::new(name)?;
        fetch_value(|column| unsafe { sys::nn_table_find(self.0.get(), name.get(), column) })
    }

    /// The line of the file on which a row starts, from 1.
    pub fn line(&self, row: usize) -> Option<usize> {
        Some(unsafe { sys::nn_table_line(self.0.get(), row) }).filter(|&line| line > 0)
    }

    /// A field as it stood in the file, without quotes or padding.
    pub fn text(&self, row: usize, column: usize) -> Result<String> {
        text::fetch_text(|buffer, capacity, size| unsafe {
            sys::nn_table_get_text(self.0.get(), row, column, buffer, capacity, size)
        })
    }
}

/// A CSV or TSV file that is read with settings, or piece by piece.
#[derive(Debug)]
pub struct Reader(Result<Handle<sys::nn_reader>>);
destroyed_by!(nn_reader, nn_reader_destroy);

impl Reader {
    /// Opens a file, plain or gzipped. "-" is standard input.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = Text::path(path)?;
        let handle = Handle::new(|reader| unsafe { sys::nn_reader_create(path.get(), reader) })?;
        Ok(Self(Ok(handle)))
    }

    /// Sets "separator", "decimal", "encoding", "header" or another key, before the first read.
    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let (key, value) = (Text::new(key)?, Text::new(value)?);
        check(unsafe { sys::nn_reader_set(self.handle()?, key.get(), value.get()) })
    }

    /// The next `max_rows` rows, or all that are left if that is 0; `None` at the end of the file.
    /// After a failure, every call fails in the same way.
    pub fn read(&mut self, max_rows: usize) -> Result<Option<Table>> {
        let reader = self.handle()?;
        let table =
            Handle::optional(|result| unsafe { sys::nn_reader_read(reader, max_rows, result) });
        if let Err(error) = &table {
            // The library allows nothing more than destroying it.
            self.0 = Err(error.clone());
        }
        Ok(table?.map(Table))
    }

    fn handle(&mut self) -> Result<*mut sys::nn_reader> {
        self.0.as_mut().map(Handle::get_mut).map_err(|error| error.clone())
    }
}
