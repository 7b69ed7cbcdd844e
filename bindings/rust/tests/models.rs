mod support;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::{fs, thread};

use origann::{Context, Dataset, ErrorKind, Matrix, Model, Result, Side, Task};
use support::{LAYERS, assert_close, assert_fails, clouds, in_checkout, problem, scratch};

#[test]
fn the_crate_has_the_version_of_the_library() -> Result<()> {
    assert_eq!(origann::version(), env!("CARGO_PKG_VERSION"));
    assert!(origann::build_info("kernels").is_some() && origann::build_info("nothing").is_none());
    let catalog = origann::catalog()?;
    assert!(catalog.contains("\"adamw\"") && catalog.trim_end().ends_with(']'));
    Ok(())
}

#[test]
fn a_fit_learns_and_its_metrics_say_so() -> Result<()> {
    let (mut model, data) = problem()?;
    model.fit(&data, "epochs=60, batch=16, validation=0, optimizer=adam(lr=0.02)")?;
    let metrics = model.evaluate(&data, "")?;
    assert_eq!((metrics.get("accuracy")?, metrics.get_at("recall", 2)?), (1.0, 1.0));
    assert_eq!(metrics.confusion()?, [32.0, 0.0, 0.0, 0.0, 32.0, 0.0, 0.0, 0.0, 32.0]);
    assert_eq!(metrics.get("rmse").unwrap_err().kind(), ErrorKind::Undefined);
    Ok(())
}

#[test]
fn parameters_and_scaling_give_the_prediction_that_they_spell() -> Result<()> {
    let mut model = Model::new("input(2) dense(1)", 1)?;
    model.set_parameter("0.weight", &[2.0, 3.0])?;
    model.set_parameter("0.bias", &[1.0])?;
    model.set_scaling(Side::Inputs, &[1.0, 0.0], &[1.0, 2.0])?;
    model.set_scaling(Side::Outputs, &[100.0], &[10.0])?;
    assert_eq!(model.predict(&[[2.0, 4.0]])?, [190.0]);

    assert_eq!(model.parameter_names(), ["0.weight", "0.bias"]);
    assert_eq!(model.parameter_shape("0.weight")?, [1, 2]);
    assert_eq!(model.parameter("0.weight")?, [2.0, 3.0]);
    let scaling = model.scaling(Side::Outputs)?;
    assert_eq!((scaling.centers, scaling.spreads), (vec![100.0], vec![10.0]));
    assert_eq!(model.scaling(Side::Inputs)?.spreads, [1.0, 2.0]);
    assert_fails(model.set_scaling(Side::Inputs, &[0.0; 2], &[1.0]), ErrorKind::Shape, "1 spreads");
    Ok(())
}

#[test]
fn a_model_describes_its_layers_and_lends_them_to_another() -> Result<()> {
    let model = Model::new("input(6x6x1) conv2d(4, kernel=3) relu flatten dense(3) softmax", 1)?;
    assert_eq!((model.task(), model.inputs(), model.outputs()), (Task::Class, 36, 3));
    assert_eq!(model.input_shape(), [6, 6, 1]);

    let mut taken = model.take(3, "dense(1) sigmoid", 2)?;
    taken.set_frozen(0, true)?;
    taken.set_class_names(&["no", "sí"])?;
    taken.set_threshold(0.9)?;
    let first = &taken.layers()[0];
    assert_eq!((first.shape[2], first.weights, first.frozen), (4, 40, true));
    assert!(taken.spec().contains(&first.spec));
    assert_eq!(taken.parameter("0.weight")?, model.parameter("0.weight")?);
    assert_eq!((taken.task(), taken.threshold()), (Task::YesNo, 0.9));
    assert_eq!(taken.class_names()[taken.decide(&[0.8])?], "no");
    Ok(())
}

#[test]
fn a_saved_model_is_the_same_model_under_any_path() -> Result<()> {
    let (model, (points, _)) = (Model::new(LAYERS, 1)?, clouds());
    let path = scratch("model").with_extension(OsStr::from_bytes(b"\xff"));
    model.save(&path)?;
    let mut bytes = model.to_bytes()?;
    assert_eq!(fs::read(&path).unwrap(), bytes);
    for copy in [Model::load(&path)?, Model::from_bytes(&bytes)?, model.try_clone()?] {
        assert_eq!(copy.predict(&points)?, model.predict(&points)?);
    }
    *bytes.last_mut().unwrap() ^= 1;
    assert_eq!(Model::from_bytes(&bytes).unwrap_err().kind(), ErrorKind::Format);
    assert_fails(Model::load(scratch("absent")), ErrorKind::Io, "absent");
    Ok(())
}

#[test]
fn a_state_dict_that_does_not_match_is_refused_by_name() {
    let bytes = fs::read(in_checkout("tests/fixtures/state_dict_f32.safetensors")).unwrap();
    assert_fails(Model::import_bytes(&bytes, "input(5) dense(17)"), ErrorKind::Format, "0.weight");
}

