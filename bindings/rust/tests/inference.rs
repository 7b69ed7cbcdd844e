//! Type inference and label matching, and the diagnostics that report them.

mod support;

use origann::read::{Encode, Encoder, Table, TimeUnit};
use origann::{Diagnostics, ErrorKind, Model, Result};
use support::{assert_fails, scratch};

const ROW_COUNT: usize = 200;

/// A table of the number `x` and the text `y`, which cycles through `values`.
fn create_table(values: &[&str]) -> Result<Table> {
    let numbers: Vec<_> = (0..ROW_COUNT).map(|row| (row as f64).sin()).collect();
    let texts: Vec<_> = values.iter().cycle().take(ROW_COUNT).collect();
    let mut table = Table::new(ROW_COUNT)?;
    table.add_numbers("x", &numbers)?;
    table.add_text("y", &texts)?;
    Ok(table)
}

fn fit_encoder(table: &Table, target: &str, settings: &[(&str, &str)]) -> Result<Encoder> {
    let mut encoder = Encoder::new()?;
    encoder.set_role(target, "target")?;
    for (key, value) in settings {
        encoder.set(key, value)?;
    }
    encoder.learn(table)?;
    Ok(encoder)
}

fn get_sorted_classes(table: &Table, settings: &[(&str, &str)]) -> Result<Vec<String>> {
    let data = fit_encoder(table, "y", settings)?.encode(table, Encode::WithTargets)?;
    let mut model = Model::for_data(&data, "dense softmax", 1)?;
    model.fit(&data, "epochs=1")?;
    let mut names = model.class_names();
    names.sort();
    Ok(names)
}

#[track_caller]
fn assert_reports(diagnostics: &Diagnostics, code: &str, column: &str, row_count: usize) {
    let entry = diagnostics.iter().find(|entry| entry.code == code);
    let actual = entry.map(|entry| (entry.column, entry.row_count));
    assert_eq!(actual, Some((Some(column.into()), row_count)), "{diagnostics:?}");
}

#[test]
fn frequent_labels_that_differ_in_case_are_not_merged_silently() -> Result<()> {
    let table = create_table(&["a", "A", "b", "B"])?;
    assert_fails(get_sorted_classes(&table, &[]), ErrorKind::Data, "match");
    assert_eq!(get_sorted_classes(&table, &[("match", "exact")])?, ["A", "B", "a", "b"]);
    assert_eq!(get_sorted_classes(&table, &[("match", "fold")])?.len(), 2);
    Ok(())
}

#[test]
fn a_stray_spelling_is_merged_and_reported() -> Result<()> {
    let mut labels = ["Approved", "Denied"].repeat(ROW_COUNT / 2);
    labels[10] = "approved";
    let table = create_table(&labels)?;
    assert_eq!(get_sorted_classes(&table, &[])?, ["Approved", "Denied"]);
    assert_reports(&fit_encoder(&table, "y", &[])?.diagnostics()?, "spellings_merged", "y", 1);
    Ok(())
}

#[test]
fn codes_match_as_text() -> Result<()> {
    let codes = ["0117", "117", "250.1", "250.10", "V45"];
    assert_eq!(get_sorted_classes(&create_table(&codes)?, &[("task", "classify")])?, codes);
    Ok(())
}

#[test]
fn frequent_categories_that_differ_in_case_get_their_own_inputs() -> Result<()> {
    let genotypes = ["AA", "Aa", "aa", "Bb"];
    let encoder = fit_encoder(&create_table(&genotypes)?, "x", &[])?;
    let encode = |genotype| encoder.encode_record(&[("y", genotype)]);
    let rows = genotypes.into_iter().map(encode).collect::<Result<Vec<_>>>()?;
    for (index, row) in rows.iter().enumerate() {
        assert!(!rows[..index].contains(row), "{rows:?}");
    }
    assert_eq!(encode("BB")?, rows[3]);
    Ok(())
}

#[test]
fn a_code_for_missing_values_is_not_a_measurement() -> Result<()> {
    let is_missing = |row| row % 10 == 0;
    let get_value = |row| if is_missing(row) { -200.0 } else { 5.0 + (row as f64).cos() };
    let mut table = create_table(&["p", "q"])?;
    table.add_numbers("co", &(0..ROW_COUNT).map(get_value).collect::<Vec<_>>())?;

    let encoder = fit_encoder(&table, "x", &[])?;
    assert_reports(&encoder.diagnostics()?, "missing_code", "co", ROW_COUNT / 10);
    let encode = |value| encoder.encode_record(&[("y", "p"), ("co", value)]);
    assert_eq!(encode("-200")?, encode("")?);

    assert_fails(fit_encoder(&table, "co", &[]), ErrorKind::Data, "-200");
    let expected: Vec<_> = (0..ROW_COUNT).filter(|&row| !is_missing(row)).collect();
    assert_eq!(fit_encoder(&table, "co", &[("missing", "-200")])?.kept_rows(&table)?, expected);
    Ok(())
}

