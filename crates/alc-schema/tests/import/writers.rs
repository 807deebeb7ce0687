//! The schemas that Pydantic and Zod write.

use alc_ir::{Digits, Others, Presence, Type, Value};
use fastrand::Rng;

use crate::programs::{pydantic, reference, zod};
use crate::sample::mutated;
use crate::{import, is_checked_whole, shape, value};

const INVOICE: &str = r#"{
    "issued": "2027-02-28", "sent": "2027-02-28T09:30:00+01:00", "currency": "USD",
    "lines": [{"sku": "AB-1", "count": 2, "price": 12.5}, {"sku": "CD-22", "count": 1, "price": 0}],
    "taxes": {"vat": 2.25}, "discount": 0.5, "place": ["Oslo", 7], "tags": ["a", "b"],
    "terms": {"title": "A", "parts": [{"title": "B", "parts": [{"title": "C", "parts": []}]}]},
    "payment": {"method": "split", "shares": [
        {"method": "card", "amount": 5}, {"method": "split", "shares": []}]},
    "paid": false, "buyer": null, "note": "soon"}"#;

/// The reference works out `multipleOf` in doubles, so these are numbers that it gets right.
const OTHERS: &str = r#"[null, true, 0, 1, 1.0, -1, 0.5, 0.125, 100, 101, -500, [], {}, "", "a",
    "12.50", "-500", "0", "EUR", "GBP", "card", "split", "ZZ-9", "ZZ-123456", "zz-9", "2028-02-29",
    "2027-02-29", "2027-2-8", "2027-02-28T09:30:00Z", "2027-02-28T09:30:00", "2027-02-28T25:00:00Z",
    {"title": "D"}, {"method": "card", "amount": 1}]"#;

fn field<'a>(record: &'a Type, name: &str) -> &'a Type {
    &record.field(name).unwrap().ty
}

fn item(list: &Type) -> &Type {
    let Type::List(item) = list.bare() else { panic!("{list} is no list") };
    item
}

fn case<'a>(union: &'a Type, name: &str) -> &'a Type {
    let Type::Union(union) = union.bare() else { panic!("{union} is no union") };
    assert_eq!(union.tag, "method");
    &union.cases.iter().find(|case| case.name == name).unwrap().ty
}

fn has_the_common_shape(invoice: &Type, money: &str) {
    let names = Vec::from_iter(invoice.fields().iter().map(|it| &*it.name)).join(" ");
    let order =
        "issued sent lines currency taxes terms payment discount place tags paid buyer note";
    assert_eq!((invoice.name(), &*names), (Some("it"), order));
    for (name, written) in [
        ("issued", "date"),
        ("lines", "(list Line :min-length 1 :max-length 3)"),
        ("taxes", &format!("(dict {money})")),
        ("terms", "Section"),
        ("discount", "(number :min 0 :max 1)"),
        ("paid", "bool"),
        ("buyer", "(optional string)"),
    ] {
        assert_eq!(field(invoice, name).to_string(), written);
    }
    assert_eq!(field(invoice, "sent").bare(), &Type::Datetime);
    assert!(matches!(field(invoice, "place"), Type::Tuple(items) if items.len() == 2));
    assert!(
        matches!(field(invoice, "currency"), Type::Enum { cases, .. } if **cases == ["EUR", "USD"])
    );
    assert_eq!(invoice.field("currency").unwrap().default, Some("EUR".into()));
    assert_eq!(invoice.field("buyer").unwrap().presence, Presence::Required);

    let line = item(field(invoice, "lines"));
    let sku = r#"sku (string :pattern "^[A-Z]{2}-[0-9]+$" :max-length 8)"#;
    assert_eq!(shape(line), [sku, "count (int :min 1 :max 100)", &format!("price {money}")]);
    assert_eq!(line.fields()[0].doc, "The stock code");
    assert!(matches!(line, Type::Record { others: Others::Refused, .. }));

    let section = field(invoice, "terms");
    assert!(matches!(section, Type::Recursive(_)));
    assert_eq!(item(field(section, "parts")), section);
    let share = item(field(case(field(invoice, "payment"), "split"), "shares"));
    assert!(case(share, "card").field("amount").is_some());
}

