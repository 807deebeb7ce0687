//! `alc eval`.

mod dataset;
mod page;
mod report;
mod statistics;
mod trial;

use std::collections::{BTreeMap, HashMap};
use std::num::{NonZeroU32, NonZeroU64};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use alc_agent::internal::Prepared;
use alc_agent::{Engine, Error, Options, RunSummary, Status, Usd};
use alc_ir::{Entry, Eval, Program, sha256_hex};
use indicatif::{ProgressBar, ProgressStyle};
use report::{Report, Summary};
use trial::{Candidate, Job, Trial, Waiting};

use crate::batch::Limits;
use crate::compiler::load;
use crate::console::{
    Ended, Exit, count, inert, interruptible, io_error, note, print, print_json, usage,
};
use crate::running::ProgramFlags;

#[derive(clap::Args, Debug)]
#[command(mut_arg("entry", |arg| arg.help("The `define-eval` to run [default: the only one]")))]
pub(crate) struct Args {
    #[command(flatten)]
    program: ProgramFlags,
    /// Take the cases from this JSONL or CSV file, in place of `:dataset`
    #[arg(long, value_name = "FILE")]
    dataset: Option<PathBuf>,
    /// Compare with this program, on the same cases and by the same score
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,
    /// Exit with 1 unless this share of the cases, from 0 to 1, passes
    #[arg(long, value_name = "SHARE", value_parser = share)]
    threshold: Option<f64>,
    /// How many cases at a time [default: 8]
    #[arg(long, value_name = "N")]
    concurrency: Option<NonZeroU32>,
    /// The most that all the cases and their scoring may spend, over every start
    #[arg(long, value_name = "N")]
    budget_usd: Option<f64>,
    /// The most model requests in a minute
    #[arg(long, value_name = "N")]
    rpm: Option<NonZeroU32>,
    /// The most tokens in a minute
    #[arg(long, value_name = "N")]
    tpm: Option<NonZeroU64>,
    /// Print the report as JSON, in place of the table
    #[arg(long)]
    json: bool,
    /// Also write the report as one page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("expected a number from 0 to 1")
}

fn choose(program: &Program, name: Option<&str>) -> Result<Eval, Error> {
    let mut named = program.evals.iter().filter(|eval| name.is_none_or(|name| eval.name == name));
    let names: Vec<&str> = program.evals.iter().map(|eval| &*eval.name).collect();
    match (named.next(), named.next()) {
        (Some(only), None) => Ok(only.clone()),
        _ if names.is_empty() => Err(usage("the program has no `define-eval`")),
        _ => Err(usage(format!("choose a `define-eval` with `--entry`: {}", names.join(", ")))),
    }
}

/// The program with `entry` as its only entry point.
fn with_entry(program: &Program, entry: &Entry) -> Program {
    let entries = vec![Entry { imported: false, ..entry.clone() }];
    Program { entries, evals: Vec::new(), tests: Vec::new(), ..program.clone() }
}

/// A rival runs by its own `define-eval` of that name, or else by its default entry point.
fn rival(path: &Path, name: &str, engine: &Engine) -> Ended<Candidate> {
    let program = load(path, true)?.program;
    let own = program.evals.iter().find(|eval| eval.name == name).map(|eval| &eval.run);
    let entry = own.or(program.default_entry()).ok_or_else(|| {
        usage(format!(
            "{} has no `define-eval` named `{name}`, and no default entry point",
            path.display()
        ))
    })?;
    Ok(Candidate {
        label: path.display().to_string(),
        prepared: engine.prepare(with_entry(&program, entry), None)?,
    })
}

/// `eval-` and a hash, as an earlier start of this evaluation made it. `programs` are those of
/// the sides, in order, and then the scorer's.
async fn stem(
    engine: &Engine,
    programs: &[&Prepared],
    runs: &[RunSummary],
) -> Result<String, Error> {
    let identities: String = programs.iter().map(|prepared| engine.identity(prepared)).collect();
    let own = format!("eval-{}-", &sha256_hex(identities)[..12]);
    if runs.iter().any(|run| run.id.starts_with(&own)) {
        return Ok(own);
    }
    // For each evaluation in the store, one run of each of its programs.
    let mut samples = BTreeMap::<String, BTreeMap<usize, &str>>::new();
    for id in runs.iter().map(|run| run.id.as_str()).filter(|id| id.starts_with("eval-")) {
        let role = ["a", "b", "-score"].iter().position(|ending| id.ends_with(ending));
        let stem = id.split_inclusive('-').take(2).collect();
        samples.entry(stem).or_default().extend(role.map(|role| (role, id)));
    }
    let (scorer, sides) = programs.split_last().map_or((None, programs), |it| (Some(it.0), it.1));
    'stems: for (stem, roles) in samples {
        for (role, prepared) in [sides.first(), sides.get(1), scorer].into_iter().enumerate() {
            let is_same = match (roles.get(&role), prepared) {
                (Some(id), Some(prepared)) => engine.is_run_of(id, prepared).await?,
                (None, Some(_)) => role == 2,
                (id, None) => id.is_none(),
            };
            if !is_same {
                continue 'stems;
            }
        }
        return Ok(stem);
    }
    Ok(own)
}

