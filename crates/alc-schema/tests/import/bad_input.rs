//! Schemas that are wrong, endless or huge.

use crate::{is_checked_whole, judges};

#[track_caller]
fn is_refused(schema: &str, cause: &str) {
    let error = alc_schema::import(schema, "it").map(drop).unwrap_err();
    assert!(error.contains(cause), "{error}");
}

#[test]
fn an_error_names_the_cause() {
    for (schema, cause) in [
        ("{type: string}", "not JSON"),
        ("[1]", "expected a schema, got [1]"),
        (r#"{"total": 3}"#, "no keyword of JSON Schema"),
        (r#"{"name":"f","inputSchema":{},"outputSchema":{}}"#, "save the one that you want"),
        (r#"{"$ref":"https://example.invalid/a.json"}"#, "refers to the network"),
        (r#"{"$ref":"a.json#/b"}"#, "refers to another file"),
        (r##"{"$ref":"#/$defs/A"}"##, "points to nothing"),
        (r##"{"items":{"$id":"a","$ref":"#"}}"##, "an `$id` of its own"),
        (r##"{"items":{"$dynamicRef":"#a"}}"##, "`$dynamicRef` is not supported"),
        (r##"{"anyOf":[{"type":"null"},{"$ref":"#"}]}"##, "`it` refers to itself without end"),
        (r##"{"type":"array","minItems":1,"items":{"$ref":"#"}}"##, "no finite value"),
        (r#"{"type":"object","required":["a"],"additionalProperties":false}"#, "no finite value"),
        ("false", "no finite value"),
        (r#"{"items":{"minimum":2,"maximum":1}}"#, "at `#/items`, the bounds cross"),
        (r#"{"minimum":1,"exclusiveMaximum":1}"#, "the bounds cross"),
        (r#"{"type":"integer","minimum":0.2,"maximum":0.8}"#, "no integer"),
        (r#"{"type":"integer","minimum":1e19}"#, "no integer of 64 bits"),
        (r#"{"minimum":1e999999}"#, "out of range"),
        (r#"{"multipleOf":0}"#, "more than 0"),
        (r#"{"minLength":-1}"#, "`minLength` must be a whole number"),
        (r#"{"required":true}"#, "`required` must be a list of names"),
        (r#"{"pattern":"(a"}"#, "unclosed group"),
        (r#"{"type":"char"}"#, r#""char" is not a type"#),
        (r#"{"type":"integer","enum":["1"]}"#, "`enum` has no value that its `type` allows"),
    ] {
        is_refused(schema, cause);
    }
}

/// Definitions of which each is `link`, with `@` for the next. The last is an integer.
fn chain(length: usize, link: &str) -> String {
    let links = (0..length).map(|index| {
        let next = format!(r##"{{"$ref":"#/$defs/{}"}}"##, index + 1);
        format!(r#""{index}":{},"#, link.replace('@', &next))
    });
    let links = String::from_iter(links);
    format!(r##"{{"$ref":"#/$defs/0","$defs":{{{links}"{length}":{{"type":"integer"}}}}}}"##)
}

#[test]
fn a_schema_too_deep_or_too_slow_to_check_is_refused() {
    is_refused(&(r#"{"items":"#.repeat(50_000) + "{}" + &"}".repeat(50_000)), "levels deep");
    is_refused(&chain(900, r#"{"items":@}"#), "schemas deep");
    is_refused(&chain(5000, "@"), "more than 1000 definitions");
    is_refused(&chain(28, r#"{"allOf":[@,@]}"#), "too large");
    let patterns = Vec::from_iter((0..2000).map(|it| format!(r#"{{"pattern":"{it}"}}"#)));
    is_refused(&format!(r#"{{"anyOf":[{}]}}"#, patterns.join(",")), "1000 different patterns");
}

#[test]
fn the_deepest_schema_fits_a_threads_stack() {
    judges(&chain(99, r#"{"type":"array","items":@}"#), "[[[]]]", "[[1]]");
    judges(&chain(197, "@"), "[1]", "[1.5]");
    judges(&chain(98, r#"{"not":@}"#), "[1]", "[1.5]");
    judges(&chain(98, r#"{"anyOf":[@,{"type":"null"}]}"#), "[1, null]", "[1.5]");
}

#[test]
fn an_enum_too_long_for_a_type_is_a_checked_string() {
    let codes = Vec::from_iter((0..6000).map(|code| code.to_string()));
    let ty = judges(&format!(r#"{{"enum":{codes:?}}}"#), r#"["5999"]"#, r#"["6000"]"#);
    assert_eq!(ty.bare(), &alc_ir::Type::String);
}

#[test]
fn what_lies_below_the_limits_of_a_type_is_still_checked() {
    let nested = |leaf: &str| format!("[{}{leaf}{}]", r#"{"a":"#.repeat(30), "}".repeat(30));
    for link in [r#"{"a":@}"#, r#"{"a":@,"b":@,"c":@}"#] {
        let schema = chain(30, &format!(r#"{{"type":"object","properties":{link}}}"#));
        let ty = judges(&schema, &nested("1"), &nested("1.5"));
        assert!(!is_checked_whole(&ty.field("a").unwrap().ty));
        let mut parts = 0;
        ty.has(&mut |_| {
            parts += 1;
            false
        });
        assert!(parts <= 5000, "{parts}");
        let levels = std::iter::successors(Some(&ty), |it| Some(&it.field("a")?.ty));
        assert!(levels.count() <= 24);
    }
}
