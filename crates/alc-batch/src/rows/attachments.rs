//! Text where an image or a file is wanted is the name of one, beside the file of rows.

use std::path::{Path, PathBuf};

use alc_engine::{Code, Error, File};
use alc_ir::{Field, Type, Value, sha256_hex};

fn has_files(ty: &Type) -> bool {
    ty.has(&mut |it| matches!(it, Type::Image | Type::File))
}

/// The type of a row whose files are still names. What it leaves open is checked when the run starts.
pub(crate) fn with_names(ty: &Type) -> Type {
    match ty {
        _ if !has_files(ty) => ty.clone(),
        Type::Refined(refined) => with_names(&refined.base),
        Type::Optional(inner) => Type::optional(with_names(inner)),
        Type::Record { fields, .. } => Type::record(
            fields.iter().map(|field| Field { ty: with_names(&field.ty), ..field.clone() }),
        ),
        _ => Type::Any,
    }
}

pub(crate) struct Attachments {
    folder: PathBuf,
    wanted: Type,
    has_files: bool,
}

impl Attachments {
    pub(crate) fn beside(rows: &Path, wanted: &Type) -> Attachments {
        let has_files = has_files(wanted);
        Attachments { folder: rows.with_file_name(""), wanted: wanted.clone(), has_files }
    }

    /// Files are read as their row begins, so that only those of the rows in flight take memory.
    pub(crate) fn attach(&self, row: &Value) -> Result<Value, Error> {
        if self.has_files { self.within(row, &self.wanted) } else { Ok(row.clone()) }
    }

    /// What tells the row's files from others of the same names. Empty if it names none.
    pub(crate) fn fingerprint(&self, row: &Value) -> Result<String, Error> {
        let whole = self.attach(row)?;
        Ok(if whole == *row { String::new() } else { sha256_hex(whole.to_json()) })
    }

    fn within(&self, value: &Value, ty: &Type) -> Result<Value, Error> {
        Ok(match (ty.present(), value) {
            (Type::Union(union), _) if let Some(case) = union.case_of(value) => {
                self.within(value, &case.ty)?
            }
            (Type::Image | Type::File, _) if let Some(name) = value.as_str() => {
                let invalid = |why: String| Error::new(Code::InvalidInput, why);
                let file =
                    File::read(self.folder.join(name)).map_err(|error| invalid(error.message))?;
                serde_json::to_value(file)
                    .and_then(serde_json::from_value)
                    .map_err(|error| invalid(error.to_string()))?
            }
            (Type::List(item), _) if has_files(item) => {
                let names = value.as_str().map(|names| {
                    Vec::from_iter(
                        names
                            .lines()
                            .map(str::trim)
                            .filter(|name| !name.is_empty())
                            .map(Value::from),
                    )
                });
                match names.or(value.as_list().map(alc_ir::List::to_vec)) {
                    Some(items) => Value::list(
                        items
                            .iter()
                            .map(|one| self.within(one, item))
                            .collect::<Result<Vec<_>, _>>()?,
                    ),
                    None => value.clone(),
                }
            }
            (shape @ (Type::Record { .. } | Type::Map(_)), _)
                if let Some(fields) = value.as_record() =>
            {
                let attached = fields.iter().map(|(name, value)| {
                    Ok((
                        name,
                        self.within(
                            value,
                            match shape {
                                Type::Map(item) => item,
                                _ => shape.field(name).map_or(&Type::Any, |field| &field.ty),
                            },
                        )?,
                    ))
                });
                Value::record(attached.collect::<Result<Vec<_>, Error>>()?)
            }
            _ => value.clone(),
        })
    }
}
