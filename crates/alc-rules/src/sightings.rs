//! Where in a run something has been seen. One branch does not see what its sibling does.

use std::collections::HashMap;

use alc_journal::Address;

/// For the run and each branch: the one fork within it that holds all its sightings, if there is
/// just one.
#[derive(Default)]
pub(crate) struct Sightings(HashMap<String, Option<String>>);

/// The run and each branch around an address, with the fork at which the address leaves it.
fn levels(path: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    let mut forks = path.match_indices("/branch#").map(|(at, _)| at);
    let mut scope = Some("");
    std::iter::from_fn(move || {
        let (own, fork) = (scope?, forks.next());
        scope =
            fork.map(|at| &path[..path[at + 1..].find('/').map_or(path.len(), |end| at + 1 + end)]);
        Some((own, fork.map(|at| &path[..at])))
    })
}

impl Sightings {
    pub(crate) fn add(&mut self, path: &Address) {
        for (scope, fork) in levels(path) {
            match self.0.get_mut(scope) {
                Some(only) => drop(only.take_if(|only| Some(&**only) != fork)),
                None => drop(self.0.insert(scope.to_owned(), fork.map(str::to_owned))),
            }
        }
    }

    pub(crate) fn reach(&self, path: &Address) -> bool {
        levels(path).any(|(scope, fork)| {
            self.0.get(scope).is_some_and(|only| only.is_none() || only.as_deref() != fork)
        })
    }

    /// What is known at `path` may now be known everywhere.
    pub(crate) fn spread_from(&mut self, path: &Address) {
        if self.reach(path) {
            self.add(Address::root());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sighting_reaches_all_but_the_siblings_of_its_branches() {
        let mut seen = Sightings::default();
        seen.add(&"w#0/map#1/branch#2/parallel#0/branch#0/read#0".into());
        let reach = |path: &str| seen.reach(&path.into());
        assert!(reach("w#0/get#2") && reach("w#0/map#3/branch#0/get#0"));
        assert!(
            reach("w#0/map#1/branch#2/get#1")
                && reach("w#0/map#1/branch#2/parallel#0/branch#0/get#1")
        );
        assert!(
            !reach("w#0/map#1/branch#21/get#0")
                && !reach("w#0/map#1/branch#2/parallel#0/branch#1/get#0")
        );
    }
}
