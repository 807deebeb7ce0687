//! No wrong result, and nothing lost.

use super::*;

fn workflow(signature_and_body: &str) -> Project {
    Project::new(&format!("(define-workflow main {signature_and_body})"))
}

#[test]
fn a_placeholder_key_changes_no_text_and_a_mask_reaches_no_tool() {
    let project = Project::new(
        r#"(define-agent a (:tools write-file) (:harness (:constrain :workspace-root ".")))"#,
    );
    let key = "sk-proj-9f8e7d6c5b4a39281706";
    let write = |path, content| call("write-file", json!({"path": path, "content": content}));
    project.write(
        "script.json",
        json!([write("a", "ollama serve"), write("b", key), "done"]).to_string(),
    );
    let mut run = project.command(&["run", "agent.al", "go", "--script", "script.json"]);
    Output::of(run.env("OPENAI_API_KEY", key).env("DEEPSEEK_API_KEY", "ollama")).exits(0);
    assert_eq!([project.read("a"), project.read("b")], ["ollama serve", ""]);
}

#[test]
fn text_in_another_encoding_is_decoded_or_named() {
    let page =
        Server::answering(|_| Response::raw(200, "text/plain; charset=iso-8859-1", *b"cr\xe8me"));
    let project = Project::new(&format!(
        r#"(define-tool page :effect read :output string :http (:url "{}")) (define-agent a (:tools read-file grep page))"#,
        page.url()
    ));
    let wide: Vec<u8> =
        "\u{feff}menu\rthé vert\r".encode_utf16().flat_map(u16::to_be_bytes).collect();
    project.write("docs/wide.txt", wide).write("docs/old.txt", b"caf\xe9 vert\n");
    let read = |path| call("read-file", json!({"path": path}));
    let grep = call("grep", json!({"pattern": "vert", "path": "docs"}));
    let script =
        json!([read("docs/wide.txt"), read("docs/old.txt"), grep, call("page", json!({})), "done"]);
    let told = told(&project.play(script, &["go"]).exits(0).json());
    assert!(told[0].contains("thé vert") && told[1].contains("UTF-8"), "{told:?}");
    assert!(told[2].contains("wide.txt:2:thé vert") && told[2].contains("old.txt"), "{told:?}");
    assert_eq!(told[3], "crème");
}

#[test]
fn a_number_never_overflows_as_an_int_and_a_long_integer_is_never_rounded() {
    let run =
        |project: Project, json: &str| project.alc(&["run", "agent.al", "--input-json", json]);
    let square = run(workflow("((x number)) (* x x)"), r#"{"x": 5000000000}"#).exits(0).json();
    assert_eq!(square, 2.5e19);
    let long = r#"{"id": 123456789012345678901}"#;
    assert_eq!(run(workflow("((id any)) id"), long).exits(0).stdout, "123456789012345678901\n");
    run(workflow("((id int)) id"), long).exits(2);
}

#[test]
fn a_timeout_holds_during_pure_work() {
    let sum = "(foldl (lambda (a n) (+ a (length (range 5000)))) 0 (range 200000) :max 200000)";
    workflow(&format!("() (with-timeout 20ms {sum})"))
        .alc(&["run", "agent.al"])
        .exits(1)
        .says("ERR_TIMEOUT");
}

#[test]
fn an_absent_argument_leaves_out_its_parameter_and_its_header() {
    let api = Server::answering(|_| Response::json(200, &json!([])));
    let project = Project::new(&format!(
        r#"(define-tool find :input ((a (optional string)) (b string)) :effect read
             :http (:url "{}/f?b={{b}}&a=x{{a}}&c=1" :headers (("X-A" "{{a}}"))))
           (define-workflow main () (find null ""))"#,
        api.url()
    ));
    project.alc(&["run", "agent.al"]).exits(0);
    let request = api.requests().remove(0);
    assert_eq!((&*request.path, request.header("x-a")), ("/f?b=&c=1", None));
}

#[test]
fn a_small_agent_trims_no_session_and_concurrent_runs_lose_no_exchange() {
    let model = Server::answering(|_| openai::text("Yes."));
    let project =
        Project::new("(define-agent main) (define-agent small (:model :max-history-tokens 1200))");
    let say = |entry: &str, words: &str| {
        let flags = ["--session", "s", "--model", "openai/own", "--base-url", &model.url()];
        project.alc(&[&["run", "agent.al", words, "--entry", entry], &flags[..]].concat()).exits(0);
    };
    let words = Vec::from_iter((0..6).map(|n| format!("topic-{n} {}", "and so on ".repeat(100))));
    std::thread::scope(|scope| {
        words.iter().for_each(|words| drop(scope.spawn(|| say("main", words))))
    });
    say("small", "Briefly?");
    say("main", "And all of it?");
    let last = model.requests().pop().unwrap().json().to_string();
    assert!((0..6).all(|n| last.contains(&format!("topic-{n} "))), "{last}");
}

#[test]
fn a_file_that_alc_did_not_write_is_kept_each_time() {
    let project = Project::new("(define-agent a)");
    for (text, kept) in [("// first", "out.rs.orig"), ("// second", "out.rs.orig.2")] {
        project.write("out.rs", text).alc(&["-i", "agent.al", "-o", "out.rs"]).exits(0).says(kept);
    }
    assert_eq!(
        [project.read("out.rs.orig"), project.read("out.rs.orig.2")],
        ["// first", "// second"]
    );
}

#[test]
fn an_export_never_writes_into_the_earlier_one() {
    let project = workflow("() 1");
    let export = |id| {
        project.alc(&["run", "agent.al", "--run-id", id]).exits(0);
        project.alc(&["runs", "export", id, "-o", "run.json"]).exits(0);
        project.read("run.json")
    };
    let first = export("one");
    let open = std::fs::File::open(project.path("run.json")).unwrap();
    assert_ne!(export("two"), first);
    assert_eq!(std::io::read_to_string(open).unwrap(), first);
}

#[test]
fn a_store_that_is_deleted_under_a_run_is_written_back_with_its_other_runs() {
    let project = Project::new(
        r#"(define-tool clean :command ("rm" "-r" "state")) (define-workflow early () 1)
           (define-workflow main () (:harness (:constrain :allow (clean))) (clean) 2)"#,
    );
    for (entry, id) in [("early", "one"), ("main", "two")] {
        project
            .alc(&["run", "agent.al", "--entry", entry, "--run-id", id, "--store", "state/runs.db"])
            .exits(0);
    }
    let runs = project.alc(&["runs", "--json", "--store", "state/runs.db"]).exits(0).json();
    assert_eq!([&runs[0]["status"], &runs[1]["status"]], ["success", "success"]);
}

#[test]
fn a_librarys_command_is_beside_the_library_however_deep_it_is_imported() {
    use std::os::unix::fs::PermissionsExt;
    let project = Project::new(r#"(import "a/outer.al") (define-workflow main () (place))"#);
    project.write("a/outer.al", r#"(import "b/inner.al") (define-workflow place () (here))"#);
    project.write(
        "a/b/inner.al",
        r#"(define-tool here :effect read :output string :command ("./say"))"#,
    );
    project.write("a/b/say", "#!/bin/sh\necho inner\n");
    std::fs::set_permissions(project.path("a/b/say"), PermissionsExt::from_mode(0o755)).unwrap();
    assert_eq!(project.alc(&["run", "agent.al"]).exits(0).stdout, "inner\n");
}
