//! A name that nothing defines.

use alc_syntax::{Code, Datum, Diagnostic, Span};

const CODE: Code = Code::UnknownName;

pub(crate) fn unknown(what: &str, name: &str, at: Span, meant: Option<&str>) -> Diagnostic {
    let diagnostic =
        Diagnostic::new(CODE, at, format!("there is no {what} `{name}`")).label("not defined");
    match meant {
        Some(meant) => diagnostic.hint(format!("did you mean `{meant}`?")).fix(at, meant),
        None => diagnostic,
    }
}

pub(crate) fn ruled_tool(owner: &str, name: &str, at: Span, meant: Option<&str>) -> Diagnostic {
    let mut diagnostic = unknown("tool", name, at, meant);
    diagnostic.message = format!("`{owner}` has no tool `{name}`");
    diagnostic.agent = Some(owner.to_owned());
    diagnostic.label("a rule must name a tool that can run here")
}

pub(crate) fn nothing_named(what: &str, name: &str, at: Span) -> Diagnostic {
    Diagnostic::new(CODE, at, format!("there is no {what} named `{name}`"))
}

pub(crate) fn topology(name: &str, at: Span) -> Diagnostic {
    Diagnostic::new(CODE, at, format!("`{name}` is no topology"))
}

/// `call` is `(py/call "module.function" argument …)`, or one of its kin.
pub(crate) fn python(call: &Datum) -> Diagnostic {
    let (head, parts) = call.as_form().unwrap_or_default();
    let target = parts.first().and_then(Datum::as_str);
    let args = &parts[usize::from(target.is_some())..];
    let values: String = args.iter().map(|arg| format!(" {arg}")).collect();
    let message = format!("there is no `{head}`: Python would run with no gate and no journal");
    let diagnostic = Diagnostic::new(CODE, call.span, message).label("this calls Python");
    let built_in = match (target, args) {
        (Some("json.loads"), [_]) => Some(format!("(parse-json{values})")),
        (Some("json.dumps"), [_]) => Some(format!("(to-json{values})")),
        _ => None,
    };
    if let Some(built_in) = built_in {
        return diagnostic.hint(format!("write `{built_in}`")).fix(call.span, built_in);
    }
    let tool =
        format!("py-{}", target.unwrap_or("tool")).replace(|c: char| !c.is_alphanumeric(), "-");
    let fields: Vec<_> = (1..=args.len()).map(|number| format!("(arg{number} any)")).collect();
    let fields = fields.join(" ");
    diagnostic
        .hint(format!("define a tool: `(define-tool {tool} :input ({fields}) :command (\"python3\" \"{tool}.py\"))`"))
        .hint(format!("then write `({tool}{values})`; the script reads the arguments as JSON on its standard input"))
}
