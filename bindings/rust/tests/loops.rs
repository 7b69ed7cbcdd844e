mod support;

use origann::{Context, Dataset, ErrorKind, Loss, Matrix, Model, Optimizer, Result};
use support::{LAYERS, assert_close, assert_fails, clouds, problem, scratch};

const RECURRENT: &str = "input(3x1) gru(4, output=all) dense(2) softmax";

fn gradient_of(context: &mut Context, model: &Model, name: &str) -> Result<Vec<f32>> {
    let mut values = model.parameter(name)?;
    context.gradient(model, name, &mut values)?;
    Ok(values)
}

#[test]
fn the_four_calls_give_the_weights_of_a_fit() -> Result<()> {
    let ((mut fitted, data), (points, labels)) = (problem()?, clouds());
    let mut model = fitted.try_clone()?;
    fitted.fit(
        &data,
        "epochs=1, batch=32, validation=0, scale=none, shuffle=false, optimizer=sgd(lr=0.1)",
    )?;

    let mut context = Context::new(&model, "train(max_batch=32)")?;
    let mut optimizer = Optimizer::new(&mut model, "sgd(lr=1)")?;
    optimizer.set("lr", 0.1)?;
    let loss = Loss::new("cross_entropy")?;
    for (inputs, labels) in points.chunks(32).zip(labels.chunks(32)) {
        let mut batch = context.forward(&model, inputs)?;
        batch.loss_labels(&loss, labels)?;
        batch.backward()?;
        optimizer.step(&mut model, &mut context)?;
    }
    assert_eq!(optimizer.get("step")?, 3.0);
    assert_eq!(model.parameter("0.weight")?, fitted.parameter("0.weight")?);
    Ok(())
}

#[test]
fn gradients_go_in_and_come_out() -> Result<()> {
    let mut model = Model::new("input(2) dense(1, bias=false)", 1)?;
    model.set_parameter("0.weight", &[2.0, 3.0])?;
    let mut context = Context::new(&model, "train")?;
    let (mut output, mut hidden, mut gradient) = ([0.0], [0.0], [0.0; 2]);

    let mut batch = context.forward(&model, &[[5.0, 7.0]])?;
    batch.output(&mut output)?;
    batch.layer_output(0, &mut hidden)?;
    batch.set_output_gradient(&[[10.0]])?;
    batch.backward()?;
    batch.input_gradient(&mut gradient)?;
    assert_eq!((output, hidden, gradient), ([31.0], [31.0], [20.0, 30.0]));
    assert_eq!(gradient_of(&mut context, &model, "0.weight")?, [50.0, 70.0]);

    context.clear_gradients(&model)?;
    assert_eq!(gradient_of(&mut context, &model, "0.weight")?, [0.0, 0.0]);
    context.set_gradient(&model, "0.weight", &[1.0, -1.0])?;
    Optimizer::new(&mut model, "sgd(lr=1)")?.step(&mut model, &mut context)?;
    assert_eq!(model.parameter("0.weight")?, [1.0, 4.0]);
    Ok(())
}

#[test]
fn rows_and_classes_count_by_their_weights() -> Result<()> {
    let model = Model::new(LAYERS, 1)?;
    let (mut context, mut loss) = (Context::new(&model, "train")?, Loss::new("cross_entropy")?);
    let (points, one_hot) = ([[1.0, 2.0], [3.0, -4.0]], [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]);
    let first = -model.predict(&points)?[0].ln();

    let mut batch = context.forward(&model, &points)?;
    batch.set_row_weights(&[1.0, 0.0])?;
    let by_row = batch.loss_targets(&loss, &one_hot)?;
    loss.set_class_weights(&[1.0, 0.0, 0.0])?;
    let mut batch = context.forward(&model, &points)?;
    let by_class = batch.loss_labels(&loss, &[0, 1])?;
    assert_close(&[by_row as f32, by_class as f32], &[first; 2]);

    batch.set_logit_gradient(&one_hot)?;
    batch.backward()?;
    assert_eq!(gradient_of(&mut context, &model, "2.bias")?, [1.0, 1.0, 0.0]);
    Ok(())
}

