//! Erases a user or a session.

use alc_engine::{Code, Erased, Error};

use super::Service;

impl Service {
    /// Deletes the runs, sessions and scoped memory of a user, of a session with no user, or of
    /// one user's session. It fails with [`Code::RunBusy`] while one of those runs is unfinished.
    pub async fn erase(&self, user: Option<&str>, session: Option<&str>) -> Result<Erased, Error> {
        if self.is_for_clients() {
            return Err(Error::new(Code::Forbidden, "only the operator may erase"));
        }
        // Whom it acts for is never taken for whom to erase.
        if self.user().is_some_and(|own| Some(own) != user) {
            return Err(Error::new(
                Code::Forbidden,
                "it acts for one user, and may erase no other",
            ));
        }
        let (user, session) = (user.map(str::to_owned), session.map(str::to_owned));
        self.carry_through(|service| async move {
            alc_engine::erasing::erase(&*service.0.store, user.as_deref(), session.as_deref()).await
        })
        .await
    }
}
