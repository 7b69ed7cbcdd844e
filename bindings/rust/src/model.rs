use std::ptr;

use crate::error::{check, fetch_value, fetch_values};
use crate::handle::{Handle, destroyed_by};
use crate::text::{self, Text, Texts};
use crate::{Context, Dataset, Error, ErrorKind, Matrix, Result, Side, sys};

/// Layers, weights, scaling and class names. Threads may share a `&Model`.
#[derive(Debug)]
pub struct Model(pub(crate) Handle<sys::nn_model>);
destroyed_by!(nn_model, nn_model_destroy);

/// What a model predicts, as its last layer says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Task {
    /// Any other last layer.
    Numbers,
    /// Softmax: the probability of each class, of which one is true.
    Class,
    /// Sigmoid: the probability of a yes for each output on its own.
    YesNo,
    /// A task of a newer library.
    Other,
}

impl Task {
    fn to_raw(task: Option<Self>) -> Result<sys::nn_task> {
        match task {
            None => Ok(sys::NN_TASK_NONE),
            Some(Self::Numbers) => Ok(sys::NN_TASK_NUMBERS),
            Some(Self::Class) => Ok(sys::NN_TASK_CLASS),
            Some(Self::YesNo) => Ok(sys::NN_TASK_YES_NO),
            Some(Self::Other) => Err(Error::new(ErrorKind::Argument, "task is Task::Other")),
        }
    }
}

/// A description of one layer, or of a block.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Layer {
    /// Its spec, with every option spelled out.
    pub spec: String,
    /// What it gives for one row, with the channels last.
    pub shape: Vec<usize>,
    /// How many numbers it learns.
    pub weights: usize,
    /// Whether steps leave it alone.
    pub frozen: bool,
}

impl Model {
    /// Makes fresh weights for a spec such as `"input(784) dense(128) relu dense(10) softmax"`.
    /// The seed fixes weights, dropout and shuffling.
    pub fn new(spec: &str, seed: u64) -> Result<Self> {
        let spec = Text::new(spec)?;
        Handle::new(|model| unsafe { sys::nn_model_create(spec.get(), seed, model) }).map(Self)
    }

    /// The same, sized for a data set. An empty spec picks layers that suit the data.
    pub fn for_data(data: &Dataset, spec: &str, seed: u64) -> Result<Self> {
        let (data, spec) = (data.0.get(), Text::spec(spec)?);
        Handle::new(|model| unsafe { sys::nn_model_create_for(data, spec.get(), seed, model) })
            .map(Self)
    }

    /// Makes an independent copy, which needs its own contexts and optimizers.
    pub fn try_clone(&self) -> Result<Self> {
        Handle::new(|model| unsafe { sys::nn_model_clone(self.0.get(), model) }).map(Self)
    }

    /// Copies the first `layers` layers, followed by fresh ones from `head`, which may be empty.
    pub fn take(&self, layers: usize, head: &str, seed: u64) -> Result<Self> {
        let (source, head) = (self.0.get(), Text::spec(head)?);
        Handle::new(|model| unsafe { sys::nn_model_take(source, layers, head.get(), seed, model) })
            .map(Self)
    }

    /// Whether the outputs suit `data`: every class of its labels, or one for each target. For
    /// targets, `task` may say that they are numbers or probabilities.
    pub fn match_head(&self, data: &Dataset, task: Option<Task>) -> Result<bool> {
        let (model, data, task) = (self.0.get(), data.0.get(), Task::to_raw(task)?);
        fetch_value(|matches| unsafe { sys::nn_model_match_head(model, data, task, matches) })
            .map(|matches| matches != 0)
    }

    /// For fine-tuning: copies the layers before the last `dense`, followed by a fresh head that is
    /// sized for `data`. With no `task`, it follows the data and this model.
    pub fn replace_head(&self, data: &Dataset, task: Option<Task>, seed: u64) -> Result<Self> {
        let (source, data, task) = (self.0.get(), data.0.get(), Task::to_raw(task)?);
        Handle::new(|model| unsafe {
            sys::nn_model_replace_head(source, data, task, seed, ptr::null_mut(), model)
        })
        .map(Self)
    }