#[test]
fn a_context_and_an_optimizer_serve_their_own_model_alone() -> Result<()> {
    let mut model = Model::new(LAYERS, 1)?;
    let mut context = Context::new(&model, "train")?;
    let mut optimizer = Optimizer::new(&mut model, "")?;
    let mut batch = context.forward(&model, &[[1.0, 2.0]])?;
    batch.loss_labels(&Loss::new("cross_entropy")?, &[0])?;
    batch.backward()?;

    // The variable is the same, and the model that both point to is now gone from it.
    model = model.try_clone()?;
    let wrong = ErrorKind::Argument;
    assert_fails(optimizer.step(&mut model, &mut context), wrong, "optimizer was made for another");
    assert_fails(context.forward(&model, &[[1.0, 2.0]]), wrong, "context was made for another");
    assert_fails(context.predict(&model, &[[1.0, 2.0]], &mut [0.0; 3]), wrong, "another model");
    assert_fails(Optimizer::new(&mut model, "")?.step(&mut model, &mut context), wrong, "context");
    Ok(())
}

#[test]
fn a_sequence_needs_a_label_for_each_step() -> Result<()> {
    let (model, loss) = (Model::new(RECURRENT, 1)?, Loss::new("cross_entropy")?);
    let (mut context, steps) = (Context::new(&model, "train")?, [[1.0, 2.0, 3.0]]);
    let first = -model.predict(&steps)?[1].ln();

    let mut batch = context.forward(&model, &steps)?;
    assert_fails(batch.loss_labels(&loss, &[1]), ErrorKind::Shape, "rows of 3");
    assert_close(&[batch.loss_labels(&loss, &[1, -1, -1])? as f32], &[first]);
    context.set_lengths(&model, &[1])?;
    let padded = context.forward(&model, &steps)?.loss_labels(&loss, &[1, 0, 0])?;

    let mut data = Dataset::new(&steps)?;
    data.set_position_labels(&[1, 0, 0], 3)?;
    assert_eq!((data.positions(), data.labels()?), (model.output_shape()[0], vec![1, 0, 0]));
    data.set_lengths(&[1])?;
    assert_close(&[padded as f32, model.evaluate(&data, "")?.get("loss")? as f32], &[first; 2]);
    Ok(())
}

#[test]
fn a_stream_gives_what_the_whole_sequence_gives() -> Result<()> {
    let (model, steps) = (Model::new(RECURRENT, 1)?, [1.0, 2.0, 3.0]);
    let mut stream = Context::new(&model, "stream(max_batch=1)")?;
    for _ in 0..2 {
        let mut outputs = [0.0; 6];
        for (step, output) in steps.chunks(1).zip(outputs.chunks_mut(2)) {
            stream.predict(&model, Matrix::row(step), output)?;
        }
        assert_close(&outputs, &model.predict(Matrix::row(&steps))?);
        stream.reset_streams(&model, 0, 1)?;
    }
    Ok(())
}

fn run_steps(model: &mut Model, optimizer: &mut Optimizer, step_count: usize) -> Result<()> {
    let (points, labels) = clouds();
    let (mut context, loss) =
        (Context::new(model, "train(max_batch=96)")?, Loss::new("cross_entropy")?);
    for _ in 0..step_count {
        let mut batch = context.forward(model, &points[..])?;
        batch.loss_labels(&loss, &labels)?;
        batch.backward()?;
        optimizer.step(model, &mut context)?;
    }
    Ok(())
}

#[test]
fn a_restored_optimizer_continues_bit_for_bit() -> Result<()> {
    let (spec, path) = ("adam(lr=0.02)", scratch("optimizer.safetensors"));
    let mut model = Model::new(LAYERS, 1)?;
    let mut optimizer = Optimizer::new(&mut model, spec)?;
    run_steps(&mut model, &mut optimizer, 3)?;
    optimizer.save(&path)?;
    let (saved_model, saved_optimizer) = (model.to_bytes()?, optimizer.to_bytes()?);
    run_steps(&mut model, &mut optimizer, 3)?;
    let expected = model.parameter("0.weight")?;

    let resume_with = |create_optimizer: &dyn Fn(&mut Model) -> Result<Optimizer>| {
        let mut model = Model::from_bytes(&saved_model)?;
        let mut optimizer = create_optimizer(&mut model)?;
        run_steps(&mut model, &mut optimizer, 3)?;
        model.parameter("0.weight")
    };
    assert_eq!(resume_with(&|model| Optimizer::load(model, &path))?, expected);
    assert_eq!(resume_with(&|model| Optimizer::from_bytes(model, &saved_optimizer))?, expected);
    assert_ne!(resume_with(&|model| Optimizer::new(model, spec))?, expected);

    let mut other_model = Model::new("input(2) dense(5) tanh dense(3) softmax", 1)?;
    assert_fails(Optimizer::load(&mut other_model, &path), ErrorKind::Format, "0.weight");
    Ok(())
}
