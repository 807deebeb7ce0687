//! The names within a type.

use alc_syntax::{Datum, Sources, Symbol};

use super::{Qualifier, Sort, edit, plain};
use crate::expand::code::{Code, items};

/// How many named types in a row are followed to find a record's fields.
const MAX_ALIASES: usize = 64;

pub(super) fn is_fields(ty: &Datum) -> bool {
    ty.as_list().is_some_and(|all| all.first().is_none_or(|first| first.as_list().is_some()))
}

/// What is wrong with the schema is reported when the type is resolved.
pub(super) fn fields_of_schema(
    form: &Datum,
    sources: &Sources,
    files: &dyn crate::Files,
) -> Option<Vec<Symbol>> {
    let ("import-schema", [path, ..]) = form.as_form()? else { return None };
    let holder = sources.name(sources.user_span(path.span).file);
    let bytes = files.read(&crate::paths::beside(holder, path.as_str()?)).ok()?;
    let ty = alc_schema::import(&alc_ir::decode_text(&bytes).ok()?, "schema").ok()?;
    Some(ty.fields().iter().map(|field| plain(&field.name)).collect())
}

impl Qualifier<'_> {
    /// A type, or a bare list of fields. It sees no variables.
    pub(super) fn ty(&mut self, ty: &mut Datum) {
        if ty.as_list().is_none() {
            return self.rename(Sort::Type, ty);
        }
        let (written, scope) = (ty.clone(), std::mem::take(&mut self.scope));
        edit(ty, |parts| match written.as_form().map(|(head, _)| head) {
            None => self.fields(parts),
            Some("enum" | "import-schema") => {}
            Some("record") => self.fields(&mut parts[1..]),
            Some("union") => {
                // A bare case names its type too, and only the type gets the prefix.
                for at in 1..parts.len() {
                    if parts[at].as_symbol().is_some() && parts[at - 1].as_keyword().is_none() {
                        parts[at] =
                            Code::at(&parts[at]).list([parts[at].clone(), parts[at].clone()]);
                    }
                }
                self.fields(&mut parts[1..]);
            }
            Some("where") if parts.len() > 1 => {
                self.ty(&mut parts[1]);
                self.body(&mut parts[2..]);
            }
            Some(_) => {
                let keys = parts.iter().position(|part| part.as_keyword().is_some());
                let (types, keys) = parts.split_at_mut(keys.unwrap_or(parts.len()));
                types.iter_mut().skip(1).for_each(|ty| self.ty(ty));
                self.keys(keys);
            }
        });
        self.scope = scope;
    }

    /// Each is `(name type "doc" :key value …)`.
    pub(super) fn fields(&mut self, fields: &mut [Datum]) {
        for field in fields {
            edit(field, |parts| {
                if let [_, ty, rest @ ..] = parts {
                    self.ty(ty);
                    self.keys(rest);
                }
            });
        }
    }

    /// The variables that an input of this type gives. It is as written, with no name in full yet.
    pub(super) fn fields_of<'t>(&'t self, mut ty: &'t Datum) -> Vec<Symbol> {
        for _ in 0..MAX_ALIASES {
            let fields = match (ty.as_form(), self.find(Sort::Type, ty)) {
                (Some(("record", fields)), _) => fields,
                (Some(("where", [inner, ..])), _) => {
                    ty = inner;
                    continue;
                }
                (_, Some(named))
                    if let Some(("define-type", [_, inner])) = named.form.as_form() =>
                {
                    ty = inner;
                    continue;
                }
                (_, Some(schema)) => return schema.fields.clone(),
                _ if is_fields(ty) => items(ty),
                _ => break,
            };
            let symbols = |field: &Datum| {
                let name = items(field).first().unwrap_or(field);
                [name.as_symbol().cloned(), name.as_name().map(plain)]
            };
            return fields.iter().flat_map(symbols).flatten().collect();
        }
        Vec::new()
    }
}
