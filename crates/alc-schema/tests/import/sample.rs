//! Seeded values and schemas.

use alc_ir::Value;
use fastrand::Rng;

use crate::value;

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

/// A copy in which one part is left out, repeated, added, or replaced by one of `others`.
pub(crate) fn mutated(rng: &mut Rng, given: &Value, others: &[Value]) -> Value {
    let other = others[rng.usize(..others.len())].clone();
    let (mut items, mut fields) = (Vec::new(), Vec::new());
    items.extend(given.items().cloned());
    fields.extend(given.fields().map(|(name, it)| (name, it.clone())));
    let index = rng.usize(..(items.len() + fields.len()).max(1));
    match (rng.u8(..12), items.is_empty(), fields.is_empty()) {
        (0, ..) | (_, true, true) => return other,
        (1, false, _) => drop(items.remove(index)),
        (2, false, _) => items.push(items[index].clone()),
        (_, false, _) => items[index] = mutated(rng, &items[index], others),
        (1, ..) => drop(fields.remove(index)),
        (2, ..) => fields.push(("extra", other)),
        _ => fields[index].1 = mutated(rng, &fields[index].1, others),
    }
    if given.as_list().is_some() { Value::list(items) } else { Value::record(fields) }
}

pub(crate) fn any_value(rng: &mut Rng, levels: u8) -> Value {
    let scalars = r#"null true 0 1 1.0 2 -1 1.5 "a" "b" "ab" "1.50" "0" "2027-02-28" [] {}"#;
    match rng.u8(..if levels == 0 { 1 } else { 4 }) {
        0 => value(pick(rng, &Vec::from_iter(scalars.split(' ')))),
        1 => Value::list((0..rng.u8(1..3)).map(|_| any_value(rng, levels - 1))),
        _ => Value::record(["a", "b", "c", "k"].into_iter().filter_map(|name| match name {
            _ if rng.bool() => None,
            "k" => Some((name, pick(rng, &["a", "b"]).into())),
            _ => Some((name, any_value(rng, levels - 1))),
        })),
    }
}

/// It has a definition, and either may refer to the other.
pub(crate) fn any_schema(rng: &mut Rng, with_decimals: bool) -> String {
    let [root, inner] = [3, 2].map(|levels| keywords(rng, levels, with_decimals));
    format!(r#"{{{root},"$defs":{{"D":{{{inner}}}}}}}"#)
}

const LEAVES: [&str; 15] = [
    r#""title":"anything""#,
    r#""type":"integer","exclusiveMinimum":0"#,
    r#""type":"number","exclusiveMaximum":1.5,"default":1"#,
    r#""type":"number","multipleOf":1"#,
    r#""type":["string","null"],"maxLength":1"#,
    r#""type":["string","null"],"enum":["a","b"]"#,
    r#""type":["integer","null"],"not":{"const":null}"#,
    r#""type":"string","format":"date""#,
    r#""type":"string","pattern":"^a.?$","default":"a""#,
    r#""type":["boolean","integer"]"#,
    r#""enum":["a",null],"default":"a""#,
    r#""enum":[1,{"a":1},[]]"#,
    r##""$ref":"#/$defs/D""##,
    r##""$ref":"#/$defs/D","maxProperties":1"##,
    r##""$ref":"#""##,
];
const DECIMAL: &str = r#""anyOf":[{"type":"number","exclusiveMinimum":0},{"type":"string"}]"#;
/// Each `@` stands for a schema.
const BRANCHES: [&str; 20] = [
    r#""type":"object","properties":{"a":@,"b":@}"#,
    r#""type":"object","properties":{"b":@,"a":@},"required":["b"]"#,
    r#""type":["object","null"],"properties":{"a":@},"required":["c"]"#,
    r#""type":"object","properties":{"a":@,"b":@},"additionalProperties":false"#,
    r#""type":"object","properties":{"a":@},"additionalProperties":@"#,
    r#""type":"object","properties":{"a":@,"b":@},"minProperties":2,"maxProperties":2"#,
    r#""type":"object","patternProperties":{"[ab]":@},"additionalProperties":false"#,
    r#""type":"object","additionalProperties":@"#,
    r#""properties":{"a":@},"dependentRequired":{"a":["b"]}"#,
    r#""type":"array","items":@,"default":[]"#,
    r#""type":"array","items":@,"uniqueItems":true"#,
    r#""type":"array","prefixItems":[@,@],"minItems":2,"items":false"#,
    r#""type":"array","prefixItems":[@],"items":@"#,
    r#""anyOf":[@,{"type":"null"}]"#,
    r#""oneOf":[@,{"type":"null"}]"#,
    r#""anyOf":[@,@]"#,
    r#""allOf":[@,@]"#,
    r#""allOf":[@]"#,
    r#""not":@"#,
    r#""oneOf":[{"type":"object","properties":{"k":{"const":"a"},"a":@},"required":["k"]},
        {"type":"object","properties":{"k":{"const":"b"},"b":@},"required":["k"],
        "maxProperties":2}]"#,
];

fn keywords(rng: &mut Rng, levels: u8, with_decimals: bool) -> String {
    if levels == 0 || (levels < 3 && rng.u8(..3) == 0) {
        return if with_decimals && rng.u8(..4) == 0 { DECIMAL } else { pick(rng, &LEAVES) }.into();
    }
    let mut pieces = pick(rng, &BRANCHES).split('@');
    let first = pieces.next().unwrap().to_owned();
    pieces.fold(first, |text, it| {
        format!("{text}{{{}}}{it}", keywords(rng, levels - 1, with_decimals))
    })
}
