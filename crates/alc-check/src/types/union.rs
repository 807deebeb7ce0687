//! The type of records that a tag tells apart.

use std::rc::Rc;
use std::sync::Arc;

use super::{Cases, Field, Record, Ty};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Union {
    pub name: Option<Arc<str>>,
    pub tag: Arc<str>,
    pub cases: Vec<(Arc<str>, Ty)>,
}

impl Union {
    /// The type of its tag.
    pub(crate) fn tags(&self) -> Ty {
        let cases = self.cases.iter().map(|case| case.0.clone()).collect();
        Ty::Enum(Rc::new(Cases { name: None, cases, inferred: false }))
    }

    pub(crate) fn case(&self, name: &str) -> Option<&Ty> {
        self.cases.iter().find(|case| &*case.0 == name).map(|case| &case.1)
    }

    /// The record that a value is, once its case is known. It has the tag too.
    pub(crate) fn narrowed(&self, case: &str) -> Option<Ty> {
        let Ty::Record(record) = self.case(case)?.bare() else { return Some(Ty::Unknown) };
        let tag = Field::new(self.tag.clone(), Ty::case(case.into()));
        let rest = record.fields.iter().filter(|field| field.name != self.tag).cloned();
        Some(Ty::Record(
            Record::new(None, [tag].into_iter().chain(rest).collect(), record.others).into(),
        ))
    }

    pub(crate) fn all_narrowed(&self) -> impl Iterator<Item = Ty> {
        self.cases.iter().filter_map(|case| self.narrowed(&case.0))
    }

    /// What a value is, if it is none of the cases that `is_taken` holds of.
    pub(crate) fn without(&self, is_taken: impl Fn(&str) -> bool) -> Option<Ty> {
        let cases = Vec::from_iter(self.cases.iter().filter(|case| !is_taken(&case.0)).cloned());
        match &cases[..] {
            [] => None,
            [only] => self.narrowed(&only.0),
            _ => Some(Ty::Union(Union { name: None, tag: self.tag.clone(), cases }.into())),
        }
    }
}
