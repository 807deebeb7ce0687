//! What a user sees of a run of their own.

use super::*;

/// The trace, the events and the list, as one text.
fn all_that_is_seen(caller: &Caller<'_>, trace: &Value) -> String {
    let run = path_of(trace);
    [run.clone(), format!("{run}/events"), "/v1/runs".into()]
        .map(|it| caller.get(&it).text)
        .concat()
}

#[test]
fn a_user_sees_the_names_of_tools_and_only_the_calls_that_are_shown() {
    let desk = Desk::open(&[]);
    let (ann, olga) = (desk.user("ann"), desk.operator());
    let hidden = ann.says(r#"risk {"word": "lion"}"#);
    let call = &hidden["turns"][0]["calls"][0];
    assert_eq!(json!([call["action"], call["action_input"]]), json!(["risk", null]));
    assert_eq!(hidden["final_answer"], "Done.");
    for (text, is_seen) in
        [(all_that_is_seen(&ann, &hidden), false), (all_that_is_seen(&olga, &hidden), true)]
    {
        for part in ["score 93", r#"{"word":"lion"}"#, "puppet", r#""input_tokens":200"#, "0.00022"]
        {
            assert_eq!(text.contains(part), is_seen, "{part} in {text}");
        }
    }
    assert_eq!(json!([hidden["bound"], hidden["usage"]["usd"]]), json!([null, null]));

    let shown = ann.says(r#"orders {"status": "open"}"#);
    let call = &shown["turns"][0]["calls"][0];
    let expected = json!([{"status": "open"}, "a kettle"]);
    assert_eq!(json!([call["action_input"], call["observation"]]), expected);

    let agent = &ann.get("/v1/agents").is(200)["agents"][0];
    assert_eq!(json!([agent["bound"], agent["unattended"]]), json!([null, []]));
}

#[test]
fn a_user_learns_that_a_run_failed_or_waits_and_not_why() {
    let desk = Desk::open(&[]);
    let (ann, olga) = (desk.user("ann"), desk.operator());
    let failed = ann.says("refuse this");
    assert_eq!(failed["error"]["message"], "The run failed. Its operator can see why.");
    assert!(!all_that_is_seen(&ann, &failed).contains("acct-77"));
    assert!(all_that_is_seen(&olga, &failed).contains("acct-77"));
    assert_eq!(ann.get("/v1/runs?q=acct-77").is(200)["runs"], json!([]));

    let waiting = ann.says(&refund(2000));
    let question = &waiting["pending"][0];
    assert_eq!(json!([question["tool"], question["args"]]), json!(["refund", {}]));
    assert!(!all_that_is_seen(&ann, &waiting).contains("max-total"));
    assert!(all_that_is_seen(&olga, &waiting).contains("max-total"));
    olga.ask(&format!("POST {}/cancel", path_of(&waiting)), &[], json!({})).is(200);
    assert!(!ann.get(&path_of(&waiting)).text.contains("olga"));
}
