//! Many runs at once, long conversations, and the commands that read what a store holds.

use serde_json::{Value, json};

use super::{command, compare, runs, seconds, sizes};
use crate::Report;
use crate::support::{Output, Project};

const TRIAGE: &str = r#"
(define-agent triage :input ((ticket string)))
(define-eval routing :dataset "rows.csv" :case ((ticket string)) :run (triage ticket)
  :score (lambda (answer) (not (empty? answer))))"#;

fn afresh(project: &Project) -> &Project {
    std::fs::remove_dir_all(project.path(".alc")).ok();
    std::fs::remove_file(project.path("out.jsonl")).ok();
    project
}

fn of_rows(report: &mut Report) {
    let mut projects = sizes(300).map(|rows| {
        let (project, row) = (Project::new(TRIAGE), |n| format!("\"Order {n}, late\"\n"));
        project.write("rows.csv", format!("ticket\n{}", String::from_iter((0..rows).map(row))));
        project
    });
    let batch = "batch agent.al --model mock --inputs rows.csv --out out.jsonl";
    for line in ["eval agent.al --model mock --json", batch] {
        compare(report, &format!("alc {line}, 300 rows"), &mut projects, |it| {
            command(afresh(it), line)
        });
    }
    for line in [batch, "runs --json --limit 100000", "runs --group-by model"] {
        compare(report, &format!("alc {line}, 300 runs done"), &mut projects, |it| {
            command(it, line)
        });
    }
    compare(report, "alc runs prune --all, 300 runs", &mut projects, |project| {
        command(afresh(project), batch);
        command(project, "runs prune --all")
    });
}

fn of_one_run(report: &mut Report) {
    let mut projects = sizes(300).map(|calls| {
        let (project, input) = (Project::new(runs::SOURCE), runs::items(calls).to_string());
        let run = ["run", "agent.al", "--model", "mock", "--entry", "calls", "--run-id", "r"];
        project.alc(&[&run[..], &["--input-json", &input]].concat()).exits(0);
        project
    });
    for line in ["trace r", "trace r --json", "replay r", "resume r", "runs export r -o r.json"] {
        compare(report, &format!("alc {line}, 300 calls"), &mut projects, |it| command(it, line));
    }
    compare(report, "alc runs import, 300 calls", &mut projects, |project| {
        command(afresh(project), "runs import r.json")
    });
}

fn of_turns(report: &mut Report) {
    let mut projects = sizes(100).map(|turns| {
        let project = Project::new(&format!(
            r#"(define-tool note :input ((i int)) :body (format "Note {{i}}"))
               (define-agent main (:tools note) (:harness :max-turns {}))"#,
            turns + 1
        ));
        let turns = (0..turns).map(|i| json!({"tool": "note", "args": {"i": i}}));
        project.write("script.json", Value::from_iter(turns.chain([json!("Done.")])).to_string());
        project
    });
    let run = "run agent.al Go --model mock --script script.json --run-id r";
    compare(report, "alc run, 100 turns", &mut projects, |it| command(afresh(it), run));
    for line in ["replay r", "trace r --request 2", "test --hostile 3"] {
        compare(report, &format!("alc {line}, 100 turns"), &mut projects, |it| command(it, line));
    }
}

fn of_a_session(report: &mut Report) {
    let mut projects = sizes(50).map(|messages| {
        let project = Project::new("(define-agent main :input string)");
        project.write("said", String::from_iter((0..messages).map(|n| format!("Message {n}\n"))));
        project
    });
    let chat = |project: &Project| {
        let mut chat =
            afresh(project).command(&["chat", "agent.al", "--model", "mock", "--session", "s"]);
        chat.stdin(std::fs::File::open(project.path("said")).unwrap());
        seconds(|| Output::of(&mut chat).exits(0))
    };
    compare(report, "alc chat, 50 messages", &mut projects, |project| chat(project));
    compare(report, "alc sessions show, 50 messages", &mut projects, |project| {
        command(project, "sessions show s")
    });
    compare(report, "alc erase, 50 messages", &mut projects, |project| {
        chat(project);
        command(project, "erase --session s")
    });
}

pub(super) fn sweep(report: &mut Report) {
    [of_rows, of_one_run, of_turns, of_a_session].into_iter().for_each(|part| part(report));
}
