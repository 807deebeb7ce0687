//! The macros, patterns and compile-time functions in force, and the library that supplies more.
//!
//! A name in a library file means that file's definition or one that the library gives, never the
//! user's. A name in the user's text means the user's definition first.

use std::rc::Rc;
use std::sync::Arc;

use alc_stdlib::library::{FILES, File};
use alc_syntax::{Datum, FileId, Span};

use super::code::items;
use super::context::{Context, defined_name};
use super::macros::Macro;
use super::patterns::Pattern;
use crate::hash::{HashMap, HashSet};

#[derive(Clone)]
pub(super) enum Definition {
    Macro(Rc<Macro>),
    Pattern(Rc<Pattern>),
    /// A form as it was written.
    Form(Datum),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Space {
    /// Macros, and the macros of patterns.
    Head,
    /// Patterns, by kind.
    Kind,
    /// `define-for-syntax`.
    Helper,
    /// The library's harnesses.
    Preset,
}

/// A library file, or `None` for the user's files.
type Owner = Option<FileId>;

pub(super) struct Definitions {
    table: HashMap<(Owner, Space, Arc<str>), (Definition, Span)>,
    /// The last part of every name that may be a macro somewhere, for a quick way to pass over other forms.
    heads: HashSet<Arc<str>>,
    loaded: HashMap<&'static str, FileId>,
}

/// A name without its prefixes.
fn last_part(name: &str) -> &str {
    name.rsplit_once('/').map_or(name, |(_, last)| last)
}

impl Definitions {
    pub(super) fn new() -> Definitions {
        let heads = FILES.iter().flat_map(|file| file.names).map(|name| Arc::from(*name)).collect();
        Definitions { table: HashMap::default(), heads, loaded: HashMap::default() }
    }

    pub(super) fn may_be_macro(&self, name: &str) -> bool {
        self.heads.contains(last_part(name))
    }

    /// The kinds of all patterns, the library's first.
    pub(super) fn kinds(&self) -> Vec<String> {
        let own = self.table.keys().filter(|key| key.0.is_none() && key.1 == Space::Kind);
        let mut own: Vec<_> = own.map(|key| key.2.to_string()).collect();
        own.sort();
        FILES.iter().filter_map(File::pattern).map(str::to_owned).chain(own).collect()
    }
}

impl Context<'_> {
    fn owner(&self, name: &Datum) -> Owner {
        Some(name.span.file).filter(|file| self.sources.is_library(*file))
    }

    /// Takes in a form that only matters at compile time. False for any other form.
    pub(super) fn define(&mut self, form: &Datum) -> bool {
        let name = items(form).get(1).map(|name| items(name).first().unwrap_or(name));
        match (form.as_form().map(|(head, _)| head), name) {
            (Some("define-macro"), Some(name)) if name.as_symbol().is_some() => {
                let definition = Definition::Macro(Rc::new(Macro::read(self, form)));
                self.insert(Space::Head, name, definition);
            }
            (Some("define-pattern"), Some(name)) if name.as_name().is_some() => {
                let pattern = Rc::new(Pattern::read(self, form));
                self.insert(Space::Kind, name, Definition::Pattern(pattern.clone()));
                for name in &pattern.macros {
                    self.insert(Space::Head, name, Definition::Pattern(pattern.clone()));
                }
            }
            (Some("define-for-syntax"), Some(name)) if items(form).len() > 2 => {
                self.insert(Space::Helper, name, Definition::Form(form.clone()));
            }
            (Some(head @ ("define-macro" | "define-pattern" | "define-for-syntax")), _) => {
                self.misshapen(form, &format!("a name and a body after `{head}`"));
            }
            _ => return false,
        }
        true
    }

    fn insert(&mut self, space: Space, name: &Datum, definition: Definition) {
        let Some(text) = name.as_name() else { return self.misshapen(name, "a name") };
        let owner = self.owner(name);
        let key =
            (owner, space, if owner.is_some() { text.into() } else { self.in_full(name, text) });
        if let Some(&(_, first)) = self.definitions.table.get(&key) {
            return self.duplicate("the name", name, first);
        }
        if space == Space::Head {
            self.definitions.heads.insert(last_part(text).into());
        }
        self.definitions.table.insert(key, (definition, name.span));
    }

    /// What a name means where it was written.
    pub(super) fn find(&mut self, space: Space, name: &Datum) -> Option<Definition> {
        let (text, owner) = (name.as_name()?, self.owner(name));
        let find = |full: &str| {
            let (found, at) = self.definitions.table.get(&(owner, space, full.into()))?;
            Some((found, self.sources.user_span(*at).file))
        };
        // A macro may define a macro, which then belongs to the file that used the first.
        let files = [name.span.file, self.file_of(name)];
        let found = match owner {
            Some(_) => find(text).map(|found| found.0),
            None => files.iter().find_map(|file| self.prefixes.resolve(*file, text, find)),
        };
        if let Some(found) = found {
            return Some(found.clone());
        }
        let is_value = matches!(space, Space::Head | Space::Helper);
        if is_value
            && owner.is_none()
            && let Some(form) = self.global_in(name.span.file, text)
        {
            let is_helper = space == Space::Helper && form.as_form()?.0 == "define";
            return is_helper.then(|| Definition::Form(form.clone()));
        }
        let file = FILES.iter().find(|file| match space {
            Space::Kind => file.pattern() == Some(text),
            _ => file.names.contains(&text),
        })?;
        self.find_in(file, space, text)
    }

    pub(super) fn find_in(
        &mut self,
        file: &'static File,
        space: Space,
        name: &str,
    ) -> Option<Definition> {
        let key = (Some(self.load(file)), space, name.into());
        Some(self.definitions.table.get(&key)?.0.clone())
    }

    fn load(&mut self, file: &'static File) -> FileId {
        if let Some(id) = self.definitions.loaded.get(file.path) {
            return *id;
        }
        let id = self.sources.add_library(format!("stdlib/{}", file.path), file.text);
        self.definitions.loaded.insert(file.path, id);
        let tree = alc_syntax::read(self.sources, id);
        self.diagnostics.extend(tree.diagnostics);
        for form in tree.data {
            if matches!(form.as_form(), Some(("define-harness", _)))
                && defined_name(&form).is_some()
            {
                self.insert(Space::Preset, &items(&form)[1], Definition::Form(form.clone()));
            } else if !self.define(&form) {
                self.lift(form);
            }
        }
        id
    }
}
