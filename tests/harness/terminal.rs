//! Questions and progress on a real pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use rustix::fs::{Mode, OFlags};
use rustix::process::{Pid, Signal, kill_process};
use rustix::pty;
use serde_json::{Value, json};

use super::{agent, bash, forever, results};
use crate::support::Project;
use crate::support::loopback::{Response, Server, openai};

const ASKED: &str = "Run it?";

/// `alc` with a terminal for its stdin and stderr, and a pipe for its stdout.
struct Terminal {
    alc: Child,
    keyboard: File,
    screen: Receiver<Vec<u8>>,
    unread: String,
}

impl Terminal {
    fn start(project: &Project, args: &[&str]) -> Terminal {
        let master = pty::openpt(pty::OpenptFlags::RDWR | pty::OpenptFlags::NOCTTY).unwrap();
        pty::grantpt(&master).and_then(|()| pty::unlockpt(&master)).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let name = pty::ptsname(&master, Vec::new()).unwrap();
        let slave = rustix::fs::open(name, flags, Mode::empty()).unwrap();
        let mut command = project.command(args);
        command.stdin(slave.try_clone().unwrap()).stderr(slave).stdout(Stdio::piped());
        let (keyboard, (shown, screen)) = (File::from(master), channel());
        let mut reader = keyboard.try_clone().unwrap();
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = reader.read(&mut buffer)
                && shown.send(buffer[..length].to_vec()).is_ok()
            {}
        });
        Terminal { alc: command.spawn().unwrap(), keyboard, screen, unread: String::new() }
    }

    fn play(project: &Project, script: Value) -> Terminal {
        project.write("script.json", script.to_string());
        Terminal::start(project, &["run", "agent.al", "--script", "script.json", "--run-id", "r"])
    }

    #[track_caller]
    fn shows(&mut self, text: &str) -> &mut Terminal {
        while !self.unread.contains(text) {
            let Ok(bytes) = self.screen.recv_timeout(Duration::from_secs(60)) else {
                panic!("no `{text}` in:\n{}", self.unread);
            };
            self.unread += &String::from_utf8_lossy(&bytes);
        }
        self.unread = self.unread.split_once(text).unwrap().1.to_owned();
        self
    }

    fn types(&mut self, keys: &str) -> &mut Terminal {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    fn interrupt(&mut self) -> &mut Terminal {
        kill_process(Pid::from_child(&self.alc), Signal::INT).unwrap();
        self
    }

    /// Its stdout.
    #[track_caller]
    fn exits(&mut self, code: i32) -> String {
        for _ in 0..6000 {
            if let Some(status) = self.alc.try_wait().unwrap() {
                assert_eq!(status.code(), Some(code));
                return std::io::read_to_string(self.alc.stdout.take().unwrap()).unwrap();
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        panic!("alc is still running");
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.alc.kill().and_then(|()| self.alc.wait());
    }
}

fn guarded() -> Project {
    agent("(:tools bash) (:harness (:constrain :require-human-approval (bash)))")
}

#[test]
fn a_person_at_the_terminal_approves_rejects_and_edits_in_place() {
    let project = guarded();
    let script = json!([bash("touch a"), bash("touch b"), bash("touch c"), "done"]);
    let mut terminal = Terminal::play(&project, script);
    terminal.shows("touch a").shows(ASKED).types("\n").shows(ASKED).types("maybe\n").shows(ASKED);
    assert!(!project.path("a").exists());
    terminal.types("Y\n");
    terminal.shows("touch b").shows(ASKED).types("n\n").shows("Why not?").types("too late\n");
    terminal.shows("touch c").shows(ASKED);
    for (edit, problem) in [("{oops", "not JSON"), (r#"{"command": 1}"#, "ERR_INVALID_INPUT")] {
        terminal.types("e\n").shows("as JSON:").types(edit).types("\n").shows(problem).shows(ASKED);
    }
    terminal.types("e\n").shows("as JSON:").types("{\"command\": \"touch d\"}\n");
    assert_eq!(terminal.exits(0), "done\n");
    assert_eq!(["a", "b", "c", "d"].map(|f| project.path(f).exists()), [true, false, false, true]);
    assert!(results(&project.alc(&["trace", "r", "--json"]).json())[1].contains("too late"));
}

#[test]
fn later_end_of_input_and_ctrl_c_leave_the_question_open() {
    for keys in [Some("l\n"), Some("\u{4}"), None] {
        let project = guarded();
        let mut terminal = Terminal::play(&project, json!([bash("touch a"), "done"]));
        terminal.shows(ASKED);
        match keys {
            Some(keys) => terminal.types(keys),
            None => terminal.interrupt(),
        };
        assert_eq!(terminal.shows("alc approve r").exits(4), "");
        assert!(!project.path("a").exists());
        Terminal::start(&project, &["resume", "r"]).shows(ASKED).types("y\n").exits(0);
        assert!(project.path("a").exists());
    }
}

#[test]
fn a_yes_typed_before_the_question_approves_nothing() {
    let project = guarded();
    let mut terminal = Terminal::play(&project, json!([bash("touch a"), bash("touch b"), "done"]));
    terminal.shows(ASKED).types("y\ny\n").shows("touch b").shows(ASKED).types("l\n").exits(4);
    assert!(project.path("a").exists() && !project.path("b").exists());
}

#[test]
fn a_person_at_the_terminal_advises_an_agent_and_raises_its_budget() {
    let project = agent(
        ":output int (:harness :budget (:calls 1) (:correct :max-retries 0 :on-failure ask-human))",
    );
    let script = json!([{"match": "in digits", "text": "7"}, forever(json!({"text": "seven"}))]);
    let mut terminal = Terminal::play(&project, script);
    terminal.shows("Let it go on?").types("a\n").shows("Advice:").types("in digits\n");
    terminal.shows("A new limit in calls").types("plenty\n");
    terminal.shows("A new limit in calls").types("2\n");
    assert_eq!(terminal.exits(0), "7\n");
}

#[test]
fn text_streams_as_it_arrives_and_ctrl_c_leaves_a_run_that_resumes() {
    let begun = Response::events([openai::delta(json!({"content": "Once upon"}))]).stalled();
    let server = Server::start([begun, openai::text("Once upon a time")]);
    let project = agent(r#"(:model :provider "openai")"#);
    let run = ["run", "agent.al", "--base-url", &server.url(), "--run-id", "r"];
    let mut terminal = Terminal::start(&project, &run);
    assert_eq!(terminal.shows("Once upon").interrupt().shows("alc resume r").exits(130), "");
    assert_eq!(project.alc(&["resume", "r"]).exits(0).stdout, "Once upon a time\n");
}

#[test]
fn an_answer_with_no_id_shows_a_later_question_and_asks() {
    let project = guarded();
    project.play(json!([bash("touch a"), bash("touch b"), "done"]), &[]).exits(4);
    project.alc(&["approve", "r"]).exits(4);
    for (typed, exit) in [("n\n", 4), ("y\n", 0)] {
        let mut terminal = Terminal::start(&project, &["approve", "r"]);
        terminal.shows("touch b").shows("Approve this?").types(typed).exits(exit);
        assert_eq!(project.path("b").exists(), exit == 0);
    }
}
