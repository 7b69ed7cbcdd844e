use crate::error::{fetch_value, fetch_values};
use crate::handle::{Handle, destroyed_by};
use crate::text::Text;
use crate::{Dataset, Model, Result, sys};

/// How a model did on a data set. A metric that does not apply is
/// [`ErrorKind::Undefined`](crate::ErrorKind::Undefined).
#[derive(Debug)]
pub struct Metrics {
    handle: Handle<sys::nn_metrics>,
    classes: usize,
}
destroyed_by!(nn_metrics, nn_metrics_destroy);

impl Model {
    /// `options` is a list such as `"loss=mae, threads=2"`.
    pub fn evaluate(&self, data: &Dataset, options: &str) -> Result<Metrics> {
        let options = Text::spec(options)?;
        Metrics::create(self, |result| unsafe {
            sys::nn_evaluate(self.0.get(), data.0.get(), options.get(), result)
        })
    }
}

impl Metrics {
    pub(crate) fn create(
        model: &Model,
        create_handle: impl FnOnce(*mut *mut sys::nn_metrics) -> sys::nn_status,
    ) -> Result<Self> {
        let classes = unsafe { sys::nn_model_classes(model.0.get()) };
        Ok(Self { handle: Handle::new(create_handle)?, classes })
    }

    /// A metric such as "loss", "accuracy", "rmse", "mae" or "r2".
    ///
    /// With two classes, "precision", "recall", "f1" and "roc_auc" are those of class 1, the second
    /// of [`Model::class_names`]. With more, they are means over the classes that occur.
    pub fn get(&self, name: &str) -> Result<f64> {
        let name = Text::new(name)?;
        fetch_value(|value| unsafe { sys::nn_metrics_get(self.handle.get(), name.get(), value) })
    }

    /// The metric of one class or output.
    pub fn get_at(&self, name: &str, index: usize) -> Result<f64> {
        let (metrics, name) = (self.handle.get(), Text::new(name)?);
        fetch_value(|value| unsafe { sys::nn_metrics_get_at(metrics, name.get(), index, value) })
    }

    /// Counts, packed, with a row for each true class and a column for each predicted one.
    pub fn confusion(&self) -> Result<Vec<f64>> {
        fetch_values(self.classes, self.classes, |counts, capacity| unsafe {
            sys::nn_metrics_get_confusion(self.handle.get(), counts, capacity)
        })
    }
}
