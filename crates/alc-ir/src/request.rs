//! The request that an `:http` tool sends.

use serde::{Deserialize, Serialize};

use crate::agent::is_default;
use crate::{FnId, Template};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HttpBody {
    /// In upper case.
    pub method: String,
    pub url: Template,
    pub headers: Vec<(String, Template)>,
    /// A pure function from the record of arguments to the body.
    pub body: Option<FnId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub parameters: Vec<Parameter>,
    /// The media type of the body, which decides how it is written. By default it is JSON.
    #[serde(default, skip_serializing_if = "is_default")]
    pub content_type: Option<String>,
    /// The response is JSON even where the tool gives a string, which is otherwise its whole text.
    #[serde(default, skip_serializing_if = "is_default")]
    pub gives_json: bool,
}

impl HttpBody {
    pub const METHODS: [&str; 7] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];

    pub fn format(&self) -> Format {
        self.content_type.as_deref().map_or(Format::Json, Format::of)
    }

    /// Whether templates and a JSON body say all of it.
    pub fn is_plain(&self) -> bool {
        self.parameters.is_empty() && self.content_type.is_none() && !self.gives_json
    }

    /// Whether `name` may be that of a header or a cookie.
    pub fn is_token(name: &str) -> bool {
        let fits = |c: char| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c);
        !name.is_empty() && name.chars().all(fits)
    }

    /// Whether this header says where a request goes or where it ends, so that no argument may be it.
    pub fn is_framing(header: &str) -> bool {
        let framing = ["host", "content-length", "transfer-encoding", "connection", "upgrade"];
        framing.iter().any(|it| header.eq_ignore_ascii_case(it))
    }
}

/// How a body is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    Json,
    Form,
    Multipart,
    /// Text, or the bytes of a file.
    Raw,
}

impl Format {
    pub const JSON: &str = "application/json";
    pub const FORM: &str = "application/x-www-form-urlencoded";
    pub const MULTIPART: &str = "multipart/form-data";

    pub fn of(media_type: &str) -> Format {
        match &*media_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase() {
            Format::FORM => Format::Form,
            Format::MULTIPART => Format::Multipart,
            other if other.ends_with("/json") || other.ends_with("+json") => Format::Json,
            _ => Format::Raw,
        }
    }

    /// Whether it is one media type, with no wildcard, that a header can hold.
    pub fn is_media_type(text: &str) -> bool {
        let essence = text.split(';').next().unwrap_or_default().trim();
        essence.split_once('/').is_some_and(|it| [it.0, it.1].into_iter().all(HttpBody::is_token))
            && !essence.contains('*')
            && text.chars().all(|c| c.is_ascii() && !c.is_ascii_control())
    }
}

/// An argument, and how it goes into the request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    pub argument: String,
    /// The server's name for it.
    pub name: String,
    pub place: Place,
    pub style: Style,
    /// Whether each item of a list, or each field of a record, stands by itself.
    pub explode: bool,
    /// Of its part of a multipart body.
    #[serde(default, skip_serializing_if = "is_default")]
    pub content_type: Option<String>,
}

impl Parameter {
    /// In the style that its place has by default.
    pub fn new(argument: &str, name: &str, place: Place) -> Parameter {
        let (argument, name, style) = (argument.to_owned(), name.to_owned(), place.styles()[0]);
        Parameter { argument, name, place, style, explode: style.explodes(), content_type: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    /// Where the URL has its hole.
    Path,
    Query,
    Header,
    Cookie,
    /// A field of the body.
    Field,
    /// The whole body.
    Body,
}

impl Place {
    pub const ALL: [Place; 6] =
        [Place::Path, Place::Query, Place::Header, Place::Cookie, Place::Field, Place::Body];

    pub fn name(self) -> &'static str {
        match self {
            Place::Path => "path",
            Place::Query => "query",
            Place::Header => "header",
            Place::Cookie => "cookie",
            Place::Field => "field",
            Place::Body => "body",
        }
    }

    /// The first is the default.
    pub fn styles(self) -> &'static [Style] {
        use Style::*;
        match self {
            Place::Path => &[Simple, Label, Matrix, Json],
            Place::Query => &[Form, SpaceDelimited, PipeDelimited, DeepObject, Json],
            Place::Header => &[Simple, Json],
            Place::Cookie => &[Form, Json],
            Place::Field => &[Plain, Form, SpaceDelimited, PipeDelimited, DeepObject, Json, File],
            Place::Body => &[Plain],
        }
    }
}

/// The first seven are OpenAPI's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Style {
    Simple,
    Label,
    Matrix,
    Form,
    SpaceDelimited,
    PipeDelimited,
    DeepObject,
    /// The whole value as JSON.
    Json,
    /// Each item of a list by itself, and a record as JSON.
    Plain,
    /// As `Plain`, but each part has a file's name.
    File,
}

impl Style {
    pub fn name(self) -> &'static str {
        match self {
            Style::Simple => "simple",
            Style::Label => "label",
            Style::Matrix => "matrix",
            Style::Form => "form",
            Style::SpaceDelimited => "space-delimited",
            Style::PipeDelimited => "pipe-delimited",
            Style::DeepObject => "deep-object",
            Style::Json => "json",
            Style::Plain => "plain",
            Style::File => "file",
        }
    }

    /// The default of [`Parameter::explode`].
    pub fn explodes(self) -> bool {
        self == Style::Form
    }
}
