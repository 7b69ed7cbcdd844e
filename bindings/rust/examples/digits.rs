//! Learns the bundled handwritten digits, and saves the model.
//!
//! `cargo run --release --features read --example digits -- ../../examples/data MODEL`

use std::env;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use origann::read::Goal;
use origann::{Dataset, Event, Model, Result, Trainer};

fn read(directory: &Path, part: &str) -> Result<Dataset> {
    let file = |kind| directory.join(format!("digits20-{part}-{kind}.idx.gz"));
    Dataset::read_labelled(file("images"), file("labels"), Goal::Classify)
}

fn learn(directory: &Path, destination: &Path) -> Result<()> {
    let (training, test) = (read(directory, "train")?, read(directory, "test")?);
    let mut model = Model::for_data(&training, "", 42)?;
    Trainer::new(&mut model, &training, None, "")?.run_with(|progress| {
        if progress.event() == Event::Epoch {
            eprintln!("epoch {}: loss {:.4}", progress.get("epoch")?, progress.get("loss")?);
        }
        Ok(())
    })?;
    println!("test accuracy {:.4}", model.evaluate(&test, "")?.get("accuracy")?);
    model.save(destination)
}

fn main() -> ExitCode {
    let paths: Vec<PathBuf> = env::args_os().skip(1).map(PathBuf::from).collect();
    if paths.len() != 2 {
        eprintln!("usage: digits FOLDER MODEL");
        return ExitCode::from(2);
    }
    if let Err(error) = learn(&paths[0], &paths[1]) {
        eprintln!("digits: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
