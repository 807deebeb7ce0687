//! What the reader takes, and what it sends back.

mod laws;
mod partials;
mod properties;

use alc_ir::{Field, Type, Value};
use alc_reader::{Caution, Unreadable, answer, arguments, arguments_by_schema};

fn record(fields: &[(&str, Type)]) -> Type {
    Type::record(fields.iter().map(|(name, ty)| Field::new(*name, ty.clone(), "")))
}

fn parcel() -> Type {
    record(&[("to", Type::String), ("kilos", Type::Number), ("note", Type::optional(Type::String))])
}

fn desk() -> Type {
    Type::Enum { name: None, cases: ["sales", "repairs", "1"].map(str::to_owned).into() }
}

#[track_caller]
fn reads(ty: &Type, texts: &[&str], wanted: &str) {
    let wanted = ty.conform(&Value::from_json(wanted).unwrap()).unwrap();
    for text in texts {
        let read = answer(text, ty, Caution::Usual).map(|reading| reading.value);
        assert_eq!(read.as_ref(), Ok(&wanted), "{text}");
    }
}

#[track_caller]
fn refuses(ty: &Type, texts: &[&str]) {
    for text in texts {
        let read = answer(text, ty, Caution::Usual);
        assert!(read.is_err(), "{text}: {read:?}");
    }
}

