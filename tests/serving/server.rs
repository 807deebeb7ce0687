//! A gateway in a process of its own, and a client for it.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use ureq::http::{HeaderMap, Request};

use crate::support::Project;

/// Only a test that is failing waits this long.
pub(crate) const PATIENCE: Duration = Duration::from_secs(120);

#[track_caller]
pub(crate) fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(began.elapsed() < PATIENCE, "it never happened that {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Any status is a reply, and no proxy is used.
pub(crate) fn send(method: &str, url: &str, headers: &[(&str, &str)], body: &[u8]) -> Streaming {
    let config = ureq::Agent::config_builder().http_status_as_error(false).proxy(None);
    let agent = config.timeout_global(Some(PATIENCE)).build().new_agent();
    let request = Request::builder().method(method).uri(url);
    let request =
        headers.iter().fold(request, |request, header| request.header(header.0, header.1));
    let sent = match method {
        "POST" => agent.run(request.body(body).unwrap()),
        _ => agent.run(request.body(()).unwrap()),
    };
    let (head, body) = sent.unwrap_or_else(|error| panic!("{method} {url}: {error}")).into_parts();
    let body = BufReader::new(body.into_reader());
    Streaming { status: head.status.as_u16(), headers: head.headers, body }
}

/// A reply whose body has not been read.
pub(crate) struct Streaming {
    pub(crate) status: u16,
    pub(crate) headers: HeaderMap,
    body: BufReader<ureq::BodyReader<'static>>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Event {
    pub(crate) name: String,
    pub(crate) id: Option<String>,
    pub(crate) data: Value,
}

impl Streaming {
    pub(crate) fn whole(mut self) -> Reply {
        let mut text = String::new();
        self.body.read_to_string(&mut text).unwrap();
        Reply { status: self.status, headers: self.headers, text }
    }

    /// The data of the next event of a stream whose events have no names, if it is JSON.
    pub(crate) fn frame(&mut self) -> Option<Value> {
        let mut lines = (&mut self.body).lines().map_while(Result::ok);
        lines.find_map(|line| serde_json::from_str(line.strip_prefix("data: ")?).ok())
    }

    /// The data of the next event, which must have this name.
    #[track_caller]
    pub(crate) fn hears(&mut self, name: &str) -> Value {
        let event = self.next().unwrap_or_else(|| panic!("the stream ended before `{name}`"));
        assert_eq!(event.name, name, "{event:?}");
        event.data
    }
}

impl Iterator for Streaming {
    type Item = Event;

    fn next(&mut self) -> Option<Event> {
        let mut event = Event { name: String::new(), id: None, data: Value::Null };
        for line in (&mut self.body).lines().map_while(Result::ok) {
            match line.split_once(": ") {
                Some(("event", name)) => event.name = name.to_owned(),
                Some(("id", id)) => event.id = Some(id.to_owned()),
                Some(("data", data)) => event.data = serde_json::from_str(data).unwrap(),
                _ if line.is_empty() && !event.name.is_empty() => return Some(event),
                _ => {}
            }
        }
        None
    }
}

#[derive(Debug)]
pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) headers: HeaderMap,
    pub(crate) text: String,
}

impl Reply {
    #[track_caller]
    pub(crate) fn is(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text);
        serde_json::from_str(&self.text).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    /// The error, which must have this code.
    #[track_caller]
    pub(crate) fn refuses(&self, status: u16, code: &str) -> Value {
        let error = self.is(status)["error"].take();
        assert_eq!(error["code"], code, "{error}");
        error
    }
}

/// It is killed when dropped.
pub(crate) struct Gateway {
    pub(crate) url: String,
    pub(crate) process: Child,
    /// The operator's, if the server made one. Requests bear it, unless they bear another.
    pub(crate) token: Option<String>,
}

impl Gateway {
    /// Serves the project's `agent.al`.
    pub(crate) fn command(project: &Project, flags: &[&str]) -> Command {
        project.command(&[&["serve", "agent.al", "--port", "0"], flags].concat())
    }

