//! A user's program. It runs generated code in each way, and prints the traces as a JSON object.

#![deny(warnings)]

#[cfg(not(clippy))]
compile_error!("this build should lint as it goes");

mod awkward;
mod constructs;
mod typed;

mod refund {
    include!("refund.rs");
}

include!("hello.rs");

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use alc_agent::serde_json::{self, Value, json};
use alc_agent::{Answer, Call, Datetime, Decimal, Error, Options, Outcome, Run, ToolError, block_on};

/// Each tool gives its arguments back, as `cat` does for the command line.
struct Echo;

impl awkward::Tools for Echo {
    async fn a_b(&self, input: awkward::ABInput, _: Call) -> Result<awkward::ABOutput, ToolError> {
        Ok(awkward::ABOutput { score: input.score })
    }

    async fn a_b_2(
        &self,
        input: awkward::AB2Input,
        _: Call,
    ) -> Result<awkward::AB2Output, ToolError> {
        Ok(awkward::AB2Output { dash: input.dash })
    }

    async fn clone(&self, input: awkward::CloneInput, _: Call) -> Result<Value, ToolError> {
        Ok(json!(input))
    }

    async fn new(&self, input: awkward::NewInput, _: Call) -> Result<Value, ToolError> {
        Ok(json!({"self": input.self_}))
    }

    async fn into_cha_zhao(
        &self,
        input: awkward::IntoChaZhaoInput,
        _: Call,
    ) -> Result<Value, ToolError> {
        assert_eq!(input.ji_bie, awkward::IntoChaZhaoInputJiBie::LevelMid);
        Ok(json!(input))
    }
}

#[derive(Clone, Default)]
struct Till {
    payments: Arc<AtomicU32>,
}

impl refund::Tools for Till {
    async fn pay(&self, input: refund::PayInput, call: Call) -> Result<refund::Receipt, ToolError> {
        assert_eq!(call.deps::<refund::MainDeps>()?.shop, "corner");
        self.payments.fetch_add(1, Ordering::SeqCst);
        Ok(refund::Receipt { order: input.order, amount: input.amount })
    }
}

impl typed::Tools for Echo {
    async fn book(&self, input: typed::BookInput, call: Call) -> Result<typed::BookOutput, ToolError> {
        let limit = call.deps::<typed::KeeperDeps>()?.limit.to_string();
        assert!(limit == "100.25" || limit == LONG, "{limit}");
        Ok(typed::BookOutput { entry: input.entry })
    }
}

const LONG: &str = "12345678901234567890.10";

async fn typed() -> Result<Value, Error> {
    let input: typed::KeeperInput =
        serde_json::from_str(&std::fs::read_to_string("typed-input.json").unwrap()).unwrap();
    let deps = |limit: &str| typed::KeeperDeps { limit: limit.parse().unwrap() };
    let options = || mock().script("typed.json");
    let run = typed::keeper(options(), Echo, deps("100.25"), input.clone()).await?;
    let trace = json!([run.trace]);
    let entry = run.into_answer()?;
    assert_eq!(entry, input.entry);
    let again = typed::client(options(), Echo).keeper(deps(LONG), input).await?;
    assert_eq!(json!(again.trace)["turns"][0]["observation"], trace[0]["turns"][0]["observation"]);

    let typed::Document::Invoice(invoice) = &entry.document else { panic!("{entry:?}") };
    assert_eq!(invoice.lines[0].price.to_string(), "19.90");
    assert_eq!(invoice.taxes["vat"].to_string(), "0.12345678901234567890123");
    assert_eq!((invoice.currency, invoice.due.day()), (typed::InvoiceCurrency::Eur, 28));
    assert_eq!(invoice.sent.timestamp()?.to_string(), "2027-02-01T04:00:00.5Z");
    let respelt = Datetime::new(invoice.sent.local(), invoice.sent.offset())?;
    assert_eq!(respelt.to_string(), "2027-02-01T09:30:00.5+05:30");
    let amount = typed::Sum::Amount(typed::SumAmount { of: LONG.parse()? });
    assert_eq!(entry.sum, typed::Sum::Negated(typed::SumNegated { of: Box::new(amount) }));
    assert_eq!(serde_json::to_string(&typed::Sum::Nothing).unwrap(), r#"{"op":"nothing"}"#);
    assert_eq!(entry.outline.next.unwrap().title, "c");
    assert!(entry.folders.0["a"].0["b"].0.is_empty());
    assert_eq!((entry.note.by, entry.note.seen), (None, None));
    assert_eq!(entry.note.others["rate"].to_json(), "1.0000000000000000000001");

    assert!("2027-02-01T09:30:00".parse::<Datetime>().is_err());
    assert!(serde_json::to_string(&Decimal("1e999999999".parse().unwrap())).is_err());
    Ok(trace)
}

fn mock() -> Options {
    Options::new().model("mock").store("rust-store")
}

async fn awkward() -> Result<Value, Error> {
    let run = awkward::r#type(mock().script("awkward.json"), Echo, "go").await?;
    let trace = json!([run.trace]);
    let answer = run.into_answer()?;
    assert_eq!(
        (answer.r#type.as_str(), answer.self_, answer.a_b, answer.a_b_2),
        ("t", 1, false, true)
    );
    assert_eq!(answer.ming_zi, awkward::Option2::Di2);
    assert_eq!(awkward::engine_2(mock(), Echo).await?.into_answer()?, 1);
    Ok(trace)
}

async fn constructs() -> Result<Value, Error> {
    let words = ["a", "b", "c"].map(String::from).into();
    let run = constructs::main(mock(), constructs::MainInput { words, scale: 2.0 }).await?;
    let trace = json!([run.trace]);
    assert_eq!(run.into_answer()?.product, ("a".into(), "second".into()));
    Ok(trace)
}

async fn refund() -> Result<Value, Error> {
    let till = Till::default();
    let deps = refund::MainDeps { shop: "corner".into() };
    let input = refund::MainInput { order: "A-1".into() };
    let paused = refund::client(mock().script("refund.json"), till.clone()).main(deps, input).await?;
    assert!(matches!(paused.outcome, Outcome::Paused(_)));
    assert_eq!(till.payments.load(Ordering::SeqCst), 0);

    let engine = refund::engine(Options::new().store("rust-store"), till.clone());
    let approved: Run<String> = engine.answer(&paused.id, None, Answer::Approve).await?;
    let asked = Some(approved.trace.pending[0].id.as_str());
    let done: Run<String> = engine.answer(&paused.id, asked, Answer::Reply("Sorry.".into())).await?;
    assert_eq!(till.payments.load(Ordering::SeqCst), 1);
    Ok(json!([paused.trace, approved.trace, done.trace]))
}

/// One client, with one script, serves every run, and only those of a session remember.
async fn remembered() -> Result<Value, Error> {
    let client = hello::client(mock());
    let ada = client.session("ada");
    let mut sizes = Vec::new();
    for client in [&ada, &client, &ada.clone()] {
        sizes.push(json!(client.hello("Good morning.").await?.trace)["usage"]["input_tokens"].clone());
    }
    Ok(json!(sizes))
}

/// A server spawns its runs.
fn sendable<T: Send + 'static>(future: T) -> T {
    future
}

fn main() -> Result<(), Error> {
    let traces = json!({
        "awkward": block_on(sendable(awkward()))?,
        "constructs": block_on(sendable(constructs()))?,
        "refund": block_on(sendable(refund()))?,
        "typed": block_on(sendable(typed()))?,
        "remembered": block_on(sendable(remembered()))?,
        "embedded": awkward::BUNDLE,
    });
    println!("{traces}");
    Ok(())
}
