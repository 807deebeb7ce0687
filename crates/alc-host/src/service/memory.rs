//! What programs remember. It may hold what they think of a user, so it is the operator's.

use alc_engine::memory::{Page, Selection};
use alc_engine::{Code, Error};

use super::Service;

impl Service {
    fn selected(&self, selection: &Selection) -> Result<Selection, Error> {
        if self.is_for_clients() {
            return Err(Error::new(Code::Forbidden, "only the operator may see memory"));
        }
        let named = selection.user.as_deref().map(|user| self.on_behalf_of(user)).transpose()?;
        let mut selection = selection.clone();
        selection.user = named.as_ref().unwrap_or(self).user().map(str::to_owned);
        Ok(selection)
    }

    pub async fn memory(&self, selection: &Selection) -> Result<Page, Error> {
        self.selected(selection)?.list(&*self.0.store).await
    }

    /// Gives how many entries and files it deleted.
    pub async fn delete_memory(&self, selection: &Selection) -> Result<u64, Error> {
        let selection = self.selected(selection)?;
        self.carry_through(|service| async move { selection.delete(&*service.0.store).await }).await
    }
}
