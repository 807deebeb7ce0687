//! Text where an image or a file is wanted is the name of one, beside the file of rows.

use std::path::{Path, PathBuf};

use alc_engine::{Code, Error, File};
use alc_ir::{Field, Type, Value, sha256_hex};

/// The type of a row whose files are still names.
pub(crate) fn with_names(ty: &Type) -> Type {
    match ty {
        Type::Image | Type::File => Type::Any,
        Type::List(item) if matches!(**item, Type::Image | Type::File) => Type::Any,
        Type::Optional(inner) if with_names(inner) != **inner => Type::optional(with_names(inner)),
        Type::Record { fields, .. }
            if fields.iter().any(|field| with_names(&field.ty) != field.ty) =>
        {
            Type::record(
                fields.iter().map(|field| Field { ty: with_names(&field.ty), ..field.clone() }),
            )
        }
        other => other.clone(),
    }
}

pub(crate) struct Attachments {
    folder: PathBuf,
    wanted: Type,
    has_files: bool,
}

impl Attachments {
    pub(crate) fn beside(rows: &Path, wanted: &Type) -> Attachments {
        let has_files = with_names(wanted) != *wanted;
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
        Ok(match (ty, value) {
            (Type::Optional(inner), _) => self.within(value, inner)?,
            (Type::Image | Type::File, _) if let Some(name) = value.as_str() => {
                let invalid = |why: String| Error::new(Code::InvalidInput, why);
                let file =
                    File::read(self.folder.join(name)).map_err(|error| invalid(error.message))?;
                serde_json::to_value(file)
                    .and_then(serde_json::from_value)
                    .map_err(|error| invalid(error.to_string()))?
            }
            (Type::List(item), _) if matches!(**item, Type::Image | Type::File) => {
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
            (Type::Record { .. }, _) if let Some(fields) = value.as_record() => {
                let attached = fields.iter().map(|(name, value)| {
                    Ok((
                        name,
                        self.within(value, ty.field(name).map_or(&Type::Any, |field| &field.ty))?,
                    ))
                });
                Value::record(attached.collect::<Result<Vec<_>, Error>>()?)
            }
            _ => value.clone(),
        })
    }
}
