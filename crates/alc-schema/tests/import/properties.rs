//! What holds of every imported type, over seeded schemas and values.

use alc_ir::{Type, Value};
use fastrand::Rng;

use crate::programs::reference;
use crate::sample::{any_schema, any_value};

fn imported(seed: u64, with_decimals: bool) -> Vec<(String, Type, Vec<Value>)> {
    let rng = &mut Rng::with_seed(seed);
    let cases = (0..400).filter_map(|_| {
        let schema = any_schema(rng, with_decimals);
        let values = Vec::from_iter((0..60).map(|index| any_value(rng, index % 4)));
        match alc_schema::import(&schema, "it") {
            Ok(ty) => Some((schema, ty, values)),
            Err(cause) if cause.contains("without end") => None,
            Err(cause) => panic!("{cause}: {schema}"),
        }
    });
    let cases = Vec::from_iter(cases);
    assert!(cases.len() > 250, "only {} schemas import", cases.len());
    cases
}

#[test]
fn a_type_takes_the_values_that_its_schema_takes() {
    let cases = imported(1, false);
    let asked = Vec::from_iter(cases.iter().map(|it| (it.0.clone(), it.2.clone())));
    for ((schema, ty, values), verdicts) in cases.iter().zip(reference(&asked)) {
        for (value, is_valid) in values.iter().zip(verdicts) {
            assert_eq!(ty.conform(value).is_ok(), is_valid, "{value:?} for {schema}");
        }
    }
}

#[test]
fn a_conformed_value_conforms_as_it_is_and_fits_the_schema_that_a_model_sees() {
    let (mut asked, mut changed) = (Vec::new(), 0);
    for (schema, ty, values) in imported(2, true) {
        let mut conformed = Vec::new();
        for (given, once) in values.iter().filter_map(|it| Some((it, ty.conform(it).ok()?))) {
            let twice = ty.conform(&once).map(|it| it.to_json());
            assert_eq!(twice, Ok(once.to_json()), "{given:?} for {schema}");
            changed += usize::from(*given != once);
            conformed.push(once);
        }
        asked.push((ty.json_schema(), conformed));
    }
    assert!(changed > 300, "only {changed} values were changed");
    for ((schema, values), verdicts) in asked.iter().zip(reference(&asked)) {
        for (value, is_valid) in values.iter().zip(verdicts) {
            assert!(is_valid, "{value:?} for {schema}");
        }
    }
}
