//! A tool's `:command` or `:http`, and the templates in them.

use alc_ir::{HttpBody, Piece, Template, ToolBody};
use alc_syntax::{Datum, Kind};

use super::parameters::has_body;
use crate::diagnostics::{duplicate_name, invalid_value};
use crate::elaborate::checker::Checker;
use crate::elaborate::env::Env;
use crate::hash::HashMap;
use crate::template::{Part, hole_span, parts};
use crate::tree::Setting;
use crate::types::Ty;

const SHELLS: &[&str] = &["sh", "bash", "zsh", "dash", "ksh", "fish"];

/// What a template may hold.
#[derive(Clone, Copy)]
pub(super) struct Holes<'t> {
    /// A tool's arguments. With them come `deps` and `call.key`.
    pub input: Option<&'t Ty>,
    pub secrets: bool,
}

impl Holes<'_> {
    pub(super) const SECRETS_ONLY: Holes<'static> = Holes { input: None, secrets: true };
}

pub(super) fn after_scheme(url: &str) -> Option<&str> {
    let (scheme, rest) = url.split_once("://")?;
    ["http", "https"].iter().any(|known| scheme.eq_ignore_ascii_case(known)).then_some(rest)
}

pub(super) fn is_variable_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn has_argument(template: &Template) -> bool {
    template.0.iter().any(|piece| matches!(piece, Piece::Arg(_)))
}

/// The text before the first argument, with a letter for each other hole.
fn fixed_start(template: &Template) -> String {
    let fixed = template.0.iter().map_while(|piece| match piece {
        Piece::Arg(_) => None,
        Piece::Text(text) => Some(text.as_str()),
        _ => Some("x"),
    });
    fixed.collect()
}

impl<'a> Checker<'a> {
    pub(super) fn variable_name(&mut self, datum: &'a Setting<'a>) -> Option<String> {
        let name = self.word(datum)?;
        if is_variable_name(&name) {
            Some(name)
        } else {
            self.refuse(invalid_value::variable_name(datum.span))
        }
    }

    pub(super) fn template(&mut self, datum: &'a Setting<'a>, holes: &Holes) -> Option<Template> {
        let is_number = matches!(datum.kind, Kind::Int(_) | Kind::Number(_));
        let text =
            if is_number { self.sources.slice(datum.span).to_owned() } else { self.text(datum)? };
        let pieces: Vec<_> =
            parts(&text).into_iter().map(|part| self.piece(part, datum, holes)).collect();
        pieces.into_iter().collect::<Option<_>>().map(Template)
    }

    fn piece(&mut self, part: Part, source: &Datum, holes: &Holes) -> Option<Piece> {
        let name = match part {
            Part::Text(text) => return Some(Piece::Text(text)),
            Part::Hole("") => return Some(Piece::Text("{}".to_owned())),
            Part::Hole(name) => name,
        };
        let at = hole_span(self.sources, source, name);
        match (name.split_once('.'), holes.input) {
            (Some(("secret", _)), _) if !holes.secrets => {
                self.refuse(invalid_value::misplaced_secret(at))
            }
            (Some(("secret", name)), _) if is_variable_name(name) => {
                Some(Piece::Secret(name.to_owned()))
            }
            (Some(("secret", _)), _) => self.refuse(invalid_value::variable_name(at)),
            (_, None) => self.refuse(invalid_value::only_secrets(at)),
            (Some(("call", "key")), _) => Some(Piece::CallKey),
            (Some(("deps", name)), _) if holes.secrets && self.is_secret_dep(name) => {
                Some(Piece::Dep(name.to_owned()))
            }
            (Some(("deps", name)), _) => self.dep(name, at).map(|_| Piece::Dep(name.to_owned())),
            (_, Some(input)) if input.is_record() && input.field(name).is_none() => {
                let known = input.fields().iter().map(|field| &*field.name).chain(["call.key"]);
                self.refuse(
                    self.unknown("argument", name, at, known)
                        .hint("for a brace as text, write `{{`"),
                )
            }
            _ => Some(Piece::Arg(name.to_owned())),
        }
    }

    pub(super) fn headers(
        &mut self,
        datum: &'a Setting<'a>,
        holes: &Holes,
    ) -> Vec<(String, Template)> {
        let mut seen = HashMap::default();
        let pairs = self.pairs(datum);
        let header = |(name, value): (&'a Setting<'a>, &'a Setting<'a>)| {
            let (text, template) = (self.name(name)?, self.template(value, holes)?);
            if !HttpBody::is_token(text) {
                return self.invalid(name, "a header's name: ASCII, with no space or colon");
            }
            if template
                .0
                .iter()
                .any(|piece| matches!(piece, Piece::Text(text) if text.contains(char::is_control)))
            {
                return self.invalid(value, "a header's value on one line");
            }
            match seen.insert(text.to_ascii_lowercase(), name.span) {
                Some(first) => self.refuse(duplicate_name::twice("header", text, name.span, first)),
                None => Some((text.to_owned(), template)),
            }
        };
        pairs.into_iter().filter_map(header).collect()
    }

