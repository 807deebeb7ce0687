//! Whose a stored memory is, and the name of its space in a store.

use alc_ir::Value;

/// They start with a character that keeps them apart from a program's own names.
const OF_USER: &str = "\u{1}of-user ";
const IN_SESSION: &str = "\u{1}in-session ";

/// A user's session is that user's alone. With neither, the memory is every run's.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Owner {
    pub user: Option<String>,
    pub session: Option<String>,
}

impl Owner {
    /// The space of this owner's memory of that name.
    pub fn space(&self, name: &str) -> String {
        let Owner { user, session } = self.clone();
        match (user, session) {
            (None, None) => name.replace('\u{1}', "\u{1}\u{1}"),
            (None, Some(session)) => {
                format!("{IN_SESSION}{}", Value::list([session.into(), name.into()]).to_json())
            }
            (Some(user), session) => {
                let parts = Value::list([user.into(), session.into(), name.into()]);
                format!("{OF_USER}{}", parts.to_json())
            }
        }
    }

    /// How all of its spaces start, and no other. Those of a user's sessions are the user's too.
    pub fn prefix(&self) -> Option<String> {
        let kind = if self.user.is_some() { OF_USER } else { IN_SESSION };
        let names = self.user.iter().chain(&self.session);
        let names = String::from_iter(names.map(|it| Value::from(it.as_str()).to_json() + ","));
        (!names.is_empty()).then(|| format!("{kind}[{names}"))
    }

    /// The owner and the name of a space, unless it is one of alc's own.
    pub fn of_space(space: &str) -> Option<(Owner, String)> {
        let Some(json) = space.strip_prefix(OF_USER).or(space.strip_prefix(IN_SESSION)) else {
            let is_ours = space.replace("\u{1}\u{1}", "").contains('\u{1}');
            return (!is_ours).then(|| (Owner::default(), space.replace("\u{1}\u{1}", "\u{1}")));
        };
        let parts = Value::from_json(json).ok()?;
        let mut parts = parts.items().rev().map(|part| part.as_str().map(str::to_owned));
        let (name, session, user) = (parts.next()??, parts.next()?, parts.next().flatten());
        Some((Owner { user, session }, name))
    }
}

impl crate::Start {
    /// Whose memory a `with-memory` with these keys reaches in this run.
    pub fn owner(&self, per_user: bool, per_session: bool) -> Owner {
        let user = self.user().filter(|_| per_user || per_session).map(str::to_owned);
        Owner { user, session: self.session().filter(|_| per_session).map(str::to_owned) }
    }
}
