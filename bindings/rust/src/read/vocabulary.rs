use crate::error::fetch_values;
use crate::handle::{Handle, destroyed_by};
use crate::text::{self, Text, Texts};
use crate::{Dataset, Model, Result, sys};

/// The id of each token of a text, and the length of a row of ids. A model that is trained on its
/// data sets keeps it, in its file too.
#[derive(Debug)]
pub struct Vocabulary(Handle<sys::nn_vocabulary>);
destroyed_by!(nn_vocabulary, nn_vocabulary_destroy);

/// What a token is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u32)]
#[non_exhaustive]
pub enum Unit {
    /// A run of letters and digits, or any other character but a space.
    Words = sys::NN_UNIT_WORDS,
    /// A Unicode code point.
    Characters = sys::NN_UNIT_CHARACTERS,
}

/// The labels of a data set of texts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u32)]
#[non_exhaustive]
pub enum TextLabels {
    /// The caller may set labels or targets.
    None = sys::NN_LABELS_NONE,
    /// Each step's label is the token after it, for a model that writes text.
    NextTokens = sys::NN_LABELS_NEXT_TOKENS,
}

impl Vocabulary {
    /// The id that fills a row after its text.
    pub const PADDING: usize = sys::NN_TOKEN_PADDING as usize;
    /// The id of any token that has none of its own.
    pub const UNKNOWN: usize = sys::NN_TOKEN_UNKNOWN as usize;
    /// The id of the start of a text and, as a label, of its end.
    pub const EDGE: usize = sys::NN_TOKEN_EDGE as usize;

    /// Gives an id to each token that occurs `least_count` times or more. A row has `steps` ids or,
    /// with 0, enough for the longest of the texts.
    pub fn learn(
        texts: &[impl AsRef<str>],
        unit: Unit,
        least_count: usize,
        steps: usize,
    ) -> Result<Self> {
        let texts = Texts::of(texts)?;
        Handle::new(|result| unsafe {
            sys::nn_vocabulary_learn(
                texts.get(),
                texts.len(),
                unit as _,
                least_count,
                steps,
                result,
            )
        })
        .map(Self)
    }

    /// Rebuilds the vocabulary that a model was trained with.
    pub fn from_model(model: &Model) -> Result<Self> {
        Handle::new(|result| unsafe { sys::nn_vocabulary_from_model(model.0.get(), result) })
            .map(Self)
    }

    /// The number of ids.
    pub fn size(&self) -> usize {
        unsafe { sys::nn_vocabulary_size(self.0.get()) }
    }

    /// The number of ids in a row.
    pub fn steps(&self) -> usize {
        unsafe { sys::nn_vocabulary_steps(self.0.get()) }
    }

    /// The token of an id.
    pub fn token(&self, id: usize) -> Option<String> {
        unsafe { text::copy(sys::nn_vocabulary_token(self.0.get(), id)) }
    }

    /// Makes a data set with a row for each text.
    pub fn encode(&self, texts: &[impl AsRef<str>], labels: TextLabels) -> Result<Dataset> {
        let texts = Texts::of(texts)?;
        Handle::new(|data| unsafe {
            sys::nn_vocabulary_encode(self.0.get(), texts.get(), texts.len(), labels as _, data)
        })
        .map(Dataset)
    }

    /// One row, and the steps that the whole text takes: more than the row has if it was cut.
    pub fn encode_text(&self, text: &str) -> Result<(Vec<f32>, usize)> {
        let (text, mut length) = (Text::new(text)?, 0);
        let ids = fetch_values(self.steps(), 1, |ids, capacity| unsafe {
            sys::nn_vocabulary_encode_text(self.0.get(), text.get(), ids, capacity, &mut length)
        })?;
        Ok((ids, length))
    }

    /// The text of some ids.
    pub fn decode(&self, ids: &[f32]) -> Result<String> {
        text::fetch_text(|buffer, capacity, size| unsafe {
            sys::nn_vocabulary_decode(self.0.get(), ids.as_ptr(), ids.len(), buffer, capacity, size)
        })
    }
}
