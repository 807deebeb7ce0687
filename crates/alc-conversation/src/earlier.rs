//! What one agent sees of a conversation's earlier runs. A run's messages are the same in every
//! later request, so that the vendor's cache holds.

use std::collections::HashSet;

use alc_journal::{Ending, Exchange, KeptCall, Thread, View};
use alc_ports::{Code, Message, Reply, ToolCall, ToolResult, ToolSpec};

use crate::history::shrink;
use crate::{cut, user_text, weight};

/// The most of a message, or of a call's arguments, in the list of what waits.
const BRIEF_BYTES: usize = 300;

pub struct Earlier<'a> {
    thread: &'a Thread,
    agent: &'a str,
    pub view: View,
    runs: Vec<Past>,
}

/// One run, or the part of it that came after another.
struct Past {
    run_id: String,
    /// How many of the thread's exchanges it stands for.
    count: usize,
    message: String,
    /// Replies with calls, each followed by its results.
    turns: Vec<Message>,
    answer: String,
}

fn reply(text: String, calls: Vec<ToolCall>) -> Message {
    Message::Assistant(Reply { text, calls, ..Reply::default() })
}

fn total(messages: &[Message]) -> usize {
    messages.iter().map(weight).sum()
}

fn result_of(call: &KeptCall, ending: Ending) -> ToolResult {
    let unfinished = match (ending, call.may_have_acted) {
        (Ending::Waiting, false) => {
            "[Not done: this call waits for a person. Do not make it again.]"
        }
        (Ending::Waiting, true) => {
            "[This call has begun, and waits for a person. Do not make it again.]"
        }
        (_, false) => "[This call was stopped, and changed nothing.]",
        (_, true) => "[This call was stopped midway, and may have had an effect.]",
    };
    ToolResult {
        call_id: call.id.clone(),
        text: call.result.clone().unwrap_or_else(|| unfinished.to_owned()),
        is_error: call.is_error,
        attachments: Vec::new(),
    }
}

impl Past {
    fn of(run: &Exchange, count: usize, is_shown: impl Fn(&KeptCall) -> bool) -> Past {
        let calls = Vec::from_iter(run.calls.iter().filter(|call| is_shown(call)));
        let turns = calls.chunk_by(|a, b| a.path.parent() == b.path.parent()).flat_map(|turn| {
            let made = turn.iter().map(|call| ToolCall {
                id: call.id.clone(),
                name: call.tool.clone(),
                arguments: call.args.clone(),
            });
            let results = turn.iter().map(|call| result_of(call, run.ending));
            [reply(turn[0].said.clone(), made.collect()), Message::Results(results.collect())]
        });
        let message = match run.is_sequel {
            true => {
                format!("[No new message. This is what became of an earlier one: {}]", run.message)
            }
            false => user_text(&run.message.as_str().into()),
        };
        let answer = match run.ending {
            // Vendors refuse an empty message.
            Ending::Answered if run.answer.trim().is_empty() => "(no answer)".to_owned(),
            Ending::Answered => run.answer.clone(),
            Ending::Waiting => "[No answer so far: this request waits for a person.]".to_owned(),
            Ending::Failed(Code::Cancelled) => {
                "[No answer: this request was cancelled.]".to_owned()
            }
            Ending::Failed(code) => format!("[No answer: this request failed with {code}.]"),
            Ending::RolledBack => {
                "[This request was rolled back: whatever of it can be undone has been.]".to_owned()
            }
        };
        Past { run_id: run.run_id.clone(), count, message, turns: turns.collect(), answer }
    }

    fn size(&self) -> usize {
        let framing = 2 * weight(&Message::User(String::new()));
        framing + self.message.len() + total(&self.turns) + self.answer.len()
    }

    /// To less than half of `room`. The results lose their middles, and then the first turns go.
    fn cut(&mut self, room: usize) {
        self.answer = cut(&self.answer, room / 8);
        self.message = cut(&self.message, (room / 4).saturating_sub(self.answer.len()));
        let mut left_out = 0;
        while !shrink(&mut self.turns, room / 5) {
            let gone = self.turns.drain(..(self.turns.len() / 4).max(1) * 2);
            let calls = |it| if let Message::Results(results) = it { results.len() } else { 0 };
            left_out += gone.map(calls).sum::<usize>();
        }
        if left_out > 0 {
            self.message += &format!("\n[The first {left_out} calls for this are left out.]");
        }
    }

    fn into_messages(self) -> impl Iterator<Item = Message> {
        let answer = reply(self.answer, Vec::new());
        [Message::User(self.message)].into_iter().chain(self.turns).chain([answer])
    }
}

