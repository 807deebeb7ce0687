//! What each keyword becomes.

use alc_ir::{Type, Value};

use crate::{import, is_checked_whole, judges, shape, value};

#[test]
fn a_keyword_that_no_type_says_is_checked_as_low_as_it_can_be() {
    let ty = judges(
        r#"{"type":"object","properties":{"n":{"type":"integer","multipleOf":3},
            "to":{"type":"array","items":{"type":"string","format":"email"}},"no":false}}"#,
        r#"[{"n":6,"to":["a@example.com"]}, {}]"#,
        r#"[{"n":7}, {"to":["a"]}, {"no":null}]"#,
    );
    assert_eq!(shape(&ty), ["n int", "to (list string)", "no any"]);
    assert!(!is_checked_whole(&ty) && !is_checked_whole(&ty.fields()[1].ty));
}

#[test]
fn a_value_that_a_schema_checks_is_left_as_it_is() {
    let fields = r#""type":"object","properties":{"a":{"type":"integer","default":1},
        "b":{"type":["string","null"]},"c":{"type":"integer","default":"none"}}"#;
    let conformed = |schema: String| import(&schema).conform(&value(r#"{"z":0}"#)).unwrap();
    assert_eq!(conformed(format!("{{{fields}}}")), value(r#"{"a":1,"b":null}"#));
    assert_eq!(conformed(format!(r#"{{{fields},"maxProperties":1}}"#)), value(r#"{"z":0}"#));
}

#[test]
fn a_keyword_with_no_type_lets_other_kinds_of_value_pass() {
    judges(r#"{"properties":{"a":{"minimum":2}}}"#, r#"[1, [], {"a":"x"}]"#, r#"[{"a":1}]"#);
}

#[test]
fn an_integers_bounds_are_rounded_inwards() {
    let schema = r#"{"type":"integer","exclusiveMinimum":-2.5,"exclusiveMaximum":3}"#;
    let ty = judges(schema, "[-2, 2, 1.0]", "[-3, 3, 1.5]");
    assert_eq!(ty.bare(), &Type::Int);
    assert!(!is_checked_whole(&ty));
    let wide = r#"{"type":"integer","minimum":-1e30,"maximum":18446744073709551615}"#;
    assert_eq!(import(wide), Type::Int);
    let exact = r#"{"type":"integer","exclusiveMaximum":9007199254740993}"#;
    judges(exact, "[9007199254740992]", "[9007199254740993]");
}

#[test]
fn all_of_several_records_has_the_fields_of_each() {
    let ty = judges(
        r##"{"allOf":[{"$ref":"#/$defs/Pet"},{"properties":{"age":{"type":"integer"}}}],
            "$defs":{"Pet":{"type":"object","properties":{"name":{"type":"string"}},
            "required":["name"]}}}"##,
        r#"[{"name":"a","age":1}]"#,
        r#"[{"age":1}, {"name":"a","age":"1"}]"#,
    );
    assert_eq!(shape(&ty), ["name string", "age int"]);
}

#[test]
fn records_are_a_union_only_if_a_value_must_have_the_tag() {
    let choice = r#""anyOf":[{"type":"object","properties":{"k":{"enum":["a","b"]}}},
        {"type":"object","properties":{"k":{"const":"c"}}}]"#;
    judges(&format!("{{{choice}}}"), "[{}]", r#"[{"k":"d"}]"#);
    let tagged = format!(r#"{{{choice},"discriminator":{{"propertyName":"k"}}}}"#);
    let ty = judges(&tagged, r#"[{"k":"b"}, {"k":"c"}]"#, r#"[{}, {"k":"d"}]"#);
    assert!(matches!(ty, Type::Union(union) if union.cases.len() == 3));
}

#[test]
fn patterns_mean_what_they_do_in_ecmascript() {
    for (pattern, taken, refused) in [
        (r"^a.b$", "a-b", "a\rb"),
        (r"^\s$", "\u{feff}", "\u{85}"),
        (r"^\d$", "1", "٣"),
        (r"^(?!0)\d\w$", "1a", "٣a"),
        (r"^(?=.)a\b", "aé", "ab"),
        (r"a\B", "ab", "aé"),
        (r"^(a)\1$", "aa", "ab"),
        (r"^[a&&b]$", "&", "c"),
        (r"^[[a]$", "[", "b"),
        (r"^[^]$", "\n", ""),
        (r"^[\w-]\<\/$", "-</", "-/"),
        (r"^\p{Letter}$", "é", "1"),
    ] {
        let schema = format!(r#"{{"type":"string","pattern":{:?}}}"#, Value::from(pattern));
        let [taken, refused] = [taken, refused].map(|it| Value::list([it.into()]).to_json());
        judges(&schema, &taken, &refused);
    }
}

fn decimal(pattern: &str) -> String {
    let string = format!(r#"{{"type":"string","pattern":{:?}}}"#, Value::from(pattern));
    format!(r#"{{"anyOf":[{{"type":"number","minimum":0}},{string}]}}"#)
}

#[test]
fn the_digits_of_a_decimal_are_read_from_the_patterns_of_older_pydantic() {
    let start = r"^(?!^[-+.]*$)[+-]?0*";
    let both =
        decimal(&format!(r"{start}(?:\d{{0,3}}|(?=[\d.]{{1,6}}0*$)\d{{0,3}}\.\d{{0,2}}0*$)"));
    judges(&both, r#"["999.99", 1.5]"#, r#"["1000", 1.005, "-1"]"#);
    let total = decimal(&format!(r"{start}(?:\d{{0,3}}|(?=[\d.]{{1,4}}0*$)\d*\.\d*0*$)"));
    judges(&total, r#"["999", "9.99", 0.125]"#, r#"["99.99", 1000, "-1"]"#);
    judges(&decimal(&format!(r"{start}\d*\.?\d*$")), r#"["123456789.123456789"]"#, r#"["-1"]"#);
}

#[test]
fn a_number_or_another_string_is_no_decimal() {
    judges(&decimal("^auto$"), r#"["auto", 1]"#, r#"["1"]"#);
    let zods = r#"{"$schema":"https://json-schema.org/draft/2020-12/schema",
        "anyOf":[{"type":"number","minimum":0},{"type":"string"}]}"#;
    judges(zods, r#"["auto", "-1"]"#, "[-1]");
}

#[test]
fn a_decimal_within_a_checked_schema_cannot_pass_its_bounds_as_a_string() {
    let set = r#"{"type":"array","uniqueItems":true,
        "items":{"anyOf":[{"type":"number","minimum":0},{"type":"string"}]}}"#;
    judges(set, "[[1.5, 2]]", r#"[["-500"], [1, "1"]]"#);
}
