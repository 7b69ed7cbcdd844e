// Each test program uses a part of this.
#![allow(dead_code)]

use std::fmt::Debug;
use std::path::{Path, PathBuf};

use origann::{Dataset, ErrorKind, Model, Result};

pub const LAYERS: &str = "input(2) dense(8) tanh dense(3) softmax";

/// Three clouds of points, and the cloud of each.
pub fn clouds() -> (Vec<[f32; 2]>, Vec<i32>) {
    let centers = [[0.0, 0.0], [3.0, 0.0], [0.0, 3.0]];
    let point = |row: usize| {
        let ([x, y], angle) = (centers[row % 3], row as f32);
        ([x + angle.cos(), y + angle.sin()], row as i32 % 3)
    };
    (0..96).map(point).unzip()
}

pub fn problem() -> Result<(Model, Dataset)> {
    let (points, labels) = clouds();
    let mut data = Dataset::new(&points)?;
    data.set_labels(&labels)?;
    Ok((Model::new(LAYERS, 1)?, data))
}

pub fn scratch(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

pub fn in_checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

#[track_caller]
pub fn assert_fails<T: Debug>(result: Result<T>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}

#[track_caller]
pub fn assert_close(found: &[f32], expected: &[f32]) {
    assert_eq!(found.len(), expected.len());
    let close = found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5);
    assert!(close, "{found:?} is not {expected:?}");
}
