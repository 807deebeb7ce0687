//! A value that its key cannot take.

use alc_ir::Mismatch;
use alc_syntax::{Code, Datum, Diagnostic, Kind, Span};

use crate::tree::Key;

fn invalid(at: Span, message: impl Into<String>, label: &str) -> Diagnostic {
    Diagnostic::new(Code::InvalidValue, at, message).label(label)
}

pub(crate) fn expected(datum: &Datum, wanted: &str) -> Diagnostic {
    let text = datum.to_string();
    let found = if text.chars().count() <= 40 { format!(", not `{text}`") } else { String::new() };
    invalid(datum.span, format!("expected {wanted}{found}"), "this does not fit here")
}

/// Nothing, for what the reader has reported.
pub(crate) fn unless_reported(datum: &Datum, wanted: &str) -> Option<Diagnostic> {
    (!matches!(datum.kind, Kind::Error)).then(|| expected(datum, wanted))
}

pub(crate) fn misspelt_choice(datum: &Datum, options: &[&str], meant: &str) -> Diagnostic {
    expected(datum, &format!("one of {}", options.join(", ")))
        .hint(format!("did you mean `{meant}`?"))
        .fix(datum.span, meant)
}

pub(crate) fn misshapen_key(key: &Key, at: Span) -> Diagnostic {
    let mut diagnostic = if key.block {
        invalid(at, format!("`:{}` is a block", key.name), "it needs brackets")
            .hint(format!("write `{}`", key.spelling()))
    } else {
        invalid(at, format!("`:{}` needs a value after it", key.name), "no value follows").hint(
            format!("write `:{} …` with no brackets around it; it takes: {}", key.name, key.value),
        )
    };
    diagnostic.hints.extend((!key.doc.is_empty()).then(|| key.doc.to_owned()));
    diagnostic
}

pub(crate) fn missing_key(name: &str, form: Span) -> Diagnostic {
    invalid(form, format!("`:{name}` is missing"), "this needs it")
}

pub(crate) fn not_constant(setting: Span, source: Span) -> Diagnostic {
    let diagnostic = invalid(
        source,
        "this must be known when the program is compiled",
        "this is only known in a run",
    )
    .hint("use a literal, a top-level constant, or arithmetic on those");
    if setting == source { diagnostic } else { diagnostic.related(setting, "it is needed here") }
}

pub(crate) fn varying_definition(name: &str, at: Span, source: Span) -> Diagnostic {
    invalid(source, format!("`{name}` must be a constant"), "this is only known in a run")
        .related(at, "this is computed once, while compiling")
        .hint(format!("make it a function, `(define ({name}) …)`, and call that"))
}

/// Gives a diagnostic about `call`, a call of `read-file` where a constant is needed, its repair.
pub(crate) fn read_while_compiling(mut diagnostic: Diagnostic, call: &str) -> Diagnostic {
    diagnostic.hints = vec!["`read-file` reads during a run, and `include` while compiling".into()];
    let path =
        call.strip_prefix("(read-file").and_then(|rest| rest.strip_suffix(')')).map(str::trim);
    match path.filter(|path| path.split('"').map(str::is_empty).eq([true, false, true])) {
        Some(path) => {
            let (at, include) = (diagnostic.primary.span, format!("(include {path})"));
            diagnostic
                .hint(format!("write `{include}`, with the path from this file"))
                .fix(at, include)
        }
        None => diagnostic.hint("write `(include \"prompt.md\")`"),
    }
}

/// The address is not repeated in the message, since it may hold a password.
pub(crate) fn database_is_no_file(address: &str, at: Span) -> Diagnostic {
    let message =
        "`:database` is the path of a SQLite file, or a secret that holds a URL of Postgres";
    let diagnostic = invalid(at, message, "this is neither");
    if address.starts_with("postgres") || address.contains("{secret.") {
        return diagnostic.hint(
            "put the whole URL in a variable, and write `:database \"{secret.DATABASE_URL}\"`",
        );
    }
    // As in SQLAlchemy's URLs, a third slash comes before the path.
    let path = ["sqlite:///", "sqlite://", "sqlite:", "file://", "file:"]
        .iter()
        .find_map(|scheme| address.strip_prefix(scheme)?.split('?').next());
    match path.unwrap_or(address) {
        "" | ":memory:" => diagnostic.hint("give a file, as in `:database \"shop.db\"`"),
        path if path != address => diagnostic.hint(format!("write `:database {path:?}`")),
        _ => diagnostic.hint(
            "for another database server, give a tool its client, as in `:command (\"psql\" …)`, \
             or import the server's tools with `(import-mcp …)`",
        ),
    }
}

pub(crate) fn recall_in_approval(what: &str, recall: Span) -> Diagnostic {
    impure(what, recall)
        .label("this reads memory")
        .hint("a test sees the tool's arguments and `deps`: pass a limit in `:deps`, and write `(get deps limit)`")
        .hint("to decide by memory, use `(with-hooks (:before-tool f) …)`, where `f` may `recall` and `ask-human`")
}

pub(crate) fn fails(at: Span, why: &str) -> Diagnostic {
    invalid(at, format!("this constant cannot be computed: {why}"), "it fails here")
}

pub(crate) fn impure(what: &str, effect: Span) -> Diagnostic {
    invalid(
        effect,
        format!("{what} must be pure"),
        "this calls a model or a tool, or reads the clock or memory",
    )
}

