//! `alc runs` with no subcommand: a list of runs, or sums of them.

use std::num::NonZeroUsize;

use alc_engine::trace::timestamp;
use alc_engine::words::{dollars, grouped};
use alc_engine::{Cost, Engine, Filter, Found, Group, Grouping, Status};
use serde_json::json;

use super::flags::pair;
use crate::console::{Ended, inert, note, print, print_json};

#[derive(clap::Args, Debug, Default, PartialEq)]
pub(super) struct ListArgs {
    /// Only the runs that are pending, success, failed or human_required
    #[arg(long, value_parser = status)]
    status: Option<Status>,
    /// Only this user's runs
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// Only the runs of this session
    #[arg(long, value_name = "NAME")]
    session: Option<String>,
    /// Only the runs of this agent or workflow
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Only the runs whose deps have this value; it may be repeated
    #[arg(long = "dep", value_name = "NAME=VALUE", value_parser = pair)]
    deps: Vec<(String, String)>,
    /// Only the runs that began since then: an age such as 7d, or a day such as 2027-01-31
    #[arg(long, value_name = "WHEN", value_parser = alc_engine::listing::since)]
    since: Option<u64>,
    /// The newest first, or the most expensive [default: start]
    #[arg(long, conflicts_with = "group_by")]
    sort: Option<Sort>,
    /// The most runs, or the most groups
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,
    /// Print what the runs cost together, in these groups
    #[arg(long, value_name = "WHAT")]
    group_by: Option<By>,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq)]
enum Sort {
    Start,
    Cost,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq)]
enum By {
    Agent,
    User,
    Model,
    Day,
}

fn status(text: &str) -> Result<Status, &'static str> {
    Status::named(&text.to_lowercase().replace('-', "_"))
        .ok_or("expected pending, success, failed or human_required")
}

impl ListArgs {
    fn filter(&self) -> Filter {
        let mut filter = self.status.into_iter().fold(Filter::new(), Filter::status);
        filter = self.user.iter().fold(filter, Filter::user);
        filter = self.session.iter().fold(filter, Filter::session);
        filter = self.agent.iter().fold(filter, Filter::agent);
        filter = self.deps.iter().fold(filter, |filter, (name, text)| filter.dep(name, text));
        filter = self.since.into_iter().fold(filter, Filter::since);
        filter = self.limit.map(NonZeroUsize::get).into_iter().fold(filter, Filter::limit);
        if self.sort == Some(Sort::Cost) { filter.dearest_first() } else { filter }
    }
}

pub(super) async fn list(engine: &Engine, args: &ListArgs) -> Ended {
    let (by, heading) = match args.group_by {
        None => return runs(&engine.find(&args.filter()).await?, args.json),
        Some(By::Agent) => (Grouping::Agent, "agent"),
        Some(By::User) => (Grouping::User, "user"),
        Some(By::Model) => (Grouping::Model, "model"),
        Some(By::Day) => (Grouping::Day, "day"),
    };
    let groups = engine.sums(&args.filter(), by).await?;
    if args.json {
        return print_json(&groups);
    }
    let heading = [heading, "runs", "calls", "tokens in", "tokens out", "cost"].map(str::to_owned);
    let row = |Group { key, runs, cost, .. }: &Group| {
        let [runs, calls, input, output] =
            [*runs, cost.calls, cost.input_tokens, cost.output_tokens].map(grouped);
        [key.as_deref().map_or("(none)".into(), name), runs, calls, input, output, price(cost)]
    };
    let heading = (!groups.is_empty()).then_some(heading);
    table(&Vec::from_iter(heading.into_iter().chain(groups.iter().map(row))), 1..6)
}

fn runs(runs: &[Found], json: bool) -> Ended {
    if json {
        let row = |Found { summary: run, cost, .. }: &Found| {
            json!({
                "run_id": run.id, "agent_name": run.agent_name, "status": run.status,
                "started_at": timestamp(run.started_at), "user": run.user,
                "session_id": run.session, "cost": cost,
            })
        };
        return print_json(&Vec::from_iter(runs.iter().map(row)));
    }
    let row = |Found { summary: run, cost, .. }: &Found| {
        let named = |what, it: &Option<String>| {
            it.as_deref().map(|it| format!("{what} {}", name(it))).unwrap_or_default()
        };
        let (status, start) =
            (run.status.name().to_owned(), timestamp(run.started_at / 1000 * 1000));
        let (user, session) = (named("user", &run.user), named("session", &run.session));
        [run.id.clone(), status, start, run.agent_name.clone(), price(cost), user, session]
    };
    table(&Vec::from_iter(runs.iter().map(row)), 4..5)
}

/// A name that a caller chose must not start a line of its own.
fn name(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

fn price(cost: &Cost) -> String {
    match cost.unpriced_calls {
        0 => dollars(Some(cost.usd)),
        _ if cost.usd > 0.0 => format!("over {}", dollars(Some(cost.usd))),
        _ => "unknown".to_owned(),
    }
}

fn table<const N: usize>(rows: &[[String; N]], figures: std::ops::Range<usize>) -> Ended {
    if rows.is_empty() {
        note("no runs");
        return Ok(());
    }
    let widths: [usize; N] =
        std::array::from_fn(|at| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells = (0..N).filter(|at| widths[*at] > 0).map(|at| {
            let padding = " ".repeat(widths[at] - row[at].chars().count());
            if figures.contains(&at) { padding + &row[at] } else { row[at].clone() + &padding }
        });
        Vec::from_iter(cells).join("  ").trim_end().to_owned()
    };
    print(inert(&Vec::from_iter(rows.iter().map(line)).join("\n")))
}
