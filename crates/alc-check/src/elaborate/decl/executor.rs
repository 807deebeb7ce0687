//! A tool's `:executor`.

use alc_ir::{
    Database, Executor, Language, Sandbox, SandboxBackend, SandboxPolicy, Tool, ToolBody, Type,
};
use alc_syntax::Span;

use crate::elaborate::checker::Checker;
use crate::tree::{Content, Keys, Setting, tables};

const DEFAULT_MAX_ROWS: u32 = 1_000;
const DEFAULT_MAX_STEPS: u64 = 10_000_000;
/// Lean's own tactics need more than `strict` gives.
const LEAN_MEMORY_MB: u32 = 2_048;
const LEAN_CPU_SECONDS: u32 = 600;

type Reader = for<'a> fn(&mut Checker<'a>, &Keys<'a>, Span) -> Option<Language>;

/// In the order of [`tables::EXECUTORS`].
const READERS: [Reader; tables::EXECUTORS.len()] =
    [|_, _, _| Some(Language::Calculator), sql, smt, python, lean];

fn sql<'a>(c: &mut Checker<'a>, keys: &Keys<'a>, at: Span) -> Option<Language> {
    let database = c.require(keys, "database", at).and_then(|datum| c.database(datum));
    let tables = c.require(keys, "tables", at).and_then(|datum| match c.words(datum)? {
        tables if tables.is_empty() => c.invalid(datum, "at least one table"),
        tables => Some(tables),
    });
    let max_rows = c.read(keys, "max-rows", Checker::positive).unwrap_or(DEFAULT_MAX_ROWS);
    let max_steps = c.read(keys, "max-steps", Checker::positive).unwrap_or(DEFAULT_MAX_STEPS);
    if let Some(Database::Postgres { .. }) = database {
        c.ignore(keys, &["max-steps"], "Postgres counts no steps; `:timeout` limits a query");
    }
    Some(Language::Sql { database: database?, tables: tables?, max_rows, max_steps })
}

fn smt<'a>(c: &mut Checker<'a>, keys: &Keys<'a>, _: Span) -> Option<Language> {
    Some(Language::Smt { prelude: c.read(keys, "prelude", Checker::text).unwrap_or_default() })
}

fn python<'a>(c: &mut Checker<'a>, keys: &Keys<'a>, _: Span) -> Option<Language> {
    Some(Language::Python { inputs: c.read(keys, "inputs", Checker::words).unwrap_or_default() })
}

fn lean<'a>(c: &mut Checker<'a>, keys: &Keys<'a>, _: Span) -> Option<Language> {
    let imports = c.read(keys, "imports", Checker::words).unwrap_or_default();
    Some(Language::Lean {
        imports,
        prelude: c.read(keys, "prelude", Checker::text).unwrap_or_default(),
    })
}

/// Code that a model wrote is sandboxed unless the author says otherwise.
fn default_sandbox(language: &Language) -> Option<Sandbox> {
    let mut strict = Sandbox::new(SandboxBackend::Local, SandboxPolicy::Strict);
    match language {
        Language::Python { .. } => Some(strict),
        Language::Lean { .. } => {
            strict.limits.memory_mb = LEAN_MEMORY_MB;
            strict.limits.cpu_seconds = LEAN_CPU_SECONDS;
            Some(strict)
        }
        _ => None,
    }
}

impl<'a> Checker<'a> {
    /// With its own `:timeout`, or else its default.
    pub(super) fn executor(
        &mut self,
        datum: &'a Setting<'a>,
        output: Type,
    ) -> Option<(Executor, u64)> {
        let Content::Executor(name, readings) = datum.content else { datum.is_not("an executor") };
        let kinds: Vec<_> = tables::EXECUTORS.iter().map(|kind| kind.0).zip(0..).collect();
        let kind = self.choice(name, &kinds)?;
        let keys = self.open(&readings[kind]);
        let language = READERS[kind](self, &keys, datum.span);
        let timeout = self.read(&keys, "timeout", Self::millis);
        let sandbox =
            self.read(&keys, "sandbox", |c, datum| c.sandbox(datum, SandboxPolicy::Strict));
        let language = language?;
        let sandbox = sandbox.unwrap_or_else(|| default_sandbox(&language));
        let executor = Executor { language, output, sandbox };
        let timeout = timeout.unwrap_or(executor.default_timeout_millis());
        Some((executor, timeout))
    }
}

/// Adds what an executor's tool has by its nature.
pub(super) fn complete(tool: &mut Tool, timeout_millis: u64) {
    if let ToolBody::Executor(executor) = &tool.body {
        tool.timeout_millis.get_or_insert(timeout_millis);
        let description = format!("{}\n\n{}", tool.description, executor.contract());
        tool.description = description.trim_start().to_owned();
    }
}
