//! Deps with `:secret #t`.

use super::*;
use crate::support::Output;

const PROGRAM: &str = r#"
(define-tool profile :effect read :output string :show #t
  :http (:url "SHOP/me" :headers (("Authorization" "Bearer {deps.token}"))))
(define-tool pay :output string :input ((amount int))
  :http (:url "SHOP/pay" :method POST :headers (("Authorization" "Bearer {deps.token}"))))
(define-tool look :effect read :output string :show #t :command ("env"))
(define-agent support
  :input string
  :deps ((token string :secret #t))
  (:model :provider "openai" :name "puppet")
  (:tools profile pay look)
  (:harness (:constrain :require-human-approval (pay))))"#;

/// The shop answers with the header that it got.
fn shop() -> (Server, Project) {
    let shop = Server::answering(|request| {
        Response::raw(200, "text/plain", request.header("authorization").unwrap_or_default())
    });
    let project = Project::new(&PROGRAM.replace("SHOP", &shop.url()));
    (shop, project)
}

fn bearers(shop: &Server) -> Vec<String> {
    shop.requests().iter().map(|it| it.header("authorization").unwrap()[7..].to_owned()).collect()
}

#[test]
fn a_users_token_reaches_the_tool_that_names_it_and_no_store_or_model() {
    let (shop, project) = shop();
    let desk = Desk::of(project, &["--token-dep", "token"]);
    let ann = desk.user("ann");
    let seen =
        |tool: &str| ann.says(&format!("{tool} {{}}"))["turns"][0]["observation"].to_string();
    assert_eq!(seen("profile"), r#""Bearer [secret.deps.token]""#);
    assert_eq!(bearers(&shop), [&*ann.token]);
    assert!(seen("look").contains("ALC_DEPS="));
    ann.says(&format!("My token is {}", ann.token));
    assert!(desk.model.requests().iter().all(|request| !request.body.contains(&ann.token)));
    assert_eq!(
        files_with(&desk.project.path(""), &ann.token),
        [""; 0].map(std::path::PathBuf::from)
    );

    let renewed = desk.bearer(&desk.issuer.token(json!({"jti": "2"})));
    let once = |caller: &Caller<'_>| {
        let key = [("idempotency-key", "k")];
        path_of(&caller.ask("POST /v1/agents/support/run", &key, json!({"inputs": "Hi"})).is(200))
    };
    assert_eq!(once(&ann), once(&renewed));
}

#[test]
fn a_run_that_no_longer_has_its_secret_waits_for_its_user_before_any_intent() {
    let (shop, project) = shop();
    let desk = Desk::of(project, &["--token-dep", "token"]);
    let (ann, olga) = (desk.user("ann"), desk.operator());
    let waiting = olga.answer("approve", &ann.says(r#"pay {"amount": 5}"#), json!({})).is(200);
    let (question, id) = (&waiting["pending"][0], waiting["run_id"].as_str().unwrap());
    let asked = json!([question["kind"], question["by"], question["deps"]]);
    assert_eq!(asked, json!(["secret", "user", ["token"]]));
    olga.answer("approve", &waiting, json!({})).refuses(422, "ERR_INVALID_INPUT");
    assert!(!desk.project.alc(&["runs", "export", id]).exits(0).stdout.contains(r#""intent""#));
    assert!(shop.requests().is_empty());

    let renewed = desk.bearer(&desk.issuer.token(json!({"jti": "2"})));
    assert_eq!(renewed.answer("approve", &waiting, json!({})).is(200)["status"], "success");
    assert_eq!(bearers(&shop), [&*renewed.token]);
    assert!(files_with(&desk.project.path(""), &renewed.token).is_empty());
    desk.project.alc(&["replay", id]).exits(0);

    let waiting = olga.answer("approve", &ann.says(r#"pay {"amount": 6}"#), json!({})).is(200);
    let refused = ann.answer("reject", &waiting, json!({})).is(200);
    assert_eq!(refused["turns"][0]["observation"], "ERR_REJECTED");
    assert_eq!(shop.requests().len(), 1);
    desk.project.alc(&["replay", refused["run_id"].as_str().unwrap()]).exits(0);
}

#[test]
fn a_command_gives_a_secret_again_with_its_deps() {
    let (shop, project) = shop();
    let script = json!([{"tool": "pay", "args": {"amount": 5}}, "Paid."]);
    project.play(script, &["Pay.", "--deps", r#"{"token": "first-7c41e0"}"#]).exits(4);
    project.answer(&["approve", "r"]).exits(4).says("`pay` needs a secret").says("--deps JSON");
    project.answer(&["approve", "r", "--deps", r#"{"token": "second-9b2f"}"#]).exits(0);
    assert_eq!(bearers(&shop), ["second-9b2f"]);
    for secret in ["first-7c41e0", "second-9b2f"] {
        assert!(files_with(&project.path(""), secret).is_empty());
    }
}

#[test]
fn a_call_that_a_crash_left_open_is_not_made_again_without_its_secret() {
    let project = Project::new(
        r#"(define-tool pay :output string :idempotent #t :env ((KEY "{deps.token}"))
             :command ("sh" "-c" "echo $KEY >> paid; [ -e again ] || {{ touch again; kill -9 $PPID; }}"))
           (define-workflow main () :deps ((token string :secret #t))
             (:harness (:constrain :allow (pay)))
             (pay))"#,
    );
    let first = ["run", "agent.al", "--run-id", "r", "--deps", r#"{"token": "first-7c41e0"}"#];
    assert_eq!(Output::of(&mut project.command(&first)).code, None);
    let paused = project.alc(&["resume", "r", "--json"]).exits(4).json();
    assert_eq!(paused["pending"][0]["kind"], "secret");
    project.alc(&["resume", "r", "--deps", r#"{"token": "second-9b2f"}"#]).exits(0);
    assert_eq!(project.read("paid"), "first-7c41e0\nsecond-9b2f\n");
}

#[test]
fn a_secret_that_a_journal_could_come_to_hold_does_not_compile() {
    let deps = ":deps ((token string :secret #t))";
    for (source, why) in [
        (format!("(define-workflow main () {deps} (get deps token))"), "may go only in a header"),
        (
            format!(
                r#"(define-tool t :effect read :command ("echo" "{{deps.token}}")) (define-agent a {deps} (:tools t))"#
            ),
            "may go only in a header",
        ),
        (
            "(define-agent a :input ((token string :secret #t)))".to_owned(),
            "only a field written in `:deps`",
        ),
        ("(define-agent a :deps ((pin int :secret #t)))".to_owned(), "a secret is a `string`"),
    ] {
        Project::new(&source).alc(&["check", "agent.al"]).exits(1).says(why);
    }
}
