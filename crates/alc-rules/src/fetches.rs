//! A fetch can carry data away in its URL. So a model that has seen both a stranger's text and
//! private data may not fetch a URL of its own making, unless a person approves.

use std::collections::HashSet;
use std::sync::Arc;

use alc_ir::{Builtin, ContextTool, Effect, Language, Tool, ToolBody, Type, Value};
use alc_journal::{Address, Event, Exchange, Record, Step, ToolOutcome};

use crate::sightings::Sightings;
use crate::witness::{Names, Run};
use crate::words::{links, normal, without_scheme};
use crate::{parts, sources};

/// The URLs that a call which only reads would fetch.
pub(crate) fn fetched<'a>(tool: &Tool, args: &'a Value) -> Vec<&'a str> {
    let takes_any = match tool.body {
        ToolBody::Builtin(Builtin::HttpGet) => true,
        ToolBody::Command { .. } | ToolBody::Http(_) | ToolBody::External | ToolBody::Mcp(_)
            if tool.effect == Effect::Read =>
        {
            false
        }
        _ => return Vec::new(),
    };
    let is_url = |name: &str, text: &str| {
        let is_named =
            || ["url", "uri", "link", "host"].iter().any(|it| name.to_lowercase().contains(it));
        takes_any
            || without_scheme(text).is_some_and(|_| text.contains("://"))
            || text.starts_with("www.")
            || is_named() && links(text).first().is_some_and(|link| text.starts_with(link))
    };
    let (mut urls, mut stack) = (Vec::new(), Vec::from_iter(args.fields()));
    while let Some((name, value)) = stack.pop() {
        urls.extend(value.as_str().map(str::trim).filter(|text| is_url(name, text)));
        stack.extend(value.items().map(|item| (name, item)).chain(value.fields()));
    }
    urls
}

/// Whether what the tool gives is the user's own. What is fetched is not.
fn gives_private_data(tool: &Tool, args: &Value) -> bool {
    let is_by_nature = || match &tool.body {
        ToolBody::Builtin(builtin) => {
            *builtin == Builtin::Bash || builtin.is_file_tool() && !tool.effect.is_side_effect()
        }
        ToolBody::Context(tool) => {
            matches!(tool, ContextTool::ReadMemory(_) | ContextTool::Retrieve { .. })
        }
        ToolBody::Executor(executor) => match &executor.language {
            Language::Python { inputs } => !inputs.is_empty(),
            other => matches!(other, Language::Sql { .. }),
        },
        ToolBody::Sql { .. } => true,
        ToolBody::Function(_) | ToolBody::A2a { .. } => false,
        _ => tool.effect != Effect::Pure && fetched(tool, args).is_empty(),
    };
    tool.gives_private_values() || tool.private.is_none() && is_by_nature()
}

/// What a request for it would send.
fn as_sent(url: &str) -> String {
    normal(url.split('#').next().unwrap_or(url)).into_owned()
}

/// With any port and user, so that neither can pass for a host that the program names.
fn host(url: &str) -> String {
    as_sent(url).split(['/', '?']).next().unwrap_or_default().to_owned()
}

fn as_value(text: &str) -> Value {
    Value::from_json(text).ok().filter(Value::within_limits).unwrap_or_else(|| text.into())
}

fn for_each_link(value: &Value, mut see: impl FnMut(String)) {
    for part in parts::all(value, &Type::Any) {
        for link in links(part.as_str().unwrap_or_default()) {
            see(as_sent(link));
            // As a page's source has it, and with a closing bracket that is its own.
            link.contains("&amp;").then(|| see(as_sent(&link.replace("&amp;", "&"))));
            link.contains('(').then(|| see(as_sent(&format!("{link})"))));
        }
    }
}

/// What a run's models may have seen.
#[derive(Default)]
pub(crate) struct Exposure {
    taken: usize,
    pub(crate) strangers_text: Sightings,
    pub(crate) private_data: Sightings,
    /// Where a model has replied after it could see both.
    replies: Sightings,
}

