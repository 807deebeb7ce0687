//! Where each name stands in the user's text, and what it refers to.

use alc_syntax::{Sources, Span};

use crate::checked::{Checked, Referent, Use};

/// A name in the user's text, which may be its own definition.
pub struct Mention {
    pub at: Span,
    pub defined: Span,
    referent: Referent,
}

impl Mention {
    /// Its type, where that is known here.
    pub fn ty(&self) -> Option<String> {
        match &self.referent {
            Referent::Value(ty) => Some(ty.to_string()),
            Referent::Type(ty) => Some(ty.spelled_out()),
            Referent::Callable(f) => Some(format!("{} -> {}", f.input, f.output)),
            Referent::Other => None,
        }
    }
}

pub(super) fn mentions(checked: &Checked, sources: &Sources) -> Vec<Mention> {
    let mut all = Vec::new();
    for Use { at, name, defined, referent } in &checked.uses {
        // The definition is written without the prefix that an import gives it.
        let starts = [0].into_iter().chain(name.match_indices('/').map(|slash| slash.0 + 1));
        let mut endings = starts.map(|start| &name[start..]);
        let Some(name) = endings.find(|name| exact(sources, name, *defined).is_some()) else {
            continue;
        };
        let at = &without_prefix(sources, name, *at);
        let [Some(at), Some(defined)] = [at, defined].map(|span| exact(sources, name, *span))
        else {
            continue;
        };
        let places = [at, defined].into_iter().chain(later_holes(sources, name, at));
        all.extend(places.map(|at| Mention { at, defined, referent: referent.clone() }));
    }
    all
}

fn without_prefix(sources: &Sources, name: &str, span: Span) -> Span {
    let before = sources.slice(span).trim_end_matches('"').strip_suffix(name);
    let prefix = before.filter(|before| before.ends_with('/')).unwrap_or_default();
    Span { start: span.start + prefix.len() as u32, ..span }
}

/// The name itself, which `span` may hold in quotes or at the start of a template's hole.
fn exact(sources: &Sources, name: &str, span: Span) -> Option<Span> {
    let rest = sources.slice(span).trim_start_matches(['"', '\'']);
    let is_name = matches!(rest.strip_prefix(name)?.chars().next(), None | Some('"' | '.'));
    let start = span.end - rest.len() as u32;
    let span = Span { file: span.file, start, end: start + name.len() as u32, ..Span::default() };
    (is_name && !sources.is_library(span.file)).then_some(span)
}

/// A template gives only the first of its holes that have one name.
fn later_holes(sources: &Sources, name: &str, first: Span) -> Vec<Span> {
    let (text, mut holes) = (sources.text(first.file), Vec::new());
    if text[..first.start as usize].ends_with('{') {
        let rest = &text[first.end as usize..];
        let end = rest.match_indices('"').find(|quote| !rest[..quote.0].ends_with('\\'));
        for (offset, hole) in rest[..end.map_or(0, |end| end.0)].match_indices(&format!("{{{name}"))
        {
            let end = first.end + (offset + hole.len()) as u32;
            if text[end as usize..].starts_with(['}', '.']) && !rest[..offset].ends_with('{') {
                holes.push(Span { start: end - name.len() as u32, end, ..first });
            }
        }
    }
    holes
}
