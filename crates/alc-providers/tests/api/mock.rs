//! The scripted model.

use std::time::Duration;

use alc_ir::Tokens;
use alc_ports::Code;
use alc_ports::{Finish, Message, Model};
use alc_providers::Mock;

use crate::chat::{Chat, calls};

#[tokio::test]
async fn with_no_script_it_echoes_the_input_and_counts_within_the_cap() {
    let mut chat = Chat::new("mock", []);
    chat.tools.clear();
    chat.examples = vec![Message::User("abc".into())];
    chat.history = vec![Message::User("x".repeat(40)), Message::User("more".into())];
    chat.tuning.max_tokens = Some(3);
    let reply = chat.ask().await.unwrap();
    assert_eq!(reply.text, "x".repeat(40));
    assert_eq!(reply.tokens, Some(Tokens { input: 14, output: 3, ..Tokens::default() }));
    assert_eq!(*chat.streamed.lock().unwrap(), [reply.text]);
}

#[tokio::test]
async fn each_kind_of_entry_plays_in_order_until_none_is_left() {
    let script = r#"[
        "plain", {"text": {"n": 1}},
        {"text": "Look.", "tool": "bash", "args": {"a": 1}},
        {"calls": [{"tool": "grep"}, {"tool": "bash", "args": "{broken"}]},
        {"text": "Hal", "cut_off": true}, {"error": 429}, {"error": 413}
    ]"#;
    let mut chat = Chat::scripted(&format!("\u{feff}{}", script.replace('\n', "\r\n")));
    assert_eq!(chat.turn().await.text, "plain");
    assert_eq!(chat.turn().await.text, r#"{"n":1}"#);
    let reply = chat.turn().await;
    assert_eq!((&*reply.text, calls(&reply)), ("Look.", vec![["call_1", "bash", r#"{"a":1}"#]]));
    assert_eq!(
        calls(&chat.turn().await),
        [["call_2", "grep", "{}"], ["call_3", "bash", "{broken"]]
    );
    assert_eq!(chat.turn().await.finish, Finish::CutOff);
    let error = chat.ask().await.unwrap_err();
    assert_eq!((error.failure.code, error.retry_after), (Code::RateLimited, Some(Duration::ZERO)));
    assert_eq!(chat.ask().await.unwrap_err().failure.code, Code::RequestTooLarge);
    assert_eq!(chat.ask().await.unwrap_err().failure.code, Code::Script);
}

#[tokio::test]
async fn a_request_takes_the_first_entry_that_fits_it() {
    let mut chat = Chat::scripted(
        r#"[{"agent": "judge", "text": "judged"}, {"match": "More", "text": "latest"},
            {"match": "Go", "text": "first", "repeat": true}]"#,
    );
    for text in ["first", "latest", "first", "first"] {
        assert_eq!(chat.turn().await.text, text);
    }
    chat.agent = "judge";
    assert_eq!(chat.turn().await.text, "judged");
    chat.history.remove(0);
    assert!(chat.ask().await.unwrap_err().failure.message.contains("entry 3 does not fit"));
}

#[tokio::test]
async fn a_match_sees_what_came_earlier_and_the_status_bar_but_no_example() {
    let mut chat = Chat::scripted(
        r#"[{"match": "sample", "text": "0"}, {"match": "likes tea", "text": "1"},
            {"match": "turn: 2", "text": "2"}]"#,
    );
    chat.examples = vec![Message::User("A sample.".into())];
    chat.earlier = vec![Message::User("Ada likes tea.".into()), Message::User("Hi.".into())];
    assert_eq!(chat.turn().await.text, "1");
    chat.show_status("turn: 2");
    assert_eq!(chat.turn().await.text, "2");
}

#[tokio::test]
async fn a_delayed_entry_does_not_hold_up_the_next() {
    let chat = Chat::scripted(r#"[{"text": "slow", "delay_ms": 600000}, "quick"]"#);
    let first = tokio::select! { biased; reply = chat.ask() => reply, reply = chat.ask() => reply };
    assert_eq!(first.unwrap().text, "quick");
}

#[tokio::test]
async fn a_resumed_script_goes_on_where_it_stood() {
    let script = r#"[{"error": 500}, "one", {"text": "two", "repeat": true}]"#;
    let before = Chat::scripted(script);
    let mut ids = vec![before.ask().await.unwrap_err().id.unwrap()];
    for _ in 0..2 {
        ids.extend(before.ask().await.unwrap().id);
    }
    ids.extend(["chatcmpl-1", "script-0", "script-99"].map(String::from));
    let after = Chat::scripted(script);
    after.providers.already_served(&ids.iter().map(String::as_str).collect::<Vec<_>>());
    assert_eq!(after.ask().await.unwrap().text, "two");
}

#[test]
fn a_bad_script_names_the_entry_and_the_cause() {
    for (entry, cause) in [
        ("7", "expected an object"),
        ("{}", "it needs `text`"),
        (r#"{"txt": "a"}"#, "`txt` is not one of"),
        (r#"{"tool": "a", "error": 500}"#, "both `tool` and `error`"),
        (r#"{"text": "a", "args": {}}"#, "`args` needs a `tool`"),
        (r#"{"calls": [{"args": {}}]}"#, "a call needs a `tool`"),
        (r#"{"error": 200}"#, "400 to 599"),
        (r#"{"text": "a", "delay_ms": -1}"#, "`delay_ms` must be"),
        (r#"{"text": "a", "repeat": "yes"}"#, "true or false"),
    ] {
        let failure = Mock::parse_script(&format!("[\"fine\", {entry}]")).unwrap_err();
        assert_eq!(failure.code, Code::Script);
        assert!(
            failure.message.starts_with("entry 2 ") && failure.message.contains(cause),
            "{failure}"
        );
    }
    assert!(Mock::parse_script("[\n1,]").unwrap_err().message.contains("line 2"));
}