    pub(crate) fn start(project: &Project, flags: &[&str]) -> Gateway {
        Gateway::of(&mut Gateway::command(project, flags))
    }

    /// The command must print the server's URL at the end of a line on stderr, and on the next the
    /// token that it made, if it was given none.
    pub(crate) fn of(command: &mut Command) -> Gateway {
        let mut process = command.stderr(Stdio::piped()).spawn().unwrap();
        let mut lines =
            BufReader::new(process.stderr.take().unwrap()).lines().map_while(Result::ok);
        let mut said = String::new();
        let url = lines.find_map(|line| {
            said += &format!("{line}\n");
            line.split_once(" at http://").map(|(_, address)| format!("http://{address}"))
        });
        let is_given =
            command.get_envs().any(|(name, set)| name == "ALC_APPROVE_TOKEN" && set.is_some());
        let link = if is_given || command.get_program() == "node" { None } else { lines.next() };
        let token = link.and_then(|link| Some(link.split_once("#token=")?.1.to_owned()));
        std::thread::spawn(move || lines.for_each(|line| eprintln!("{line}")));
        Gateway { url: url.unwrap_or_else(|| panic!("it did not start:\n{said}")), process, token }
    }

    pub(crate) fn open(&self, line: &str, headers: &[(&str, &str)], body: &Value) -> Streaming {
        let (method, path) = line.split_once(' ').unwrap();
        let has_own = headers.iter().any(|header| header.0.eq_ignore_ascii_case("authorization"));
        let bearer =
            self.token.as_ref().filter(|_| !has_own).map(|token| format!("Bearer {token}"));
        let headers = Vec::from_iter(
            headers.iter().copied().chain(bearer.as_deref().map(|it| ("authorization", it))),
        );
        send(method, &format!("{}{path}", self.url), &headers, body.to_string().as_bytes())
    }

    /// `line` is a method and a path.
    pub(crate) fn ask(&self, line: &str, headers: &[(&str, &str)], body: &Value) -> Reply {
        self.open(line, headers, body).whole()
    }

    pub(crate) fn get(&self, path: &str) -> Reply {
        self.ask(&format!("GET {path}"), &[], &Value::Null)
    }

    pub(crate) fn post(&self, path: &str, body: Value) -> Reply {
        self.ask(&format!("POST {path}"), &[], &body)
    }

    pub(crate) fn run(&self, agent: &str, inputs: Value) -> Value {
        self.post(&format!("/v1/agents/{agent}/run"), json!({"inputs": inputs})).is(200)
    }

    pub(crate) fn stream(&self, agent: &str, inputs: Value) -> Streaming {
        let (line, body) = (format!("POST /v1/agents/{agent}/run"), json!({"inputs": inputs}));
        self.open(&line, &[("accept", "text/event-stream")], &body)
    }

    /// The run's path, as soon as it is on record.
    pub(crate) fn begin(&self, agent: &str, body: Value) -> String {
        let line = format!("POST /v1/agents/{agent}/run");
        path_of(&self.ask(&line, &[("prefer", "respond-async")], &body).is(202))
    }

    /// The run's trace, once it has this status.
    #[track_caller]
    pub(crate) fn once(&self, run: &str, status: &str) -> Value {
        let probe = || Some(self.get(run).is(200)).filter(|trace| trace["status"] == status);
        eventually(&format!("{run} was {status}"), probe)
    }

    #[cfg(unix)]
    pub(crate) fn terminate(&self) {
        use rustix::process::{Pid, Signal, kill_process};
        kill_process(Pid::from_child(&self.process), Signal::TERM).unwrap();
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// The path of the run that a reply or an event is about.
pub(crate) fn path_of(about: &Value) -> String {
    format!("/v1/runs/{}", about["run_id"].as_str().unwrap_or_else(|| panic!("no run: {about}")))
}
