//! Train and run neural networks on CPUs, with the origann C library.
//!
//! ```
//! use origann::{Dataset, Matrix, Model};
//!
//! let points = [[1.0, 1.0], [2.0, 1.0], [1.0, 2.0], [8.0, 9.0], [9.0, 8.0], [9.0, 9.0]];
//! let mut data = Dataset::new(&points)?;
//! data.set_label_names(&["near", "near", "near", "far", "far", "far"])?;
//!
//! let mut model = Model::for_data(&data, "", 42)?; // "": choose the layers
//! model.fit(&data, "")?; // "": choose the options
//!
//! let chances = model.predict(Matrix::row(&[7.0, 8.0]))?;
//! assert_eq!(model.class_names()[model.decide(&chances)?], "far");
//! # Ok::<(), origann::Error>(())
//! ```
//!
//! Layers, losses, optimizers and options are the library's specs, such as `"adam(lr=1e-3)"`, and
//! an empty one asks for the defaults. The C headers state each call's contract in full.
//!
//! A [`Context`] and its [`Batch`] write their results to your slices, so that a loop need not
//! allocate them. Other types return a `Vec`, except in a method whose name ends in `_into`.
//!
//! # Threads
//!
//! Every call that reads a model takes `&Model`, and every call that changes it takes `&mut Model`.
//! So threads can predict side by side, and a step must wait for them:
//!
//! ```
//! # use origann::{Context, Loss, Model, Optimizer};
//! let mut model = Model::new("input(2) dense(2) softmax", 1)?;
//! let mut context = Context::new(&model, "train")?;
//! let mut optimizer = Optimizer::new(&mut model, "sgd")?;
//! let mut batch = context.forward(&model, &[[1.0, 2.0]])?;
//! batch.loss_labels(&Loss::new("cross_entropy")?, &[1])?;
//! batch.backward()?;
//!
//! std::thread::scope(|scope| {
//!     scope.spawn(|| model.predict(&[[3.0, 4.0]]));
//!     scope.spawn(|| model.predict(&[[5.0, 6.0]]));
//! });
//! optimizer.step(&mut model, &mut context)?;
//! # Ok::<(), origann::Error>(())
//! ```
//!
//! A step during a prediction does not compile:
//!
//! ```compile_fail,E0502
//! # use origann::{Context, Model, Optimizer};
//! # let mut model = Model::new("input(2) dense(2) softmax", 1)?;
//! # let mut context = Context::new(&model, "train")?;
//! # let mut optimizer = Optimizer::new(&mut model, "sgd")?;
//! std::thread::scope(|scope| {
//!     scope.spawn(|| model.predict(&[[3.0, 4.0]]));
//!     optimizer.step(&mut model, &mut context)
//! })?;
//! # Ok::<(), origann::Error>(())
//! ```

#![warn(missing_docs)]

mod batch;
mod context;
mod dataset;
mod diagnostics;
mod error;
mod handle;
mod kmeans;
mod library;
mod loss;
mod matrix;
mod metrics;
mod model;
mod optimizer;
mod parameters;
mod prepare;
mod random;
#[cfg(feature = "read")]
pub mod read;
mod store;
mod tensor;
mod text;
mod trainer;

pub use batch::Batch;
pub use context::Context;
pub use dataset::Dataset;
pub use diagnostics::{Diagnostic, Diagnostics};
pub use error::{Error, ErrorKind, Result};
pub use kmeans::Clusters;
pub use library::{build_info, catalog, version};
pub use loss::Loss;
pub use matrix::{Element, Matrix};
pub use metrics::Metrics;
pub use model::{Layer, Model, Task};
pub use optimizer::Optimizer;
pub use parameters::{InputBounds, Scaling, Side};
pub use prepare::Split;
pub use random::Random;
pub use tensor::{OutputTensor, Tensor, TensorElement, TensorInfo};
pub use trainer::{Event, Progress, Stop, Trainer};

use origann_sys as sys;

#[cfg(all(doctest, feature = "read"))]
#[doc = include_str!("../../../docs/rust.md")]
struct Manual;
