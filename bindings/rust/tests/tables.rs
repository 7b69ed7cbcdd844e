mod support;

use std::fs;

use origann::read::{
    Array, Encode, Encoder, Numbers, Reader, Table, TextLabels, Unit, Vocabulary, is_table,
};
use origann::{Context, Dataset, ErrorKind, Model, Result};
use support::{assert_close, assert_fails, in_checkout, scratch};

#[test]
fn a_loaded_table_model_predicts_from_records() -> Result<()> {
    let table = Table::read(in_checkout("examples/data/penguins.csv"))?;
    let mut encoder = Encoder::new()?;
    encoder.set_role("species", "target")?;
    encoder.learn(&table)?;
    let data = encoder.encode(&table, Encode::WithTargets)?;
    let mut trained = Model::for_data(&data, "dense softmax", 1)?;
    trained.fit(&data, "")?;

    let model = Model::from_bytes(&trained.to_bytes()?)?;
    let encoder = Encoder::from_model(&model)?;
    assert_eq!(encoder.target_names(), ["species"]);
    assert_eq!(encoder.task().as_deref(), Some("classify"));
    let values = (0..8).map(|column| table.text(0, column)).collect::<Result<Vec<_>>>()?;
    let record: Vec<_> = table.names().into_iter().zip(values).skip(1).collect();
    let chances = encoder.predict_record(&model, &record)?;
    assert_eq!(model.class_names()[model.decide(&chances)?], "Adelie");

    let data = encoder.consume(table, Encode::InputsOnly)?;
    let mut all = vec![0.0; data.rows() * 3];
    Context::new(&model, "predict(threads=2)")?.predict_dataset(&model, &data, &mut all)?;
    assert_eq!(all, model.predict_dataset(&data)?);
    assert_close(&chances, &[all[0] as f32, all[1] as f32, all[2] as f32]);
    Ok(())
}

#[test]
fn an_encoder_tells_what_it_made_of_columns_from_memory() -> Result<()> {
    let mut table = Table::new(4)?;
    table.add_text("colour", &["red", "blue", "red", "blue"])?;
    table.add_numbers("size", &[1.5, 2.5, 3.5, 4.5])?;
    table.add_numbers("price", &[1.0, f64::NAN, 3.0, 4.5])?;
    assert_fails(table.add_numbers("short", &[1.0]), ErrorKind::Shape, "4 rows");
    let mut encoder = Encoder::new()?;
    encoder.set("scale", "none")?;
    encoder.set_role("colour", "id")?;
    encoder.set_role("price", "target")?;
    encoder.learn(&table)?;

    let colour = &encoder.columns()[0];
    assert_eq!((&*colour.role, &*colour.inputs, colour.categories), ("id", &[1][..], 2));
    assert_eq!((encoder.inputs(), encoder.continuous_inputs()), (2, 1));
    assert_eq!(encoder.kept_rows(&table)?, [0, 2, 3]);
    assert_eq!(encoder.kept_rows(&table.select(&[1, 3])?)?, [1]);
    assert_eq!(encoder.encode_record(&[("Size", "2.25"), ("colour", "green")])?, [2.25, 0.0]);

    let mut other = Table::new(1)?;
    other.add_text("colour", &["green"])?;
    other.add_text("size", &["2"])?;
    assert_eq!(encoder.count_unusual(&other)?.unseen, [1, 0, 0]);
    assert_fails(encoder.consume(other, Encode::WithTargets), ErrorKind::Data, "price");
    Ok(())
}

#[test]
fn a_reader_gives_a_file_in_pieces_and_stays_failed() -> Result<()> {
    let path = scratch("pieces.csv");
    fs::write(&path, "a|b\n1|x\n2|y\n3|z\n").unwrap();
    let mut reader = Reader::open(&path)?;
    reader.set("separator", "|")?;
    assert_eq!(reader.read(2)?.unwrap().rows(), 2);
    let rest = reader.read(2)?.unwrap();
    assert_eq!((rest.line(0), rest.text(0, rest.find("B")?)?), (Some(4), "z".into()));
    assert!(reader.read(2)?.is_none() && is_table(&path));

    fs::write(&path, b"a,b\n1,\xff\n").unwrap();
    let mut reader = Reader::open(&path)?;
    let error = reader.read(0).unwrap_err();
    assert_eq!(reader.read(0).unwrap_err(), error);
    Ok(())
}

#[test]
fn an_array_has_the_pixels_of_the_data_set() -> Result<()> {
    let path = in_checkout("examples/data/digits20-test-images.idx.gz");
    let (array, data) = (Array::read(&path)?, Dataset::read(&path)?);
    assert_eq!(array.shape(), [data.rows(), 20, 20]);
    let pixels: Vec<u8> = data.inputs()?.into_iter().map(|value| value as u8).collect();
    assert!(array.numbers() == Some(Numbers::U8(&pixels)) && array.text(0, 0).is_none());
    assert!(!is_table(&path));
    assert_fails(Dataset::read_images(&[&path]), ErrorKind::Format, "PNG");
    Ok(())
}

#[test]
fn a_model_keeps_the_vocabulary_of_its_texts() -> Result<()> {
    let texts = ["the cat sat", "the dog"];
    let vocabulary = Vocabulary::learn(&texts, Unit::Words, 1, 0)?;
    let (steps, size) = (vocabulary.steps(), vocabulary.size());
    let spec =
        format!("input({steps}, padding=0) embedding(4, count={size}) dense({size}) softmax");
    let mut model = Model::new(&spec, 1)?;
    model.fit(&vocabulary.encode(&texts, TextLabels::NextTokens)?, "epochs=1")?;

    let kept = Vocabulary::from_model(&model)?;
    let (ids, length) = kept.encode_text("The CAT")?;
    assert_eq!((length, ids[0] as usize), (3, Vocabulary::EDGE));
    assert_eq!(kept.decode(&ids)?, "the cat");
    assert_eq!((kept.token(ids[1] as usize), kept.token(size)), (Some("the".into()), None));
    Ok(())
}

#[test]
fn a_table_model_takes_a_new_head_for_another_target() -> Result<()> {
    let table = Table::read(in_checkout("examples/data/penguins.csv"))?;
    let mut encoder = Encoder::new()?;
    encoder.set_role("species", "target")?;
    encoder.set_role("sex", "ignore")?;
    encoder.learn(&table)?;
    let data = encoder.encode(&table, Encode::WithTargets)?;
    let mut first = Model::for_data(&data, "dense(8) relu dense softmax", 1)?;
    first.fit(&data, "epochs=1")?;

    assert!(encoder.with_setting("clip", "false").is_err());
    let other = encoder.with_setting("match", "fold")?.retarget(&table, &["sex"], "")?;
    let mut model = first.take(2, "dense(2) softmax", 1)?;
    assert_fails(Encoder::new()?.attach(&mut model), ErrorKind::State, "not learnt");
    other.attach(&mut model)?;
    model.fit(&other.encode(&table, Encode::WithTargets)?, "epochs=1")?;
    assert_eq!(model.class_names(), ["female", "male"]);
    assert_eq!(Encoder::from_model(&model)?.target_names(), ["sex"]);
    Ok(())
}
