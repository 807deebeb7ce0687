//! What the world outside a journal saw of the run `r`, and the promises that it is held to.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use alc_agent::{Answer, Code, Error, Question, Value};
use alc_ir::Tool;
use alc_ports::Store;

use super::faulty_store::FaultyStore;

#[derive(Default)]
pub(super) struct World {
    /// By idempotency key: the tool and its arguments.
    effects: Mutex<BTreeMap<String, String>>,
    /// A tool's own panic would only be an unknown outcome.
    broken_promises: Mutex<Vec<String>>,
    pub(super) model_calls: AtomicUsize,
}

#[derive(Debug, PartialEq)]
pub(super) struct Ending {
    pub(super) result: Result<Value, Code>,
    /// Sorted, with each idempotency key once.
    pub(super) effects: Vec<String>,
    pub(super) finished_model_calls: usize,
}

impl World {
    /// A process can die just before the call takes effect, and just after.
    pub(super) async fn perform(
        &self,
        store: &FaultyStore,
        tool: &Tool,
        args: &Value,
        key: &str,
    ) -> Value {
        tokio::task::yield_now().await;
        if tool.effect.is_side_effect() {
            let call = format!("{} {}", tool.name, args.to_json());
            let records = store.read("r").await.unwrap().records;
            let mut broken = self.broken_promises.lock().unwrap();
            if !records.iter().any(|record| record.body.contains(key)) {
                broken.push(format!("{call} ran with no intent on record"));
            }
            let earlier = self.effects.lock().unwrap().insert(key.to_owned(), call.clone());
            if earlier.is_some_and(|earlier| earlier != call || !tool.idempotent) {
                broken.push(format!("{call} ran twice"));
            }
        }
        tokio::task::yield_now().await;
        "done".into()
    }

    /// As a person would, who looks up whether a call arrived.
    pub(super) fn answer(&self, question: &Question) -> Answer {
        match question {
            Question::Outcome { key, .. } if self.effects.lock().unwrap().contains_key(key) => {
                Answer::Happened(Some("done".into()))
            }
            Question::Outcome { .. } => Answer::RunAgain,
            Question::Input { .. } => Answer::Reply("yes".into()),
            _ => Answer::Approve,
        }
    }

    /// Also checks that each model call was reserved first, and never sent once it had a reply.
    pub(super) async fn ending(
        &self,
        store: &FaultyStore,
        result: Result<Value, Error>,
        case: &str,
    ) -> Ending {
        assert_eq!(*self.broken_promises.lock().unwrap(), [""; 0], "{case}");
        let (mut reserved, mut finished) = (0, BTreeSet::new());
        for record in store.read("r").await.unwrap().records {
            let record: serde_json::Value = serde_json::from_str(&record.body).unwrap();
            let path = record["path"].to_string();
            if record["event"].get("reserved").is_some() {
                reserved += 1;
                assert!(!finished.contains(&path), "{path} was sent again: {case}");
            } else if record["event"].get("replied").is_some() {
                finished.insert(path);
            }
        }
        let sent = self.model_calls.load(Ordering::Relaxed);
        assert!((finished.len()..=reserved).contains(&sent), "{sent} calls were sent: {case}");
        let mut effects: Vec<String> = self.effects.lock().unwrap().values().cloned().collect();
        effects.sort();
        Ending {
            result: result.map_err(|error| error.code),
            effects,
            finished_model_calls: finished.len(),
        }
    }
}
