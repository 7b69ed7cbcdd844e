//! Makes model files from arrays, tables and PyTorch's weights, and predicts with any model file.

use std::env;
use std::process::ExitCode;

use origann::read::{Encode, Encoder, Goal, Table, is_table};
use origann::{Dataset, Error, ErrorKind, Model, Result, Trainer};

const USAGE: &str = "usage: files arrays INPUTS LABELS MODEL
       files table TABLE TARGET MODEL
       files import SPEC WEIGHTS MODEL
       files predict MODEL DATA";

fn train(data: &Dataset) -> Result<Model> {
    let mut model = Model::for_data(data, "", 42)?;
    let mut trainer = Trainer::new(&mut model, data, None, "")?;
    trainer.run()?;
    eprint!("{}", trainer.diagnostics()?);
    Ok(model)
}

fn encode(path: &str, target: &str) -> Result<Dataset> {
    let table = Table::read(path)?;
    let mut encoder = Encoder::new()?;
    encoder.set_role(target, "target")?;
    encoder.learn(&table)?;
    eprint!("{}", encoder.diagnostics()?);
    encoder.consume(table, Encode::WithTargets)
}

/// Prints the outputs of each row on a line.
fn predict(model: &Model, path: &str) -> Result<()> {
    let data = if is_table(path) {
        let (encoder, table) = (Encoder::from_model(model)?, Table::read(path)?);
        eprint!("{}", encoder.table_diagnostics(&table, Encode::InputsOnly)?);
        encoder.consume(table, Encode::InputsOnly)?
    } else {
        Dataset::read(path)?
    };
    let outputs = model.predict_dataset(&data)?;
    for row in outputs.chunks(model.outputs()) {
        println!("{}", row.iter().map(f64::to_string).collect::<Vec<_>>().join(","));
    }
    Ok(())
}

fn run(words: &[&str]) -> Result<()> {
    match *words {
        ["arrays", inputs, labels, model] => {
            train(&Dataset::read_labelled(inputs, labels, Goal::Auto)?)?.save(model)
        }
        ["table", table, target, model] => train(&encode(table, target)?)?.save(model),
        ["import", spec, weights, model] => Model::import(weights, spec)?.save(model),
        ["predict", model, data] => predict(&Model::load(model)?, data),
        _ => Err(Error::new(ErrorKind::Argument, USAGE)),
    }
}

fn main() -> ExitCode {
    let words: Vec<String> = env::args().skip(1).collect();
    if let Err(error) = run(&words.iter().map(String::as_str).collect::<Vec<_>>()) {
        eprintln!("{error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
