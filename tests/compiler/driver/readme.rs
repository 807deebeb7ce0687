//! A user's program around the README's agent: `readme PROTOCOL URL TASK` prints the last trace.

#![deny(warnings)]

use alc_agent::{Answer, Error, Options, Outcome, Run, block_on};

macro_rules! refund {
    ($program:ident, $url:expr, $task:expr) => {{
        use generated::$program::{SupportOutput, engine, support};
        let options = Options::new().base_url($url);
        let paused = support(options.clone(), $task).await?;
        assert!(matches!(paused.outcome, Outcome::Paused(_)));
        let done: Run<SupportOutput> = engine(options).answer(&paused.id, None, Answer::Approve).await?;
        println!("{}", alc_agent::serde_json::json!(done.trace));
        assert!(done.into_answer()?.refunded);
    }};
}

fn main() -> Result<(), Error> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [protocol, url, task] = &args[..] else { panic!("three arguments") };
    block_on(async {
        match protocol.as_str() {
            "chat" => refund!(chat, url, task),
            "responses" => refund!(responses, url, task),
            "messages" => refund!(messages, url, task),
            _ => refund!(ollama, url, task),
        }
        Ok(())
    })
}
