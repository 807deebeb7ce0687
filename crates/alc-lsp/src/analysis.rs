//! One document's program, compiled.

use std::cell::OnceCell;

use alc_check::editor::{Document, Mention};
use alc_syntax::{Datum, FileId, Sources, Span};
use line_index::LineIndex;
use lsp_types::{Location, Position, Range, TextEdit, Uri};
use url::Url;

use crate::excerpt::Outline;
use crate::positions;
use crate::workspace::Texts;

pub(crate) const OWN: FileId = FileId(0);

/// Whether `c` can be part of a name or a key.
pub(crate) fn is_in_word(c: char) -> bool {
    !c.is_whitespace() && !"()[]{}\"';".contains(c)
}

/// A top-level form that defines something, as written.
pub(crate) struct Definition {
    /// Such as `define-agent`.
    pub(crate) head: String,
    pub(crate) name: String,
    pub(crate) name_at: Span,
    pub(crate) whole: Span,
}

impl Definition {
    fn of(form: Datum) -> Option<Definition> {
        let (head, name) = match form.as_form()? {
            (head @ "import-schema", [_, _, name]) => (head, name),
            (head, [name, ..]) if head.starts_with("def") => (head, name),
            _ => return None,
        };
        let name = name.as_list().map_or(Some(name), <[_]>::first)?;
        Some(Definition {
            head: head.to_owned(),
            name: name.as_name()?.to_owned(),
            name_at: name.span,
            whole: form.span,
        })
    }
}

/// What is worked out about a file when a request first needs it.
#[derive(Default)]
struct Derived {
    lines: OnceCell<LineIndex>,
    definitions: OnceCell<Vec<Definition>>,
}

pub(crate) struct Analysis {
    pub(crate) uri: Uri,
    pub(crate) document: Document,
    files: Vec<Derived>,
    outline: OnceCell<Outline>,
}

impl Analysis {
    pub(crate) fn of(uri: &Uri, path: &str, texts: &Texts) -> Analysis {
        Analysis::of_text(uri, path, texts.0.get(path).map_or("", String::as_str), texts)
    }

    pub(crate) fn of_text(uri: &Uri, path: &str, text: &str, texts: &Texts) -> Analysis {
        Analysis::of_document(uri, Document::check(path, text.as_bytes(), texts))
    }

    pub(crate) fn of_document(uri: &Uri, document: Document) -> Analysis {
        let files = document.sources.files().map(|_| Derived::default()).collect();
        Analysis { uri: uri.to_owned(), document, files, outline: OnceCell::new() }
    }

    pub(crate) fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| Outline::of(self.definitions(OWN)))
    }

    pub(crate) fn sources(&self) -> &Sources {
        &self.document.sources
    }

    pub(crate) fn text(&self) -> &str {
        self.sources().text(OWN)
    }

    pub(crate) fn reads(&self, path: &str) -> bool {
        self.sources().files().any(|file| self.sources().name(file) == path)
    }

    fn lines(&self, file: FileId) -> &LineIndex {
        self.files[file.0 as usize].lines.get_or_init(|| LineIndex::new(self.sources().text(file)))
    }

    pub(crate) fn offset(&self, position: Position) -> usize {
        positions::offset(self.lines(OWN), self.text(), position)
    }

    pub(crate) fn range(&self, span: Span) -> Range {
        let position = |offset| {
            positions::position(self.lines(span.file), self.sources().text(span.file), offset)
        };
        Range::new(position(span.start), position(span.end))
    }

    pub(crate) fn uri_of(&self, file: FileId) -> Uri {
        let other = Url::from_file_path(self.sources().name(file)).ok().filter(|_| file != OWN);
        // A URL's path may hold these as they are, and a URI's may not.
        let escaped = |url: Url| {
            ['[', ']', '|', '^']
                .iter()
                .fold(String::from(url), |url, c| url.replace(*c, &format!("%{:02X}", *c as u8)))
        };
        other.and_then(|url| escaped(url).parse().ok()).unwrap_or_else(|| self.uri.clone())
    }

    pub(crate) fn location(&self, span: Span) -> Location {
        Location::new(self.uri_of(span.file), self.range(span))
    }

    pub(crate) fn mention_at(&self, offset: usize) -> Option<&Mention> {
        let holds = |at: Span| at.file == OWN && (at.start..=at.end).contains(&(offset as u32));
        self.document.mentions().iter().find(|mention| holds(mention.at))
    }

    pub(crate) fn definitions(&self, file: FileId) -> &[Definition] {
        self.files[file.0 as usize].definitions.get_or_init(|| {
            let forms = alc_syntax::read(self.sources(), file).data;
            forms.into_iter().filter_map(Definition::of).collect()
        })
    }

    /// A definition's name as this file writes it, with the prefix of its import.
    pub(crate) fn in_full(&self, definition: &Definition) -> String {
        format!("{}{}", self.document.prefix_of(definition.name_at.file), definition.name)
    }

    /// Those of every file but the library's.
    pub(crate) fn users_definitions(&self) -> impl Iterator<Item = &Definition> {
        let files = self.sources().files().filter(|file| !self.sources().is_library(*file));
        files.flat_map(|file| self.definitions(file))
    }

    /// The word that the cursor is in or touches.
    pub(crate) fn word_at(&self, offset: usize) -> Span {
        let text = self.text();
        let start = text[..offset].trim_end_matches(is_in_word).len() as u32;
        let end = (text.len() - text[offset..].trim_start_matches(is_in_word).len()) as u32;
        Span { file: OWN, start, end, ..Span::default() }
    }

    pub(crate) fn formatted(&self) -> Option<Vec<TextEdit>> {
        let name = self.sources().name(OWN).to_lowercase();
        let is_source = !name.ends_with(".yml") && !name.ends_with(".yaml");
        let text = alc_syntax::format(self.sources(), OWN).ok().filter(|_| is_source)?;
        let whole = self.range(Span { end: self.text().len() as u32, ..Span::default() });
        Some(Vec::from_iter((text != self.text()).then(|| TextEdit::new(whole, text))))
    }
}
