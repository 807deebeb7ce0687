//! Seeded answers, followed in pieces of any size.

use alc_ir::{Case, Constraint, Definition, Field, Knot, Refined, Type, Union, Value};
use alc_reader::{Caution, Partials, answer};
use fastrand::Rng;

use super::{desk, record};

fn paper() -> Type {
    let constraints = vec![Constraint::Pattern("^[a-z]+-[0-9]+$".into())];
    let code = Type::Refined(Refined { name: None, base: Type::String, constraints }.into());
    let part =
        record(&[("title", Type::String), ("parts", Type::list(Type::Itself("part".into())))]);
    let part = Knot::tie(vec![Definition { name: "part".into(), ty: part }]).unwrap().remove(0);
    let bill = record(&[
        ("code", code),
        ("due", Type::Date),
        ("total", Type::Decimal),
        ("desk", desk()),
        ("taxes", Type::Map(Type::Int.into())),
        ("note", Type::optional(Type::String)),
        ("parts", Type::list(part)),
    ]);
    let case = |name: &str, ty| Case { name: name.into(), ty };
    let cases = vec![case("bill", bill), case("billing", record(&[("paid", Type::Bool)]))];
    Type::Union(Union { name: None, tag: "kind".into(), cases }.into())
}

fn text_of(ty: &Type, depth: u8, rng: &mut Rng) -> String {
    let members = |fields: &[Field], rng: &mut Rng| {
        let member = |it: &Field| format!("\"{}\" : {}", it.name, text_of(&it.ty, depth + 1, rng));
        Vec::from_iter(fields.iter().map(member))
    };
    let pieces = ["word ", "\\\"", "\\\\", "\\n", "\\ud83d\\ude00", "字", "{[,:", "\\u00e9"];
    match ty.bare() {
        _ if matches!(ty, Type::Refined(_)) => format!("\"ab-{}\"", rng.u32(..)),
        Type::Union(union) => {
            let case = &union.cases[rng.usize(..2)];
            let mut members = members(case.ty.fields(), rng);
            members.extend([format!("\"kind\":\"{}\"", case.name), "\"extra\":[1]".into()]);
            rng.shuffle(&mut members);
            format!("{{{}}}", members.join(",\n"))
        }
        Type::Record { fields, .. } => format!("{{{}}}", members(fields, rng).join(", ")),
        Type::List(item) => {
            let length = if depth > 4 { 0 } else { rng.u8(..4) };
            format!(
                "[{}]",
                Vec::from_iter((0..length).map(|_| text_of(item, depth + 1, rng))).join(",")
            )
        }
        Type::Map(_) => format!("{{\"a\\\"\":{},\"b\":-12}}", rng.u32(..)),
        Type::Optional(_) if rng.bool() => "null".into(),
        Type::Bool => rng.bool().to_string(),
        Type::Date => "\"2027-02-28\"".into(),
        Type::Decimal => format!("{}.50", rng.u32(..)),
        Type::Enum { .. } => "\"repairs\"".into(),
        _ => format!("\"{}\"", String::from_iter((0..rng.u8(..6)).map(|_| pieces[rng.usize(..8)]))),
    }
}

/// It fits the type with every field optional, and all in it but free text is as in the answer.
fn is_on_the_way(ty: &Type, partial: &Value, whole: &Value) -> bool {
    let fields = |ty: &dyn Fn(&str) -> Option<Type>| {
        partial.as_record().is_some()
            && partial.fields().all(|(name, it)| {
                ty(name)
                    .zip(whole.get(name))
                    .is_some_and(|(ty, whole)| is_on_the_way(&ty, it, whole))
            })
    };
    match (ty, ty.bare()) {
        (Type::Optional(inner), _) if !partial.is_null() => is_on_the_way(inner, partial, whole),
        (Type::String, _) => partial.as_str().is_some_and(|it| whole.to_text().starts_with(it)),
        (_, Type::Union(union)) => {
            let case = union.case_of(partial).filter(|case| Some(*case) == union.case_of(whole));
            let field =
                |name: &str| Some(case?.ty.field(name).map_or(Type::Any, |it| it.ty.clone()));
            case.is_some() && fields(&field)
        }
        (_, Type::Record { .. }) => fields(&|name| Some(ty.field(name)?.ty.clone())),
        (_, Type::Map(item)) => fields(&|_| Some((**item).clone())),
        (_, Type::List(item)) => {
            partial.as_list().is_some_and(|it| it.len() <= whole.items().count())
                && partial.items().zip(whole.items()).all(|(a, b)| is_on_the_way(item, a, b))
        }
        _ => partial.to_json() == whole.to_json(),
    }
}

#[test]
fn every_partial_value_fits_its_type_and_the_last_is_the_answer() {
    let (ty, mut count) = (Type::list(paper()), 0);
    for seed in 0..200 {
        let mut rng = Rng::with_seed(seed);
        let text = format!("```json\n{}\n```", text_of(&ty, 0, &mut rng));
        let whole = answer(&text, &ty, Caution::Usual).unwrap().value;
        let (mut partials, mut rest, mut heard) = (Partials::default(), &*text, Vec::new());
        while !rest.is_empty() {
            let (piece, after) = rest.split_at(rest.ceil_char_boundary(rng.usize(1..6)));
            heard.extend(partials.push(piece, &ty));
            rest = after;
        }
        heard.extend(partials.finish(whole.clone()));
        for partial in &heard {
            assert!(is_on_the_way(&ty, partial, &whole), "{partial:?}\nof {text}");
        }
        assert_eq!(heard.last(), Some(&whole));
        count += heard.len();
    }
    assert!(count > 1500, "only {count} values were heard");
}

#[test]
fn all_the_partial_values_of_a_long_answer_take_a_fixed_multiple_of_its_size() {
    let (ty, mut partials) = (Type::list(Type::String), Partials::default());
    let pieces = ["["].into_iter().chain(std::iter::repeat_n("\"a line\",", 20_000));
    let bytes: usize = pieces.filter_map(|it| partials.push(it, &ty)).map(|it| it.bytes()).sum();
    assert!((180_000..20 * 180_000).contains(&bytes), "{bytes}");
}

#[test]
fn the_reader_keeps_digits_and_names_what_it_drops() {
    let text = r#"[{kind: Bill, code: "a-1", due: 2027-02-28, total: "1,250.10", desk: sales,
        taxes: {vat: "7"}, parts: [{title: "t", parts: [], page: 1}], colour: "red"}]"#;
    let read = answer(text, &Type::list(paper()), Caution::Usual).unwrap();
    assert!(read.value.to_json().ends_with(r#""taxes":{"vat":7},"total":1250.10}]"#), "{read:?}");
    assert_eq!(read.dropped, ["[].colour", "[].parts[].page"]);
    for text in ["2027-02-28\n", "\"2027-02-28\""] {
        assert_eq!(answer(text, &Type::Date, Caution::Usual).unwrap().value, "2027-02-28".into());
    }
    assert!(answer("28/02/2027", &Type::Date, Caution::Usual).is_err());
}
