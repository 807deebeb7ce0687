//! The sessions in an engine's store. Each is that of the options' user, or of nobody.

use alc_journal::Reader;
use alc_journal::sessions::{self, Log, Page, Session};

use super::Engine;
use crate::Error;

impl Engine {
    fn log<'a>(&'a self, id: &'a str) -> Result<Log<'a>, Error> {
        let user = self.options.user.as_deref();
        user.map_or(Ok(()), crate::check_user).map(|()| Log { user, id })
    }

    /// A page of the user's sessions, or with no user of everybody's.
    pub async fn sessions(&self, cursor: Option<&str>, limit: usize) -> Result<Page, Error> {
        let (journals, user) = (self.journals(false).await?, self.log("")?.user);
        sessions::list(&**journals.store(), user, cursor, limit).await
    }

    pub async fn session(&self, id: &str) -> Result<Session, Error> {
        self.log(id)?.show(&**self.journals(false).await?.store(), Reader::Operator).await
    }

    /// Its next run starts afresh. Its earlier runs stay in the store.
    pub async fn delete_session(&self, id: &str) -> Result<(), Error> {
        self.log(id)?.delete(&**self.journals(false).await?.store()).await
    }
}