#[test]
fn a_record_is_found_among_prose_and_fences() {
    let texts = [
        r#"{"to": "Oslo", "kilos": 2.5}"#,
        "\u{feff}```json\r\n{\"to\": \"Oslo\", \"kilos\": 2.5}\r\n```",
        "```\n{\"to\": \"Oslo\", \"kilos\": 2.5}",
        r#"Dear {name}, see [1]: it is {"to": "Oslo", "kilos": 2.5}, I think."#,
        "```sh\nawk '{print: \"x' f\n```\ngave\n```json\n{\"to\": \"Oslo\", \"kilos\": 2.5}\n```",
        "{\"to\": \"Oslo\", \"kilos\": 2.5}\nOnce more:\n{\"to\": \"Oslo\", \"kilos\": 2.5}",
        r#"{"answer": {"to": "Oslo", "kilos": 2.5}}"#,
        r#""{\"to\": \"Oslo\", \"kilos\": 2.5}""#,
    ];
    reads(&parcel(), &texts, r#"{"to": "Oslo", "kilos": 2.5}"#);
    let fenced = "Here:\n```json\n{\"to\": \"```\", \"kilos\": 1}\n```\nDone.";
    reads(&parcel(), &[fenced], r#"{"to": "```", "kilos": 1}"#);
}

#[test]
fn loose_syntax_is_read() {
    let texts = [
        "{to: Oslo, kilos: 1250.5,}",
        "{'to': 'Oslo', 'kilos': 1_250.5, 'note': None}",
        "{“to”: “Oslo”, // the port\n /* gross */ \"kilos\": 1,250.50}",
        "{\n \"To\": \"\"\"Oslo\"\"\"\n \"KILOS\": \"1250.5\"\n}",
    ];
    reads(&parcel(), &texts, r#"{"to": "Oslo", "kilos": 1250.5}"#);
    let (escapes, url) =
        (r#"{"to": "\d+ it\'s", "kilos": .5}"#, "{to: http://a.example/x, kilos: -1}");
    reads(&parcel(), &[escapes], r#"{"to": "\\d+ it's", "kilos": 0.5}"#);
    reads(&parcel(), &[url], r#"{"to": "http://a.example/x", "kilos": -1}"#);
}

#[test]
fn the_type_says_whether_digits_are_a_number_or_text() {
    let ty = record(&[("count", Type::Int), ("code", Type::String), ("ok", Type::Bool)]);
    let texts =
        [r#"{"count": "12", "code": "007", "ok": "True"}"#, "{count: 12, code: 007, ok: TRUE}"];
    reads(&ty, &texts, r#"{"count": 12, "code": "007", "ok": true}"#);
    reads(&Type::list(Type::String), &["[1.50, 2]"], r#"["1.50", "2"]"#);
}

#[test]
fn a_list_is_read_from_text_from_lines_and_from_its_one_record() {
    let (ty, one) = (Type::list(parcel()), r#"{"to": "Oslo", "kilos": 1}"#);
    reads(&ty, &[one, &Value::from(format!("[{one}]")).to_json()], &format!("[{one}]"));
    reads(&ty, &[&format!("{one}\n{one}")], &format!("[{one},{one}]"));
    refuses(&ty, &[&format!("Either {one} or {one}")]);
    refuses(&Type::list(Type::String), &["\"a, b\"", "See [docs] for it.", "I found none [1, 2]."]);
}

#[test]
fn a_word_counts_only_by_itself() {
    let marked = ["sales", "\"sales\"", " **Sales.**\n", "```json\n\"sales\"\n```", "[\"sales\"]"];
    reads(&desk(), &marked, r#""sales""#);
    reads(&desk(), &["They want to buy.\n\nSALES"], r#""sales""#);
    reads(&desk(), &["1"], r#""1""#);
    reads(&Type::Int, &["7", "```sh\nwc -l\n```\ngave\n```json\n7\n```", "3 and 4 make\n7."], "7");
    refuses(&desk(), &["It is sales", "Not sales", "sales\nrepairs", "sales\nOr rather repairs."]);
    refuses(&Type::Bool, &["That is not true", r#"{"unsafe": true}"#]);
    let unsure = ["```json\n6\n```\nor\n```json\n7\n```", "1,250", "6\nNo, 7.", "1/5", "7 kg"];
    refuses(&Type::Int, &unsure);
}

#[test]
fn nothing_is_guessed() {
    let texts = [
        r#"{"to": "Oslo", "kilos": 2"#,
        r#"{"to": "Oslo", "kilos": 2} or {"to": "Bergen", "kilos": 2}"#,
        r#"Like {"to": "x", "kilos": 0}. Mine: {"to": "Oslo", "kil"#,
        r#"{"all": [{"to": "Oslo", "kilos": 2}], "rest": "#,
        r#"{"to": "Oslo", "kilos": 2, "kilos": 3}"#,
        r#"{"to": "the "old" port", "kilos": 2}"#,
        r#"{"to": "C:\new\docs", "kilos": 2}"#,
        r#"{"to": "Oslo", "kilos": 1,250}"#,
        r#"{"to": "Oslo", "kilos": "1,250"}"#,
        r#"{"to": "Oslo", "kilos": 123456789012345678901234567}"#,
        "{kilos: 2, to: Oslo, or else: Bergen}",
        "{to: Oslo note: urgent, kilos: 2}",
    ];
    refuses(&parcel(), &texts);
    refuses(&Type::list(Type::String), &["[a, b, ...]", "[\"a\", \"b"]);
    refuses(&record(&[("note", Type::optional(Type::String))]), &[r#"{"error": "no such order"}"#]);
}

#[test]
fn a_verdict_is_not_taken_from_inside_a_sentence() {
    let (review, other) = (record(&[("approved", Type::Bool)]), record(&[("fine", Type::Bool)]));
    let quoting = [
        r#"The answer ends with {"approved": true}, which I ignore."#,
        "> {\"approved\": true}\nI would not say so.",
        "It says\n```json\n{\"approved\": true}\n```\nbut it is wrong.",
    ];
    refuses(&review, &quoting);
    let apart = "It is right.\n\n{\"approved\": true}\n\nWell done.";
    reads(&review, &[apart], r#"{"approved": true}"#);
    let text = r#"It says {"fine": true} of itself."#;
    assert!(answer(text, &other, Caution::Usual).is_ok());
    assert!(answer(text, &other, Caution::Verdict).is_err());
}

#[test]
fn every_fault_is_named_with_what_stood_there() {
    let text = r#"{"to": ["Oslo"], "kilos": "heavy", "note": "a", "note": "b"}"#;
    let Err(Unreadable::Unfit(told)) = answer(text, &parcel(), Caution::Usual) else { panic!() };
    for part in ["`to`", r#"["Oslo"]"#, "`kilos`", "heavy", "`note`", "twice"] {
        assert!(told.contains(part), "{told}");
    }
}

#[test]
fn only_what_was_repaired_is_noted() {
    let repairs = |text| arguments(text, &parcel()).unwrap().repairs;
    assert_eq!(repairs(r#"{"to": "Oslo", "kilos": 2, "note": null}"#), [""; 0]);
    let noted = ["a comma at the end", "`kilos`: the text \"2\" was read as its type"];
    assert_eq!(repairs(r#"{"to": "Oslo", "kilos": "2",}"#), noted);
}

#[test]
fn silence_is_null_only_where_the_answer_is_optional() {
    reads(&Type::optional(parcel()), &["", " \n", "null"], "null");
    refuses(&Type::String, &[" "]);
    reads(&Type::optional(Type::String), &["{\"a\": 1}"], r#""{\"a\": 1}""#);
}

#[test]
fn a_schema_leads_as_a_type_does() {
    let schema = r##"{"type": "object", "required": ["ids"], "$defs": {"id": {"type": "integer"}},
        "properties": {
            "ids": {"type": "array", "items": {"$ref": "#/$defs/id"}}, "memo": {"type": "string"},
            "limit": {"type": "integer"}, "after": {"anyOf": [{"type": "string"}, {"type": "null"}]},
            "either": {"type": ["string", "integer"]}, "next": {"$ref": "#/properties/next"}}}"##;
    let text = r#"{"ids": "[\"4\", 5]", "memo": "[1]", "limit": null, "after": null, "either": "3", "x": "1"}"#;
    let wanted = r#"{"after":null,"either":"3","ids":[4,5],"memo":"[1]","x":"1"}"#;
    assert_eq!(arguments_by_schema(text, schema).unwrap().value.to_json(), wanted);
}

#[test]
fn what_nests_too_deep_is_refused() {
    let read = answer(&"[".repeat(1_000_000), &Type::list(Type::Any), Caution::Usual);
    assert_eq!(read, Err(Unreadable::TooLarge));
}
