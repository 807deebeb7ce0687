//! Addresses such as `triage#0/parallel#1/branch#0/search#0/turn#2/model#0`.
//!
//! Within a scope everything happens in order, and the number is that order. Whatever runs
//! concurrently has a scope of its own, so no address depends on timing. Their spelling is stored.

use std::fmt;
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

macro_rules! steps {
    ($($variant:ident $name:literal,)*) => {
        /// One part of an address, less its number.
        #[derive(Clone, Copy, Debug)]
        pub enum Step<'a> {
            /// An agent, a workflow, a tool, a check, or a part of a prompt.
            Named(&'a str),
            $($variant,)*
        }

        impl<'a> Step<'a> {
            fn name(self) -> &'a str {
                match self {
                    Step::Named(name) => name,
                    $(Step::$variant => $name,)*
                }
            }
        }
    };
}

steps! {
    Approval "approval", AskHuman "ask-human", Attempt "attempt", Body "body", Branch "branch",
    BranchName "branch-name", Budget "budget", Channel "channel", Count "count", Earlier "earlier",
    Emit "emit", Foldl "foldl", Forget "forget", Guard "guard", History "history", Hook "hook",
    Inquiry "inquiry", Loop "loop", Update "update",
    Map "map", Memory "memory", Model "model", Now "now", Outcome "outcome", Parallel "parallel",
    Path "path", Race "race", Recall "recall", Receive "receive", Remember "remember",
    Rollback "rollback", Round "round", Rules "rules", Send "send", SharedMemory "shared-memory", Sleep "sleep",
    Secret "secret",
    Start "start", Stuck "stuck", Summary "summary", Timeout "timeout", Turn "turn", Undo "undo",
}

/// It shares its text with the addresses around it.
#[derive(Clone, Default)]
pub struct Address {
    text: Arc<str>,
    length: usize,
}

impl Address {
    /// That of the run itself.
    pub fn root() -> &'static Address {
        static ROOT: LazyLock<Address> = LazyLock::new(Address::default);
        &ROOT
    }

    /// Where the content of files is kept.
    pub fn files() -> Address {
        "files".into()
    }

    pub fn is_root(&self) -> bool {
        self.length == 0
    }

    pub fn child(&self, step: Step<'_>, number: u64) -> Address {
        let separator = if self.is_root() { "" } else { "/" };
        let plain = |c| if matches!(c, '/' | '#') { '_' } else { c };
        let name: String = step.name().chars().take(64).map(plain).collect();
        format!("{self}{separator}{name}#{number}").as_str().into()
    }

    #[must_use]
    pub fn parent(&self) -> Address {
        Address { text: self.text.clone(), length: self.rfind('/').unwrap_or(0) }
    }

    /// Whether it is `scope`, or within it.
    pub fn is_under(&self, scope: &Address) -> bool {
        let is_whole = |rest: &str| rest.is_empty() || rest.starts_with('/');
        scope.is_root() || self.strip_prefix(&**scope).is_some_and(is_whole)
    }

    /// The name and the number of its last step.
    pub fn last(&self) -> Option<(&str, u64)> {
        let (name, number) = self.rsplit('/').next()?.rsplit_once('#')?;
        Some((name, number.parse().ok()?))
    }

    pub fn is(&self, step: Step<'_>) -> bool {
        self.last().is_some_and(|(name, _)| name == step.name())
    }

    /// Itself, and then each address around it but the root.
    pub fn outwards(&self) -> impl Iterator<Item = Address> + use<> {
        std::iter::successors(Some(self.clone()), |it| Some(it.parent()))
            .take_while(|it| !it.is_root())
    }

    /// Whether neither waits for the other: they part at a branch.
    pub fn is_concurrent_with(&self, other: &Address) -> bool {
        let is_branch = |step: &str| Address::from(step).is(Step::Branch);
        let parting = self.split('/').zip(other.split('/')).find(|(a, b)| a != b);
        parting.is_some_and(|(a, b)| is_branch(a) && is_branch(b))
    }
}

/// A key that sorts addresses as the source orders them.
pub fn order_of(address: &str) -> Vec<u64> {
    address.split('/').filter_map(|step| step.rsplit_once('#')?.1.parse().ok()).collect()
}

impl std::ops::Deref for Address {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text[..self.length]
    }
}

impl From<&str> for Address {
    fn from(text: &str) -> Address {
        Address { text: text.into(), length: text.len() }
    }
}

impl PartialEq for Address {
    fn eq(&self, other: &Address) -> bool {
        **self == **other
    }
}

impl Eq for Address {}

impl PartialOrd for Address {
    fn partial_cmp(&self, other: &Address) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Address {
    fn cmp(&self, other: &Address) -> std::cmp::Ordering {
        (**self).cmp(other)
    }
}

impl std::hash::Hash for Address {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (**self).hash(state);
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self)
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&**self, f)
    }
}

impl Serialize for Address {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self)
    }
}

impl<'de> Deserialize<'de> for Address {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Address, D::Error> {
        Arc::<str>::deserialize(deserializer).map(|text| Address { length: text.len(), text })
    }
}

/// Numbers what happens at an address.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    path: Address,
    next: u64,
}

impl Scope {
    pub fn path(&self) -> &Address {
        &self.path
    }

    /// The scope of the next thing that happens here.
    pub fn enter(&mut self, step: Step<'_>) -> Scope {
        self.next += 1;
        self.child(step, self.next - 1)
    }

    /// What [`Scope::enter`] would give.
    pub fn peek(&self, step: Step<'_>) -> Scope {
        self.child(step, self.next)
    }

    pub fn child(&self, step: Step<'_>, number: u64) -> Scope {
        Scope { path: self.path.child(step, number), next: 0 }
    }
}
