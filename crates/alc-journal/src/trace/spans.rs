//! A run as a tree of spans. An address holds those of the scopes around it, so the tree is the
//! same however often the run paused or crashed, and wherever it went on.

use std::collections::BTreeMap;

use alc_ir::Value;

use crate::{Address, Event, History, Question, Step};
use crate::{Amount, Failure};
use alc_ports::Reply;

pub struct Span<'a> {
    /// Empty for the run itself, which alone has no parent.
    pub path: &'a str,
    pub parent: Option<&'a str>,
    /// Milliseconds since 1970.
    pub start: u64,
    pub end: u64,
    pub failure: Option<&'a Failure>,
    pub kind: SpanKind<'a>,
}

pub enum SpanKind<'a> {
    Workflow(&'a str),
    Agent(&'a str),
    Turn { agent: &'a str },
    Model { model: &'a str, reply: Option<&'a Reply>, spent: Amount },
    Tool { name: &'a str, args: &'a Value, result: Option<&'a Value> },
    Question(&'a Question),
}

fn parent(path: &str) -> &str {
    &path[..Address::from(path).parent().len()]
}

fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    Address::from(path).outwards().map(|it| &path[..it.parent().len()])
}

#[derive(Default)]
struct Tree<'a>(BTreeMap<&'a str, Span<'a>>);

impl<'a> Tree<'a> {
    fn open(&mut self, path: &'a str, at: u64, kind: SpanKind<'a>) -> &mut Span<'a> {
        let span = Span { path, parent: None, start: at, end: at, failure: None, kind };
        self.0.entry(path).or_insert(span)
    }

    fn add(&mut self, path: &'a str, at: u64, event: &'a Event, history: &History) {
        match event {
            Event::Reserved { agent, model, worst, .. } => {
                let turn = parent(path);
                if Address::from(turn).is(Step::Turn) {
                    self.open(parent(turn), at, SpanKind::Agent(agent));
                    self.open(turn, at, SpanKind::Turn { agent });
                }
                // A call that a crash cut short is timed from when it was sent again.
                self.open(path, at, SpanKind::Model { model, reply: None, spent: *worst }).start =
                    at;
            }
            Event::Replied { spent, .. } | Event::ModelFailed { spent, .. } => {
                let Some(span) = self.0.get_mut(path) else { return };
                let SpanKind::Model { reply, spent: charged, .. } = &mut span.kind else { return };
                *charged = *spent;
                match event {
                    Event::Replied { reply: given, .. } => *reply = Some(given),
                    Event::ModelFailed { setback, .. } => span.failure = Some(&setback.failure),
                    _ => {}
                }
            }
            Event::Judged(Err(failure)) => {
                self.0.get_mut(path).into_iter().for_each(|turn| turn.failure = Some(failure));
            }
            Event::Intent(call) => {
                let kind = SpanKind::Tool { name: &call.name, args: &call.args, result: None };
                self.open(path, at, kind);
            }
            Event::Tool(call) => {
                let kind = SpanKind::Tool { name: &call.name, args: &call.args, result: None };
                let began = at.saturating_sub(call.millis).max(history.records[0].at.min(at));
                let span = self.open(path, began, kind);
                span.failure = call.result.as_ref().err();
                if let SpanKind::Tool { result, .. } = &mut span.kind {
                    *result = call.result.as_ref().ok();
                }
            }
            Event::Asked { question, .. } => {
                self.open(path, at, SpanKind::Question(question));
            }
            _ => {}
        }
    }

    /// Stretches the span at `path`, and each one around it, to take in `at`.
    fn cover(&mut self, path: &str, at: u64) {
        for path in std::iter::once(path).chain(ancestors(path)) {
            if let Some(span) = self.0.get_mut(path) {
                (span.start, span.end) = (span.start.min(at), span.end.max(at));
            }
        }
    }

    fn link(&mut self) {
        let starts: Vec<_> = self.0.values().map(|span| (span.path, span.start)).collect();
        for (path, start) in starts {
            self.cover(path, start);
            let above = ancestors(path).find(|path| self.0.contains_key(path));
            self.0.entry(path).and_modify(|span| span.parent = above);
        }
    }

    /// A run that is one agent and nothing else needs no span around that agent.
    fn merge_lone_agent(&mut self, entry: &'a str) {
        let mut top = self.0.values().filter(|span| span.parent == Some(""));
        if let (Some(only), None) = (top.next(), top.next())
            && matches!(only.kind, SpanKind::Agent(name) if name == entry)
        {
            let path = only.path;
            self.0.remove(path);
            self.0.entry("").and_modify(|run| run.kind = SpanKind::Agent(entry));
            self.link();
        }
    }
}

impl History {
    /// The run's own comes first.
    pub fn spans(&self) -> Vec<Span<'_>> {
        let (mut tree, entry) = (Tree::default(), self.start().entry.as_str());
        tree.open("", self.records[0].at, SpanKind::Workflow(entry)).failure =
            self.result().and_then(|result| result.as_ref().err());
        self.records.iter().for_each(|it| tree.add(&it.path, it.at, &it.event, self));
        // A call's first reservation may be older than the call that was answered.
        let timed = self.records.iter().filter(|it| !matches!(it.event, Event::Reserved { .. }));
        timed.for_each(|record| tree.cover(&record.path, record.at));
        tree.link();
        tree.merge_lone_agent(entry);
        tree.0.into_values().collect()
    }
}