pub(crate) fn misplaced_parameter(argument: &str, why: &str, at: Span) -> Diagnostic {
    invalid(at, format!("`{argument}` cannot be sent there"), why)
}

pub(crate) fn unreadable(path: &str, why: &str, at: Span) -> Diagnostic {
    invalid(at, format!("cannot read `{path}`: {why}"), "the path is relative to this source")
}

pub(crate) fn bad_example(which: &str, at: Span) -> Diagnostic {
    invalid(at, format!("{which} is not an example"), "in this file")
        .hint("each line is one JSON object: {\"input\": …, \"output\": …}")
}

pub(crate) fn unknown_provider(
    label: &str,
    at: Span,
    known: &[&str],
    meant: Option<&str>,
) -> Diagnostic {
    let (provider, model) = label.split_at(label.find('/').unwrap_or(label.len()));
    let diagnostic = invalid(at, format!("there is no provider `{provider}`"), "unknown provider");
    match meant {
        Some(meant) => diagnostic.hint(format!("did you mean `{meant}`?")).fix(at, format!("{:?}", format!("{meant}{model}"))),
        None => diagnostic
            .hint(format!("the providers are {}", known.join(", ")))
            .hint("for any server that speaks OpenAI's protocol, use `:provider \"openai\"` with `:base-url`"),
    }
}

pub(crate) fn no_default_model(provider: &str, at: Span) -> Diagnostic {
    invalid(at, format!("`{provider}` has no default model"), "this needs a model's name")
        .hint(format!("add `:name`, or write \"{provider}/NAME\""))
}

pub(crate) fn no_provider(key: &str, at: Span) -> Diagnostic {
    invalid(at, format!("`:{key}` needs a `:provider`"), "no provider is named")
        .hint("add `:provider`, or write `:name \"provider/name\"`")
}

pub(crate) fn reserved_setting(name: &str, at: Span) -> Diagnostic {
    invalid(
        at,
        format!("`:extra-body` cannot set `{name}`"),
        "the bound on a run rests on alc setting it",
    )
}

pub(crate) fn no_judge(at: Span) -> Diagnostic {
    invalid(at, "`judge-driven` needs a reviewer", "nobody judges the answer")
        .hint("add `(:verify :reviewer-agent NAME)` to the harness")
}

pub(crate) fn two_bodies(second: Span, first: Span) -> Diagnostic {
    invalid(second, "a tool has one body", "a second body").related(first, "the first")
}

pub(crate) fn variable_name(at: Span) -> Diagnostic {
    invalid(at, "expected the name of an environment variable", "only letters, digits and `_`")
        .hint("name the variable that holds the value; a key itself does not belong in a source")
}

pub(crate) fn misplaced_secret(at: Span) -> Diagnostic {
    invalid(
        at,
        "a secret may go only in a header, a URL or a command's `:env`",
        "others could read it here",
    )
}

pub(crate) fn secret_outside_deps(at: Span) -> Diagnostic {
    invalid(at, "only a field written in `:deps` can be a secret", "this value would be stored")
        .hint("to keep a value from being sent out, write `:private #t`")
}

pub(crate) fn secret_is_no_string(at: Span) -> Diagnostic {
    let message = "a secret is a `string` or an `(optional string)`, with no default";
    invalid(at, message, "a run stores a mask in its place")
}

pub(crate) fn only_secrets(at: Span) -> Diagnostic {
    invalid(at, "a model's header may hold only `{secret.NAME}`", "nothing fills this")
}

pub(crate) fn chosen_by_model(what: &str, at: Span) -> Diagnostic {
    invalid(
        at,
        format!("an argument may not choose {what}"),
        "the model would decide what is reached",
    )
    .hint("write it out, or take it from `{deps.NAME}`")
}

pub(crate) fn argument_in_script(at: Span) -> Diagnostic {
    invalid(
        at,
        "an argument may not be part of a shell's script",
        "the shell would run what the model wrote",
    )
    .hint("pass it after the script: `(\"sh\" \"-c\" \"echo \\\"$1\\\"\" \"sh\" \"{name}\")`")
}

pub(crate) fn test_deps(at: Span, why: &Mismatch) -> Diagnostic {
    invalid(at, format!("this test's deps do not fit what it runs: {why}"), "in this test")
        .hint("give them as `:deps (record (name value) …)`")
}

pub(crate) fn entry_in_loop(at: Span) -> Diagnostic {
    invalid(at, "the entry is inside a loop, which can only be entered at its first node", "")
}

pub(crate) fn edge_into_loop(first: &str, at: Span) -> Diagnostic {
    invalid(at, format!("this edge cuts into the loop that starts at `{first}`"), "")
        .hint("a loop is entered at its first node, and runs its nodes in order")
}

pub(crate) fn node_needs(node: &Datum, what: &str, at: Span) -> Diagnostic {
    invalid(at, format!("`{node}` needs {what}"), "")
}

pub(crate) fn handler(given: &Datum) -> Diagnostic {
    invalid(given.span, format!("`{}` cannot name a function or a tool", given.preview()), "").hint(
        "write a name with no spaces or brackets; a test may also be an expression, without quotes",
    )
}

pub(crate) fn reducer(given: &Datum) -> Diagnostic {
    invalid(given.span, format!("`{}` is no reducer", given.preview()), "")
}
