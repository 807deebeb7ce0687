//! What an evaluation runs: each side and the scorer, with the options that are meant for it.

use std::path::PathBuf;

use alc_engine::{Code, Engine, Error, Options, Prepared, Without};
use alc_ir::{Entry, Eval, Program};

/// What to evaluate. Only the program is needed.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Contest {
    pub program: Program,
    /// What the report calls it.
    pub label: String,
    /// The name of its `define-eval`, unless it has only one.
    pub eval: Option<String>,
    /// In place of `:dataset`.
    pub dataset: Option<PathBuf>,
    /// Where `:dataset` is found. By default, in the current folder.
    pub folder: PathBuf,
    pub threshold: Option<f64>,
    /// To compare with, on the same cases and by the same score.
    pub against: Option<Rival>,
    /// To compare with: in the same program, or in the rival's.
    pub against_model: Option<String>,
    /// Replaces the scorer's model, which [`Options::model`] leaves alone.
    pub judge_model: Option<String>,
}

#[derive(Clone)]
pub struct Rival {
    pub program: Program,
    /// Its source. Its tools and indexes are beside that.
    pub path: PathBuf,
}

/// A program under test.
pub(super) struct Side {
    pub(super) label: String,
    pub(super) prepared: Prepared,
}

fn usage(message: impl Into<String>) -> Error {
    Error::new(Code::Usage, message)
}

/// The program with `entry` as its only entry point. A script is for those that use the mock.
/// `option` is what chooses its model.
fn prepare(
    program: &Program,
    entry: &Entry,
    engine: &Engine,
    option: &str,
) -> Result<Prepared, Error> {
    let entries = vec![Entry { imported: false, ..entry.clone() }];
    let program = Program { entries, evals: Vec::new(), tests: Vec::new(), ..program.clone() };
    let unscripted = engine.adjusted(|options| Without::Script.from(options));
    let prepared = unscripted.prepare(program.clone(), None)?;
    match unscripted.check(&prepared, false) {
        Err(error) if error.code == Code::NoModel => {
            Err(Error::new(Code::NoModel, error.message.replace("Options::model", option)))
        }
        _ if prepared.uses_mock() => engine.prepare(program, None),
        _ => Ok(prepared),
    }
}

impl Contest {
    pub fn new(program: Program) -> Contest {
        let label = program.sources.first().cloned().unwrap_or_default();
        Contest { program, label, ..Contest::default() }
    }

    pub(super) fn chosen(&self) -> Result<Eval, Error> {
        let evals = &self.program.evals;
        let mut named =
            evals.iter().filter(|it| self.eval.as_ref().is_none_or(|name| it.name == *name));
        let names = Vec::from_iter(evals.iter().map(|eval| &*eval.name)).join(", ");
        match (named.next(), named.next()) {
            (Some(only), None) => {
                Ok(Eval { threshold: self.threshold.or(only.threshold), ..only.clone() })
            }
            _ if names.is_empty() => Err(usage("the program has no `define-eval`")),
            _ => Err(usage(format!("choose a `define-eval` with `Contest::eval`: {names}"))),
        }
    }

    pub(super) fn sides(&self, eval: &Eval, engine: &Engine) -> Result<Vec<Side>, Error> {
        let prepared = prepare(&self.program, &eval.run, engine, "Options::model")?;
        let own = Side { label: self.label.clone(), prepared };
        let theirs =
            |options| self.against_model.iter().fold(Without::Model.from(options), Options::model);
        let Some(Rival { program, path }) = &self.against else {
            if self.against_model.is_none() {
                return Ok(vec![own]);
            }
            let engine = engine.adjusted(theirs);
            let other = prepare(&self.program, &eval.run, &engine, "Contest::against_model")?;
            let side = |prepared: Prepared| Side { label: prepared.models().join(", "), prepared };
            return Ok(vec![side(own.prepared), side(other)]);
        };
        let same = program.evals.iter().find(|other| other.name == eval.name).map(|it| &it.run);
        let entry = same.or(program.default_entry()).ok_or_else(|| {
            let (path, name) = (path.display(), &eval.name);
            usage(format!("{path} has no `define-eval` named `{name}`, and no default entry point"))
        })?;
        let engine =
            engine.adjusted(|options| theirs(options).program_dir(path.with_file_name("")));
        let prepared = prepare(program, entry, &engine, "Contest::against_model")?;
        Ok(vec![own, Side { label: path.display().to_string(), prepared }])
    }

    pub(super) fn scorer(&self, eval: &Eval, engine: &Engine) -> Result<Prepared, Error> {
        let has_judge = !self.program.reach(eval.score.function).agents.is_empty();
        if !has_judge && self.judge_model.is_some() {
            return Err(usage("`Contest::judge_model`: the scorer calls no model"));
        }
        let engine = engine.adjusted(|options| match has_judge {
            true => self.judge_model.iter().fold(Without::Tuning.from(options), Options::model),
            false => options,
        });
        prepare(&self.program, &eval.score, &engine, "Contest::judge_model")
    }
}
