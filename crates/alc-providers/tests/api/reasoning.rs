//! How hard a model is asked to think, and what becomes of its thoughts.

use alc_ir::Effort;
use alc_ports::Finish;
use serde_json::json;

use crate::chat::{ALL_APIS, Chat, reply_to};
use crate::loopback::{ollama, openai};

#[tokio::test]
async fn one_effort_is_said_in_each_vendors_words() {
    for (model, effort, place, expected) in [
        ("responses", Effort::High, "/reasoning/effort", json!("high")),
        ("openai", Effort::Low, "/reasoning_effort", json!("low")),
        ("openrouter/a/b", Effort::Medium, "/reasoning/effort", json!("medium")),
        ("dashscope/m", Effort::None, "/enable_thinking", json!(false)),
        ("deepseek/m", Effort::None, "/thinking/type", json!("disabled")),
        ("anthropic/claude-sonnet-5-6", Effort::High, "/output_config/effort", json!("high")),
        ("anthropic/claude-sonnet-5-6", Effort::High, "/thinking/type", json!("adaptive")),
        ("anthropic/claude-haiku-4-5", Effort::Low, "/thinking/budget_tokens", json!(2048)),
        ("ollama", Effort::High, "/think", json!(true)),
    ] {
        let mut chat = Chat::new(model, []);
        chat.tuning.reasoning = Some(effort);
        chat.ask().await.unwrap_err();
        assert_eq!(chat.sent(0).pointer(place), Some(&expected), "{model}");
    }
}

#[tokio::test]
async fn a_model_that_refuses_a_temperature_gets_none() {
    for (model, is_sent) in
        [("anthropic/claude-sonnet-5-6", false), ("responses/gpt-6.2-sol", false), ("openai", true)]
    {
        let mut chat = Chat::new(model, []);
        chat.tuning.temperature = Some(0.3);
        chat.ask().await.unwrap_err();
        assert_eq!(chat.sent(0).get("temperature").is_some(), is_sent, "{model}");
    }
}

#[tokio::test]
async fn reasoning_in_the_text_is_split_off_on_every_api() {
    for api in ALL_APIS {
        for (written, answer) in [
            ("<think>It may be a bug.</think>\nfeature", "feature"),
            ("It may be a bug.\n</think>\n\nfeature", "feature"),
            ("[THINK]a[/THINK]<think>b</think>feature", "feature"),
            ("<think>It never ends", ""),
        ] {
            assert_eq!(reply_to(api.model, (api.text)(written)).await.text, answer, "{written}");
        }
    }
}

#[tokio::test]
async fn a_closing_tag_that_is_only_mentioned_stays() {
    for written in [
        "Models end their thoughts with </think>, and then answer.",
        "Like this:\n```\n</think>\n```\nThat is all.",
        "{\"sample\": \"a\n</think> b\"}",
    ] {
        assert_eq!(reply_to("openai", openai::text(written)).await.text, written);
    }
}

#[tokio::test]
async fn thoughts_are_not_streamed_and_a_reply_cut_among_them_says_so() {
    let pieces = |all: &[&str]| Vec::from_iter(all.iter().map(|it| json!({"content": it})));
    let chat =
        Chat::new("ollama", [ollama::reply(&pieces(&["<th", "ink>a</thi", "nk>b"]), "stop")]);
    assert_eq!(chat.ask().await.unwrap().text, "b");
    assert_eq!(*chat.streamed.lock().unwrap(), ["b"]);
    let cut = reply_to("ollama", ollama::reply(&pieces(&["<think>a"]), "length")).await;
    assert_eq!(cut.finish, Finish::CutOffReasoning);
}

#[tokio::test]
async fn each_servers_own_field_of_reasoning_goes_back_to_it() {
    let details = json!([{"type": "reasoning.encrypted", "data": "c2Vh", "index": 0}]);
    for (field, value) in [("reasoning_details", details), ("reasoning", json!("Hm."))] {
        let call = openai::piece(json!({"id": "x", "function": {"name": "bash"}}));
        let reply = openai::reply([openai::delta(json!({field: value})), call], "tool_calls");
        let mut chat = Chat::new("openrouter/a/b", vec![reply; 2]);
        assert_eq!(chat.turn().await.text, "");
        chat.turn().await;
        assert_eq!(chat.sent(1)["messages"][2][field], value);
    }
}
