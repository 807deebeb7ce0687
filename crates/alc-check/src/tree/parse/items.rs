//! Parses the top-level definitions.

use alc_syntax::{Datum, Kind, Span};

use super::Parser;
use crate::diagnostics::{duplicate_name, import, unknown_name};
use crate::elaborate::is_built_in;
use crate::expand::TopLevel;
use crate::suggest::nearest;
use crate::tree::keys::Shape;
use crate::tree::{
    ApiItem, FORMS, Item, ItemKind, Keys, Setting, Shaped, ToolItem, TypeForm, WorkflowItem, tables,
};

/// The name that a form gives to a tool, an agent, a workflow, a constant or a function.
pub(super) fn defined_value(form: &Datum) -> Option<&str> {
    let ("define" | "define-tool" | "define-agent" | "define-workflow", [name, ..]) =
        form.as_form()?
    else {
        return None;
    };
    name.as_list().and_then(<[_]>::first).unwrap_or(name).as_name()
}

impl<'a> Parser<'a> {
    pub(super) fn item(&mut self, form: &'a TopLevel, is_damaged: &mut bool) -> Option<Item<'a>> {
        let (datum, span) = (&form.datum, form.datum.span);
        let Some((head, rest)) = datum.as_form() else {
            *is_damaged |= matches!(datum.kind, Kind::Error);
            return self.invalid(datum, "a definition, such as `(define-agent name …)`");
        };
        if !FORMS[..10].contains(&head) {
            *is_damaged = true;
            let (at, meant) = (datum.as_list()?[0].span, nearest(head, FORMS.iter().copied()));
            let unknown = unknown_name::unknown("kind of definition", head, at, meant);
            return self.refuse(unknown.hint("a file holds only definitions and imports"));
        }
        if head == "import-schema" {
            let schema = self.schema(form, rest);
            *is_damaged |= schema.is_none();
            return schema;
        }
        let named = rest.split_first();
        let (written, parts) =
            named.or_else(|| self.misshapen(rest, span, &format!("({head} name …)")))?;
        let (written, params) = match (head, written.as_list()) {
            ("define", Some([name, params @ ..])) => (name, Some(params)),
            _ => (written, None),
        };
        let name = self.name(written);
        *is_damaged |= name.is_none();
        let kind = match (head, params) {
            (_, Some(params)) => ItemKind::Function(self.lambda(params, parts, span)),
            ("define", _) => ItemKind::Constant(
                self.shaped(|p| p.only(parts, span, "(define name e)").map(|only| p.boxed(only))),
            ),
            ("define-type", _) => ItemKind::Type(self.shaped(|p| {
                p.only(parts, span, "(define-type name type)").map(|only| p.type_or_fields(only))
            })),
            ("define-tool", _) => ItemKind::Tool(self.tool(written, parts)),
            ("define-harness", _) => {
                let content = self.harness(parts);
                ItemKind::Harness(self.alloc(Setting { datum, content }))
            }
            ("define-agent", _) => ItemKind::Agent(self.keys(&tables::AGENT, parts)),
            ("define-workflow", _) => ItemKind::Workflow(self.workflow(parts, span)),
            ("define-test", _) => ItemKind::Test(self.keys(&tables::TEST, parts)),
            _ => ItemKind::Eval(self.keys(&tables::EVAL, parts)),
        };
        Some(Item { name: name?, written, span, origin: form.origin, kind })
    }

    fn schema(&mut self, form: &'a TopLevel, parts: &'a [Datum]) -> Option<Item<'a>> {
        let span = form.datum.span;
        let (path, written) = match parts {
            [path, key, name] if key.as_keyword() == Some("as") => (path, name),
            _ => return self.misshapen(parts, span, "(import-schema \"file.json\" :as name)"),
        };
        let (name, path) = (self.name(written)?, self.setting(Shape::Expr, path));
        let kind = ItemKind::Type(Ok(self.part(&form.datum, TypeForm::Schema(path, name))));
        Some(Item { name, written, span, origin: form.origin, kind })
    }

    /// `None` for an import that expansion has reported.
    pub(super) fn api(&mut self, form: &'a Datum) -> Option<&'a ApiItem<'a>> {
        let (operations, [_, path, keys @ ..]) = (self.apis.of(form)?, form.as_list()?) else {
            return None;
        };
        self.size += operations.len();
        let keys = self.keys(&tables::OPENAPI, keys);
        Some(self.alloc(ApiItem { at: path.span, keys, operations }))
    }

    /// The definitions that an `import-openapi` makes at the top level.
    pub(super) fn operations(
        &mut self,
        form: &'a TopLevel,
        is_damaged: &mut bool,
    ) -> Vec<Item<'a>> {
        let (api, mut items) = (self.api(&form.datum), Vec::new());
        *is_damaged |= api.is_none();
        for (api, imported) in
            api.iter().flat_map(|api| api.operations.iter().map(move |it| (api, it)))
        {
            let (name, written) = (imported.name(), &imported.written);
            if is_built_in(name) {
                self.pending.push(import::operation_hides(name, written.span));
            } else {
                let (span, kind) = (form.datum.span, ItemKind::Operation(api, imported));
                items.push(Item { name, written, span, origin: form.origin, kind });
            }
        }
        items
    }

    pub(super) fn tool(&mut self, written: &'a Datum, parts: &'a [Datum]) -> &'a ToolItem<'a> {
        let ((keys, [input, output]), errors) = self.node(|p| {
            let (keys, rest) = p.keys_and_rest(&tables::TOOL, parts);
            if let Some(extra) = rest.get(2) {
                p.invalid::<()>(
                    extra,
                    "a key; the short form is `(define-tool name (inputs) (outputs))`",
                );
            }
            let types = [(0, "input"), (1, "output")].map(|(index, name)| {
                if let (Some(short), Some(given)) = (rest.get(index), keys.find(name)) {
                    p.pending.push(duplicate_name::key_twice(
                        &given.key.spelling(),
                        given.at,
                        short.span,
                    ));
                }
                keys.ty(name).or_else(|| rest.get(index).map(|short| p.type_or_fields(short)))
            });
            (keys, types)
        });
        self.alloc(ToolItem { written, keys: Keys { errors, ..keys }, input, output })
    }

    fn workflow(&mut self, parts: &'a [Datum], span: Span) -> Shaped<&'a WorkflowItem<'a>> {
        const USAGE: &str = "(define-workflow name ((field type) …) -> type body …)";
        let (workflow, errors) = self.node(|p| {
            let params = parts.first().filter(|params| params.as_block().is_none());
            let Some((params, fields)) = params.zip(params.and_then(Datum::as_list)) else {
                return p.misshapen(parts, span, USAGE);
            };
            let input = p.fields(params, fields);
            let (output, rest) = p.arrow(&parts[1..]);
            let (keys, body) = p.keys_and_rest(&tables::WORKFLOW, rest);
            if body.is_empty() {
                return if keys.damaged { None } else { p.misshapen(rest, span, USAGE) };
            }
            Some(WorkflowItem { input, output, keys, body: p.exprs(body) })
        });
        let mut workflow = workflow.ok_or(errors)?;
        workflow.keys.errors = errors;
        Ok(self.alloc(workflow))
    }
}