/// The start of the ids of this evaluation's runs: those of the last attempt if it is unfinished.
fn attempt(stem: &str, jobs: &[Job], runs: &HashMap<String, Status>) -> String {
    let number = |id: &String| id.strip_prefix(stem)?.split('-').next()?.parse::<u64>().ok();
    let last = runs.keys().filter_map(number).max().unwrap_or(1);
    let is_over = jobs.iter().all(|job| job.is_done(&format!("{stem}{last}-"), runs));
    format!("{stem}{}-", last.saturating_add(is_over.into()))
}

pub(crate) async fn run(args: Args) -> Ended {
    let (program, options) = args.program.load()?;
    let eval = choose(&program, args.program.entry.as_deref())?;
    let file = args.program.file();
    let dataset =
        args.dataset.clone().unwrap_or_else(|| file.with_file_name("").join(&eval.dataset));
    let cases = dataset::read(&dataset, &eval.columns)?;
    let dollars = |usd| Usd::from_dollars(usd).ok_or_else(|| usage("a budget cannot be negative"));
    let budget = args.budget_usd.map(dollars).transpose()?.or(eval.budget);
    let limits = Arc::new(Limits::new(budget, args.rpm, args.tpm));
    let options = args.against.iter().fold(options.protect(&dataset), Options::protect);
    let engine = Engine::new(options.clone().without_program_dir()).with_throttle(limits.clone());
    let own = Engine::new(options.clone());

    let scorer = own.prepare(with_entry(&program, &eval.score), None)?;
    let prepared = own.prepare(with_entry(&program, &eval.run), None)?;
    let mut candidates = vec![Candidate { label: file.display().to_string(), prepared }];
    if let Some(path) = &args.against {
        // Its tools and indexes are beside its own source.
        let beside = Engine::new(options.program_dir(path.with_file_name("")));
        candidates.push(rival(path, &eval.name, &beside)?);
    }
    let programs = Vec::from_iter(candidates.iter().map(|it| &it.prepared).chain([&scorer]));
    programs.iter().try_for_each(|prepared| engine.check(prepared, budget.is_some()))?;

    let (jobs, runs) = (trial::jobs(&candidates, &cases), engine.runs().await?);
    let stem = stem(&engine, &programs, &runs).await?;
    let mut begun: HashMap<_, _> = runs.into_iter().map(|run| (run.id, run.status)).collect();
    let prefix = attempt(&stem, &jobs, &begun);
    begun.retain(|id, _| id.starts_with(&prefix));
    for id in begun.keys() {
        let spent = engine.read(id).await?.1.spent();
        limits.count_earlier((spent.usd, spent.tokens()), None);
    }
    if !begun.is_empty() {
        let done = jobs.iter().filter(|job| job.is_done(&prefix, &begun)).count();
        note(format!("going on with an unfinished evaluation: {done} of {} are done", jobs.len()));
    }

    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} cases, {eta} left");
    let bar = ProgressBar::new(jobs.len() as u64)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let width = args.concurrency.map(NonZeroU32::get).or(eval.concurrency).unwrap_or(8).max(1);
    let trial = Trial {
        engine: &engine,
        limits: &limits,
        scorer: &scorer,
        pass_mark: eval.pass_mark,
        begun,
    };
    let results = interruptible(&engine, trial.run_all(&jobs, &prefix, width as usize, &bar)).await;
    bar.finish_and_clear();

    let mut sides: Vec<Vec<_>> = candidates.iter().map(|_| Vec::new()).collect();
    let mut waiting = Vec::new();
    for (index, result) in results??.into_iter().enumerate() {
        match result {
            Ok(scored) => sides[index % candidates.len()].push(scored),
            Err(why) => waiting.push(why),
        }
    }
    if !waiting.is_empty() {
        return Err(unfinished(&waiting, &limits));
    }
    let summaries =
        candidates.iter().zip(sides).map(|(one, results)| Summary::of(one.label.clone(), results));
    args.publish(&Report::of(eval.name, args.threshold.or(eval.threshold), summaries.collect()))
}

/// A rate over only the cases that finished would mislead, so there is no report yet.
fn unfinished(waiting: &[Waiting], limits: &Limits) -> Exit {
    let left = count(waiting.len() as u64, "case");
    let paused = waiting.iter().find_map(|why| match why {
        Waiting::ForAPerson(id) => Some(id),
        Waiting::ForTheNextStart => None,
    });
    if limits.ran_out() {
        note(format!(
            "the budget ran out with {left} left; the same command with a larger `--budget-usd` goes on"
        ));
    } else if let Some(id) = paused {
        note(format!(
            "{left} left; `alc resume {id}` shows what one waits for, and then the same command goes on"
        ));
    } else {
        note(format!("interrupted with {left} left; the same command goes on"));
        return Exit::interrupted();
    }
    Exit::paused()
}

impl Args {
    fn publish(&self, report: &Report) -> Ended {
        if self.json { print_json(report) } else { print(inert(&report.table())) }?;
        if let Some(path) = &self.html {
            let page = page::html(report).map_err(std::io::Error::other);
            page.and_then(|page| std::fs::write(path, page)).map_err(io_error("write", path))?;
        }
        if report.ok { Ok(()) } else { Err(Exit::failed()) }
    }
}
