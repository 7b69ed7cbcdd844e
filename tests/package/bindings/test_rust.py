"""What safe Rust cannot do. Each program is refused for its stated reason, and for no other."""

import json
import re

import pytest
from installation import LIBRARIES, ROOT, attempt, declared_functions

START = """#![allow(unused)]
use origann::*;
fn main() -> Result<()> {
    let data = Dataset::new(&[[1.0, 2.0]])?;
    let mut model = Model::new("input(2) dense(2)", 1)?;
    let mut context = Context::new(&model, "train")?;
    let mut optimizer = Optimizer::new(&mut model, "")?;
    let (row, mut outputs) = ([[1.0, 2.0]], [0.0; 2]);
"""
BORROWED = "E0502"
PROGRAMS = {
    "a step after the threads end": (
        """std::thread::scope(|scope| { scope.spawn(|| model.predict(&row)); });
        optimizer.step(&mut model, &mut context)?;""",
        None,
    ),
    "a step while a thread predicts": (
        """std::thread::scope(|scope| {
            scope.spawn(|| model.predict(&row));
            optimizer.step(&mut model, &mut context)
        })?;""",
        BORROWED,
    ),
    "a fit while a thread predicts with a context": (
        """std::thread::scope(|scope| {
            scope.spawn(|| context.predict(&model, &row, &mut outputs));
            model.fit(&data, "")
        })?;""",
        BORROWED,
    ),
    "a step of a shared model": (
        """let shared = std::sync::Arc::new(model);
        optimizer.step(&mut shared.clone(), &mut context)?;""",
        "E0596",
    ),
    "a change between forward and backward": (
        """let mut batch = context.forward(&model, &row)?;
        model.set_parameter("0.bias", &outputs)?;
        batch.backward()?;""",
        BORROWED,
    ),
    "a prediction while a thread trains": (
        """let mut trainer = Trainer::new(&mut model, &data, None, "")?;
        std::thread::scope(|scope| {
            scope.spawn(|| trainer.run());
            model.predict(&row)
        })?;""",
        BORROWED,
    ),
    "a model that outlives its callback": (
        """let mut kept = None;
        let mut trainer = Trainer::new(&mut model, &data, None, "")?;
        trainer.run_with(|progress| Ok(kept = Some(progress.model())))?;""",
        "E0521",
    ),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_compiler_keeps_changes_apart_from_readers(installed, consumer, name):
    lines, code = PROGRAMS[name]
    (consumer / "src" / "bin" / "case.rs").write_text(f"{START}{lines}\nOk(())\n}}\n")
    result = attempt(
        *("cargo", "build", "--bin=case", "--message-format=json", "--target-dir=target"),
        cwd=consumer,
        **installed.variables,
    )
    messages = [json.loads(line).get("message", {}) for line in result.stdout.splitlines()]
    codes = {message["code"]["code"] for message in messages if message.get("code")}
    assert codes == ({code} if code else set()), result.stdout
    assert (result.returncode == 0) == (code is None), result.stderr


def test_the_raw_crate_declares_every_function():
    files = (ROOT / "bindings" / "rust" / "sys" / "src").rglob("*.rs")
    found = re.findall(r"pub fn (\w+)", "".join(file.read_text() for file in files))
    assert sorted(found) == sorted(name for each in LIBRARIES for name in declared_functions(each))
