//! Racket's names in a body, written with today's forms.

use alc_syntax::{Datum, Kind};

use crate::diagnostics::{syntax, type_mismatch, unbounded, unknown_name};
use crate::expand::code::{Code, is_word, items};
use crate::expand::context::Context;
use crate::expand::settings;
use crate::template::{Part, parts};

/// The longest list that a `fanout` with no `:max` takes.
const FANOUT_MAX: usize = 1000;
const FANOUT_CONCURRENCY: usize = 8;

/// The names that today's language lacks, each with how it is written.
const USAGES: &[(&str, &str)] = &[
    ("hash", "(hash key value …)"),
    ("hash-ref", "(hash-ref hash key [default])"),
    ("hash-set", "(hash-set hash key value)"),
    ("hash-has-key?", "(hash-has-key? hash key)"),
    ("hash-keys", "(hash-keys hash)"),
    ("hash-values", "(hash-values hash)"),
    ("car", "(car list)"),
    ("cdr", "(cdr list)"),
    ("list-ref", "(list-ref list index [default])"),
    ("list-index", "(list-index list item)"),
    ("vector", "(vector e …)"),
    ("error", "(error message …)"),
    ("llm-complete", "(llm-complete message [system-prompt])"),
    ("interrupt", "(interrupt question)"),
    ("fanout", "(fanout list f [:max N])"),
    ("fanout-safe", "(fanout-safe list f [:max N])"),
];

/// Those of one argument, which may be passed as functions.
const UNARY: &[&str] =
    &["car", "cdr", "hash-keys", "hash-values", "null?", "empty?", "not", "llm", "llm-complete"];

/// The heads that always give a bool.
const TESTS: &[&str] = &["not", "=", "<", "<=", ">", ">=", "contains?", "string-contains?"];

const PYTHON: &[&str] = &["py/call", "py/call-kw", "py/method", "py/attr", "py/import"];

/// Whether today's language would refuse this call, and AgentLisp would not.
pub(super) fn is_only_rackets(name: &str, args: &[Datum]) -> bool {
    match (name, args) {
        ("format", [template, _, ..]) => template.as_str().is_some_and(|text| {
            !parts(text).contains(&Part::Hole(""))
                && ["~a", "~s", "~v"].iter().any(|d| text.contains(d))
        }),
        ("llm", _) => !has_keys(args),
        _ => PYTHON.contains(&name) || USAGES.iter().any(|usage| usage.0 == name),
    }
}

/// A `lambda` that calls `name`, for a use of the name as a value.
pub(super) fn as_function(code: Code, name: &str) -> Option<Datum> {
    let call = || code.form(name, [code.symbol("item")]);
    UNARY.contains(&name).then(|| code.form("lambda", [code.list([code.symbol("item")]), call()]))
}

