//! What each method does.

use std::sync::Arc;

use alc_engine::{Code, Value};
use alc_journal::History;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::fault::Fault;
use super::messages::Message;
use super::task::Task;
use crate::{Agent, Following, Service};

pub(super) struct Caller<'a> {
    pub(super) service: &'a Service,
    pub(super) agent: &'a Agent,
}

pub(super) enum Outcome {
    Result(Value),
    /// The task as it stands, and what follows.
    Stream(Value, Box<Following>),
}

#[derive(Deserialize)]
struct Sending {
    message: Message,
    configuration: Option<Configuration>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Configuration {
    #[serde(alias = "return_immediately")]
    return_immediately: bool,
    #[serde(alias = "history_length")]
    history_length: Option<u32>,
    #[serde(alias = "task_push_notification_config")]
    task_push_notification_config: Option<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Naming {
    id: String,
    #[serde(alias = "history_length")]
    history_length: Option<u32>,
}

fn read<T: DeserializeOwned>(params: Value) -> Result<T, Fault> {
    let json = params.to_json();
    // First, so that a large input is never in memory twice.
    drop(params);
    alc_ir::from_stored_json(&json).map_err(|error| Fault::invalid(format!("`params`: {error}")))
}

impl Caller<'_> {
    pub(super) async fn call(&self, method: &str, params: Value) -> Result<Outcome, Fault> {
        match method {
            "SendMessage" => self.send(read(params)?, false).await,
            "SendStreamingMessage" => self.send(read(params)?, true).await,
            "GetTask" => {
                let Naming { id, history_length } = read(params)?;
                Ok(Outcome::Result(
                    Task::of(self.service, &*self.history(&id).await?).whole(history_length),
                ))
            }
            "ListTasks" => self.list(read(params)?).await.map(Outcome::Result),
            "CancelTask" => {
                let Naming { id, .. } = read(params)?;
                self.history(&id).await?;
                self.service.cancel(&id, "an A2A client").await?;
                Ok(Outcome::Result(Task::of(self.service, &*self.history(&id).await?).whole(None)))
            }
            "SubscribeToTask" => {
                let Naming { id, .. } = read(params)?;
                self.unfinished(&id).await?;
                let journal = self.service.journal(&id).await?;
                let (heard, task) =
                    journal.with_feed(|feed, it| (feed.last_id(), Task::of(self.service, it)));
                let following = Following::new(self.service, &id, heard);
                Ok(Outcome::Stream(task.whole(None), Box::new(following)))
            }
            "GetExtendedAgentCard" => Err(Fault::unsupported("there is no extended card")),
            _ if method.contains("TaskPushNotificationConfig") => Err(Fault::no_push()),
            _ => Err(Fault::unknown_method(method)),
        }
    }

    async fn history(&self, id: &str) -> Result<Arc<History>, Fault> {
        match self.service.history(id).await {
            Ok(history) if history.start().entry == self.agent.name() => Ok(history),
            Err(error) if error.code != Code::UnknownRun => Err(error.into()),
            _ => Err(Fault::unknown_task(id)),
        }
    }

    async fn unfinished(&self, id: &str) -> Result<Arc<History>, Fault> {
        let history = Some(self.history(id).await?).filter(|it| !it.status().is_finished());
        history.ok_or_else(|| Fault::unsupported(format!("the task `{id}` has ended")))
    }

    async fn send(&self, sending: Sending, streams: bool) -> Result<Outcome, Fault> {
        let Sending { message, configuration } = sending;
        let configuration = configuration.unwrap_or_default();
        if configuration.task_push_notification_config.is_some() {
            return Err(Fault::no_push());
        }
        let following = match message.task() {
            Some(id) => self.answer(id, &message).await?,
            None => self.service.start(message.request(self.agent)?).await?,
        };
        drop(message);
        let (id, length) = (following.run_id().to_owned(), configuration.history_length);
        if streams {
            // A quick run may have ended already, and a client would then stop reading.
            let task = Task::of(self.service, &*self.history(&id).await?).working().whole(length);
            return Ok(Outcome::Stream(task, Box::new(following)));
        }
        if !configuration.return_immediately {
            following.settled().await?;
        }
        let task = Task::of(self.service, &*self.history(&id).await?).whole(length);
        Ok(Outcome::Result(Value::record([("task", task)])))
    }

    async fn answer(&self, id: &str, message: &Message) -> Result<Following, Fault> {
        let history = self.unfinished(id).await?;
        if message
            .context()
            .is_some_and(|context| context != Task::of(self.service, &history).context)
        {
            return Err(Fault::invalid(format!("the task `{id}` is in another context")));
        }
        drop(history);
        message.answer(self.service, id).await
    }
}
