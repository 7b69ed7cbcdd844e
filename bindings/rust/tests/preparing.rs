mod support;

use origann::{Dataset, ErrorKind, Random, Result, Split};
use support::{assert_fails, problem};

#[test]
fn a_series_becomes_windows_of_which_the_last_are_held_out() -> Result<()> {
    let windows = Dataset::windows(&[[0.0], [1.0], [2.0], [3.0], [4.0], [5.0]], 2, 1)?;
    let (rest, held_out) = windows.split(0.25, Split::InOrder)?;
    assert_eq!(rest.targets()?, [2.0, 3.0, 4.0]);
    assert_eq!((held_out.inputs()?, held_out.targets()?), (vec![3.0, 4.0], vec![5.0]));
    assert_eq!(windows.split(0.5, Split::Random(1))?.1.rows(), 2);
    assert_eq!(windows.split(0.01, Split::InOrder).unwrap_err().kind(), ErrorKind::Data);
    Ok(())
}

#[test]
fn kmeans_finds_the_clouds() -> Result<()> {
    let (_, data) = problem()?;
    let clusters = data.kmeans_fit(3, 10, 1)?;
    let groups = data.kmeans_assign(&clusters.centers)?;
    assert!(groups.chunks(3).all(|each| each == &groups[..3]));
    assert!((clusters.cost - 1.0).abs() < 0.05);
    assert_fails(data.kmeans_assign(&[0.0; 3]), ErrorKind::Shape, "rows of 2");
    assert_fails(data.kmeans_fit(usize::MAX, 1, 1), ErrorKind::Memory, "out of memory");
    Ok(())
}

#[test]
fn classes_match_by_name() -> Result<()> {
    let (mut model, data) = problem()?;
    model.set_class_names(&["a", "b", "c"])?;
    let mut other = data.select(&[0, 1])?;
    other.set_label_names(&["c", "d"])?;
    assert_eq!(model.match_classes(&other)?, [Some(2), None]);
    Ok(())
}

#[test]
fn a_copy_of_a_generator_repeats_it() -> Result<()> {
    let mut random = Random::new(7);
    let mut order = random.order(20)?;
    let mut copy = Random::new(random.state());
    assert_eq!((random.uniform(), random.below(1000)), (copy.uniform(), copy.below(1000)));
    assert_eq!(random.draw(&[0.0, 0.0, 1.0], 1.0)?, 2);
    assert_ne!(order, random.order(20)?);
    order.sort_unstable();
    assert!(order.into_iter().eq(0..20));
    Ok(())
}
