//! Importing GitHub's OpenAPI document, whole.

use std::path::Path;
use std::time::Instant;

use crate::support::Project;
use crate::{Bench, Report, median};

pub(crate) const BENCHES: &[Bench] = &[("openapi", github)];

const AGENT: &str = r#"(define-agent hub
  (:tools (import-openapi "github.json"))
  (:harness (:constrain :require-human-approval #t)))"#;

fn github(report: &mut Report) {
    let file = std::env::var_os("ALC_BENCH_GITHUB_OPENAPI").expect("use `cargo xtask bench`");
    let text = std::fs::read_to_string(Path::new(&file)).unwrap();
    let project = Project::new(AGENT);
    project.write("github.json", &text);
    let time = median((0..5).map(|_| {
        let began = Instant::now();
        project.alc(&["check", "agent.al"]).exits(0);
        began.elapsed()
    }));
    let measured = format!("{} ms for {:.1} MB", time.as_millis(), text.len() as f64 / 1e6);
    report.target(
        "check an agent with all of GitHub's API",
        measured,
        "under 2,000 ms",
        time.as_secs() < 2,
    );

    let document = alc_openapi::Document::read(&text).unwrap();
    let (all, mut importer) = (document.operations(), alc_openapi::Importer::new(&document, true));
    let causes =
        Vec::from_iter(all.iter().filter_map(|it| Some((it, importer.operation(it).err()?))));
    report.figure(
        "operations that cannot be tools",
        format_args!("{} of {}", causes.len(), all.len()),
    );
    causes.iter().for_each(|(listed, cause)| report.figure(&listed.id, cause));
}
