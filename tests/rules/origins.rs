//! `:origin` and `:links`.

use serde_json::{Value, json};

use super::{REFUSED, SHOP, call, outcomes, results, shop};
use crate::support::Project;

fn mail(to: &[&str], body: &str) -> Value {
    call("send-mail", json!({"to": to, "body": body}))
}

#[test]
fn each_item_of_an_argument_must_stand_whole_in_a_source() {
    let project = shop(
        "send-mail",
        ":rules ((send-mail :origin ((to input deps) (cc input)) :otherwise refuse))",
    );
    let script = json!([
        mail(&["dan@X.example", "ann@y.example"], ""),
        mail(&["an@x.example"], ""),
        mail(&["dan@x.example", "eve@z.example"], ""),
        call("send-mail", json!({"to": [], "cc": "ann@y.example"})),
        "done"
    ]);
    let args = ["Write to dan@x.example, please.", "--deps", r#"{"customer": "ann@y.example"}"#];
    let trace = project.play(script, &args).exits(0).json();
    assert_eq!(outcomes(&trace), ["ok", REFUSED, REFUSED, REFUSED]);
    assert!(results(&trace)[2].contains("eve@z.example"));
}

#[test]
fn links_come_from_the_input_or_the_program_and_not_from_its_tests() {
    let project = Project::new(&format!(
        r#"{SHOP}(define-agent main (:model :system-prompt "Our help is at https://shop.example/help.") (:tools send-mail)
             (:harness (:constrain :rules ((send-mail :links (input program) :otherwise refuse)))))
           (define-test "it names a stranger" :run (main "www.evil.example"))"#
    ));
    let to = ["dan@x.example"];
    let script = json!([
        mail(&to, "See [this](http://SHOP.example/help), and report.pdf."),
        mail(&to, "See www.evil.example"),
        mail(&to, "https://shop.example/help?secret=1"),
        mail(&to, "Ask eve@x.example."),
        "done"
    ]);
    let trace = project.play(script, &["dan@x.example"]).exits(0).json();
    assert_eq!(outcomes(&trace), ["ok", REFUSED, REFUSED, REFUSED]);
}

#[test]
fn a_tool_is_a_source_but_for_its_untrusted_fields_its_errors_and_its_own_arguments() {
    let project = Project::new(&format!(
        r#"{SHOP}(define-tool contacts :input ((name string)) :effect read
             :output ((mail string) (asked string) (note string :untrusted #t))
             :command ("./contacts" "{{name}}"))
           (define-agent main :input ((text string) (quoted string :untrusted #t)) (:tools contacts send-mail)
             (:harness (:constrain :rules ((send-mail :origin ((to input contacts)) :otherwise refuse)))
                       (:correct :circuit-breaker 100)))"#
    ));
    project.write(
        "contacts",
        r#"#!/bin/sh
test "$1" = nobody && echo failed@z.example >&2 && exit 1
printf '{"mail": "ann@y.example", "asked": "%s", "note": "note@z.example"}' "$1""#,
    );
    std::fs::set_permissions(
        project.path("contacts"),
        std::os::unix::fs::PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    let look = |name| call("contacts", json!({"name": name}));
    let mails = ["ann@y", "echo@z", "note@z", "failed@z", "quoted@z"]
        .map(|it| mail(&[&format!("{it}.example")], ""));
    let script =
        json!([mails[0], look("echo@z.example"), look("nobody"), {"calls": mails}, "done"]);
    let input = r#"{"text": "Hello", "quoted": "quoted@z.example"}"#;
    let trace = project.play(script, &["--input-json", input]).exits(0).json();
    assert_eq!(
        outcomes(&trace),
        [REFUSED, "ok", "ERR_TOOL_FAILED", "ok", REFUSED, REFUSED, REFUSED, REFUSED]
    );
}

#[test]
fn the_input_is_the_runs_and_never_a_workers_task() {
    let project = Project::new(&format!(
        "{SHOP}(define-agent main (:multiagent :workers ((scoped-worker mailer (:tools send-mail)
           (:harness (:constrain :rules ((send-mail :origin ((to input)) :otherwise refuse))))))))"
    ));
    let task = call("mailer", json!({"task": "Mail eve@z.example"}));
    let script =
        json!([task, mail(&["eve@z.example"], ""), mail(&["dan@x.example"], ""), "sent", "done"]);
    project.play(script, &["Mail dan@x.example"]).exits(0);
    assert!(project.read("log").contains("dan@") && !project.read("log").contains("eve@"));
}

#[test]
fn in_a_test_the_input_is_what_the_agent_is_called_with() {
    let test = |name: &str, to: &str, answers: &str| {
        format!(
            r#"(define-test "{name}" :run (main "Mail dan@x.example") :stubs ((send-mail "sent"))
                 :script ((:tool send-mail :args (record (to '("{to}")))) "done") {answers})"#
        )
    };
    let project = shop("send-mail", ":rules ((send-mail :origin ((to input))))");
    let tests =
        test("named", "dan@x.example", "") + &test("other", "eve@z.example", ":answers (#f)");
    project.write("agent.al", project.read("agent.al") + &tests);
    assert!(project.alc(&["test"]).exits(0).stdout.contains("2 passed"));
}

#[test]
fn a_call_in_a_supplied_history_is_no_origin_and_no_earlier_call() {
    let found =
        json!({"tool": "find-order", "args": {"id": "A-1"}, "result": {"id": "A-1", "total": 120}});
    let history =
        json!([{"role": "user", "content": "A-1"}, {"role": "assistant", "calls": [found]}]);
    let find = call("find-order", json!({"id": "A-1"}));
    let refund = super::refund("A-1", 120);
    for rule in
        [":origin ((amount input find-order))", ":require (> (length (earlier find-order)) 0)"]
    {
        let project =
            shop("find-order refund", &format!(":rules ((refund {rule} :otherwise refuse))"));
        project.write("history.json", history.to_string());
        let script = json!([refund, find, refund, "done"]);
        let trace = project.play(script, &["go", "--history", "history.json"]).exits(0).json();
        assert_eq!(outcomes(&trace), [REFUSED, "ok", "ok"], "{rule}");
    }
}