    pub(super) fn environment(
        &mut self,
        env: Option<&'a Setting<'a>>,
        holes: &Holes,
    ) -> Vec<(String, Template)> {
        let mut seen = HashMap::default();
        let pairs = env.map(|datum| self.pairs(datum)).unwrap_or_default();
        let variable = |(name, value): (&'a Setting, &'a Setting)| {
            self.fresh_name("variable", name, &mut seen)?;
            Some((self.variable_name(name)?, self.template(value, holes)?))
        };
        pairs.into_iter().filter_map(variable).collect()
    }

    pub(super) fn command(
        &mut self,
        datum: &'a Setting<'a>,
        env: Option<&'a Setting<'a>>,
        holes: &Holes,
    ) -> Option<ToolBody> {
        let env = self.environment(env, holes);
        let items = self.shaped(datum.items())?;
        let program = items.first()?;
        // Any user of the machine can read a process's arguments.
        let holes = Holes { secrets: false, ..*holes };
        let argv: Vec<_> = items.iter().map(|item| self.template(item, &holes)).collect();
        let mut argv: Vec<Template> = argv.into_iter().collect::<Option<_>>()?;
        if let Some(Piece::Text(start)) = argv[0].0.first_mut()
            && let Some((folder, name)) = start.rsplit_once('/').filter(|it| !it.0.is_empty())
        {
            let moved = self.seen_from_main(&format!("{folder}/_"), program);
            *start = format!("{}{name}", moved.trim_end_matches('_'));
        }
        let name = fixed_start(&argv[0]);
        if has_argument(&argv[0]) {
            return self.refuse(invalid_value::chosen_by_model("the program", program.span));
        } else if name.is_empty() {
            return self.invalid(program, "the name of a program");
        }
        let is_shell = name.rsplit('/').next().is_some_and(|name| SHELLS.contains(&name));
        let runs_next =
            |flag: String| flag.starts_with('-') && !flag.starts_with("--") && flag.contains('c');
        let script = argv
            .iter()
            .position(|arg| is_shell && runs_next(fixed_start(arg)))
            .map(|flag| flag + 1);
        if let Some(script) = script.filter(|script| argv.get(*script).is_some_and(has_argument)) {
            return self.refuse(invalid_value::argument_in_script(items[script].span));
        }
        Some(ToolBody::Command { argv, env })
    }

    pub(super) fn http(
        &mut self,
        name: &str,
        datum: &'a Setting<'a>,
        holes: &Holes,
        env: &Env<'a>,
    ) -> Option<ToolBody> {
        let keys = self.nested(datum)?;
        let method = self
            .read(&keys, "method", |c, datum| c.choice(datum, &HttpBody::METHODS.map(|m| (m, m))));
        let headers =
            keys.get("headers").map(|datum| self.headers(datum, holes)).unwrap_or_default();
        let body =
            keys.get("body").map(|body| self.function(name, 1, |c| c.infer(body.expr(), env)).0);
        body.iter().for_each(|body| self.must_be_pure(*body, "the body of a request"));
        let source = self.require(&keys, "url", datum.span)?;
        let url = self.request_url(source, holes)?;
        let mut request = HttpBody { url, headers, body, ..HttpBody::default() };
        self.add_parameters(&mut request, &keys, holes.input?);
        request.method =
            method.unwrap_or(if has_body(&request) { "POST" } else { "GET" }).to_owned();
        Some(ToolBody::Http(request))
    }

    pub(super) fn request_url(
        &mut self,
        source: &'a Setting<'a>,
        holes: &Holes,
    ) -> Option<Template> {
        let url = self.template(source, holes)?;
        let start = fixed_start(&url);
        // The caller's deps and the environment may say where the server is; the model may not.
        let is_supplied = matches!(url.0.first(), Some(Piece::Dep(_) | Piece::Secret(_)));
        let rest = after_scheme(&start).or(is_supplied.then_some(&*start));
        let has_host =
            rest.is_some_and(|rest| !rest.is_empty() && !rest.starts_with(['/', '?', '#']));
        if has_argument(&url)
            && (start.is_empty() || rest.is_some_and(|rest| !rest.contains(['/', '?', '#'])))
        {
            return self
                .refuse(invalid_value::chosen_by_model("the scheme or the host", source.span));
        } else if !has_host {
            return self
                .invalid(source, "a URL that starts with `http://` or `https://` and a host");
        }
        Some(url)
    }
}
