//! Nothing leaks.

use super::*;

#[test]
fn what_a_session_learns_is_its_own_unless_the_program_shares_it() {
    for (key, is_shared) in [("", false), (":shared #t", true)] {
        let model = Server::answering(|_| openai::text("Noted."));
        let project = Project::new(&format!(
            r#"(define-agent a (:context :memory-policy (:markdown-fs "notes" :auto-append #t {key})))"#
        ));
        for (session, words) in [("one", "I am allergic to figs."), ("two", "Hello.")] {
            let flags = ["--session", session, "--model", "openai/own", "--base-url", &model.url()];
            project.alc(&[&["run", "agent.al", words], &flags[..]].concat()).exits(0);
        }
        assert_eq!(model.requests()[1].json().to_string().contains("figs"), is_shared);
    }
}

#[test]
fn a_programs_own_server_gets_no_vendors_key() {
    let server = Server::answering(|_| Response::error(400, "no", "no"));
    let project = Project::new(&format!(
        r#"(define-agent a (:model :provider "anthropic" :name "own" :base-url "{}"))"#,
        server.url()
    ));
    let key = "sk-ant-0123456789abcdefghij";
    Output::of(project.command(&["run", "agent.al", "hi"]).env("ANTHROPIC_API_KEY", key)).exits(1);
    let requests = server.requests();
    assert!(!requests.is_empty() && requests.iter().all(|it| it.header("x-api-key") != Some(key)));
}

#[test]
fn env_files_are_kept_from_the_model_unless_they_are_listed() {
    let project = Project::new(
        r#"(define-agent a (:tools read-file grep) (:harness (:constrain :env-files ("demo/.env"))))"#,
    );
    for (name, value) in
        [("api/.env.local", "hidden"), (".env.example", "sample"), ("demo/.env", "listed")]
    {
        project.write(name, format!("WORD={value}\n"));
    }
    std::os::unix::fs::symlink("api/.env.local", project.path("notes.txt")).unwrap();
    let reads = ["api/.env.local", "notes.txt", ".env.example", "demo/.env"]
        .map(|path| call("read-file", json!({"path": path})));
    let grep = call("grep", json!({"pattern": "WORD", "path": "api/.env.local"}));
    let script = json!([reads[0], reads[2], reads[1], reads[3], grep, "done"]);
    let told = told(&project.play(script, &["go"]).exits(0).json()).concat();
    assert!(
        told.contains("=sample") && told.contains("=listed") && !told.contains("=hidden"),
        "{told}"
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_sandbox_hides_env_files_too() {
    let project = Project::new(
        "(define-agent a (:tools bash) (:harness (:constrain :sandbox (:policy default))))",
    );
    project.write("deep/.env", "WORD=hidden\n").write("deep/.env.example", "WORD=sample\n");
    let script = json!([call("bash", json!({"command": "cat deep/.env*; true"})), "done"]);
    let told = told(&project.play(script, &["go"]).exits(0).json()).concat();
    assert!(told.contains("=sample") && !told.contains("=hidden"), "{told}");
}
