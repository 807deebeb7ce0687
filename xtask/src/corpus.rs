//! Checks a folder of other people's programs, which must compile as they are.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::process::{cargo, run, stdout, target_folder};

/// The pattern macros of AgentLisp. Listing them keeps a misspelt form from passing for one.
const PATTERN_MACROS: &str = "defa2a-agent defa2a-server defapproval-agent defchain-agent \
    defdecomposer-agent defdecomposition-agent defevaluator-agent defexception-agent \
    defexploration-agent deffsm-agent defgoal-agent defguarded-agent defguardrails-safety-agent \
    defhitl-agent deflearning-agent defmemory-agent defmultiagent defparallel-agent \
    defplanner-agent defprioritized-agent defpriority-agent defrag-agent defreasoning-agent \
    defreflect-agent defresilient-agent defresource-aware-agent defrouter-agent \
    deftopic-model-agent";

pub(crate) fn check(folder: &Path) -> Result<()> {
    let files = sources_in(folder).with_context(|| format!("cannot read {}", folder.display()))?;
    ensure!(!files.is_empty(), "{} holds no .al file", folder.display());
    run(&mut cargo("build --workspace --exclude xtask"))?;
    let alc = target_folder()?.join("debug/alc");
    let library = stdout(Command::new(&alc).arg("--patterns-report"))?;
    let (mut skipped, mut failed) = (0, 0);
    for file in &files {
        let check = || {
            let mut command = Command::new(&alc);
            command.args(["--check-only", "-i"]).arg(file);
            command
        };
        let output = check().arg("--json-errors").output()?;
        let diagnostics: Vec<Value> = serde_json::from_slice(&output.stdout).unwrap_or_default();
        if output.status.success() {
            println!("ok       {}", file.display());
        } else if let Some(lacking) = lacking_macros(&diagnostics, &library) {
            println!("skipped  {}: the library has no {}", file.display(), lacking.join(", "));
            skipped += 1;
        } else {
            println!("FAILED   {}", file.display());
            check().status()?;
            failed += 1;
        }
    }
    println!("{} ok, {skipped} skipped, {failed} failed", files.len() - skipped - failed);
    ensure!(failed == 0, "not every file compiles");
    Ok(())
}

fn sources_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(sources_in(&path)?);
        } else if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("al")) {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}

/// The macros that the errors name, if every error is about one that `library` does not list.
fn lacking_macros(diagnostics: &[Value], library: &str) -> Option<Vec<&'static str>> {
    let errors = diagnostics.iter().filter(|diagnostic| diagnostic["severity"] == "error");
    let lacking = errors.map(|error| {
        let named = error["message"].as_str()?.split('`').nth(1)?;
        let known = PATTERN_MACROS.split(' ').find(|name| *name == named)?;
        (error["code"] == "ERR_UNKNOWN_NAME" && !library.contains(known)).then_some(known)
    });
    lacking.collect::<Option<Vec<_>>>().filter(|names| !names.is_empty())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn unknown(name: &str) -> Value {
        let message = format!("there is no form `{name}`");
        json!({"severity": "error", "code": "ERR_UNKNOWN_NAME", "message": message})
    }

    #[test]
    fn only_a_pattern_that_the_library_lacks_excuses_a_failure() {
        let lacking = |errors: &[Value]| lacking_macros(errors, "deffsm-agent");
        assert_eq!(lacking(&[unknown("defrag-agent")]), Some(vec!["defrag-agent"]));
        assert_eq!(lacking(&[unknown("defrag-agent"), unknown("helper")]), None);
        assert_eq!(lacking(&[unknown("defrag-agnet")]), None);
        assert_eq!(lacking(&[unknown("deffsm-agent")]), None);
        assert_eq!(lacking(&[]), None, "a crash reports nothing");
    }
}