#[test]
fn pydantics_schema_gives_real_types() {
    let invoice = import(&pydantic(&[]));
    has_the_common_shape(&invoice, "(decimal :min 0)");
    assert_eq!(field(&invoice, "note"), &Type::optional(Type::String));
    assert_eq!(invoice.field("note").unwrap().presence, Presence::Usual);
    assert!(is_checked_whole(field(&invoice, "tags")));
    assert_eq!(item(field(&invoice, "tags")), &Type::String);
}

#[test]
fn zods_schema_gives_real_types() {
    let invoice = import(&zod("input"));
    has_the_common_shape(&invoice, "(number :min 0 :scale 2)");
    assert_eq!(field(&invoice, "note"), &Type::String);
    assert_eq!(invoice.field("note").unwrap().presence, Presence::Omissible);
}

#[test]
fn the_limits_of_a_pydantic_decimal_hold_for_numbers_and_for_strings() {
    let invoice = import(&pydantic(&["digits"]));
    has_the_common_shape(&invoice, "(decimal :min 0 :scale 2)");
    let amount = field(case(field(&invoice, "payment"), "card"), "amount");
    assert_eq!(amount.conform(&"12.50".into()).unwrap().to_json(), "12.50");
    for (digits, is_taken) in [
        ("19.99", true),
        ("9999.99", true),
        ("0.07", true),
        ("-500", false),
        ("0", false),
        ("10000", false),
        ("1.005", false),
    ] {
        for given in [value(digits), digits.into()] {
            assert_eq!(amount.conform(&given).is_ok(), is_taken, "{given:?}");
        }
    }
}

/// Pydantic's schema takes any string for a decimal. The type takes one as it does its number.
fn with_decimals_as_numbers(given: &Value) -> Value {
    let number = |it: &Value| match it.as_str() {
        Some(text) => Digits::parse(text).map_or(Value::Null, Value::from),
        None => it.clone(),
    };
    if given.as_record().is_none() {
        return given.map_parts(with_decimals_as_numbers);
    }
    Value::record(given.fields().map(|(name, it)| match name {
        "price" | "amount" => (name, number(it)),
        "taxes" => (name, it.map_parts(number)),
        _ => (name, with_decimals_as_numbers(it)),
    }))
}

fn agrees_with_the_reference(schema: String, as_judged: fn(&Value) -> Value) {
    let (ty, rng) = (import(&schema), &mut Rng::with_seed(15));
    let (invoice, others) = (value(INVOICE), Vec::from_iter(value(OTHERS).items().cloned()));
    let sample = Vec::from_iter((0..3000).map(|_| mutated(rng, &invoice, &others)));
    let conformed = Vec::from_iter(sample.iter().filter_map(|it| ty.conform(it).ok()));
    assert!((200..2800).contains(&conformed.len()), "{} are taken", conformed.len());
    let judged = sample.iter().map(as_judged).collect();
    let verdicts = reference(&[(schema, judged), (ty.json_schema(), conformed)]);
    for (given, is_valid) in sample.iter().zip(&verdicts[0]) {
        assert_eq!(ty.conform(given).is_ok(), *is_valid, "{given:?}");
    }
    assert!(!verdicts[1].contains(&false), "{}", ty.json_schema());
}

#[test]
fn pydantics_type_judges_as_the_reference_does() {
    agrees_with_the_reference(pydantic(&[]), with_decimals_as_numbers);
}

#[test]
fn zods_types_judge_as_the_reference_does() {
    agrees_with_the_reference(zod("input"), Value::clone);
    agrees_with_the_reference(zod("output"), Value::clone);
}
