mod support;

use origann::{Context, ErrorKind, Loss, Model, Optimizer, Result, Side, Tensor};
use support::{assert_close, assert_fails, clouds, scratch};

const HEADS: &str = "input(2, name=state) dense(16) tanh as(trunk) dense(3) softmax output(policy) \
                     from(trunk) dense(1) output(value)";
const PAIR: &str = "input(4, name=tokens) embedding(3, count=5) gru(2) as(text) \
                    input(2, name=features) multiply(identity, from(text))";

#[test]
fn the_first_output_has_its_own_shape() -> Result<()> {
    let model = Model::new(HEADS, 1)?;
    let outputs: Vec<_> =
        model.tensors(Side::Outputs).into_iter().map(|info| (info.name, info.shape)).collect();
    assert_eq!(outputs, [("policy".into(), vec![3]), ("value".into(), vec![1])]);
    assert_eq!(model.output_shape(), [3]);
    assert_eq!(model.scaling(Side::Outputs)?.centers.len(), 3);
    assert!(model.describe()?.contains("\"state\""));
    let path = scratch("heads.safetensors");
    model.save(&path)?;
    assert!(Model::describe_file(&path)?.contains("\"policy\""));
    Ok(())
}

#[test]
fn a_policy_head_and_a_value_head_train_together() -> Result<()> {
    let (mut model, (points, actions)) = (Model::new(HEADS, 1)?, clouds());
    let returns: Vec<f32> = points.iter().map(|[x, y]| x - y).collect();
    let states = Tensor::new(points.as_flattened(), &[points.len(), 2])?;
    let mut context = Context::new(&model, "train")?;
    let mut optimizer = Optimizer::new(&mut model, "adam(lr=0.03)")?;
    let (cross_entropy, mse) = (Loss::new("cross_entropy")?, Loss::new("mse")?);
    let mut losses = [0.0; 2];
    context.set_input(&model, "state", &states)?;
    for _ in 0..300 {
        let mut batch = context.run(&model)?;
        losses = [
            batch.compute_loss(&cross_entropy, "policy", &actions, 1.0)?,
            batch.compute_loss(&mse, "value", &returns, 0.5)?,
        ];
        batch.backward()?;
        optimizer.step(&mut model, &mut context)?;
    }
    assert!(losses.iter().all(|&loss| loss < 0.02), "{losses:?}");
    let outputs = model.predict_tensors(&[("state", states)])?;
    assert_close(&outputs["policy"].values, &model.predict(&points)?);
    assert_eq!(outputs["value"].shape, [points.len(), 1]);
    Ok(())
}

#[test]
fn padded_rows_in_several_batches_equal_shorter_sequences() -> Result<()> {
    let (model, row_count) = (Model::new(PAIR, 1)?, 600);
    assert!(model.choose_batch_size(row_count) < row_count);
    let mut tokens: Vec<i64> = (0..4 * row_count as i64).map(|index| index % 5).collect();
    let features: Vec<f64> = (0..2 * row_count).map(|index| (index as f64).sin()).collect();
    let lengths: Vec<usize> = (0..row_count).map(|row| 1 + row % 4).collect();
    let predict = |tokens: &[i64]| {
        model.predict_tensors(&[
            ("tokens", Tensor::new(tokens, &[row_count, 4])?.with_lengths(&lengths)?),
            ("features", Tensor::new(&features, &[row_count, 2])?),
        ])
    };
    let outputs = predict(&tokens)?;
    for (row, &length) in lengths.iter().enumerate() {
        let expected = model.predict_tensors(&[
            ("tokens", Tensor::new(&tokens[4 * row..][..length], &[1, length])?),
            ("features", Tensor::new(&features[2 * row..][..2], &[1, 2])?),
        ])?;
        assert_close(&outputs["output"].values[2 * row..][..2], &expected["output"].values);
    }
    tokens[4 * 260] = 5;
    assert_fails(predict(&tokens), ErrorKind::Data, "counting from row 256: tokens: row 4,");
    Ok(())
}

#[test]
fn the_gradient_of_a_product_is_its_other_factor() -> Result<()> {
    let model = Model::new(PAIR, 1)?;
    let mut context = Context::new(&model, "train")?;
    context.set_input(&model, "tokens", &Tensor::new(&[1_u8, 4], &[1, 2])?)?;
    context.set_input(&model, "features", &Tensor::new(&[2.0_f32, 3.0], &[1, 2])?)?;
    let mut batch = context.run(&model)?;
    let (mut text, mut gradient) = ([0.0; 2], [0.0; 2]);
    assert_eq!(batch.tensor_shape("text")?, [1, 2]);
    batch.tensor("text", &mut text)?;
    batch.set_tensor_gradient("output", &[100.0, -100.0])?;
    batch.backward()?;
    batch.tensor_gradient("features", &mut gradient)?;
    assert_close(&gradient, &[100.0 * text[0], -100.0 * text[1]]);
    Ok(())
}

#[test]
fn bad_tensors_are_refused() -> Result<()> {
    let model = Model::new(PAIR, 1)?;
    let values = [0_i32; 4];
    assert_fails(Tensor::new(&values, &[2, 4]), ErrorKind::Shape, "4 values");
    assert_fails(Tensor::new(&values, &[usize::MAX / 2 + 3, 2]), ErrorKind::Shape, "4 values");
    assert_fails(Tensor::new(&values[..1], &[]), ErrorKind::Shape, "[]");
    assert_fails(Tensor::new(&values[..0], &[0, 4]), ErrorKind::Shape, "0 values");
    let (one_row, two_rows) = (Tensor::new(&values, &[1, 4])?, Tensor::new(&values, &[2, 2])?);
    assert_fails(two_rows.clone().with_lengths(&[1]), ErrorKind::Shape, "1 lengths and 2 rows");
    let inputs = [("tokens", one_row), ("features", two_rows)];
    assert_fails(
        model.predict_tensors(&inputs),
        ErrorKind::Shape,
        "2 rows in the input 'features'",
    );
    assert_fails(model.predict_tensors(&inputs[..1]), ErrorKind::State, "'features' is not set");
    assert_fails(model.predict_tensors(&[]), ErrorKind::State, "'tokens' is not set");
    Ok(())
}

#[test]
fn blending_and_rate_multipliers_scale_a_change() -> Result<()> {
    let mut model = Model::new("input(1) dense(1, bias=false)", 1)?;
    model.set_parameter("0.weight", &[1.0])?;
    let mut target = model.try_clone()?;
    model.set_rate_multiplier(0, 0.5)?;
    assert_eq!((model.rate_multiplier(0), target.rate_multiplier(0)), (0.5, 1.0));

    let mut context = Context::new(&model, "train")?;
    context.set_gradient(&model, "0.weight", &[4.0])?;
    Optimizer::new(&mut model, "sgd(lr=0.1, momentum=0)")?.step(&mut model, &mut context)?;
    assert_close(&model.parameter("0.weight")?, &[0.8]);
    target.blend_parameters(&model, 0.25)?;
    assert_close(&target.parameter("0.weight")?, &[0.95]);
    Ok(())
}