#[test]
fn threads_share_a_model_with_a_context_each() -> Result<()> {
    let (model, (points, _)) = (Model::new(LAYERS, 1)?, clouds());
    let expected = model.predict(&points)?;
    let contexts = (0..4).map(|_| Context::new(&model, "")).collect::<Result<Vec<_>>>()?;
    thread::scope(|scope| {
        for mut context in contexts {
            let (model, points, expected) = (&model, &points, &expected);
            scope.spawn(move || {
                let mut outputs = vec![0.0; expected.len()];
                context.predict(model, points, &mut outputs).unwrap();
                assert_close(&outputs, expected);
            });
        }
    });
    Ok(())
}

#[test]
fn a_matrix_stays_within_its_slice() -> Result<()> {
    let (model, values) = (Model::new(LAYERS, 1)?, [1.0, 2.0, f32::NAN, 3.0, 4.0]);
    let strided = model.predict(Matrix::strided(&values, 2, 2, 3)?)?;
    assert_eq!(strided, model.predict(&[[1.0, 2.0], [3.0, 4.0]])?);

    assert_fails(Matrix::new(&values, 2), ErrorKind::Shape, "5 values");
    assert_fails(Matrix::new(&values, 0), ErrorKind::Shape, "rows of 0");
    for (rows, columns, stride) in [(2, 3, 3), (2, 2, 1), (usize::MAX, 2, 2), (2, 2, usize::MAX)] {
        assert_fails(Matrix::strided(&values, rows, columns, stride), ErrorKind::Shape, "stride");
    }
    Ok(())
}

#[test]
fn bad_input_is_an_error_that_names_its_cause() -> Result<()> {
    let model = Model::new(LAYERS, 1)?;
    assert_fails(Model::new("input(2) dens(3)", 1), ErrorKind::Spec, "dense");
    assert_fails(Model::new("input(2) dense(3)\0 relu", 1), ErrorKind::Argument, "byte 17");
    assert_fails(model.predict(&[[1.0, 2.0, 3.0]]), ErrorKind::Shape, "3");
    assert_fails(model.predict(&[[1.0, f32::NAN]]), ErrorKind::Data, "column 1");
    assert_fails(model.predict_into(&[[1.0, 2.0]], &mut [0.0; 2]), ErrorKind::Argument, "3");
    assert!(model.predict(Matrix::new(&[], 2)?).is_err() && model.decide(&[]).is_err());
    Ok(())
}

#[test]
fn a_data_set_gives_back_what_it_took() -> Result<()> {
    let mut data = Dataset::from_vec((0..12).collect::<Vec<u8>>(), 4)?;
    data.set_shape(&[2, 2, 1])?;
    data.set_label_numbers(&[7.0, -1.0, 7.0])?;
    assert_eq!(
        (data.class_names(), data.labels()?),
        (vec!["-1".into(), "7".into()], vec![1, 0, 1])
    );
    data.set_class_weights(&[1.0, 2.0])?;
    assert_fails(data.set_row_weights(&[1.0]), ErrorKind::Shape, "3 rows");

    data.set_targets(&[[0.5], [1.5], [2.5]])?;
    let last = data.select(&[2])?;
    drop(data);
    assert_eq!((last.rows(), last.shape(), last.targets()?), (1, vec![2, 2, 1], vec![2.5]));
    assert_eq!(last.inputs()?, [8.0, 9.0, 10.0, 11.0]);
    assert!(Dataset::from_vec(Vec::<f32>::with_capacity(8), 4).is_err());
    Ok(())
}

#[test]
fn the_metrics_of_two_classes_are_those_of_class_1() -> Result<()> {
    let mut model = Model::new("input(1) dense(1) sigmoid", 1)?;
    model.set_parameter("0.weight", &[1.0])?;
    let mut data = Dataset::new(&[[1.0], [1.0], [-1.0]])?;
    data.set_labels(&[1, 0, 0])?;
    let metrics = model.evaluate(&data, "")?;
    assert_eq!((metrics.get("precision")?, metrics.get("recall")?), (0.5, 1.0));
    assert_eq!(metrics.get_at("precision", 0)?, 1.0);
    Ok(())
}

#[test]
fn input_bounds_clip_until_they_are_cleared() -> Result<()> {
    let mut model = Model::new("input(2) dense(1, bias=false)", 1)?;
    model.set_parameter("0.weight", &[1.0, 1.0])?;
    let (lows, highs) = ([-1.0, f64::NEG_INFINITY], [1.0, 10.0]);
    model.set_input_bounds(&lows, &highs)?;
    let bounds = model.input_bounds()?;
    assert_eq!((bounds.lows, bounds.highs), (lows.into(), highs.into()));
    assert_eq!(model.predict(&[[-5.0, 50.0]])?, [9.0]);

    assert_fails(model.set_input_bounds(&lows, &[1.0]), ErrorKind::Shape, "2 lows and 1 highs");
    model.clear_input_bounds()?;
    assert_eq!(model.predict(&[[-5.0, 50.0]])?, [45.0]);
    Ok(())
}
