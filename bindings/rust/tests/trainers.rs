mod support;

use std::panic::{AssertUnwindSafe, catch_unwind};

use origann::{Dataset, Error, ErrorKind, Event, Model, Result, Stop, Trainer};
use support::{LAYERS, assert_fails, clouds, problem, scratch};

const OPTIONS: &str = "epochs=6, batch=16, validation=0, progress_every=2";

fn unbroken_run() -> Result<Vec<u8>> {
    let (mut model, data) = problem()?;
    model.fit(&data, OPTIONS)?;
    model.to_bytes()
}

#[test]
fn the_callback_sees_each_event_and_the_model_of_the_moment() -> Result<()> {
    let (mut model, data) = problem()?;
    let (mut steps, mut losses) = (0, Vec::new());
    let mut trainer = Trainer::new(&mut model, &data, None, OPTIONS)?;
    let stop = trainer.run_with(|progress| {
        match progress.event() {
            Event::Epoch => losses.push(progress.model().evaluate(&data, "")?.get("loss")?),
            _ => steps += 1,
        }
        Ok(())
    })?;
    assert_eq!((stop, steps, losses.len(), trainer.get("epoch")?), (Stop::Epochs, 18, 6, 6.0));
    assert!(losses[5] < losses[0]);
    assert_eq!(model.to_bytes()?, unbroken_run()?);
    Ok(())
}

#[test]
fn a_checkpoint_from_the_callback_resumes_bit_for_bit() -> Result<()> {
    let ((mut model, data), path) = (problem()?, scratch("checkpoint"));
    let stop = Trainer::new(&mut model, &data, None, OPTIONS)?.run_with(|progress| {
        if progress.get("step")? == 14.0 {
            progress.save(&path)?;
            progress.cancel();
        }
        Ok(())
    })?;
    assert_eq!(stop, Stop::Cancelled);

    let mut resumed = Trainer::load(&path, &data, None, "")?;
    assert_eq!(resumed.model().parameter("0.weight")?, model.parameter("0.weight")?);
    assert_eq!(resumed.run()?, Stop::Epochs);
    assert_eq!(resumed.into_model().to_bytes()?, unbroken_run()?);
    Ok(())
}

#[test]
fn a_panic_or_an_error_in_the_callback_reaches_the_caller_and_spoils_nothing() -> Result<()> {
    let (mut model, data) = problem()?;
    let mut trainer = Trainer::new(&mut model, &data, None, OPTIONS)?;
    let panicked = catch_unwind(AssertUnwindSafe(|| trainer.run_with(|_| panic!("enough"))));
    assert_eq!(panicked.unwrap_err().downcast_ref(), Some(&"enough"));
    let error = Error::new(ErrorKind::Io, "the log is full");
    assert_eq!(trainer.run_with(|_| Err(error.clone())), Err(error));

    assert_eq!(trainer.get("step")?, 4.0);
    trainer.run()?;
    assert_eq!(model.to_bytes()?, unbroken_run()?);
    Ok(())
}

#[test]
fn a_trainer_keeps_its_data_alive_and_unchanged() -> Result<()> {
    let ((mut model, _), (points, labels)) = (problem()?, clouds());
    let mut data = Dataset::from_vec(points.concat(), 2)?;
    data.set_labels(&labels)?;
    let mut trainer = Trainer::new(&mut model, &data, None, OPTIONS)?;
    assert_fails(data.set_labels(&labels), ErrorKind::State, "while a trainer uses it");
    drop(data);
    trainer.run()?;
    assert_eq!(model.to_bytes()?, unbroken_run()?);
    Ok(())
}

#[test]
fn validation_is_a_share_or_a_set() -> Result<()> {
    let (mut model, data) = problem()?;
    let rows = Trainer::new(&mut model, &data, None, "validation=0.25")?.held_out()?;
    assert_eq!(rows.len(), 24);
    let trainer = Trainer::new(&mut model, &data, Some(&data.select(&rows[..5])?), "")?;
    assert_eq!(trainer.get("validation_rows")?, 5.0);
    Ok(())
}

#[test]
fn a_rate_set_by_the_callback_takes_effect() -> Result<()> {
    let (mut model, data) = problem()?;
    let mut trainer = Trainer::new(&mut model, &data, None, OPTIONS)?;
    trainer.set("lr", 0.125)?;
    assert!(trainer.options().contains("lr=0.125"));
    let result = trainer.run_with(|progress| progress.set("lr", 1e30));
    assert_fails(result, ErrorKind::Diverged, "learning rate");
    Ok(())
}

#[test]
fn an_input_outlier_is_reported_and_clipped() -> Result<()> {
    let (mut model, data) = problem()?;
    let mut trainer = Trainer::new(&mut model, &data, None, OPTIONS)?;
    trainer.run()?;
    assert!(trainer.diagnostics()?.is_empty());

    let (mut points, labels) = clouds();
    points[7][1] = 1e9;
    let mut data = Dataset::new(&points)?;
    data.set_labels(&labels)?;
    let mut model = Model::new(LAYERS, 1)?;
    let mut trainer = Trainer::new(&mut model, &data, None, OPTIONS)?;
    trainer.run()?;
    let diagnostics = trainer.diagnostics()?;
    let entries: Vec<_> = diagnostics.iter().collect();
    assert_eq!((entries.len(), &*entries[0].code), (1, "outlier_input"));
    assert_eq!(diagnostics.to_string(), format!("{}\n", entries[0].message));

    let highs = model.input_bounds()?.highs;
    assert!(highs[0] == f64::INFINITY && highs[1] < 1e3, "{highs:?}");
    Ok(())
}

#[test]
fn a_holdout_run_scores_a_copy() -> Result<()> {
    let (model, data) = problem()?;
    let before = model.to_bytes()?;
    let mut trainer = Trainer::create_holdout(&model, &data, "epochs=30, optimizer=adam(lr=0.05)")?;
    trainer.run()?;
    assert!(trainer.evaluate("")?.get("accuracy")? > 0.9);
    assert_eq!(model.to_bytes()?, before);
    Ok(())
}

#[test]
fn a_new_head_keeps_the_hidden_layers() -> Result<()> {
    let (source, labelled) = problem()?;
    let mut data = origann::Dataset::new(&[[0.0, 1.0], [1.0, 0.0]])?;
    data.set_targets(&[[1.0], [0.0]])?;
    assert!(source.match_head(&labelled, None)? && !source.match_head(&data, None)?);
    let model = source.replace_head(&data, Some(origann::Task::YesNo), 1)?;
    assert_eq!((model.task(), model.outputs()), (origann::Task::YesNo, 1));
    assert_eq!(model.parameter("0.weight")?, source.parameter("0.weight")?);
    Ok(())
}
