//! What an evaluation runs: each side and the scorer, with the flags that are meant for it.

use std::path::PathBuf;

use alc_batch::{Contest, Side};
use alc_engine::Prepared;
use alc_engine::{Code, Engine, Error, Options};
use alc_ir::{Entry, Eval, Program};

use crate::compiler::load;
use crate::console::{Ended, usage};
use crate::running::ProgramFlags;

#[derive(clap::Args, Debug)]
pub(super) struct ContestFlags {
    /// Compare with this program, on the same cases and by the same score
    #[arg(long, value_name = "FILE")]
    pub(super) against: Option<PathBuf>,
    /// Compare with this model: in the same program, or in that of `--against`
    #[arg(long, value_name = "PROVIDER/NAME")]
    against_model: Option<String>,
    /// Replace the scorer's model, which `--model` leaves alone
    #[arg(long, value_name = "PROVIDER/NAME")]
    judge_model: Option<String>,
}

pub(super) fn choose(program: &Program, name: Option<&str>) -> Result<Eval, Error> {
    let mut named = program.evals.iter().filter(|eval| name.is_none_or(|name| eval.name == name));
    let names: Vec<&str> = program.evals.iter().map(|eval| &*eval.name).collect();
    match (named.next(), named.next()) {
        (Some(only), None) => Ok(only.clone()),
        _ if names.is_empty() => Err(usage("the program has no `define-eval`")),
        _ => Err(usage(format!("choose a `define-eval` with `--entry`: {}", names.join(", ")))),
    }
}

/// The program with `entry` as its only entry point. A script is for those that use the mock.
fn prepare(
    program: &Program,
    entry: &Entry,
    options: Options,
    flag: &str,
) -> Result<Prepared, Error> {
    let entries = vec![Entry { imported: false, ..entry.clone() }];
    let program = Program { entries, evals: Vec::new(), tests: Vec::new(), ..program.clone() };
    let engine = Engine::new(options.clone().without_script());
    let prepared = engine.prepare(program.clone(), None)?;
    match engine.check(&prepared, false) {
        Err(error) if error.code == Code::NoModel => {
            Err(Error::new(Code::NoModel, error.message.replace("--model", flag)))
        }
        _ if prepared.uses_mock() => Engine::new(options).prepare(program, None),
        _ => Ok(prepared),
    }
}

impl ContestFlags {
    pub(super) fn contest(
        &self,
        flags: &ProgramFlags,
        program: &Program,
        eval: Eval,
        options: &Options,
    ) -> Ended<Contest> {
        let label = flags.file().display().to_string();
        let prepared = prepare(program, &eval.run, options.clone(), "--model")?;
        let mut sides = vec![Side { label: label.clone(), prepared }];

        let theirs =
            self.against_model.iter().fold(options.clone().without_model(), Options::model);
        if let Some(path) = &self.against {
            let rival = load(path, true)?.program;
            let own =
                rival.evals.iter().find(|other| other.name == eval.name).map(|eval| &eval.run);
            let entry = own.or(rival.default_entry()).ok_or_else(|| {
                let (path, name) = (path.display(), &eval.name);
                usage(format!(
                    "{path} has no `define-eval` named `{name}`, and no default entry point"
                ))
            })?;
            // Its tools and indexes are beside its own source.
            let prepared = prepare(
                &rival,
                entry,
                theirs.program_dir(path.with_file_name("")),
                "--against-model",
            )?;
            sides.push(Side { label: path.display().to_string(), prepared });
        } else if self.against_model.is_some() {
            sides.push(Side {
                label,
                prepared: prepare(program, &eval.run, theirs, "--against-model")?,
            });
            sides.iter_mut().for_each(|side| side.label = side.prepared.models().join(", "));
        }

        let judging =
            match (program.reach(eval.score.function).agents.is_empty(), &self.judge_model) {
                (true, Some(_)) => {
                    return Err(usage("`--judge-model`: the scorer calls no model").into());
                }
                (true, None) => options.clone(),
                (false, model) => {
                    model.iter().fold(options.clone().without_tuning(), Options::model)
                }
            };
        let scorer = prepare(program, &eval.score, judging, "--judge-model")?;
        if flags.has_script()
            && !sides.iter().map(|side| &side.prepared).chain([&scorer]).any(Prepared::uses_mock)
        {
            return Err(usage("a script is for the mock model, and no agent uses that").into());
        }
        Ok(Contest { eval, sides, scorer })
    }
}