impl Exposure {
    pub(crate) fn catch_up(&mut self, run: Run<'_>, records: &[Arc<Record>], names: &mut Names) {
        let program = run.loaded.program();
        for record in &records[std::mem::replace(&mut self.taken, records.len())..] {
            let path = &record.path;
            let (is_strangers, is_private) = match &record.event {
                Event::Started(start) => {
                    let (given, seen) = (
                        [run.input_type(), run.deps_type()],
                        start.thread.as_ref().map(|it| &it.seen),
                    );
                    (
                        given.iter().any(|ty| ty.has_field(|it| it.untrusted))
                            || seen.is_some_and(|it| it.strangers_text),
                        given.iter().any(|ty| ty.has_field(|it| it.private))
                            || seen.is_some_and(|it| it.private_data)
                            || !start.memories.is_empty(),
                    )
                }
                Event::Migrated(migration) => (false, migration.memories.is_some()),
                // An error can quote a page too.
                Event::Tool(ToolOutcome { name, args, ran: true, result, unfit, .. }) => {
                    let namesakes = names.of(program, name);
                    let tools = || namesakes.tools.iter().map(|id| &program[*id]);
                    let gave = result.is_ok() || unfit.is_some();
                    (
                        tools().any(Tool::gives_untrusted_text),
                        gave && tools().any(|it| gives_private_data(it, args)),
                    )
                }
                Event::Read(value) => {
                    (false, !value.is_null() && (path.is(Step::Recall) || path.is(Step::Update)))
                }
                Event::Replied { .. }
                    if self.strangers_text.reach(path) && self.private_data.reach(path) =>
                {
                    self.replies.add(path);
                    continue;
                }
                // Another branch may read what this one writes.
                Event::Wrote { .. } | Event::Sent { .. } | Event::Intent(_) => {
                    let all = [&mut self.strangers_text, &mut self.private_data, &mut self.replies];
                    all.into_iter().for_each(|sightings| sightings.spread_from(path));
                    continue;
                }
                _ => continue,
            };
            is_strangers.then(|| self.strangers_text.add(path));
            is_private.then(|| self.private_data.add(path));
        }
    }

    pub(crate) fn could_steer(&self, path: &Address) -> bool {
        self.replies.reach(path)
    }
}

/// The URLs that no model composed.
#[derive(Default)]
pub(crate) struct KnownUrls {
    taken: usize,
    /// Those that the program names.
    hosts: HashSet<String>,
    /// In the input or in a result, before any model wrote them.
    found: HashSet<String>,
    written: HashSet<String>,
}

impl KnownUrls {
    fn find(&mut self, value: &Value) {
        for_each_link(value, |link| {
            self.found.extend(Some(link).filter(|it| !self.written.contains(it)))
        });
    }

    fn write(&mut self, text: &str) {
        for_each_link(&as_value(text), |link| self.written.extend([link]));
    }

    fn recall(&mut self, exchange: &Exchange) {
        self.find(&exchange.message.as_str().into());
        for call in &exchange.calls {
            [&call.said, &call.args].into_iter().for_each(|text| self.write(text));
            call.result.iter().filter(|_| !call.is_error).for_each(|it| self.find(&as_value(it)));
        }
        self.write(&exchange.answer);
    }

    pub(crate) fn catch_up(&mut self, run: Run<'_>, records: &[Arc<Record>]) {
        for record in &records[std::mem::replace(&mut self.taken, records.len())..] {
            match &record.event {
                Event::Started(start) => {
                    for constant in sources::constants(run) {
                        for_each_link(&constant, |link| self.hosts.extend([host(&link)]));
                    }
                    [&start.input, &start.deps].into_iter().for_each(|given| self.find(given));
                    // Nobody knows who wrote a URL in a history that the caller supplied.
                    let session = start.thread.iter().filter(|thread| !thread.is_supplied);
                    session.flat_map(|thread| &thread.exchanges).for_each(|it| self.recall(it));
                }
                Event::Replied { reply, .. } => {
                    let calls = reply.calls.iter().map(|call| &call.arguments);
                    calls.chain([&reply.text]).for_each(|text| self.write(text));
                }
                Event::Tool(ToolOutcome { result: Ok(result), .. }) => self.find(result),
                _ => {}
            }
        }
    }

    pub(crate) fn is_composed(&self, url: &str) -> bool {
        !self.found.contains(&as_sent(url)) && !self.hosts.contains(&host(url))
    }
}
