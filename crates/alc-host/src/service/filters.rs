//! What a search asks of the store's index, and the sums of the runs that it finds.

use alc_engine::listing::{groups, since};
use alc_engine::{Code, Group, Grouping, Value};
use alc_ports::{Order, RunQuery};
use serde::Serialize;

use super::{Search, Service};
use crate::Refusal;

const MOST_DEPS: usize = 16;

/// The latest day first, or else the dearest group.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Sums {
    pub groups: Vec<Group>,
}

fn deps(given: &Value) -> Result<Vec<(String, String)>, Refusal> {
    let parsed = given.as_str().and_then(|json| Value::from_json(json).ok());
    let deps = parsed.as_ref().unwrap_or(given);
    let is_simple = |it: &Value| !matches!(it, Value::Null | Value::List(_) | Value::Record(_));
    let fits = deps.fields().count() <= MOST_DEPS && deps.fields().all(|(_, it)| is_simple(it));
    if !fits || deps.as_record().is_none() {
        let expected =
            format!("expected a JSON object of up to {MOST_DEPS} strings, numbers or booleans");
        return Err(Refusal::of_field("deps", expected));
    }
    Ok(deps.fields().map(|(name, value)| (name.to_owned(), value.to_text())).collect())
}

impl Service {
    /// All but its words and its page.
    pub(super) fn filters(&self, search: &Search) -> Result<RunQuery, Refusal> {
        // A list would tell what the deps of each run are.
        if search.deps.is_some() && self.is_for_clients() {
            return Err(Refusal::new(Code::Forbidden, "only the operator may filter by `deps`"));
        }
        if search.sort == Some(Order::Cost) && !self.sees_costs() {
            return Err(Refusal::new(Code::Forbidden, "what a run cost is not for users"));
        }
        search.user.as_deref().map(|user| self.on_behalf_of(user)).transpose()?;
        let since = search.since.as_deref().map(since).transpose();
        Ok(RunQuery {
            agent: search.agent.clone(),
            status: search.status,
            user: search.user.clone(),
            session: search.session.clone(),
            deps: search.deps.as_ref().map(deps).transpose()?.unwrap_or_default(),
            since: since.map_err(|why| Refusal::of_field("since", why))?.unwrap_or(0),
            order: search.sort.unwrap_or(Order::Start),
            ..RunQuery::default()
        })
    }

    /// What the runs that a search finds have cost, in the groups of its `group_by`.
    pub async fn sums(&self, search: &Search) -> Result<Sums, Refusal> {
        if self.is_for_clients() {
            return Err(Refusal::new(Code::Forbidden, "only the operator may sum runs"));
        }
        let of_a_page = [
            ("q", search.q.is_some()),
            ("sort", search.sort.is_some()),
            ("cursor", search.cursor.is_some()),
        ];
        if let Some((field, _)) = of_a_page.into_iter().find(|(_, is_given)| *is_given) {
            return Err(Refusal::of_field(field, "it is for a list of runs, and not for sums"));
        }
        let by: Grouping = search.group_by.ok_or_else(|| {
            Refusal::of_field("group_by", "expected `agent`, `user`, `model` or `day`")
        })?;
        let query = RunQuery { limit: search.limit.unwrap_or(usize::MAX), ..self.filters(search)? };
        Ok(Sums { groups: groups(&*self.0.store, &self.narrowed(&query), by).await? })
    }
}
