//! The Rust side of the benchmark. It answers the requests `ready`, `run` and `check` as
//! origann-bench does, on a task that origann-bench exported.
//!
//! Words: TASK SPEC BATCH STEPS, and then `predict`, or `ordered` or `loop` with LOSS OPTIMIZER.

use std::error::Error;
use std::time::Instant;
use std::{env, fs, io};

use origann::{Context, Dataset, Event, Loss, Matrix, Model, Optimizer, Trainer};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

const MODEL_SEED: u64 = 1;

/// Each job has a model, a pass over the rows, and a figure on which both sides must agree.
trait Job {
    fn pass(&mut self, task: &Task) -> Outcome;
    fn outcome(&self, task: &Task) -> Outcome<f64>;
}

struct Task {
    batch: usize,
    columns: usize,
    inputs: Vec<f32>,
    /// One of these two is empty. There is one target for each row.
    labels: Vec<i32>,
    targets: Vec<f32>,
    data: Dataset,
    loss: String,
}

impl Task {
    fn read(path: &str, model: &Model, batch: usize, rows: usize, loss: &str) -> Outcome<Self> {
        let (bytes, columns) = (fs::read(path)?, model.inputs());
        let mut words = bytes.as_chunks().0.iter().copied();
        let inputs: Vec<f32> =
            words.by_ref().take(rows * columns).map(f32::from_ne_bytes).collect();
        let mut data = Dataset::new(Matrix::new(&inputs, columns)?)?;
        let (mut labels, mut targets) = (Vec::new(), Vec::new());
        if model.task() == origann::Task::Numbers {
            targets.extend(words.take(rows).map(f32::from_ne_bytes));
            data.set_targets(Matrix::new(&targets, 1)?)?;
        } else {
            labels.extend(words.take(rows).map(i32::from_ne_bytes));
            data.set_labels(&labels)?;
        }
        Ok(Self { batch, columns, inputs, labels, targets, data, loss: loss.to_owned() })
    }

    fn batches(&self) -> impl Iterator<Item = origann::Result<Matrix<'_>>> {
        self.inputs.chunks(self.batch * self.columns).map(|rows| Matrix::new(rows, self.columns))
    }

    fn loss_of(&self, model: &Model) -> Outcome<f64> {
        Ok(model.evaluate(&self.data, &format!("loss={}", self.loss))?.get("loss")?)
    }
}

impl Job for Trainer<&mut Model> {
    fn pass(&mut self, _: &Task) -> Outcome {
        self.run_with(|progress| {
            if progress.event() == Event::Epoch {
                progress.cancel();
            }
            Ok(())
        })?;
        Ok(())
    }

    fn outcome(&self, task: &Task) -> Outcome<f64> {
        task.loss_of(self.model())
    }
}

struct Loop(Model, Context, Loss, Optimizer);

impl Job for Loop {
    fn pass(&mut self, task: &Task) -> Outcome {
        let Self(model, context, loss, optimizer) = self;
        for (step, inputs) in task.batches().enumerate() {
            let rows = step * task.batch..(step + 1) * task.batch;
            let mut batch = context.forward(model, inputs?)?;
            match task.labels.get(rows.clone()) {
                Some(labels) => batch.loss_labels(loss, labels)?,
                None => batch.loss_targets(loss, Matrix::new(&task.targets[rows], 1)?)?,
            };
            batch.backward()?;
            optimizer.step(model, context)?;
        }
        Ok(())
    }

    fn outcome(&self, task: &Task) -> Outcome<f64> {
        task.loss_of(&self.0)
    }
}

struct Prediction(Model, Context, Vec<f32>);

impl Job for Prediction {
    fn pass(&mut self, task: &Task) -> Outcome {
        let Self(model, context, outputs) = self;
        let places = outputs.chunks_mut(task.batch * model.outputs());
        for (inputs, outputs) in task.batches().zip(places) {
            context.predict(model, inputs?, outputs)?;
        }
        Ok(())
    }

    fn outcome(&self, _: &Task) -> Outcome<f64> {
        Ok(self.2.iter().map(|&value| f64::from(value).powi(2)).sum::<f64>() / self.2.len() as f64)
    }
}

fn serve(mut job: impl Job, task: &Task, steps: usize) -> Outcome {
    for line in io::stdin().lines() {
        match *line?.split(' ').collect::<Vec<_>>() {
            ["ready"] => println!("{{}}"),
            ["check"] => println!("{{\"outcome\": {}}}", job.outcome(task)?),
            ["run", least_passes, milliseconds] => {
                let (least_passes, milliseconds) = (least_passes.parse()?, milliseconds.parse()?);
                let (start, mut passes) = (Instant::now(), 0);
                while passes < least_passes || start.elapsed().as_millis() < milliseconds {
                    job.pass(task)?;
                    passes += 1;
                }
                let microseconds = 1e6 * start.elapsed().as_secs_f64() / (passes * steps) as f64;
                println!("{{\"microseconds\": {microseconds}}}");
            }
            _ => return Err("unknown request".into()),
        }
    }
    Ok(())
}

fn main() -> Outcome {
    let words: Vec<String> = env::args().skip(1).collect();
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let (path, spec, batch, steps, mode) = match words[..] {
        [path, spec, batch, steps, ref mode @ ..] => (path, spec, batch, steps, mode),
        _ => return Err("too few words".into()),
    };
    let (batch, steps): (usize, usize) = (batch.parse()?, steps.parse()?);
    let mut model = Model::new(spec, MODEL_SEED)?;
    let task = Task::read(path, &model, batch, batch * steps, mode.get(1).unwrap_or(&""))?;
    match *mode {
        ["predict"] => {
            let context = Context::new(&model, "predict")?;
            let outputs = vec![0.0; batch * steps * model.outputs()];
            serve(Prediction(model, context, outputs), &task, steps)
        }
        ["loop", loss, optimizer] => {
            let context = Context::new(&model, &format!("train(max_batch={batch})"))?;
            let optimizer = Optimizer::new(&mut model, optimizer)?;
            serve(Loop(model, context, Loss::new(loss)?, optimizer), &task, steps)
        }
        ["ordered", loss, optimizer] => {
            let options = format!(
                "epochs=1000000, loss={loss}, optimizer={optimizer}, batch={batch}, \
                 validation=0, scale=none, shuffle=false"
            );
            serve(Trainer::new(&mut model, &task.data, None, &options)?, &task, steps)
        }
        _ => Err("unknown mode".into()),
    }
}
