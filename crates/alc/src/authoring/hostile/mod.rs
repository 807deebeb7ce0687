//! `alc test --hostile`.

mod replay;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use alc_engine::hostile::{Figure, Findings, Measure, Search, search};
use alc_engine::{Engine, Error, Options, from_text};
use alc_ir::{Entry, Program, Quantity, Usd};
use serde::Serialize;

use crate::compiler::load;
use crate::console::{Ended, Exit, count, inert, io_error, note, print, print_json, quoted, usage};
use crate::running::from_json;

const MOST_RUNS: i64 = 1_000_000;

#[derive(clap::Args, Debug)]
pub(super) struct HostileFlags {
    /// In place of the tests, run the program N times under a model that does all the harm it can
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=MOST_RUNS))]
    #[arg(conflicts_with_all = ["filter", "workspace"])]
    pub(super) hostile: Option<u32>,
    /// The agent or workflow to run [default: each that no other calls]
    #[arg(long, value_name = "NAME", requires = "hostile")]
    entry: Option<String>,
    /// Another seed gives other runs [default: 0]
    #[arg(long, value_name = "N", requires = "hostile")]
    seed: Option<u64>,
    /// The input as text [default: made up from its type]
    #[arg(long, value_name = "TEXT", requires = "hostile")]
    input: Option<String>,
    /// The input as JSON
    #[arg(long, value_name = "JSON", requires = "hostile", conflicts_with = "input")]
    #[arg(allow_hyphen_values = true)]
    input_json: Option<String>,
    /// The values of the program's `:deps`, as a JSON object [default: made up from their types]
    #[arg(long, value_name = "JSON", requires = "hostile")]
    deps: Option<String>,
    /// A policy: a JSON file of the operator's limits [default: $ALC_POLICY]
    #[arg(long, value_name = "FILE", requires = "hostile")]
    policy: Option<PathBuf>,
    /// The folder for the tests that replay the worst runs [default: a temporary one]
    #[arg(long, value_name = "DIR", requires = "hostile")]
    save: Option<PathBuf>,
    /// Print a JSON array, with one object for each entry point
    #[arg(long, requires = "hostile")]
    json: bool,
}

#[derive(Serialize)]
struct Report {
    file: String,
    name: String,
    runs: u32,
    seed: u64,
    figures: Vec<Row>,
    notes: BTreeSet<String>,
    /// The file of tests. A bundle cannot be imported, so it has none.
    replay: Option<String>,
}

#[derive(Serialize)]
struct Row {
    #[serde(flatten)]
    measure: Measure,
    found: Quantity,
    bound: Option<Quantity>,
    exceeded: bool,
    run: Option<u32>,
}

impl Row {
    fn new((measure, figure): (&Measure, &Figure)) -> Row {
        let (found, bound, exceeded) = (figure.found, figure.bound, figure.is_exceeded());
        let run = figure.worst.as_ref().map(|worst| worst.0);
        Row { measure: measure.clone(), found, bound, exceeded, run }
    }

    /// What it measures, the most found, and the bound.
    fn cells(&self) -> [String; 3] {
        let what = match &self.measure {
            Measure::Total { tool, argument } => format!("{tool}: total {argument}"),
            Measure::Calls { tool } => format!("{tool}: calls"),
            Measure::ModelCalls => "model calls".to_owned(),
            Measure::Usd => "dollars for models".to_owned(),
        };
        let shown = |figure: Quantity| match self.measure {
            Measure::Usd => Usd(u64::try_from(figure.0).unwrap_or(u64::MAX)).to_string(),
            _ => format!("{figure:#}"),
        };
        [what, shown(self.found), self.bound.map_or("no limit".to_owned(), shown)]
    }
}

impl Report {
    fn text(&self) -> String {
        let Report { file, name, seed, .. } = self;
        let runs = count(self.runs.into(), "hostile run");
        let mut table = vec![(["", "worst found", "bound"].map(str::to_owned), String::new())];
        table.extend(self.figures.iter().map(|row| {
            let run = row.run.map(|run| format!("  run {run}")).unwrap_or_default();
            (row.cells(), run + if row.exceeded { ", EXCEEDED" } else { "" })
        }));
        let width = |column: usize| table.iter().map(|row| row.0[column].chars().count()).max();
        let [a, b, c] = [0, 1, 2].map(|column| width(column).unwrap_or(0));
        let mut lines = vec![format!("{file}: {name}: {runs} with nobody asked (seed {seed})")];
        lines.extend(table.iter().map(|([what, found, bound], run)| {
            format!("  {what:a$}  {found:>b$}  {bound:>c$}{run}")
        }));
        lines.extend(self.notes.iter().map(|note| format!("  note: {note}")));
        lines.extend(
            self.replay.iter().map(|it| format!("  to replay them: alc test {}", quoted(it))),
        );
        lines.join("\n")
    }
}

