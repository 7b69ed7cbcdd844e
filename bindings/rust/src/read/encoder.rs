use std::mem::ManuallyDrop;

use super::Table;
use crate::error::{check, fetch_all_values, fetch_values};
use crate::handle::{Handle, destroyed_by};
use crate::text::{self, Text, Texts};
use crate::{Dataset, Diagnostics, Error, ErrorKind, Model, Result, sys};

/// How each column of a table becomes inputs or targets. A model that is trained on its data sets
/// keeps the encoding, in its file too.
#[derive(Debug)]
pub struct Encoder(Handle<sys::nn_encoder>);
destroyed_by!(nn_encoder, nn_encoder_destroy);

/// What goes into a data set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u32)]
#[non_exhaustive]
pub enum Encode {
    /// One row for each of the table's. The targets' columns need not be there.
    InputsOnly = sys::NN_ENCODE_INPUTS_ONLY,
    /// With labels or targets, and weights. Rows with no target or a weight of 0 are skipped.
    WithTargets = sys::NN_ENCODE_WITH_TARGETS,
}

/// What was learnt of a column of the training table.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Column {
    /// Its name in the table.
    pub name: String,
    /// Such as "number", "category" or "target".
    pub role: String,
    /// One line on what was made of it, or why it was left out.
    pub summary: String,
    /// The indices of its inputs.
    pub inputs: Vec<usize>,
    /// How many values of a category or id the encoder knows.
    pub categories: usize,
}

/// How many of a table's values are unlike the training table's, for each [`Column`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unusual {
    /// Numbers and dates far outside the training range.
    pub far_out: Vec<usize>,
    /// Categories that training never saw.
    pub unseen: Vec<usize>,
}

fn record(fields: &[(impl AsRef<str>, impl AsRef<str>)]) -> Result<(Texts, Texts)> {
    let names = Texts::new(fields.iter().map(|field| Text::new(field.0.as_ref())))?;
    let values = Texts::new(fields.iter().map(|field| Text::new(field.1.as_ref())))?;
    Ok((names, values))
}

impl Encoder {
    /// Makes an encoder that has yet to learn.
    pub fn new() -> Result<Self> {
        Handle::new(|encoder| unsafe { sys::nn_encoder_create(encoder) }).map(Self)
    }

    /// Rebuilds the encoder that a model was trained with.
    pub fn from_model(model: &Model) -> Result<Self> {
        Handle::new(|result| unsafe { sys::nn_encoder_from_model(model.0.get(), result) }).map(Self)
    }