#[test]
fn the_diagnostics_of_several_tables_are_summed() -> Result<()> {
    let training_table = create_table(&["red", "blue"])?;
    let encoder = fit_encoder(&training_table, "x", &[])?;
    assert!(encoder.table_diagnostics(&training_table, Encode::InputsOnly)?.is_empty());

    let table = create_table(&["red", "green"])?;
    let mut diagnostics = encoder.table_diagnostics(&table, Encode::InputsOnly)?;
    assert_reports(&diagnostics, "unseen_category", "y", ROW_COUNT / 2);
    encoder.table_diagnostics_into(&table, Encode::InputsOnly, &mut diagnostics)?;
    assert_reports(&diagnostics, "unseen_category", "y", ROW_COUNT);
    Ok(())
}

#[test]
fn an_incremental_encoder_learns_a_later_category() -> Result<()> {
    let first = fit_encoder(&create_table(&["red", "blue"])?, "x", &[("incremental", "true")])?;
    let second = first.update(&create_table(&["green"])?)?;
    let encode = |encoder: &Encoder, value| encoder.encode_record(&[("y", value)]);
    assert_eq!(encode(&second, "red")?, encode(&first, "red")?);
    assert_eq!(encode(&first, "green")?, encode(&first, "unseen")?);
    assert_ne!(encode(&second, "green")?, encode(&second, "unseen")?);
    Ok(())
}

#[test]
fn typed_columns_encode_as_the_same_values_in_a_file() -> Result<()> {
    let path = scratch("typed.csv");
    let lines = [
        "signed,unsigned,flag,day,delay,color,size",
        "-7,40,true,1970-01-03,PT2S,red,small",
        ",10,false,2000-01-01,PT90S,blue,large",
        "5,25,,2024-02-29,PT7S,,small",
        "2,90,true,,PT1S,red,",
        "9,15,false,1999-12-31,,blue,large",
    ];
    std::fs::write(&path, lines.join("\n")).unwrap();
    let file_table = Table::read(&path)?;

    let mask_row = |row| std::array::from_fn::<_, 5, _>(|index| index == row);
    let mut table = Table::new(5)?;
    table.add_integers("signed", &[-7, 0, 5, 2, 9], Some(&mask_row(1)))?;
    table.add_unsigned_integers("unsigned", &[40, 10, 25, 90, 15], None)?;
    table.add_booleans("flag", &[true, false, false, true, false], Some(&mask_row(2)))?;
    let (days, delays) = ([2, 10957, 19782, 0, 10956], [2000, 90000, 7000, 1000, 0]);
    table.add_timestamps("day", &days, TimeUnit::Days, Some(&mask_row(3)))?;
    table.add_durations("delay", &delays, TimeUnit::Milliseconds, Some(&mask_row(4)))?;
    table.add_categories("color", &[0, 1, -1, 0, 1], &["red", "blue"])?;
    let offsets = [0, 5, 10, 15, 15, 20];
    table.add_strings("size", b"smalllargesmalllarge", &offsets, Some(&mask_row(3)))?;

    let mut encoder = Encoder::new()?;
    encoder.learn(&file_table)?;
    assert!(encoder.columns().iter().all(|column| !column.inputs.is_empty()));
    let encode = |table| encoder.encode(table, Encode::InputsOnly)?.inputs();
    assert_eq!(encode(&table)?, encode(&file_table)?);
    Ok(())
}

#[test]
fn a_typed_column_with_inconsistent_lengths_is_rejected() -> Result<()> {
    let mut table = Table::new(2)?;
    assert_fails(table.add_integers("a", &[1, 2], Some(&[false])), ErrorKind::Shape, "missing");
    assert_fails(table.add_booleans("a", &[true], None), ErrorKind::Shape, "2 rows");
    assert_fails(table.add_strings("a", b"", &[], None), ErrorKind::Shape, "2 rows");
    assert_fails(table.add_strings("a", b"xy", &[0, 1, 3], None), ErrorKind::Argument, "offsets");
    assert_fails(table.add_categories("a", &[0, 1], &["x"]), ErrorKind::Data, "code");
    assert!(table.names().is_empty());
    Ok(())
}
