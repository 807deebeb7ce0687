//! Older drafts, OpenAPI, and the definitions of functions.

use crate::{import, judges, shape};

#[test]
fn drafts_4_and_7_keep_their_meaning() {
    let bounds = r#"{"type":"number","minimum":0,"exclusiveMinimum":true,
        "maximum":1,"exclusiveMaximum":false}"#;
    judges(bounds, "[0.5, 1]", "[0, 2]");
    let items = r#"{"type":"array","items":[{"type":"string"}],"additionalItems":{"type":"null"}}"#;
    judges(items, r#"[[], ["a", null]]"#, r#"[[1], ["a", "b"]]"#);
    let needs = r#"{"dependencies":{"a":["b"],"c":{"required":["d"]}}}"#;
    judges(needs, r#"[{"a":1,"b":1}]"#, r#"[{"a":1}, {"c":1}]"#);
    let beside = r##""$ref":"#/definitions/N","minimum":5,"definitions":{"N":{"type":"integer"}}"##;
    let draft = r#""$schema":"http://json-schema.org/draft-07/schema#""#;
    judges(&format!("{{{draft},{beside}}}"), "[1]", "[0.5]");
    judges(&format!("{{{beside}}}"), "[5]", "[1]");
}

#[test]
fn a_reference_may_point_anywhere_in_the_file() {
    judges(
        r##"{"$id":"urn:x","type":"array","prefixItems":[{"$ref":"#/$defs/a~1b%20c"},
            {"$ref":"#/$defs/a_b_c"},{"$ref":"urn:x#/prefixItems/0"},{"$ref":"#flag"}],
            "$defs":{"a/b c":{"type":"integer"},"a_b_c":{"type":"string"},
            "f":{"$anchor":"flag","type":"boolean"}}}"##,
        r#"[[1, "a", 2, true]]"#,
        r#"[["a"], [1, 1], [1, "a", "b"], [1, "a", 2, 3]]"#,
    );
}

#[test]
fn nullable_allows_null() {
    let ty = judges(r#"{"type":"string","enum":["a"],"nullable":true}"#, "[null]", r#"["b"]"#);
    assert_eq!(ty.present().name(), Some("it"));
}

#[test]
fn a_function_gives_the_type_of_its_parameters() {
    let parameters = r#"{"type":"dict","properties":{"x":{"type":"float"},"y":{"type":"any"},
        "at":{"type":"tuple","items":{"type":"String"}}}}"#;
    for function in [
        format!(r#"{{"name":"f","description":"","parameters":{parameters}}}"#),
        format!(r#"{{"name":"f","input_schema":{parameters}}}"#),
        format!(r#"{{"type":"function","function":{{"name":"f","parameters":{parameters}}}}}"#),
    ] {
        assert_eq!(shape(&import(&function)), ["x number", "y any", "at (list string)"]);
    }
}
