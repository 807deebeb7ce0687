//! The `:parameters` and the `:content-type` of an `:http` body.

use alc_ir::{Format, HttpBody, Parameter, Piece, Place, Style};
use alc_syntax::Span;

use crate::diagnostics::{duplicate_name, invalid_value};
use crate::elaborate::checker::Checker;
use crate::hash::HashMap;
use crate::tree::{Content, Keys, Setting};
use crate::types::Ty;

impl<'a> Checker<'a> {
    /// Adds them to a request that has its URL and its `:body`.
    pub(super) fn add_parameters(&mut self, request: &mut HttpBody, keys: &Keys<'a>, input: &Ty) {
        request.content_type = self.read(keys, "content-type", Self::media_type);
        let mut seen = HashMap::<(Place, String), Span>::default();
        for written in keys.get("parameters").map(|list| self.items(list)).unwrap_or_default() {
            let Some(parameter) = self.parameter(written, request, input) else { continue };
            let name = match parameter.place {
                Place::Path => parameter.argument.clone(),
                Place::Header => parameter.name.to_ascii_lowercase(),
                Place::Body => "body".to_owned(),
                _ => parameter.name.clone(),
            };
            match seen.insert((parameter.place, name.clone()), written.span) {
                Some(first) => {
                    self.report(duplicate_name::twice("parameter", &name, written.span, first))
                }
                None => request.parameters.push(parameter),
            }
        }
        if !has_body(request) {
            self.ignore(keys, &["content-type"], "the request has no body");
        }
    }

    fn media_type(&mut self, datum: &'a Setting<'a>) -> Option<String> {
        Some(match &*self.word(datum)? {
            "json" => Format::JSON.to_owned(),
            "form" => Format::FORM.to_owned(),
            "multipart" => Format::MULTIPART.to_owned(),
            other if Format::is_media_type(other) => other.to_owned(),
            _ => {
                return self.invalid(
                    datum,
                    "`json`, `form`, `multipart`, or a media type such as \"text/csv\"",
                );
            }
        })
    }

    fn parameter(
        &mut self,
        written: &'a Setting<'a>,
        request: &HttpBody,
        input: &Ty,
    ) -> Option<Parameter> {
        let Content::Headed(head, keys) = written.content else { written.is_not("a parameter") };
        let (keys, argument) = (self.open(keys), self.name(head)?);
        if input.is_record() && input.field(argument).is_none() {
            let known = input.fields().iter().map(|field| &*field.name);
            return self.refuse(self.unknown("argument", argument, head.span, known));
        }
        let place = match keys.get("in") {
            Some(datum) => self.choice(datum, &Place::ALL.map(|it| (it.name(), it)))?,
            None => Place::Query,
        };
        let name = self.read(&keys, "name", Self::word).unwrap_or_else(|| argument.to_owned());
        let mut parameter = Parameter::new(argument, &name, place);
        let format = request.format();
        let misplaced = match place {
            Place::Path if !request.url.0.contains(&Piece::Arg(argument.to_owned())) => {
                Some("the URL has no hole for it")
            }
            Place::Header | Place::Cookie if !HttpBody::is_token(&name) => {
                Some("its name must be ASCII, with no space or colon")
            }
            Place::Header if HttpBody::is_framing(&name) => Some("no argument may be this header"),
            Place::Header if request.headers.iter().any(|it| it.0.eq_ignore_ascii_case(&name)) => {
                Some("`:headers` has this header")
            }
            Place::Body if request.body.is_some() => Some("`:body` gives the body"),
            Place::Field if format == Format::Raw => {
                Some("a body of this media type has no fields")
            }
            _ => None,
        };
        if let Some(why) = misplaced {
            return self.refuse(invalid_value::misplaced_parameter(argument, why, written.span));
        }
        if place == Place::Body {
            self.ignore(&keys, &["name", "style", "explode"], "it is the whole body");
        } else if place == Place::Field && format == Format::Json {
            self.ignore(&keys, &["style", "explode"], "the body is JSON");
        } else {
            let is_possible = |it: &&Style| **it != Style::File || format == Format::Multipart;
            let styles = place.styles().iter().filter(is_possible).map(|it| (it.name(), *it));
            let styles = Vec::from_iter(styles);
            let style = self.read(&keys, "style", |c, datum| c.choice(datum, &styles));
            parameter.style = style.unwrap_or(parameter.style);
            let explode = self.read(&keys, "explode", Self::flag);
            parameter.explode = explode.unwrap_or(parameter.style.explodes());
            if matches!(
                parameter.style,
                Style::DeepObject | Style::Json | Style::Plain | Style::File
            ) {
                self.ignore(&keys, &["explode"], "this style has one way to write a value");
            }
        }
        if place == Place::Field && format == Format::Multipart {
            parameter.content_type = self.read(&keys, "content-type", Self::media_type);
        } else {
            self.ignore(&keys, &["content-type"], "it is for a field of a multipart body");
        }
        Some(parameter)
    }
}

pub(super) fn has_body(request: &HttpBody) -> bool {
    request.body.is_some() || request.parameters.iter().any(|it| it.place >= Place::Field)
}
