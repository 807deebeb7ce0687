//! Nothing is refused, cut or compressed because of its bytes alone.

use std::sync::atomic::{AtomicUsize, Ordering};

use lopdf::{Document, Object, dictionary};
use serde_json::json;

use super::*;
use crate::support::loopback::anthropic;

/// About 24,000 tokens, and more bytes than the cap of 80,000 tokens.
fn document() -> String {
    "The tenant shall keep the premises in good repair. ".repeat(2400)
}

#[test]
fn a_document_under_the_cap_is_sent_whole_to_a_server_that_cannot_count() {
    let (project, model) = (Project::new("(define-agent a)"), saying("Read."));
    run(&project, &model, &[&document()]).exits(0);
    assert_eq!(messages(&model.requests()[0]).pop().unwrap()["content"], document());
}

#[test]
fn the_servers_count_decides_and_a_replay_needs_no_second_one() {
    for (tokens, exit) in [(24_000, 0), (80_001, 1)] {
        let model =
            Server::answering(move |request| match request.path.ends_with("count_tokens") {
                true => Response::json(200, &json!({"input_tokens": tokens})),
                false => anthropic::text("Read."),
            });
        let project = Project::new(r#"(define-agent a (:model :provider "anthropic"))"#);
        let run = ["run", "agent.al", "--run-id", "r", "--base-url", &model.url(), &document()];
        let output = project.alc(&run).exits(exit);
        assert_eq!(output.stderr.contains("has 80001 tokens"), exit == 1, "{output:?}");
        project.alc(&["replay", "r"]).exits(0);
        assert_eq!(model.requests().len(), if exit == 0 { 2 } else { 1 });
    }
}

#[test]
fn the_bound_charges_the_whole_window_only_where_nothing_can_count() {
    let project = Project::new(
        r#"(define-agent a (:model :name "openai/gpt-5.4-mini")
             (:harness :max-turns 1 (:correct :max-retries 0)))"#,
    );
    let each = |flags: &[&str]| {
        let cost = project.alc(&[&["cost", "agent.al", "--json"], flags].concat()).exits(0).json();
        let figure = |name: &str| cost[0][name].as_u64().unwrap_or_else(|| panic!("{cost:#}"));
        figure("input_tokens") / figure("model_calls")
    };
    assert_eq!(each(&[]), 80_000);
    assert!(each(&["--base-url", "http://127.0.0.1:1"]) >= 272_000);
}

#[test]
fn a_coding_run_of_sixty_turns_is_compressed_only_near_its_cap() {
    const CAP: usize = 80_000;
    // Source code has about so many bytes to a token.
    let tokens = |request: &Request| request.body.len() * 10 / 36;
    let turn = AtomicUsize::new(0);
    let model = Server::answering(move |request| {
        let usage = json!({"prompt_tokens": tokens(request), "completion_tokens": 20});
        let reply = match turn.fetch_add(1, Ordering::Relaxed) {
            60 => openai::delta(json!({"content": "done"})),
            n => {
                let arguments = json!({"path": "code.rs", "offset": 1 + n, "limit": 250});
                let function = json!({"name": "read-file", "arguments": arguments.to_string()});
                openai::piece(json!({"index": 0, "id": format!("c{n}"), "function": function}))
            }
        };
        Response::events([reply, openai::finish("stop"), openai::usage(usage)])
    });
    let project = Project::new(&format!(
        "(define-agent a (:model :max-history-tokens {CAP}) (:tools read-file) (:harness :max-turns 61))"
    ));
    let line = |n| format!("    let total_{n} = total_{n} + price({n});\n");
    project.write("code.rs", String::from_iter((100..430).map(line)));
    let trace = run(&project, &model, &["Review it."]).exits(0).json();
    let sizes: Vec<usize> = model.requests().iter().map(tokens).collect();
    let before_a_cut: Vec<_> =
        sizes.windows(2).filter(|it| it[1] < it[0]).map(|it| it[0]).collect();
    assert_eq!(before_a_cut.len(), events(&trace, "compressed").len());
    assert!((1..=3).contains(&before_a_cut.len()), "{sizes:?}");
    assert!(before_a_cut.iter().all(|size| *size > CAP * 9 / 10), "{sizes:?}");
    assert!(sizes.iter().all(|size| *size <= CAP), "{sizes:?}");
}

/// Its objects are compressed, as most programs write them.
fn pdf(pages: usize) -> Vec<u8> {
    let mut pdf = Document::with_version("1.5");
    let tree = pdf.new_object_id();
    let page = |_| pdf.add_object(dictionary! {"Type" => "Page", "Parent" => tree}).into();
    let kids: Vec<Object> = (0..pages).map(page).collect();
    pdf.set_object(tree, dictionary! {"Type" => "Pages", "Kids" => kids, "Count" => pages as i64});
    let catalog = pdf.add_object(dictionary! {"Type" => "Catalog", "Pages" => tree});
    pdf.trailer.set("Root", catalog);
    let mut bytes = Vec::new();
    pdf.save_modern(&mut bytes).unwrap();
    bytes
}

#[test]
fn a_pdf_is_reserved_by_its_real_pages() {
    for (pages, exit) in [(6, 0), (36, 4)] {
        let project = Project::new(
            "(define-agent a :input ((paper file)) (:harness :budget (:tokens 100000)))",
        );
        project.write("paper.pdf", pdf(pages));
        let flags = ["--attach", "paper=paper.pdf"];
        let output = run(&project, &saying("ok"), &flags).exits(exit);
        assert_eq!(output.stderr.contains("budget"), exit == 4, "{output:?}");
    }
}
