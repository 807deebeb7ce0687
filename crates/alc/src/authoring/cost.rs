//! `alc cost`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use alc_engine::trace::Limit;
use alc_engine::{Engine, Options};
use alc_ir::{Bound, Bounds, Entry, Program, Unattended, Usd};
use indicatif::HumanCount;
use serde::Serialize;

use super::unattended::{self, MaxUnattended};
use crate::compiler::load;
use crate::console::{Ended, Exit, count, inert, note, print, print_json, usage};
use crate::running::TuningFlags;

const MOST_ROWS: usize = 60;

#[derive(clap::Args, Debug)]
pub(crate) struct CostArgs {
    /// An .al source or an .alb bundle
    file: PathBuf,
    /// Only this agent or workflow
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// Print a JSON array, with one object for each entry point
    #[arg(long)]
    json: bool,
    /// Fail if a run can cost more than this, or its cost is unknown
    #[arg(long, value_name = "N")]
    max_usd: Option<f64>,
    /// Fail if a run can make more model calls than this
    #[arg(long, value_name = "N")]
    max_calls: Option<u64>,
    /// Fail if, without approval, an argument can sum to more than N, or a tool can run more often
    #[arg(long, value_name = "TOOL[.ARGUMENT]=N")]
    max_unattended: Vec<MaxUnattended>,
    #[command(flatten)]
    tuning: TuningFlags,
}

#[derive(Serialize)]
struct Row<'a> {
    name: &'a str,
    #[serde(flatten)]
    bound: Limit,
    with_retries: Limit,
    saturated: bool,
    unattended: Vec<Unattended>,
    /// What is counted as calls, and whose own cost the bound leaves out.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    outside: BTreeSet<&'a str>,
    /// With `:retry-for`, its counts of calls leave out the attempts that a vendor refuses.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    leaves_out_refusals: bool,
}

fn price(usd: Option<Usd>) -> String {
    usd.map_or("price unknown".to_owned(), |usd| usd.to_string())
}

pub(super) fn sentence(bound: Bound) -> String {
    format!(
        "{}, {}, {} input and {} output tokens, {}{}",
        count(bound.model_calls, "model call"),
        count(bound.tool_calls, "tool call"),
        HumanCount(bound.input_tokens),
        HumanCount(bound.output_tokens),
        price(bound.usd),
        if bound.is_saturated() {
            " (saturated: the true bound is too large for an integer)"
        } else {
            ""
        }
    )
}

fn outline(program: &Program, entry: &Entry, bounds: &mut Bounds<'_>) -> Vec<String> {
    let rows = bounds.breakdown(entry.function, MOST_ROWS + 1);
    let mut table = vec![["model calls", "tool calls", "dollars", ""].map(str::to_owned)];
    table.extend(rows.iter().take(MOST_ROWS).map(|row| {
        [
            HumanCount(row.bound.model_calls).to_string(),
            HumanCount(row.bound.tool_calls).to_string(),
            price(row.bound.usd),
            format!("  {}{} ({})", "  ".repeat(row.depth), row.label, program.place(row.at)),
        ]
    }));
    let [a, b, c] = [0, 1, 2].map(|i| table.iter().map(|row| row[i].len()).max().unwrap_or(0));
    let lines = table
        .iter()
        .map(|[models, tools, usd, what]| format!("  {models:>a$}  {tools:>b$}  {usd:>c$}{what}"));
    let more = (rows.len() > MOST_ROWS).then(|| "  … and more, all counted in the total".into());
    if rows.is_empty() { Vec::new() } else { lines.chain(more).collect() }
}

impl CostArgs {
    fn excess(&self, name: &str, bound: Bound) -> Result<Option<String>, alc_engine::Error> {
        let max_usd = self.max_usd.map(|usd| {
            Usd::from_dollars(usd).ok_or_else(|| usage("`--max-usd` cannot be negative"))
        });
        Ok(match (max_usd.transpose()?, bound.usd, self.max_calls) {
            (Some(max), None, _) => Some(format!(
                "`{name}` uses a model with no known price, so it may cost more than {max}"
            )),
            // A saturated figure stands for a larger one, so it is above every limit.
            (Some(max), Some(usd), _) if usd > max || usd.0 == u64::MAX => {
                Some(format!("`{name}` can cost {usd}, and the limit is {max}"))
            }
            (_, _, Some(max)) if bound.model_calls > max || bound.model_calls == u64::MAX => {
                Some(format!(
                    "`{name}` can make {}, and the limit is {max}",
                    count(bound.model_calls, "model call")
                ))
            }
            _ => None,
        })
    }
}

pub(crate) fn cost(args: &CostArgs) -> Ended {
    let written = load(&args.file, false)?.program;
    let first = args.entry.clone().or_else(|| Some(written.entries.first()?.name.clone()));
    if first.is_none() {
        return if args.json { print("[]") } else { print("the program has no agent or workflow") };
    }
    let prepared =
        Engine::new(args.tuning.apply(Options::new())).prepare(written, first.as_deref())?;
    let program = prepared.loaded.program();
    let (mut bounds, mut retried) = (Bounds::new(program), Bounds::new(program).with_retries());
    let (mut rows, mut sections, mut excesses) = (Vec::new(), Vec::new(), Vec::new());
    let is_wanted = |it: &&Entry| args.entry.as_ref().map_or(!it.imported, |name| *name == it.name);
    let (entries, cap) = (program.entries.iter().filter(is_wanted), prepared.policy.budget);
    for (entry, unattended) in entries.clone().zip(prepared.unattended(entries)) {
        let (bound, with_retries) =
            (bounds.of(entry.function).within(cap), retried.of(entry.function).within(cap));
        excesses.extend(args.excess(&entry.name, bound)?);
        let outside = alc_ir::outside_the_bound(program, entry);
        let agents = program.reach(entry.function).agents;
        let leaves_out_refusals =
            agents.iter().any(|(_, scope, _)| scope.tuning(program).retry_for_millis.is_some());
        let refusals = "  not counted as calls: attempts that a vendor refuses during `:retry-for`, which cost nothing";
        let spenders =
            outside.iter().map(|name| format!("  outside the bound: what {name} spends"));
        let caveat = Vec::from_iter(
            leaves_out_refusals.then(|| refusals.to_owned()).into_iter().chain(spenders),
        );

        let damage = unattended::lines(&unattended);
        rows.push(Row {
            unattended,
            outside,
            leaves_out_refusals,
            name: &entry.name,
            bound: bound.into(),
            with_retries: with_retries.into(),
            saturated: with_retries.is_saturated(),
        });
        if !args.json {
            let head = [
                format!("{}: at most {}", entry.name, sentence(bound)),
                format!("  with every network retry: {}", sentence(with_retries)),
            ];
            sections.push(
                [head.to_vec(), caveat, damage, outline(program, entry, &mut bounds)]
                    .concat()
                    .join("\n"),
            );
        }
    }
    for most in &args.max_unattended {
        excesses.extend(most.excesses(rows.iter().map(|row| (row.name, &row.unattended[..])))?);
    }
    if args.json { print_json(&rows) } else { print(inert(&sections.join("\n\n"))) }?;
    excesses.iter().for_each(|excess| note(format!("error[ERR_BUDGET_EXCEEDED]: {excess}")));
    if excesses.is_empty() { Ok(()) } else { Err(Exit::failed()) }
}
