//! Addresses such as `triage#0/parallel#1/branch#0/search#0/turn#2/model#0`.
//!
//! Within a scope everything happens in order, and the number is that order. Whatever runs
//! concurrently has a scope of its own, so no address depends on timing.

#[derive(Debug, Default)]
pub(crate) struct Scope {
    path: String,
    next: u64,
}

impl Scope {
    pub(crate) fn path(&self) -> &str {
        &self.path
    }

    /// The scope of the next thing that happens here.
    pub(crate) fn enter(&mut self, name: &str) -> Scope {
        self.next += 1;
        self.child(name, self.next - 1)
    }

    /// What [`Scope::enter`] would give.
    pub(crate) fn peek(&self, name: &str) -> Scope {
        self.child(name, self.next)
    }

    pub(crate) fn child(&self, name: &str, number: u64) -> Scope {
        let separator = if self.path.is_empty() { "" } else { "/" };
        let name: String =
            name.chars().take(64).map(|c| if matches!(c, '/' | '#') { '_' } else { c }).collect();
        Scope::at(format!("{}{separator}{name}#{number}", self.path))
    }

    pub(crate) fn at(path: String) -> Scope {
        Scope { path, next: 0 }
    }
}

pub(crate) fn is_under(path: &str, scope: &str) -> bool {
    scope.is_empty()
        || path.strip_prefix(scope).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

pub(crate) fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |split| split.0)
}

/// A key that sorts addresses as the source orders them.
pub(crate) fn structural_order(path: &str) -> Vec<u64> {
    path.split('/').filter_map(|step| step.rsplit_once('#')?.1.parse().ok()).collect()
}