/// Runs that overlapped, or that did not see each other, may have chosen the same id for a call.
fn make_ids_unique(messages: &mut [Message]) {
    let (mut taken, mut latest) = (HashSet::new(), Vec::new());
    for message in messages {
        match message {
            Message::Assistant(reply) => {
                for call in &mut reply.calls {
                    while !taken.insert(call.id.clone()) {
                        call.id = format!("again_{}_{}", taken.len(), call.id);
                    }
                }
                latest = reply.calls.iter().map(|call| call.id.clone()).collect();
            }
            Message::Results(results) => {
                results.iter_mut().zip(latest.drain(..)).for_each(|(it, id)| it.call_id = id);
            }
            Message::User(_) | Message::Status(_) => {}
        }
    }
}

impl<'a> Earlier<'a> {
    /// An agent sees only its own calls, and only those of tools that it still has.
    pub fn new(thread: &'a Thread, view: View, agent: &'a str, tools: &[ToolSpec]) -> Earlier<'a> {
        let tools: HashSet<&str> = tools.iter().map(|tool| tool.name.as_str()).collect();
        let is_shown = |call: &KeptCall| {
            (thread.is_supplied || call.agent == agent) && tools.contains(call.tool.as_str())
        };
        let goes_on = |a: &Exchange, b: &Exchange| {
            a.is_followed_by(b) && !a.is_withheld && a.ending != Ending::Answered
        };
        let (mut runs, mut count) = (Vec::new(), 0);
        for parts in thread.exchanges[view.skipped - thread.dropped..].chunk_by(goes_on) {
            let mut run = parts[0].clone();
            parts[1..].iter().for_each(|later| run.absorb(later));
            count += parts.len();
            if !run.is_withheld {
                runs.push(Past::of(&run, std::mem::take(&mut count), is_shown));
            }
        }
        Earlier { thread, agent, view, runs }
    }

    /// Past `room` bytes a long run loses its middle. Past that, or at twice `window` runs, half
    /// of them go, so that the requests of many runs in a row share their start. Gives how many
    /// exchanges went and their messages, unless it has room for all.
    pub fn trim(&mut self, room: usize, window: usize) -> Option<(usize, Vec<Message>)> {
        // What a run of version 1 showed stands, since its later addresses follow from that.
        if self.thread.version > 1 && self.runs.iter().map(Past::size).sum::<usize>() > room {
            self.runs.iter_mut().filter(|run| run.size() > room / 2).for_each(|run| run.cut(room));
        }
        let sizes = Vec::from_iter(self.runs.iter().map(Past::size));
        let (mut first, mut used, mut was_full) = (0, 0, false);
        for end in 1..=sizes.len() {
            used += sizes[end - 1];
            // A supplied history has no view on record, so each of its earlier trims is made again.
            let is_due = self.thread.is_supplied || end == sizes.len();
            if is_due && (used > room || end - first >= window.saturating_mul(2)) {
                was_full = true;
                while used > room / 2 || end - first > window {
                    (used, first) = (used - sizes[first], first + 1);
                }
            }
        }
        let gone = Vec::from_iter(self.runs.drain(..first));
        let count = gone.iter().map(|run| run.count).sum();
        self.view.skipped += count;
        was_full.then(|| (count, gone.into_iter().flat_map(Past::into_messages).collect()))
    }

    /// A line for a run that waits, from what the thread still holds of it.
    fn waiting_line(&self, run_id: &str) -> String {
        let is_it = |it: &&Exchange| it.run_id == run_id && !it.is_withheld;
        let Some(last) = self.thread.exchanges.iter().rfind(is_it) else {
            return "\n- an earlier request".to_owned();
        };
        let calls = last.calls.iter().filter(|it| it.result.is_none() && it.agent == self.agent);
        let call = |it: &KeptCall| format!(" [{} {}]", it.tool, cut(&it.args, BRIEF_BYTES));
        format!("\n- {}{}", cut(&last.message, BRIEF_BYTES), String::from_iter(calls.map(call)))
    }

    /// What stands for all that is not shown.
    fn gap(&self, room: usize) -> Option<String> {
        let View { skipped, summary } = &self.view;
        let left_out = (*skipped > 0).then(|| match summary {
            Some(summary) => {
                format!(
                    "A summary of the first {skipped} exchanges of this conversation:\n{summary}"
                )
            }
            None => format!("The first {skipped} exchanges of this conversation are left out."),
        });
        let is_shown = |id: &&String| self.runs.iter().any(|run| run.run_id == **id);
        let unseen = self.thread.waiting.iter().filter(|id| !is_shown(id));
        let lines = String::from_iter(unseen.map(|id| self.waiting_line(id)));
        let waiting = (!lines.is_empty())
            .then(|| format!("These requests still wait for a person:{}", cut(&lines, room / 2)));
        let parts = Vec::from_iter(left_out.into_iter().chain(waiting));
        (!parts.is_empty()).then(|| parts.join("\n\n"))
    }

    pub fn into_messages(self, room: usize) -> Vec<Message> {
        let mut messages = Vec::from_iter(self.gap(room).map(Message::User));
        messages.extend(self.runs.into_iter().flat_map(Past::into_messages));
        make_ids_unique(&mut messages);
        messages
    }
}
