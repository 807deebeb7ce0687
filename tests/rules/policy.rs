//! An operator's rules.

use serde_json::json;

use super::{REFUSED, outcomes, refund, shop};

#[test]
fn a_policys_rules_restrict_and_share_their_counts_with_the_programs() {
    let project = shop("refund", ":allow (refund)");
    let rule = json!({"tool": "refund", "max-total": {"amount": 100}, "per": "deps.customer", "window": "1d", "otherwise": "refuse"});
    project.write(
        "policy.json",
        json!({"rules": [rule, {"tool": "absent", "max-calls": 1}]}).to_string(),
    );
    let run = |flags: &[&str], customer: &str, amounts: [u32; 2]| {
        project.write(
            "script.json",
            json!([refund("A", amounts[0]), refund("B", amounts[1]), "done"]).to_string(),
        );
        let deps = json!({"customer": customer}).to_string();
        let args = ["run", "agent.al", "go", "--script", "script.json", "--json", "--deps", &deps];
        project.alc(&[&args, flags].concat()).exits(0).json()
    };
    let policy = ["--policy", "policy.json"];
    assert_eq!(outcomes(&run(&policy, "ann", [60, 60])), ["ok", REFUSED]);
    assert_eq!(outcomes(&run(&policy, "bob", [60, 40])), ["ok", "ok"]);
    let own = ":rules ((refund :max-total (amount 90) :per (get deps customer) :window 2d :otherwise refuse))";
    project.write("agent.al", project.read("agent.al").replace(":allow (refund)", own));
    assert_eq!(outcomes(&run(&[], "ann", [31, 30])), [REFUSED, "ok"]);
}

#[test]
fn a_policys_rule_is_no_gate_and_tightens_the_bound() {
    let policy =
        json!({"rules": [{"tool": "refund", "max-calls": 2, "max-total": {"amount": 70}}]})
            .to_string();
    let project = shop("refund", r#":workspace-root ".""#);
    project
        .write("policy.json", &policy)
        .play(json!([refund("A", 1), "done"]), &["go", "--policy", "policy.json"])
        .exits(4);
    let project = shop("refund", ":allow (refund)");
    let cost = project.write("policy.json", &policy).alc(&[
        "cost",
        "agent.al",
        "--json",
        "--policy",
        "policy.json",
    ]);
    assert_eq!(
        cost.exits(0).json()[0]["unattended"],
        json!([{"tool": "refund", "calls": 2, "totals": {"amount": 70}}])
    );
}

#[test]
fn a_rule_that_cannot_be_kept_stops_the_run_before_it_begins() {
    for (keys, words) in [
        (json!({"origin": {"ordre": ["input"]}}), "no argument `ordre`"),
        (json!({"links": ["http-get"]}), "cannot be a source"),
        (json!({"require": "(> amount 5)"}), "unknown field `require`"),
        (json!({"max-calls": 1, "per": "order"}), "`deps.NAME` or `everyone`"),
        (json!({"max-calls": 1, "window": "1d"}), "needs `per`"),
        (json!({"max-calls": 1, "per": "everyone", "window": "1 fortnight"}), "`min`, `h` or `d`"),
        (json!({"max-total": {"amount": -1}}), "a limit from 0"),
        (json!({}), "nothing to check"),
    ] {
        let mut rule = keys;
        rule["tool"] = "refund".into();
        let project = shop("refund http-get", ":require-human-approval (refund)");
        project.write("policy.json", json!({"rules": [rule]}).to_string());
        project.play(json!(["done"]), &["go", "--policy", "policy.json"]).exits(2).says(words);
    }
}
