//! What holds for any text at all. The property test and the fuzz target share it.

use alc_ir::{Field, Type, Value};
use alc_reader::{Caution, Unreadable, answer, arguments_by_schema};

pub(crate) fn types() -> Vec<Type> {
    let size = Type::Enum { name: None, cases: ["small".to_owned(), "Large".to_owned()].into() };
    let line = Type::record([
        Field::new("a", Type::String, ""),
        Field::new("b", Type::optional(Type::Int), ""),
    ]);
    let order = Type::record([
        Field::new("a", Type::list(line.clone()), ""),
        Field::new("b", Type::Tuple([Type::Bool, Type::Number].into()), ""),
        Field::new("c", Type::optional(size.clone()), ""),
    ]);
    let lists = [Type::list(line.clone()), Type::list(Type::Int), Type::list(Type::String)];
    let others = [Type::Bool, Type::Number, Type::Any, Type::Dict, size, line, order];
    others.into_iter().chain(lists).collect()
}

pub(crate) fn hold_for(text: &str) {
    for ty in types() {
        let read = answer(text, &ty, Caution::Usual);
        if let Ok(reading) = &read {
            assert_eq!(ty.conform(&reading.value).as_ref(), Ok(&reading.value), "{ty}: {text}");
        }
        // A verdict is read less often, and never as something else.
        if let Ok(verdict) = answer(text, &ty, Caution::Verdict)
            && ty != Type::Any
        {
            assert_eq!(Ok(&verdict), read.as_ref(), "{ty}: {text}");
        }
        // Plain JSON that fits is read as it is, unless it repeats a key or would be rounded.
        let fits = |plain: &Value| plain.within_limits() && ty.conform(plain).as_ref() == Ok(plain);
        match (Value::from_json(text).ok().filter(fits), read) {
            (None, _) => {}
            (Some(plain), Ok(reading)) => assert_eq!(reading.value, plain, "{ty}: {text}"),
            (_, Err(Unreadable::Unfit(why))) if why.contains("twice") || why.contains("long") => {}
            (Some(Value::Number(large)), _) if large.abs() > 9e18 => {}
            (_, Err(why)) => panic!("{ty}: {text}: {why:?}"),
        }
        if let Ok(arguments) = arguments_by_schema(text, &ty.json_schema()) {
            assert!(arguments.value.as_record().is_some(), "{ty}: {text}");
        }
    }
}