    /// Sets "task", "missing", "match" or another key that table.h lists, before learning.
    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let (key, value) = (Text::new(key)?, Text::new(value)?);
        check(unsafe { sys::nn_encoder_set(self.0.get_mut(), key.get(), value.get()) })
    }

    /// Gives a column a role such as "target", "category" or "ignore", before learning.
    pub fn set_role(&mut self, column: &str, role: &str) -> Result<()> {
        let (column, role) = (Text::new(column)?, Text::new(role)?);
        check(unsafe { sys::nn_encoder_set_role(self.0.get_mut(), column.get(), role.get()) })
    }

    /// Learns, once, from the rows that have all their targets.
    pub fn learn(&mut self, table: &Table) -> Result<()> {
        check(unsafe { sys::nn_encoder_learn(self.0.get_mut(), table.0.get()) })
    }

    /// What learning decided, such as a column that was left out or spellings that were merged.
    pub fn diagnostics(&self) -> Result<Diagnostics> {
        Diagnostics::collect(|list| unsafe { sys::nn_encoder_get_diagnostics(self.0.get(), list) })
    }

    /// Creates a copy that has also learnt the new categories and columns of `table`. This encoder
    /// needs the setting `incremental`. [`attach`](Self::attach) the copy to the model.
    pub fn update(&self, table: &Table) -> Result<Self> {
        Handle::new(|result| unsafe { sys::nn_encoder_update(self.0.get(), table.0.get(), result) })
            .map(Self)
    }

    /// Creates a copy of an encoder that has learnt, with a further `missing`, `not_missing`,
    /// `totals`, `match` or `match_labels`. The last two affect only [`retarget`](Self::retarget).
    pub fn with_setting(&self, key: &str, value: &str) -> Result<Self> {
        let (key, value) = (Text::new(key)?, Text::new(value)?);
        Handle::new(|result| unsafe {
            sys::nn_encoder_copy_with_setting(self.0.get(), key.get(), value.get(), result)
        })
        .map(Self)
    }

    /// Makes an encoder with these inputs and other targets, which it learns from `table`. `task`
    /// is as the setting, or empty. [`attach`](Self::attach) it to what [`Model::take`] made.
    pub fn retarget(&self, table: &Table, targets: &[impl AsRef<str>], task: &str) -> Result<Self> {
        let (source, table) = (self.0.get(), table.0.get());
        let (targets, task) = (Texts::of(targets)?, Text::spec(task)?);
        Handle::new(|result| unsafe {
            sys::nn_encoder_retarget(
                source,
                table,
                targets.get(),
                targets.len(),
                task.get(),
                result,
            )
        })
        .map(Self)
    }

    /// Replaces the encoding that a model keeps by this one.
    pub fn attach(&self, model: &mut Model) -> Result<()> {
        let encoding = unsafe { sys::nn_encoder_encoding(self.0.get()) };
        if encoding.is_null() {
            return Err(Error::new(
                ErrorKind::State,
                "the encoder has not learnt from a table yet",
            ));
        }
        check(unsafe { sys::nn_model_set_encoding(model.0.get_mut(), encoding) })
    }

    /// Makes a data set from a table whose columns match by name.
    pub fn encode(&self, table: &Table, what: Encode) -> Result<Dataset> {
        Handle::new(|data| unsafe {
            sys::nn_encoder_encode(self.0.get(), table.0.get(), what as _, data)
        })
        .map(Dataset)
    }

    /// The same in less memory: it frees the table as it goes.
    pub fn consume(&self, table: Table, what: Encode) -> Result<Dataset> {
        // The library destroys the table, whatever the result.
        let table = ManuallyDrop::new(table).0.get_mut();
        Handle::new(|data| unsafe { sys::nn_encoder_consume(self.0.get(), table, what as _, data) })
            .map(Dataset)
    }

    /// The rows that [`Encode::WithTargets`] keeps.
    pub fn kept_rows(&self, table: &Table) -> Result<Vec<usize>> {
        fetch_all_values(|rows, capacity, count| unsafe {
            sys::nn_encoder_get_kept_rows(self.0.get(), table.0.get(), rows, capacity, count)
        })
    }

    /// What encoding a later `table` would show: unseen categories, values far outside the training
    /// range, and skipped rows.
    pub fn table_diagnostics(&self, table: &Table, what: Encode) -> Result<Diagnostics> {
        let mut diagnostics = Diagnostics::new()?;
        self.table_diagnostics_into(table, what, &mut diagnostics)?;
        Ok(diagnostics)
    }

    /// Adds the same to `diagnostics`, which sums the row counts over the chunks of a file.
    pub fn table_diagnostics_into(
        &self,
        table: &Table,
        what: Encode,
        diagnostics: &mut Diagnostics,
    ) -> Result<()> {
        let (encoder, table, list) = (self.0.get(), table.0.get(), diagnostics.0.get_mut());
        check(unsafe { sys::nn_encoder_get_table_diagnostics(encoder, table, what as _, list) })
    }

    /// Counts the values that are unlike the training table's.
    pub fn count_unusual(&self, table: &Table) -> Result<Unusual> {
        let (encoder, table) = (self.0.get(), table.0.get());
        let mut unseen = vec![0; unsafe { sys::nn_encoder_columns(encoder) }];
        let far_out = fetch_values(unseen.len(), 1, |far_out, capacity| unsafe {
            sys::nn_encoder_count_unusual(encoder, table, far_out, unseen.as_mut_ptr(), capacity)
        })?;
        Ok(Unusual { far_out, unseen })
    }

    /// The inputs for one record of names and values. An empty value is missing.
    pub fn encode_record(&self, fields: &[(impl AsRef<str>, impl AsRef<str>)]) -> Result<Vec<f32>> {
        let (encoder, (names, values)) = (self.0.get(), record(fields)?);
        fetch_values(self.inputs(), 1, |inputs, capacity| unsafe {
            let (names, values) = (names.get(), values.get());
            sys::nn_encoder_encode_record(encoder, names, values, fields.len(), inputs, capacity)
        })
    }

    /// The model's outputs for such a record.
    pub fn predict_record(
        &self,
        model: &Model,
        fields: &[(impl AsRef<str>, impl AsRef<str>)],
    ) -> Result<Vec<f32>> {
        let (names, values) = record(fields)?;
        fetch_values(model.outputs(), 1, |outputs, capacity| unsafe {
            let (model, encoder, names, values) =
                (model.0.get(), self.0.get(), names.get(), values.get());
            sys::nn_predict_record(model, encoder, names, values, fields.len(), outputs, capacity)
        })
    }

    /// The number of inputs that a row becomes.
    pub fn inputs(&self) -> usize {
        unsafe { sys::nn_encoder_inputs(self.0.get()) }
    }

    /// How many of them, from the first, are continuous. The ids follow, and then the 0/1 inputs.
    pub fn continuous_inputs(&self) -> usize {
        unsafe { sys::nn_encoder_continuous_inputs(self.0.get()) }
    }

    /// The columns of the training table, the targets and those left out too.
    pub fn columns(&self) -> Vec<Column> {
        let encoder = self.0.get();
        let describe = |column| unsafe {
            let copy = |text| text::copy(text).unwrap_or_default();
            Column {
                name: copy(sys::nn_encoder_column_name(encoder, column)),
                role: copy(sys::nn_encoder_column_role(encoder, column)),
                summary: copy(sys::nn_encoder_column_summary(encoder, column)),
                inputs: (0..sys::nn_encoder_column_inputs(encoder, column))
                    .map(|index| sys::nn_encoder_column_input(encoder, column, index))
                    .collect(),
                categories: sys::nn_encoder_column_categories(encoder, column),
            }
        };
        (0..unsafe { sys::nn_encoder_columns(encoder) }).map(describe).collect()
    }

    /// The columns to predict.
    pub fn target_names(&self) -> Vec<String> {
        let encoder = self.0.get();
        unsafe {
            let count = sys::nn_encoder_targets(encoder);
            text::copy_each(count, |index| sys::nn_encoder_target_name(encoder, index))
        }
    }

    /// "classify", "regress", or `None` without targets.
    pub fn task(&self) -> Option<String> {
        unsafe { text::copy(sys::nn_encoder_task(self.0.get())) }
    }
}
