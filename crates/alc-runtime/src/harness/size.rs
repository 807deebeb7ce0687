//! Keeps a request under its cap. A byte for a token is only a ceiling: above it, the server's
//! count decides, or an estimate where the bound allows for one.

use alc_ir::{Sizing, Value};

use super::agent_run::AgentRun;
use crate::machine::{Flow, Request, Stop};
use crate::{Code, Failure};
use alc_conversation::Size;
use alc_journal::Step;
use alc_journal::{Event, Scope, Setback};
use alc_ports::Durability;

/// How often a history is compressed by the density of its last count. After that the ceiling
/// decides, which no tokenizer can exceed.
const ROUNDS_BY_DENSITY: u64 = 2;
const COUNT_TIMEOUT_MILLIS: u64 = 60_000;

impl AgentRun<'_> {
    pub(super) fn request_cap(&self) -> u64 {
        self.tuning.request_cap(&self.models[0]).into()
    }

    /// About how many bytes the request cap holds.
    pub(super) fn cap_in_bytes(&self) -> usize {
        self.state.conversation.bytes_in(self.request_cap())
    }

    /// Compresses the history if it must. `at` is the address of the attempt.
    pub(super) async fn fit(&mut self, retries: u32, at: &Scope) -> Flow<Result<(), Setback>> {
        let (cap, was_sent) = (self.request_cap(), self.machine.journal.history().has_attempt(at));
        let mut round = 0;
        let least = loop {
            let size = match self.size(&at.child(Step::Count, round), was_sent, retries).await? {
                Ok(size) if size.likely <= cap => return Ok(Ok(())),
                Ok(size) => size,
                Err(setback) => return Ok(Err(setback)),
            };
            let is_last = round >= ROUNDS_BY_DENSITY;
            let bytes = if is_last { cap as usize } else { self.cap_in_bytes() };
            let shrank = round <= ROUNDS_BY_DENSITY && self.compress(bytes, at).await?;
            let is_stuck = size.least > cap && (is_last || !shrank);
            let shed = round <= ROUNDS_BY_DENSITY
                && is_stuck
                && self.state.conversation.shed_earlier(bytes);
            if shed {
                self.prefix_changed(at, "session", "it and the memory did not fit").await?;
            } else if !shrank && (is_last || size.least <= cap) {
                break size.least;
            }
            round = if shrank || shed { round + 1 } else { ROUNDS_BY_DENSITY };
        };
        if least <= cap || was_sent {
            return Ok(Ok(()));
        }
        let size = match self.models[0].nature.sizing {
            _ if self.state.conversation.is_counted() => "has",
            Sizing::Estimated => "has at least",
            Sizing::Bytes | Sizing::Counted => "may have",
        };
        let message = format!(
            "a request of `{}` {size} {least} tokens, and its cap is {cap}: shorten the input, or raise `:max-history-tokens`",
            self.agent.name
        );
        Err(Failure::new(Code::RequestTooLarge, message).into())
    }

    /// To fit `bytes`. Gives whether it shrank.
    pub(super) async fn compress(&mut self, bytes: usize, at: &Scope) -> Flow<bool> {
        let before = self.state.conversation.messages.len() as i64;
        let shrank = self.state.conversation.compress(bytes, usize::MAX).is_some();
        if shrank {
            let after = self.state.conversation.messages.len() as i64;
            let event = Value::record([
                ("messages_before", before.into()),
                ("messages_after", after.into()),
            ]);
            self.machine.note(at.path(), "compressed", event).await?;
            self.prefix_changed(at, "history", "it was compressed to fit").await?;
        }
        Ok(shrank)
    }

    /// With `is_past`, the journal shows what followed, so no server is asked now.
    pub(super) async fn size(
        &mut self,
        at: &Scope,
        is_past: bool,
        retries: u32,
    ) -> Flow<Result<Size, Setback>> {
        let (ceiling, sizing) = (self.state.conversation.ceiling(), self.models[0].nature.sizing);
        if ceiling <= self.request_cap()
            || sizing == Sizing::Bytes
            || self.state.conversation.is_counted()
        {
            return Ok(Ok(Size::of(ceiling)));
        }
        Ok(match (self.count(at, is_past, retries).await?, sizing) {
            (Some(Ok(tokens)), _) => {
                self.state.conversation.set_count(tokens);
                Ok(Size::of(tokens))
            }
            (_, Sizing::Estimated) => Ok(self.state.conversation.estimate()),
            (Some(Err(setback)), _) => Err(setback),
            (None, _) => Ok(Size::of(ceiling)),
        })
    }

    async fn count(
        &self,
        at: &Scope,
        is_past: bool,
        retries: u32,
    ) -> Flow<Option<Result<u64, Setback>>> {
        self.machine.meet(at.path(), || crate::Met::Count);
        let recorded = self.machine.journal.history().at(at.path()).iter().find_map(|record| {
            if let Event::Counted(count) = &record.event { Some(count.clone()) } else { None }
        });
        let (None, Some(ports), false) = (&recorded, self.machine.ports(), is_past) else {
            return Ok(recorded);
        };
        let request = self.request();
        let counted = tokio::select! {
            biased;
            counted = ports.model.count(&request) => counted,
            () = self.cx.cancel.cancelled() => return Err(Stop::Cancelled),
            () = ports.clock.sleep(COUNT_TIMEOUT_MILLIS) => {
                let message = format!("{} did not count a request in time", request.endpoint.label());
                Err(Failure::new(Code::ModelTimeout, message).into())
            }
        };
        let counted = counted.map_err(|error| self.setback(&error, retries, at, ports.clock.now()));
        let Some(count) = counted.transpose() else { return Ok(None) };
        let record = Request::new(at.path(), &String::new);
        self.machine.append(&record, Event::Counted(count.clone()), Durability::Written).await?;
        Ok(Some(count))
    }
}