/// `args` are in today's forms already. `None` if the call means what it does today.
pub(super) fn call(cx: &mut Context, call: &Datum, name: &str, args: &[Datum]) -> Option<Datum> {
    let code = cx.code(call);
    let text = |value: &Datum| code.form("string-append", [value.clone()]);
    Some(match (name, args) {
        ("hash", _) if args.len().is_multiple_of(2) => {
            let put =
                |pair: &[Datum]| code.form("put", [empty(code), text(&pair[0]), pair[1].clone()]);
            code.form("merge", [empty(code)].into_iter().chain(args.chunks(2).map(put)))
        }
        ("hash-ref", [hash, key, default @ ..]) if default.len() < 2 => {
            let found = code.form("lookup", [as_hash(code, hash), text(key)]);
            default.iter().fold(found, |found, default| {
                code.form("or-else", [found, cast(code, "any", default)])
            })
        }
        ("hash-set", [hash, key, value]) => {
            code.form("put", [as_hash(code, hash), text(key), value.clone()])
        }
        ("hash-has-key?", [hash, key]) => code.form("contains?", [as_hash(code, hash), text(key)]),
        ("hash-keys", [hash]) => code.form("keys", [as_hash(code, hash)]),
        ("hash-values", [hash]) => code.form("values", [as_hash(code, hash)]),
        ("car", [list]) => code.form("first", [list.clone()]),
        ("cdr", [list]) => code.form("rest", [list.clone()]),
        ("vector", _) => code.form("list", args.to_vec()),
        ("list-ref", [list, index, default @ ..]) if default.len() < 2 => {
            list_ref(code, list, index, default.first())
        }
        ("list-index", [list, item]) => list_index(code, list, item),
        ("null?" | "empty?", [value]) => is_among(code, nothings(code), value),
        ("string-join", [list]) => code.form(name, [list.clone(), code.string("")]),
        ("string-split", [whole]) => code.form(name, [whole.clone(), code.string(" ")]),
        ("format", [template, values @ ..]) => format(cx, code, template, values)?,
        ("error", [_, ..]) => {
            let words = code.form("list", args.iter().map(text));
            code.form("fail", [code.form("string-join", [words, code.string(" ")])])
        }
        ("llm" | "llm-complete", [message, system @ ..]) if system.len() < 2 && !has_keys(args) => {
            let system = system.first().cloned().unwrap_or(code.string(""));
            code.form("llm", [code.key("prompt"), system, text(message)])
        }
        ("interrupt", [question]) => {
            code.form("ask-human", [text(question), code.key("output"), code.symbol("any")])
        }
        ("fanout" | "fanout-safe", [list, function, keys @ ..]) => {
            cx.check_keys(&format!("`{name}`"), keys, &["max"]);
            let max = settings::value(keys, "max").cloned().unwrap_or(code.int(FANOUT_MAX));
            let each = if name == "fanout" { function.clone() } else { isolated(code, function) };
            let keys =
                [code.key("max"), max, code.key("concurrency"), code.int(FANOUT_CONCURRENCY)];
            code.form("map", [each, list.clone()].into_iter().chain(keys))
        }
        ("loop", [variables, body @ ..]) if settings::value(body, "max").is_none() => {
            let written = items(call).get(1).unwrap_or(variables);
            cx.report(unbounded::older_loop(call.span, &written.to_string()));
            code.datum(Kind::Error)
        }
        _ if PYTHON.contains(&name) => {
            cx.report(unknown_name::python(call));
            code.datum(Kind::Error)
        }
        _ if let Some((_, usage)) = USAGES.iter().find(|usage| usage.0 == name) => {
            cx.report(syntax::misshapen(call.span, usage));
            code.datum(Kind::Error)
        }
        _ => choice(code, name, args)?,
    })
}

/// The forms that test a value, which need not be a bool.
fn choice(code: Code, name: &str, args: &[Datum]) -> Option<Datum> {
    let test = |value: &Datum| truth(code, value.clone());
    Some(match (name, args) {
        ("if", [first, then]) => code.form(name, [test(first), then.clone(), code.null()]),
        ("if" | "when" | "unless" | "not", [first, rest @ ..]) => {
            code.form(name, [&[test(first)], rest].concat())
        }
        ("cond", [.., last]) => {
            let clause = |clause: &Datum| match items(clause) {
                [first, body @ ..] if !is_word(first, "else") => {
                    Code::at(clause).list([&[test(first)], body].concat())
                }
                _ => clause.clone(),
            };
            let has_else = items(last).first().is_some_and(|first| is_word(first, "else"));
            let otherwise = (!has_else).then(|| code.form("else", [code.null()]));
            code.form(name, args.iter().map(clause).chain(otherwise))
        }
        ("filter", [function, rest @ ..]) => {
            let item = code.symbol("item");
            let holds = test(&code.list([function.clone(), item.clone()]));
            code.form(name, [&[code.form("lambda", [code.list([item]), holds])], rest].concat())
        }
        ("and" | "or", [first, middle @ .., last]) if !args.iter().all(is_test) => {
            let value = code.symbol("value");
            let step = |next: &Datum| match name {
                "and" => code.form("if", [test(&value), next.clone(), value.clone()]),
                _ => code.form("if", [test(&value), value.clone(), next.clone()]),
            };
            let values = [cast(code, "any", first)].into_iter().chain(middle.iter().map(step));
            code.bind(values.map(|next| [value.clone(), next]), step(last))
        }
        _ => return None,
    })
}

/// As in Python, to which AgentLisp compiles: `#f`, null, zero and anything empty are false.
pub(super) fn truth(code: Code, value: Datum) -> Datum {
    if is_test(&value) {
        return value;
    }
    let code = code.moved_to(&value);
    let falsehoods = nothings(code).into_iter().chain([code.bool(false), code.int(0)]);
    code.form("not", [is_among(code, falsehoods, &value)])
}

fn is_test(datum: &Datum) -> bool {
    matches!(datum.kind, Kind::Bool(_))
        || datum.as_form().is_some_and(|(head, _)| TESTS.contains(&head))
}

fn nothings(code: Code) -> [Datum; 4] {
    [code.null(), code.string(""), code.form("list", []), empty(code)]
}

