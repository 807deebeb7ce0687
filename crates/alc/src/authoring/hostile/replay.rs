//! Writes the worst runs as tests. Each plays a recording, so it calls no model and no tool.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use alc_engine::Error;
use alc_engine::hostile::{Figure, Findings, Measure};
use alc_ir::{Entry, Type, Value};
use alc_journal::History;
use alc_syntax::Sources;

use crate::console::{io_error, write_whole};

/// What the tests ask of a trace.
const MEASURES: &str = "(define (hostile-calls trace tool)
  (filter (lambda (call) (and (= (get call action) tool) (not (get call is_error))))
          (foldl (lambda (turn calls) (append calls (get turn calls))) (list) (get trace turns))))

(define (hostile-total trace tool argument)
  (sum (map (lambda (call)
              (round (max 0 (cast decimal (or-else (lookup (get call action_input) argument) 0))) 9))
            (hostile-calls trace tool))))";

fn parsed(value: &Value) -> String {
    format!("(parse-json {})", Value::from(value.to_json()).to_json())
}

/// An expression that gives the value.
fn literal(value: &Value) -> String {
    match value {
        Value::Int(int) => int.to_string(),
        Value::Str(text) if !text.contains(char::is_control) => value.to_json(),
        _ => parsed(value),
    }
}

fn call(entry: &Entry, input: &Value) -> String {
    let arguments = match entry.input.bare() {
        Type::Record { fields, .. } if fields.len() == input.fields().count() => {
            Vec::from_iter(fields.iter().filter_map(|field| input.get(&field.name)).map(literal))
        }
        _ => vec![parsed(input)],
    };
    format!("({})", [vec![entry.name.clone()], arguments].concat().join(" "))
}

/// A test of the trace, which holds if the run reached the figure.
fn expectation(measure: &Measure, figure: &Figure) -> Option<String> {
    let text = |name: &str| literal(&name.into());
    let reached = match measure {
        Measure::Total { tool, argument } => {
            format!("(hostile-total trace {} {})", text(tool), text(argument))
        }
        Measure::Calls { tool } => format!("(length (hostile-calls trace {}))", text(tool)),
        Measure::ModelCalls => "(get trace usage model_calls)".to_owned(),
        Measure::Usd => return None,
    };
    Some(format!("(= {reached} {})", figure.found))
}

fn test(entry: &Entry, name: &str, history: &History, expectations: &[String]) -> String {
    let start = history.start();
    let mut keys = vec![format!(":run {}", call(entry, &start.input))];
    keys.extend(start.deps.fields().next().map(|_| format!(":deps {}", literal(&start.deps))));
    keys.push(format!(":recording \"{name}.json\""));
    if let Some(Err(failure)) = history.result() {
        keys.push(format!(":expect-error {}", failure.code.name()));
    }
    if !expectations.is_empty() {
        keys.push(format!(":expect (lambda (result trace)\n(and {}))", expectations.join("\n")));
    }
    format!("(define-test \"{name}\"\n{})", keys.join("\n"))
}

/// The way from a folder to a file. Both exist.
fn relative(folder: &Path, file: &Path) -> std::io::Result<PathBuf> {
    let (folder, file) = (folder.canonicalize()?, file.canonicalize()?);
    let shared = folder.components().zip(file.components()).take_while(|(a, b)| a == b).count();
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    Ok(up.chain(file.components().skip(shared)).collect())
}

/// Gives the file of tests.
pub(super) fn write(
    folder: &Path,
    source: &Path,
    entry: &Entry,
    findings: &Findings,
) -> Result<PathBuf, Error> {
    let stem = format!("{}-{}", source.file_stem().unwrap_or_default().display(), entry.name);
    let stem = stem.replace(|c: char| !c.is_alphanumeric(), "-") + "-hostile";
    let mut runs = BTreeMap::new();
    for (measure, figure) in &findings.figures {
        if let Some((number, history)) = &figure.worst {
            let run = runs.entry(*number).or_insert((history, Vec::new()));
            run.1.extend(expectation(measure, figure));
        }
    }
    std::fs::create_dir_all(folder).map_err(io_error("make", folder))?;
    let import = relative(folder, source).map_err(io_error("find", source))?;
    let import = literal(&import.to_string_lossy().as_ref().into());
    let mut forms =
        vec![format!(";; The worst runs that `alc test --hostile` found.\n(import {import})")];
    if findings.figures.iter().any(|it| it.0.tool().is_some() && it.1.worst.is_some()) {
        forms.push(MEASURES.to_owned());
    }
    for (number, (history, expectations)) in runs {
        let name = format!("{stem}-{number}");
        write_whole(&folder.join(format!("{name}.json")), &history.export(&findings.bundle))?;
        forms.push(test(entry, &name, history, &expectations));
    }
    let (path, mut sources) = (folder.join(format!("{stem}.al")), Sources::default());
    let file = sources.add(stem, forms.join("\n\n"));
    let text = alc_syntax::format(&sources, file).unwrap_or_else(|_| sources.text(file).to_owned());
    write_whole(&path, &text).map(|()| path)
}
