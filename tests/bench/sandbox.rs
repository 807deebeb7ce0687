//! What the `local` sandbox adds to a command, through `alc run` and its journal.

use std::time::Instant;

use crate::Report;
use crate::support::Project;

pub(crate) const BENCHES: &[crate::Bench] = &[("sandbox", sandbox)];

const COMMANDS: usize = 100;
const ROUNDS: usize = 5;

/// Milliseconds for each command, in one run of many. The run's own check of the sandbox counts.
fn per_command(sandbox: &str) -> f64 {
    let project = Project::new(&format!(
        r#"(define-tool nothing :input ((n int)) :output string :effect read :command ("true"))
           (define-workflow main ()
             (:harness (:constrain :sandbox {sandbox}))
             (map (lambda (n) (nothing n)) (list {}) :max {COMMANDS} :concurrency 1))"#,
        "0 ".repeat(COMMANDS)
    ));
    let start = Instant::now();
    let run = project.alc(&["run", "agent.al"]);
    let elapsed = start.elapsed();
    assert_eq!(run.exits(0).json().as_array().map(Vec::len), Some(COMMANDS));
    elapsed.as_secs_f64() * 1000.0 / COMMANDS as f64
}

fn sandbox(report: &mut Report) {
    let names = ["none", "strict", "default", "permissive"];
    let rounds = [(); ROUNDS].map(|()| names.map(per_command));
    let median = |of: &dyn Fn(&[f64; 4]) -> f64| {
        let mut values = rounds.each_ref().map(of);
        values.sort_by(f64::total_cmp);
        values[ROUNDS / 2]
    };
    report.figure("a command on the host", format!("{:.1} ms", median(&|round| round[0])));
    for (index, name) in names.iter().enumerate().skip(1) {
        let added = median(&|round| round[index] - round[0]);
        let what = format!("added by `local`, under `{name}`");
        report.target(&what, format!("{added:.1} ms"), "under 20 ms", added < 20.0);
    }
}