    /// Trains on from the present weights. Options that `options` leaves out suit the data.
    /// A [`Trainer`](crate::Trainer) does the same, and also reports its diagnostics.
    pub fn fit(&mut self, data: &Dataset, options: &str) -> Result<()> {
        let options = Text::spec(options)?;
        check(unsafe { sys::nn_fit(self.0.get_mut(), data.0.get(), options.get()) })
    }

    /// Gives [`outputs`](Self::outputs) probabilities or numbers for each row.
    pub fn predict<'a>(&self, inputs: impl Into<Matrix<'a>>) -> Result<Vec<f32>> {
        let (values, rows, columns, stride) = inputs.into().parts();
        fetch_values(rows, self.outputs(), |outputs, capacity| unsafe {
            sys::nn_predict(self.0.get(), values, rows, columns, stride, outputs, capacity)
        })
    }

    /// The same into a slice. One row of a small model then takes no allocation or lock.
    pub fn predict_into<'a>(
        &self,
        inputs: impl Into<Matrix<'a>>,
        outputs: &mut [f32],
    ) -> Result<()> {
        let (values, rows, columns, stride) = inputs.into().parts();
        let (outputs, capacity) = (outputs.as_mut_ptr(), outputs.len());
        check(unsafe {
            sys::nn_predict(self.0.get(), values, rows, columns, stride, outputs, capacity)
        })
    }

    /// Gives [`outputs`](Self::outputs) values for each row of a data set, on this thread.
    pub fn predict_dataset(&self, data: &Dataset) -> Result<Vec<f64>> {
        let mut context = Context::for_prediction(self, data.rows())?;
        let context = context.with(self)?;
        fetch_values(data.rows(), self.outputs(), |outputs, capacity| unsafe {
            sys::nn_context_predict_dataset(context, data.0.get(), outputs, capacity)
        })
    }

    /// The `max_batch` for a context that is to predict `row_count` rows in bounded memory.
    pub fn choose_batch_size(&self, row_count: usize) -> usize {
        unsafe { sys::nn_model_choose_batch_size(self.0.get(), row_count) }
    }

    /// The class that one row, or one position, of probabilities stands for.
    pub fn decide(&self, outputs: &[f32]) -> Result<usize> {
        fetch_value(|index| unsafe {
            sys::nn_model_decide(self.0.get(), outputs.as_ptr(), outputs.len(), index)
        })
    }

    /// The spec, with every option spelled out.
    pub fn spec(&self) -> String {
        unsafe { text::copy(sys::nn_model_spec(self.0.get())) }.unwrap_or_default()
    }

    /// The inputs, outputs, layers, nodes and parameters, as JSON.
    pub fn describe(&self) -> Result<String> {
        text::fetch_text(|buffer, capacity, size| unsafe {
            sys::nn_model_describe(self.0.get(), buffer, capacity, size)
        })
    }

    /// What the outputs mean.
    pub fn task(&self) -> Task {
        match unsafe { sys::nn_model_task(self.0.get()) } {
            sys::NN_TASK_CLASS => Task::Class,
            sys::NN_TASK_YES_NO => Task::YesNo,
            sys::NN_TASK_NUMBERS => Task::Numbers,
            _ => Task::Other,
        }
    }

    /// The number of inputs in a row.
    pub fn inputs(&self) -> usize {
        unsafe { sys::nn_model_inputs(self.0.get()) }
    }

    /// The number of outputs in a row.
    pub fn outputs(&self) -> usize {
        unsafe { sys::nn_model_outputs(self.0.get()) }
    }

    /// The number of outputs at each position of a row.
    pub(crate) fn channels(&self) -> usize {
        let model = self.0.get();
        unsafe {
            let rank = sys::nn_model_tensor_rank(model, sys::NN_SIDE_OUTPUTS, 0);
            sys::nn_model_tensor_size(model, sys::NN_SIDE_OUTPUTS, 0, rank - 1)
        }
    }

    /// The classes, of which a model of numbers has none.
    pub fn class_names(&self) -> Vec<String> {
        let model = self.0.get();
        unsafe {
            text::copy_each(sys::nn_model_classes(model), |i| sys::nn_model_class_name(model, i))
        }
    }

    /// Names the classes.
    pub fn set_class_names(&mut self, names: &[impl AsRef<str>]) -> Result<()> {
        let names = Texts::of(names)?;
        check(unsafe { sys::nn_model_set_class_names(self.0.get_mut(), names.get(), names.len()) })
    }

    /// The model's class for each of a data set's, as training and evaluation match them.
    pub fn match_classes(&self, data: &Dataset) -> Result<Vec<Option<usize>>> {
        let (model, data) = (self.0.get(), data.0.get());
        let classes = fetch_values(
            unsafe { sys::nn_dataset_classes(data) },
            1,
            |classes, capacity| unsafe {
                sys::nn_model_match_classes(model, data, classes, capacity)
            },
        )?;
        Ok(classes.into_iter().map(|class| class.try_into().ok()).collect())
    }

    /// The probability from which a yes/no output is a yes, or a two-class softmax selects class 1.
    pub fn threshold(&self) -> f64 {
        unsafe { sys::nn_model_threshold(self.0.get()) }
    }

    /// Whether it learnt several yes/no answers for each row, and not one class of many.
    pub fn is_multilabel(&self) -> bool {
        unsafe { sys::nn_model_is_multilabel(self.0.get()) != 0 }
    }

    /// Says so for a model that no trainer has trained.
    pub fn set_multilabel(&mut self, multilabel: bool) -> Result<()> {
        check(unsafe { sys::nn_model_set_multilabel(self.0.get_mut(), multilabel.into()) })
    }

    /// Changes the threshold.
    pub fn set_threshold(&mut self, threshold: f64) -> Result<()> {
        check(unsafe { sys::nn_model_set_threshold(self.0.get_mut(), threshold) })
    }

    /// The shape of a row of the first input, with the channels last.
    pub fn input_shape(&self) -> Vec<usize> {
        self.tensor_shape(Side::Inputs, 0)
    }

    /// The shape of a row of the first output.
    pub fn output_shape(&self) -> Vec<usize> {
        self.tensor_shape(Side::Outputs, 0)
    }

    /// The layers after `input`.
    pub fn layers(&self) -> Vec<Layer> {
        let model = self.0.get();
        let describe = |layer| unsafe {
            Layer {
                spec: text::copy(sys::nn_model_layer_spec(model, layer)).unwrap_or_default(),
                shape: self.shape_after(layer),
                weights: sys::nn_model_layer_weights(model, layer),
                frozen: sys::nn_model_is_frozen(model, layer) != 0,
            }
        };
        (0..unsafe { sys::nn_model_layers(model) }).map(describe).collect()
    }

    /// Steps leave a frozen layer alone.
    pub fn set_frozen(&mut self, layer: usize, frozen: bool) -> Result<()> {
        check(unsafe { sys::nn_model_set_frozen(self.0.get_mut(), layer, frozen.into()) })
    }

    /// The factor on an optimizer's learning rate for a layer's parameters. It is 1 at first.
    pub fn rate_multiplier(&self, layer: usize) -> f64 {
        unsafe { sys::nn_model_rate_multiplier(self.0.get(), layer) }
    }

    /// Changes that factor, which the model's file keeps too.
    pub fn set_rate_multiplier(&mut self, layer: usize, multiplier: f64) -> Result<()> {
        check(unsafe { sys::nn_model_set_rate_multiplier(self.0.get_mut(), layer, multiplier) })
    }

    fn shape_after(&self, layer: usize) -> Vec<usize> {
        let model = self.0.get();
        let axes = 0..unsafe { sys::nn_model_layer_rank(model, layer) };
        axes.map(|axis| unsafe { sys::nn_model_layer_size(model, layer, axis) }).collect()
    }
}
