//! What particular vendors and servers want, and how they complain.

use alc_ports::Code;
use alc_ports::Remedy;
use serde_json::{Value, json};

use crate::attachments::illustrated;
use crate::chat::{APIS, Chat, error_from, providers};
use crate::loopback::{Response, Server, openai};

fn roles(body: &Value) -> Vec<&str> {
    body["messages"].as_array().unwrap().iter().map(|it| it["role"].as_str().unwrap()).collect()
}

#[tokio::test]
async fn each_named_provider_has_its_path_and_its_header() {
    const KEYS: &[(&str, &str)] = &[
        ("AZURE_OPENAI_API_KEY", "azure-key"),
        ("AWS_BEARER_TOKEN_BEDROCK", "aws-key"),
        ("GEMINI_API_KEY", "gemini-key"),
        ("GROQ_API_KEY", "groq-key"),
        ("MISTRAL_API_KEY", "mistral-key"),
        ("OPENROUTER_API_KEY", "router-key"),
        ("XAI_API_KEY", "xai-key"),
    ];
    let (chat, bearer) = ("/v1/chat/completions", "authorization");
    for (model, path, header, key) in [
        ("azure/mine", "/openai/v1/chat/completions", "api-key", "azure-key"),
        ("azure/gpt-6.2-sol", "/openai/v1/responses", "api-key", "azure-key"),
        ("bedrock/anthropic.claude-opus-5-6", "/anthropic/v1/messages", bearer, "Bearer aws-key"),
        ("gemini", chat, bearer, "Bearer gemini-key"),
        ("groq", chat, bearer, "Bearer groq-key"),
        ("mistral", chat, bearer, "Bearer mistral-key"),
        ("openrouter/a/b", chat, bearer, "Bearer router-key"),
        ("xai", chat, bearer, "Bearer xai-key"),
    ] {
        let mut chat = Chat::new(model, []);
        chat.providers = providers(KEYS, alc_providers::Mock::echo());
        chat.ask().await.unwrap_err();
        let request = &chat.server.requests()[0];
        assert_eq!((&*request.path, request.header(header)), (path, Some(key)), "{model}");
    }
}

#[tokio::test]
async fn a_server_whose_template_wants_turns_to_alternate_gets_them_so() {
    let mut chat = Chat::new("openai", []);
    chat.server = Server::answering(|request| {
        let body = request.json();
        match roles(&body).windows(2).any(|it| matches!(it, ["user" | "tool", "user"])) {
            true => Response::error(500, "", "Conversation roles must alternate user/assistant"),
            false => openai::call("x", "bash", "{}"),
        }
    });
    chat.endpoint.base_url = Some(chat.server.url());
    for turn in 1..=3 {
        chat.show_status(&format!("Turn {turn}."));
        chat.turn().await;
    }
    assert_eq!(chat.server.requests().len(), 4, "it is learnt once");
    assert_eq!(chat.sent(3)["messages"][5]["content"], "ok\n\nTurn 3.");
}

#[tokio::test]
async fn a_fallback_gets_what_it_demands_of_another_models_calls() {
    let mut chat = Chat::new("openai", vec![openai::call("call_from_elsewhere", "bash", "{}"); 4]);
    chat.turn().await;
    for (index, provider) in ["gemini", "deepseek", "mistral"].into_iter().enumerate() {
        chat.endpoint.provider = provider.into();
        chat.ask().await.unwrap();
        let earlier = &chat.sent(index + 1)["messages"][2];
        let call = &earlier["tool_calls"][0];
        let has = [
            call["extra_content"]["google"]["thought_signature"].is_string(),
            earlier["reasoning_content"].is_string(),
            call["id"].as_str().unwrap().len() == 9,
        ];
        assert_eq!(has, [0, 1, 2].map(|wanted| wanted == index), "{provider}");
    }
}

#[tokio::test]
async fn a_model_that_is_gone_or_a_spent_quota_calls_for_another_model() {
    for response in [
        Response::error(404, "not_found_error", "model: claude-sonnet-4-5"),
        Response::error(400, "model_decommissioned", "It has been decommissioned."),
        Response::error(429, "insufficient_quota", "You exceeded your current quota."),
        Response::error(400, "Arrearage", "Access denied."),
        Response::error(402, "", "Insufficient Balance"),
    ] {
        let error = error_from("openai", response).await;
        assert_eq!(error.failure.code, Code::ModelRejected);
        assert_eq!(error.remedy, Some(Remedy::AnotherModel), "{error:?}");
    }
}

#[tokio::test]
async fn an_overflow_is_known_in_each_vendors_words_and_behind_a_gateway() {
    let behind =
        json!({"message": "Provider returned error", "metadata": {"raw": "prompt is too long"}});
    for response in [
        Response::error(400, "", "Input is too long for requested model."),
        Response::error(400, "", "Please reduce the length of the messages or completion."),
        Response::json(400, &json!({"error": behind})),
    ] {
        assert_eq!(error_from("openai", response).await.failure.code, Code::RequestTooLarge);
    }
}

#[tokio::test]
async fn a_refused_attachment_is_told_from_any_other_refusal() {
    for (words, remedy) in [
        ("image dimensions exceed max allowed size: 8000 pixels", Some(Remedy::NoAttachments)),
        ("Your organization must be verified.", None),
    ] {
        let mut chat = illustrated(&APIS[1]);
        chat.server = Server::answering(move |_| Response::error(400, "", words));
        chat.endpoint.base_url = Some(chat.server.url());
        assert_eq!(chat.ask().await.unwrap_err().remedy, remedy);
    }
}
