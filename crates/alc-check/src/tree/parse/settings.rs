//! Parses a form's keys and blocks against its table, and each value in the shape that its key has.

use alc_syntax::{Datum, Kind, Span};
use smallvec::SmallVec;

use super::Parser;
use crate::diagnostics::{duplicate_name, invalid_value, unknown_key};
use crate::tree::keys::Shape;
use crate::tree::{Content, Given, Key, Keys, Setting, ShapeErrors, Table, ToolEntry, tables};

const TOOL_ENTRY: &str = "a tool's name, `(import-builtin …)`, `(define-tool …)`, `(import-openapi …)`, `(import-mcp …)` or `(import-index …)`";
const COMMAND: &str = "a program and its arguments, each in quotes: `(\"ls\" \"-l\" \"{path}\")`";

fn head_and_rest(datum: &Datum) -> (&Datum, &[Datum]) {
    datum.as_list().and_then(<[_]>::split_first).unwrap_or((datum, &[]))
}

impl<'a> Parser<'a> {
    pub(super) fn keys(&mut self, table: &Table, parts: &'a [Datum]) -> &'a Keys<'a> {
        let ((keys, _), errors) = self.node(|p| p.keys_and_rest(table, parts));
        self.alloc(Keys { errors, ..keys })
    }

    /// The keys, and the values that follow no key. Their errors belong to the node around them.
    pub(super) fn keys_and_rest(
        &mut self,
        table: &Table,
        parts: &'a [Datum],
    ) -> (Keys<'a>, &'a [&'a Datum]) {
        let mut found = SmallVec::<[(&'static Key, Span, &'a Datum); 8]>::new();
        let (mut rest, mut damaged) = (SmallVec::<[&'a Datum; 8]>::new(), false);
        let mut parts = parts.iter().peekable();
        while let Some(part) = parts.next() {
            let is_block = part.as_block().is_some();
            let head = if is_block { head_and_rest(part).0 } else { part };
            let Some(name) = head.as_keyword() else {
                damaged |= matches!(part.kind, Kind::Error) || !table.positional;
                if table.positional {
                    rest.push(part);
                } else if !matches!(part.kind, Kind::Error) {
                    self.pending.push(unknown_key::stray(table, part));
                    // What looks like a key without its colon takes its value along.
                    parts.next_if(|next| {
                        next.as_keyword().or(next.as_block().map(|b| b.0)).is_none()
                    });
                }
                continue;
            };
            let is_key = |next: &Datum| next.as_keyword().is_some_and(|k| table.find(k).is_some());
            let value = if is_block { Some(part) } else { parts.next_if(|next| !is_key(next)) };
            let Some(key) = table.find(name) else {
                self.pending.push(unknown_key::unknown(table, name, head.span));
                damaged = true;
                continue;
            };
            match (value, found.iter().find(|first| !key.repeats && first.0.name == name)) {
                (_, Some(first)) => self.pending.push(duplicate_name::key_twice(
                    &key.spelling(),
                    head.span,
                    first.1,
                )),
                (Some(value), _) if key.block == is_block => found.push((key, head.span, value)),
                _ => {
                    self.pending.push(invalid_value::misshapen_key(key, head.span));
                    damaged = true;
                }
            }
        }
        let given = self.each(found, |p, (key, at, datum)| {
            let content =
                if key.block { p.block(key.shape, datum) } else { p.content(key.shape, datum) };
            Given { key, at, value: Setting { datum, content } }
        });
        (
            Keys { given, damaged, errors: ShapeErrors::default() },
            self.arena.alloc_slice_copy(&rest),
        )
    }

    pub(in crate::tree) fn setting(&mut self, shape: Shape, datum: &'a Datum) -> &'a Setting<'a> {
        let content = self.content(shape, datum);
        self.alloc(Setting { datum, content })
    }

    fn block(&mut self, shape: Shape, whole: &'a Datum) -> Content<'a> {
        let parts = head_and_rest(whole).1;
        match shape {
            Shape::Keys(table) => Content::Keys(self.keys(table, parts)),
            Shape::Harness => self.harness(parts),
            Shape::Tools => Content::Tools(self.each(parts, Self::tool_entry)),
            Shape::Wrapper => {
                // It sees the agent's tools, whatever their names.
                self.may_hide = true;
                let usage = "(:wrap (lambda (next input) body …))";
                let only = self.shaped(|p| p.only(parts, whole.span, usage));
                only.map_or_else(Content::Malformed, |only| self.content(Shape::Expr, only))
            }
            _ => self.content(shape, whole),
        }
    }

    fn content(&mut self, shape: Shape, datum: &'a Datum) -> Content<'a> {
        let content = self.shaped(|p| {
            Some(match (shape, &datum.kind) {
                (Shape::Type, _) => Content::Type(p.type_or_fields(datum)),
                (Shape::Keys(table) | Shape::KeysOrWord(table), Kind::List(parts)) => {
                    Content::Keys(crate::deeper(|| p.keys(table, parts)))
                }
                (Shape::Keys(_), _) => return p.invalid(datum, "a list of keys and values"),
                (Shape::KeysOrExpr(table), _) if datum.as_block().is_some() => {
                    p.content(Shape::Keys(table), datum)
                }
                (Shape::Model, _) if matches!(datum.as_block(), Some(("model", _))) => {
                    p.block(Shape::Keys(&tables::MODEL), datum)
                }
                (Shape::List(wanted, item), _) => p.list(wanted, *item, datum)?,
                (Shape::Words, Kind::Symbol(_) | Kind::Str(_))
                | (Shape::BoolOr(_), Kind::Bool(_)) => Content::Expr(p.boxed(datum)),
                (Shape::Words, _) => p.list("a list of strings", Shape::Expr, datum)?,
                (Shape::BoolOr(other), _) => p.content(*other, datum),
                (Shape::Pair, _) => p.pair(datum).map(|(name, value)| p.paired(name, value))?,
                (Shape::Pairs, Kind::Hash(entries)) => {
                    Content::List(p.each(&entries[..], |p, (name, value)| Setting {
                        datum: name,
                        content: p.paired(name, value),
                    }))
                }
                (Shape::Pairs, _) => {
                    p.list("a list of pairs: `((name value) …)`", Shape::Pair, datum)?
                }
                (Shape::Examples, Kind::List(_)) if datum.as_form().is_none() => {
                    p.content(Shape::Pairs, datum)
                }
                (Shape::Command, Kind::List(parts)) if !parts.is_empty() => {
                    p.list(COMMAND, Shape::Expr, datum)?
                }
                (Shape::Command, _) => return p.invalid(datum, COMMAND),
                (Shape::Headed(table), _) => {
                    let (head, rest) = head_and_rest(datum);
                    Content::Headed(head, p.keys(table, rest))
                }
                (Shape::Executor, _) => {
                    let (head, rest) = head_and_rest(datum);
                    let keys = tables::EXECUTORS.map(|(_, table)| *p.keys(table, rest));
                    Content::Executor(p.setting(Shape::Expr, head), p.alloc(keys))
                }
                (Shape::ServerTool, _) => match datum.as_list() {
                    Some([address, name, rest @ ..]) if name.as_keyword().is_none() => {
                        let [address, name] = [address, name].map(|it| p.setting(Shape::Expr, it));
                        Content::ServerTool(address, name, p.keys(&tables::MCP_TOOL, rest))
                    }
                    _ => return p.invalid(datum, "a server and its tool: `(ADDRESS \"tool\")`"),
                },
                (Shape::Worker, _)
                    if let Some(("scoped-worker", [name, rest @ ..])) = datum.as_form() =>
                {
                    Content::Worker(name, crate::deeper(|| p.keys(&tables::AGENT, rest)))
                }
                _ => Content::Expr(p.boxed(datum)),
            })
        });
        content.unwrap_or_else(Content::Malformed)
    }

    fn paired(&mut self, name: &'a Datum, value: &'a Datum) -> Content<'a> {
        Content::Pair(self.setting(Shape::Expr, name), self.setting(Shape::Expr, value))
    }

    fn list(&mut self, wanted: &str, item: Shape, datum: &'a Datum) -> Option<Content<'a>> {
        let list = if let Kind::Quote(quoted) = &datum.kind { quoted } else { datum };
        let items = list.as_list().or_else(|| self.invalid(datum, wanted))?;
        Some(Content::List(
            self.each(items, |p, datum| Setting { datum, content: p.content(item, datum) }),
        ))
    }

    pub(super) fn harness(&mut self, parts: &'a [Datum]) -> Content<'a> {
        let base = parts.first().filter(|base| base.as_name().is_some());
        Content::Harness(base, self.keys(&tables::HARNESS, &parts[usize::from(base.is_some())..]))
    }

    fn tool_entry(&mut self, datum: &'a Datum) -> ToolEntry<'a> {
        let entry = self.shaped(|p| {
            Some(match datum.as_form() {
                Some(("import-builtin", names)) => ToolEntry::Builtins(names),
                Some(("define-tool", [name, parts @ ..])) => {
                    // Its body sees the tools before it, whatever their names.
                    p.may_hide = true;
                    ToolEntry::Defined(p.tool(name, parts))
                }
                Some(("import-openapi", _)) => {
                    p.may_hide = true;
                    ToolEntry::Api(p.api(datum)?)
                }
                Some(("import-mcp", [address, rest @ ..])) => {
                    ToolEntry::Server(p.setting(Shape::Expr, address), p.keys(&tables::MCP, rest))
                }
                Some(("import-index", [index, rest @ ..])) => {
                    ToolEntry::Index(p.setting(Shape::Expr, index), p.keys(&tables::INDEX, rest))
                }
                _ if datum.as_name().is_some() => ToolEntry::Named(datum),
                _ => return p.invalid(datum, TOOL_ENTRY),
            })
        });
        entry.unwrap_or_else(ToolEntry::Malformed)
    }
}
