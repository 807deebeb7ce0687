//! The bound on side effects, as text and as a limit for CI.

use alc_engine::Error;
use alc_ir::{Quantity, Unattended, Value};

use crate::console::usage;

pub(super) fn lines(tools: &[Unattended]) -> Vec<String> {
    let width = tools.iter().map(|it| it.tool.chars().count()).max();
    let rows = tools.iter().map(|it| format!("    {:1$}   {it}", it.tool, width.unwrap_or(0)));
    width.map(|_| "  with nobody asked:".to_owned()).into_iter().chain(rows).collect()
}

#[derive(Clone, Debug)]
pub(super) struct MaxUnattended {
    /// A tool's name may hold a dot too.
    what: String,
    most: Quantity,
}

impl std::str::FromStr for MaxUnattended {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<MaxUnattended, Self::Err> {
        let read = |(what, most): (&str, &str)| {
            let most = Quantity::at_least(&Value::from_json(most).ok()?)?;
            Some(MaxUnattended { what: what.trim().to_owned(), most })
        };
        text.rsplit_once('=')
            .and_then(read)
            .ok_or("write it as `refund.amount=200`, or `refund=3` for calls")
    }
}

impl MaxUnattended {
    /// The figure that it limits, if that is this tool's.
    fn figure(&self, tool: &Unattended) -> Option<Option<Quantity>> {
        match self.what.strip_prefix(&tool.tool)? {
            "" => Some((tool.calls != u64::MAX).then(|| Quantity::whole(tool.calls))),
            rest => tool.totals.get(rest.strip_prefix('.')?).copied(),
        }
    }

    /// A message for each entry point that can pass it. A name that matches nothing is an error,
    /// or a misspelling would always pass.
    pub(super) fn excesses<'a>(
        &self,
        entries: impl Iterator<Item = (&'a str, &'a [Unattended])>,
    ) -> Result<Vec<String>, Error> {
        let MaxUnattended { what, most } = self;
        let figures = entries
            .filter_map(|(name, tools)| Some((name, tools.iter().find_map(|it| self.figure(it))?)));
        let figures = Vec::from_iter(figures);
        if figures.is_empty() {
            return Err(usage(format!(
                "`--max-unattended` names `{what}`, which is neither a tool with a side effect nor a numeric argument of one"
            )));
        }
        let excess = |(name, figure): (&str, Option<Quantity>)| match figure {
            Some(figure) if figure <= *most => None,
            Some(figure) => Some(format!(
                "with nobody asked, `{what}` can reach {figure:#} in one run of `{name}`, and the limit is {most:#}"
            )),
            None => Some(format!(
                "with nobody asked, `{what}` has no limit in `{name}`, so it can pass {most:#}"
            )),
        };
        Ok(figures.into_iter().filter_map(excess).collect())
    }
}
