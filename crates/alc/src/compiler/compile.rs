//! `alc -i agent.al -o agent.rs`, and the flags that go with it.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use alc_build::{Emit, Target, Written, has_extension};

use super::load::{Loaded, compile_source, load_program};
use super::report::{Exit, Report, Style};
use crate::console::note;

#[derive(clap::Args, Debug)]
pub(crate) struct Args {
    /// The source to compile, or a bundle
    #[arg(short, long, value_name = "FILE")]
    input: Option<PathBuf>,

    /// Where the output goes [default: stdout]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// What to generate [default: what the output's extension says, or rust]
    #[arg(long, value_name = "KIND")]
    emit: Option<Kind>,

    /// Check the source, and generate nothing
    #[arg(long, visible_alias = "no-emit")]
    check_only: bool,

    #[command(flatten)]
    style: Style,

    /// Fail if the output is missing or was edited or, with -i, is stale; write nothing
    #[arg(long)]
    check_output_drift: bool,

    /// Overwrite an output that was edited by hand
    #[arg(long)]
    force: bool,

    /// Print the checked program as a tree
    #[arg(long)]
    dump_ast: bool,

    /// Print the source with its imports and macros expanded
    #[arg(long)]
    dump_expanded_sexp: bool,

    /// Print the patterns, and which of them can be combined
    #[arg(long)]
    patterns_report: bool,

    /// The name of the generated module, or of its class [default: the source's name]
    #[arg(short, long, value_name = "NAME")]
    module_name: Option<String>,

    /// Say on stderr what was read and written
    #[arg(short, long)]
    verbose: bool,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug)]
enum Kind {
    Rust,
    Python,
    Typescript,
    Bundle,
}

pub(crate) fn compile(args: Args) -> ExitCode {
    let mut report = Report::new(args.style);
    match args.conflict() {
        Some(problem) => report.usage(problem),
        None => drop(args.run(&mut report)),
    }
    report.finish()
}

impl Args {
    fn dumps(&self) -> bool {
        self.dump_ast || self.dump_expanded_sexp
    }

    /// These are not left to clap, whose errors have no code and no JSON form.
    fn conflict(&self) -> Option<&'static str> {
        let (input, output) = (self.input.as_deref(), self.output.is_some());
        let prints = self.dumps() || self.patterns_report;
        let rules = [
            (
                self.check_output_drift && !output,
                "`--check-output-drift` needs the output to check: add `-o FILE`",
            ),
            (
                self.check_output_drift && self.force,
                "`--check-output-drift` writes nothing, so it cannot go with `--force`",
            ),
            (
                prints && self.style.json_errors,
                "`--json-errors` has stdout to itself, so it cannot go with a dump or a report",
            ),
            (
                prints && output,
                "a dump or a report goes to stdout and generates nothing, so it cannot go with `-o`",
            ),
            (
                input.is_none() && (self.dumps() || !(self.check_output_drift || prints)),
                "there is no source to compile: add `-i FILE`, or see `alc --help`",
            ),
            (
                self.dumps() && input.is_some_and(|path| has_extension(path, "alb")),
                "a bundle has no source to dump",
            ),
        ];
        rules.into_iter().find_map(|(broken, problem)| broken.then_some(problem))
    }

    /// None if it stopped early, for a reason that the report has.
    fn run(&self, report: &mut Report) -> Option<()> {
        let emit = self.emit.map(|kind| match kind {
            Kind::Rust => Emit::Rust,
            Kind::Python => Emit::Python,
            Kind::Typescript => Emit::TypeScript,
            Kind::Bundle => Emit::Bundle,
        });
        let target = Target::new(emit, self.output.as_deref(), self.module_name.as_deref());
        let target = target.map_err(|error| report.usage(error.message())).ok()?;
        if self.patterns_report {
            report.print(&alc_check::patterns_report());
        }
        let loaded = match &self.input {
            Some(input) if self.dumps() => return self.dump(input, report),
            Some(input)
                if self.check_only && !self.check_output_drift && !has_extension(input, "alb") =>
            {
                return self.check(input, report);
            }
            Some(input) => Some(self.load(input, report)?),
            None => None,
        };
        let generate = |loaded: &Loaded| target.generate(&loaded.program);
        match (&self.output, &loaded) {
            (Some(output), _) if self.check_output_drift => {
                let checked =
                    alc_build::check_output(output, loaded.as_ref().map(generate).as_deref());
                checked.map_err(|error| report.output_error(output, &error, Exit::Failed)).ok()?;
                self.tell("clean", output);
            }
            _ if self.check_only || self.patterns_report => {}
            (Some(output), Some(loaded)) => {
                match alc_build::write_output(output, &generate(loaded), &loaded.files, self.force)
                {
                    Ok(Written::Changed) => self.tell("wrote", output),
                    Ok(Written::Displaced(kept)) => note(format!(
                        "alc did not write `{}`, so its old text is kept as `{}`",
                        output.display(),
                        kept.display()
                    )),
                    Ok(Written::Unchanged) => self.tell("unchanged", output),
                    Err(error) => report.output_error(output, &error, Exit::File),
                }
            }
            (None, Some(loaded)) if !self.style.json_errors => report.print(&generate(loaded)),
            _ => {}
        }
        Some(())
    }

    fn load(&self, input: &Path, report: &mut Report) -> Option<Loaded> {
        let loaded = load_program(input, report)?;
        loaded.files.iter().for_each(|file| self.tell("checked", file));
        Some(loaded)
    }

    fn check(&self, input: &Path, report: &mut Report) -> Option<()> {
        // The process is about to end, and freeing a large program would add a tenth to its time.
        let compiled = std::mem::ManuallyDrop::new(compile_source(input, report)?);
        let passed = report.compiled(&compiled) && compiled.compilation.program.is_some();
        passed.then(|| compiled.files.iter().for_each(|file| self.tell("checked", file)))
    }

    /// It dumps a program that fails its checks too, since that is when a dump helps most.
    fn dump(&self, input: &Path, report: &mut Report) -> Option<()> {
        let compiled = compile_source(input, report)?;
        report.compiled(&compiled);
        if self.dump_expanded_sexp {
            report.print(&compiled.compilation.dump_expanded());
        }
        if self.dump_ast {
            report.print(&compiled.compilation.dump_ast());
        }
        Some(())
    }

    fn tell(&self, what: &str, path: &Path) {
        if self.verbose {
            note(format!("{what:>9} {}", path.display()));
        }
    }
}