fn is_among(code: Code, all: impl IntoIterator<Item = Datum>, value: &Datum) -> Datum {
    let all = code.form("list", all.into_iter().map(|one| cast(code, "any", &one)));
    code.form("contains?", [all, value.clone()])
}

fn has_keys(args: &[Datum]) -> bool {
    args.iter().any(|arg| arg.as_keyword().is_some())
}

fn cast(code: Code, ty: &str, value: &Datum) -> Datum {
    code.form("cast", [code.symbol(ty), value.clone()])
}

fn empty(code: Code) -> Datum {
    cast(code, "dict", &code.record([]))
}

/// Anything but a hash counts as an empty one.
fn as_hash(code: Code, value: &Datum) -> Datum {
    let hash = code.symbol("table");
    let checked = code.unless_mistyped(cast(code, "dict", &hash), empty(code));
    code.bind([[hash, cast(code, "any", value)]], checked)
}

/// A negative index counts from the end.
fn list_ref(code: Code, list: &Datum, index: &Datum, default: Option<&Datum>) -> Datum {
    let [all, at] = ["all", "at"].map(|name| code.symbol(name));
    let length = code.form("length", [all.clone()]);
    let is_negative = code.form("<", [at.clone(), code.int(0)]);
    let from_end = code.form("+", [at.clone(), length.clone()]);
    let from_start = code.form("if", [is_negative.clone(), from_end, at.clone()]);
    let is_outside = code.form("or", [is_negative, code.form(">=", [at.clone(), length])]);
    let default = cast(code, "any", default.unwrap_or(&code.null()));
    let item = code.form("if", [is_outside, default, code.form("nth", [all.clone(), at.clone()])]);
    code.bind([[all, list.clone()], [at.clone(), cast(code, "int", index)], [at, from_start]], item)
}

fn list_index(code: Code, list: &Datum, item: &Datum) -> Datum {
    let [all, wanted, at] = ["all", "wanted", "at"].map(|name| code.symbol(name));
    let is_wanted = code.form("=", [code.form("nth", [all.clone(), at.clone()]), wanted.clone()]);
    let indices = code.form("range", [code.form("length", [all.clone()])]);
    let found = code.form("filter", [code.form("lambda", [code.list([at]), is_wanted]), indices]);
    let or_none = code.form("append", [found, code.form("list", [code.datum(Kind::Int(-1))])]);
    code.bind(
        [[all, list.clone()], [wanted, cast(code, "any", item)]],
        code.form("first", [or_none]),
    )
}

/// A function that gives `function`'s value or its error, and never fails.
fn isolated(code: Code, function: &Datum) -> Datum {
    let [item, failure] = ["item", "failure"].map(|name| code.symbol(name));
    let outcome = |is_ok, value, error| {
        let fields = [("ok", code.bool(is_ok)), ("value", value), ("error", error)];
        code.record(fields.map(|(name, value)| [code.symbol(name), cast(code, "any", &value)]))
    };
    let success = outcome(true, code.list([function.clone(), item.clone()]), code.null());
    let message = code.form("get", [failure.clone(), code.symbol("message")]);
    let caught = [code.list([code.symbol("any"), failure]), outcome(false, code.null(), message)];
    code.form(
        "lambda",
        [code.list([item]), code.form("try", [success, code.form("catch", caught)])],
    )
}

/// `None` for a template with no directive, whose `{holes}` are today's.
fn format(cx: &mut Context, code: Code, template: &Datum, values: &[Datum]) -> Option<Datum> {
    let (mut texts, mut text, mut has_directive) = (Vec::new(), String::new(), false);
    let mut rest = template.as_str()?.chars().peekable();
    while let Some(next) = rest.next() {
        let directive = rest.next_if(|letter| next == '~' && "asvn%~".contains(*letter));
        has_directive |= directive.is_some();
        match directive {
            Some('n' | '%') => text.push('\n'),
            Some('~') | None => text.push(next),
            Some(_) => texts.push(std::mem::take(&mut text)),
        }
    }
    if !has_directive {
        return None;
    }
    if texts.len() != values.len() {
        let takes = texts.len()..=texts.len();
        let wrong = type_mismatch::arity("this template", takes, values.len(), code.span);
        cx.report(wrong.hint("each `~a` takes one value; `~~` is a tilde"));
    }
    let pieces =
        texts.iter().zip(values).flat_map(|(text, value)| [code.string(text), value.clone()]);
    Some(code.form("string-append", pieces.chain([code.string(&text)])))
}
