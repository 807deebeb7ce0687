//! Reads an answer out of a reply.

use alc_ir::{Type, Value};

use crate::{Code, Failure};

/// The JSON in a Markdown fence. Of several fences, only one may hold JSON: we do not guess.
fn fenced(text: &str) -> Option<Value> {
    let read = |body: &str| {
        Value::from_json(body.trim_start_matches(|c: char| c.is_ascii_alphabetic())).ok()
    };
    // A string in the JSON may itself hold a fence.
    read(text.split_once("```")?.1.rsplit_once("```")?.0).or_else(|| {
        let mut found = text.split("```").skip(1).step_by(2).filter_map(read);
        found.next().filter(|_| found.next().is_none())
    })
}

/// Some servers leave a model's reasoning in the text of its reply.
fn after_thinking(text: &str) -> &str {
    let text = text.trim_start_matches('\u{feff}').trim();
    let parts = text.strip_prefix("<think>").and_then(|rest| rest.split_once("</think>"));
    parts.map_or(text, |(_, answer)| answer.trim())
}

pub(super) fn parse(text: &str, output: &Type) -> Result<Value, Failure> {
    let trimmed = after_thinking(text);
    if trimmed.is_empty() {
        return Err(Failure::new(Code::MalformedReply, "the reply was empty"));
    }
    let json = || Value::from_json(trimmed).or_else(|error| fenced(trimmed).ok_or(error));
    let word = trimmed.trim_matches(|c: char| matches!(c, '"' | '\'' | '`' | '*' | '.' | '。'));
    let inner = if let Type::Optional(inner) = output { inner } else { output };
    let value = match (inner, output) {
        (_, Type::String) => text.into(),
        (Type::Enum { cases, .. }, _) if let Some(case) = spelled(cases, word) => case.into(),
        (Type::Bool, _) if let Ok(flag) = word.to_lowercase().parse::<bool>() => flag.into(),
        (Type::Any | Type::String, _) => json().unwrap_or_else(|_| text.into()),
        (Type::Enum { .. }, _) => json().unwrap_or_else(|_| trimmed.into()),
        _ => json().map_err(|error| {
            Failure::new(Code::MalformedReply, format!("the answer is not JSON: {error}"))
        })?,
    };
    fit(&value, output)
}

/// The case that `word` spells: exactly, or else but for letter case if only one does.
fn spelled<'a>(cases: &'a [String], word: &str) -> Option<&'a str> {
    let mut alike = cases.iter().filter(|case| case.to_lowercase() == word.to_lowercase());
    let only = alike.next().filter(|_| alike.next().is_none());
    cases.iter().find(|case| *case == word).or(only).map(String::as_str)
}

pub(super) fn fit(value: &Value, output: &Type) -> Result<Value, Failure> {
    if !value.within_limits() {
        return Err(Failure::new(
            Code::ValueTooLarge,
            "the answer is too large, or nests too deep",
        ));
    }
    output.conform(value).map_err(|mismatch| {
        Failure::new(Code::TypeMismatch, format!("the answer does not fit its type: {mismatch}"))
    })
}

/// The answer in the arguments of a call of `terminate`.
pub(super) fn from_terminate(arguments: &str, text: &str, output: &Type) -> Result<Value, Failure> {
    let args = Value::from_json(arguments).map_err(|error| {
        Failure::new(
            Code::MalformedReply,
            format!("the arguments of `terminate` are not JSON: {error}"),
        )
    })?;
    let own = |name| output.field(name).is_some() && output.conform(&args).is_ok();
    match ["answer", "summary"]
        .into_iter()
        .find(|name| !own(name) && args.get(name).is_some())
        .and_then(|name| args.get(name))
    {
        Some(Value::Str(answer)) => parse(answer, output),
        Some(answer) if *output == Type::String => Ok(answer.to_json().into()),
        Some(answer) => fit(answer, output),
        None if args == Value::empty_record() => parse(text, output),
        None => parse(arguments, output),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use alc_ir::Field;

    #[test]
    fn json_is_read_bare_or_from_a_fence() {
        let output = Type::record([Field::new("code", Type::String, "")]);
        let wanted = Value::record([("code", "```".into())]);
        for text in [
            "{\"code\":\"```\"}",
            "```json\n{\"code\":\"```\"}\n```",
            "Here:\r\n```\r\n{\"code\":\"```\"}\r\n```\r\nDone.",
            "\u{feff}<think>Not ```{}```.</think>\n{\"code\":\"```\"}",
        ] {
            assert_eq!(parse(text, &output), Ok(wanted.clone()), "{text}");
        }
        assert_eq!(parse("I fixed it", &output).unwrap_err().code, Code::MalformedReply);
        assert_eq!(parse("{\"code\":1}", &output).unwrap_err().code, Code::TypeMismatch);
    }

    #[test]
    fn of_several_fences_the_only_one_with_json_is_the_answer() {
        assert_eq!(
            parse("```sh\nwc -l\n```\ngave\n```json\n7\n```", &Type::Int),
            Ok(Value::Int(7))
        );
        let unsure = parse("```json\n6\n```\nor\n```json\n7\n```", &Type::Int);
        assert_eq!(unsure.unwrap_err().code, Code::MalformedReply);
    }

    #[test]
    fn an_enum_is_read_from_a_bare_word() {
        let output = Type::Enum { name: None, cases: ["bug".to_owned(), "1".to_owned()].into() };
        for text in ["bug", "\"bug\"", " Bug.\n", "```json\n\"bug\"\n```"] {
            assert_eq!(parse(text, &output), Ok("bug".into()), "{text}");
        }
        assert_eq!(parse("1", &output), Ok("1".into()));
        assert!(parse("a bug, I think", &output).unwrap_err().message.contains("one of bug, 1"));
    }
}
