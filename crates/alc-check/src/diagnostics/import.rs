//! An import or an include that cannot be followed.

use alc_syntax::{Code, Diagnostic, Span};

const CODE: Code = Code::Import;

pub(crate) fn misplaced(at: Span) -> Diagnostic {
    Diagnostic::new(CODE, at, "`import` must be written at the top level of a file")
}

pub(crate) fn cycle(files: &[&str], at: Span) -> Diagnostic {
    Diagnostic::new(CODE, at, format!("these files import each other: {}", files.join(" → ")))
        .hint("move what they share to a file of its own")
}

pub(crate) fn unreadable(path: &str, why: &std::io::Error, at: Span) -> Diagnostic {
    Diagnostic::new(CODE, at, format!("cannot read `{path}`: {why}"))
        .hint("the path is relative to the file that holds the import")
}

pub(crate) fn unincludable(path: &str, why: &std::io::Error, at: Span) -> Diagnostic {
    Diagnostic::new(CODE, at, format!("cannot include `{path}`: {why}"))
        .hint("it takes a text file, by a path relative to the file that holds the `include`")
}

pub(crate) fn api(path: &str, why: &str, at: Span) -> Diagnostic {
    Diagnostic::new(CODE, at, format!("cannot import `{path}`: {why}"))
        .hint("it takes OpenAPI 3.0 or 3.1, by a path relative to the file that holds the import")
}

pub(crate) fn api_too_large(path: &str, at: Span) -> Diagnostic {
    Diagnostic::new(
        CODE,
        at,
        format!("the types of the operations in `{path}` are too large together"),
    )
    .hint("name those that you need in `:only`")
}

pub(crate) fn operation(name: &str, cause: &alc_openapi::Cause, at: Span) -> Diagnostic {
    Diagnostic::new(CODE, at, format!("`{name}` cannot be a tool: {cause}"))
        .hint("leave it out, or write it as a `define-tool` with `:http`")
}

pub(crate) fn operation_hides(name: &str, at: Span) -> Diagnostic {
    Diagnostic::new(CODE, at, format!("the operation `{name}` has the name of a built-in function"))
        .hint("give `import-openapi` a `:prefix`")
}

pub(crate) fn no_server(name: &str, at: Span) -> Diagnostic {
    Diagnostic::new(CODE, at, format!("the document gives no whole URL for `{name}`"))
        .hint("say where the server is, as in `:base-url \"https://shop.example/v1\"`")
}

pub(crate) fn computed_include(at: Span) -> Diagnostic {
    Diagnostic::new(CODE, at, "`include` takes one path, written in quotes")
        .hint("write `(include \"prompt.md\")`; to read a file during a run, call `read-file`")
}