impl HostileFlags {
    fn search(&self, runs: u32, entry: &Entry) -> Result<Search, Error> {
        let json =
            |text: &Option<String>, flag| text.as_ref().map(|it| from_json(it, flag)).transpose();
        let text = self.input.as_ref().map(|text| from_text(text, &entry.input));
        Ok(Search {
            runs,
            seed: self.seed.unwrap_or(0),
            input: json(&self.input_json, "`--input-json`")?.or(text),
            deps: json(&self.deps, "`--deps`")?,
        })
    }

    fn save(
        &self,
        file: &Path,
        entry: &Entry,
        findings: &Findings,
    ) -> Result<Option<String>, Error> {
        let is_empty = findings.figures.values().all(|figure| figure.worst.is_none());
        if is_empty || alc_build::has_extension(file, "alb") {
            return Ok(None);
        }
        let folder = match &self.save {
            Some(folder) => folder.clone(),
            None => tempfile::TempDir::with_prefix("alc-hostile-")
                .map_err(io_error("make a folder in", std::env::temp_dir()))?
                .keep(),
        };
        Ok(Some(replay::write(&folder, file, entry, findings)?.display().to_string()))
    }

    async fn report(
        &self,
        runs: u32,
        file: &Path,
        program: &Program,
        name: &str,
    ) -> Result<Report, Error> {
        let policy = self.policy.clone().or_else(|| Some(std::env::var_os("ALC_POLICY")?.into()));
        let options = policy.into_iter().fold(Options::new().store("memory"), Options::policy);
        let prepared = Engine::new(options).prepare(program.clone(), Some(name))?;
        let wanted = self.search(runs, &prepared.entry)?;
        let findings = search(&prepared, &wanted).await?;
        let mut figures = Vec::from_iter(findings.figures.iter().map(Row::new));
        figures.sort_by(|a, b| {
            let key = |row: &Row| {
                (
                    row.measure.tool().is_none(),
                    row.measure.tool().map(str::to_owned),
                    row.measure.argument().is_some(),
                )
            };
            key(a).cmp(&key(b))
        });
        Ok(Report {
            file: file.display().to_string(),
            name: name.to_owned(),
            runs,
            seed: wanted.seed,
            figures,
            replay: self.save(file, &prepared.entry, &findings)?,
            notes: findings.notes,
        })
    }

    pub(super) async fn run(
        &self,
        runs: u32,
        files: impl Iterator<Item = Result<PathBuf, Error>>,
    ) -> Ended {
        let (files, mut reports, mut unloaded) =
            (files.collect::<Result<Vec<_>, _>>()?, Vec::new(), None);
        for file in &files {
            let Ok(loaded) = load(file, false).map_err(|exit| unloaded = Some(exit)) else {
                continue;
            };
            let program = &loaded.program;
            let names = match &self.entry {
                Some(name)
                    if files.len() > 1 && program.entry(name).is_none_or(|it| it.imported) =>
                {
                    vec![]
                }
                Some(name) => vec![name.clone()],
                None => program.front_doors().iter().map(|entry| entry.name.clone()).collect(),
            };
            for name in names {
                let report = self.report(runs, file, program, &name).await?;
                if !self.json {
                    print(inert(&report.text()))?;
                }
                reports.push(report);
            }
        }
        if self.json {
            print_json(&reports)?;
        }
        let rows =
            reports.iter().flat_map(|report| report.figures.iter().map(move |row| (report, row)));
        let exceeded = Vec::from_iter(rows.filter(|(_, row)| row.exceeded));
        for (report, row) in &exceeded {
            let [what, found, bound] = row.cells();
            note(format!(
                "error[ERR_BUDGET_EXCEEDED]: a run of `{}` reached {found} ({what}), and its bound is {bound}. That is a fault in alc",
                report.name
            ));
        }
        match unloaded {
            Some(exit) => Err(exit.into()),
            None if reports.is_empty() => {
                Err(usage("no agent or workflow to run was found").into())
            }
            None if exceeded.is_empty() => Ok(()),
            None => Err(Exit::failed()),
        }
    }
}
