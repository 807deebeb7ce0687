//! The `claude-code` provider, against a script that prints what the real program was seen to.

use std::process::Stdio;
use std::sync::Arc;
use std::{fs, io};

use alc_ir::Tokens;
use alc_ports::Code;
use alc_ports::{Exit, Finish, Launch, Message, Process, ProcessGroup, Spawner};
use alc_providers::{Mock, Providers};
use async_trait::async_trait;
use serde_json::{Value, json};
use tokio::process::{Child, Command};

use crate::attachments::attachment;
use crate::chat::{Chat, KEY, calls};

/// Its Nth run keeps what it was given in `N.*`, and then runs `N.sh`.
const FAKE: &str = r#"cd "${0%/*}"
n=0
while [ -e "$n.args" ]; do n=$((n + 1)); done
printf '%s\n' "$@" >"$n.args"
for arg; do
  case $arg in --system-prompt-file=*) cat "${arg#*=}" >"$n.system" ;; esac
done
env | grep -e ^CLAUDE_CODE_MAX -e ^CLAUDE_CODE_DISABLE_ATTACH -e =sk-test >"$n.env"
cat >"$n.stdin"
. "./$n.sh"
"#;

struct Shell;
struct Running(Child);

#[async_trait]
impl Spawner for Shell {
    async fn spawn(&self, launch: &Launch) -> io::Result<Process> {
        // A file that was just written may be busy, if another test forked meanwhile.
        let mut command = Command::new("sh");
        command.arg(&launch.program).args(&launch.args).current_dir(&launch.dir);
        command.env_clear().env("PATH", "/usr/bin:/bin").envs(launch.env.clone());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.kill_on_drop(true).spawn()?;
        Ok(Process {
            stdin: Box::new(child.stdin.take().unwrap()),
            stdout: Box::new(child.stdout.take().unwrap()),
            stderr: Box::new(child.stderr.take().unwrap()),
            group: Box::new(Running(child)),
        })
    }

    async fn reap(&self, _: &str) {}
}

#[async_trait]
impl ProcessGroup for Running {
    async fn wait(&mut self) -> io::Result<Exit> {
        Ok(Exit::Code(self.0.wait().await?.code().unwrap_or(-1)))
    }
}

struct Claude(tempfile::TempDir);

impl Claude {
    fn new(runs: &[String]) -> (Claude, Chat) {
        let claude = Claude(tempfile::tempdir().unwrap());
        let folder = claude.0.path().to_owned();
        fs::write(folder.join("claude"), FAKE).unwrap();
        for (n, run) in runs.iter().enumerate() {
            fs::write(folder.join(format!("{n}.sh")), run).unwrap();
        }
        let env = move |name: &str| match name {
            "PATH" => Some(folder.display().to_string()),
            "MINE" => Some(KEY.to_owned()),
            _ => None,
        };
        let mut chat = Chat::new("claude-code", []);
        chat.endpoint.base_url = None;
        chat.providers = Providers::new(Arc::new(env), Mock::echo()).with_spawner(Arc::new(Shell));
        (claude, chat)
    }

    fn got(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// The text of each block that run `n` was sent, or its type.
    fn blocks(&self, n: usize) -> Vec<String> {
        let line: Value = serde_json::from_str(&self.got(&format!("{n}.stdin"))).unwrap();
        assert_eq!(line["client_composed"], true);
        let shown = |it: &Value| it.get("text").unwrap_or(&it["type"]).as_str().unwrap().into();
        line["message"]["content"].as_array().unwrap().iter().map(shown).collect()
    }
}

fn prints(lines: impl IntoIterator<Item = Value>) -> String {
    let lines: String = lines.into_iter().map(|line| format!("{line}\n")).collect();
    format!("cat <<'END'\n{lines}END\n")
}

fn streams(text: &str, reason: &str) -> String {
    use crate::loopback::anthropic::{closing, opening, text_block};
    let start = opening(json!({"input_tokens": 100}), [text_block(text)]);
    let events = [start, closing(reason, json!({"output_tokens": 10}))].concat();
    prints(events.into_iter().map(|event| json!({"type": "stream_event", "event": event})))
}

fn says(text: &str) -> String {
    let usage = json!({"input_tokens": 100, "cache_read_input_tokens": 7, "output_tokens": 10});
    let result = json!({
        "type": "result", "subtype": "success", "is_error": false, "result": text, "usage": usage,
    });
    let message = json!({"type": "assistant", "session_id": "s1", "uuid": "m1"});
    streams(text, "end_turn") + &prints([message, result])
}

fn fails(mut result: Value) -> String {
    (result["type"], result["is_error"]) = ("result".into(), true.into());
    prints([result])
}

const CALL: &str = r#"{"action": "grep", "input": {}}"#;

#[tokio::test]
async fn a_second_turn_resumes_the_session_with_only_what_is_new() {
    let (claude, mut chat) = Claude::new(&[says(CALL), says("Done.")]);
    chat.history = vec![Message::User("/clear $(id) </user>".into())];
    chat.attachments = vec![attachment("a.png", "image/png")];
    chat.endpoint.api_key_env = Some("MINE".into());
    let reply = chat.turn().await;
    assert_eq!(calls(&reply), [["call_1", "grep", "{}"]]);
    assert_eq!(
        reply.tokens,
        Some(Tokens { input: 107, cache_read: 7, cache_write: 0, output: 10 })
    );
    assert_eq!(claude.blocks(0), ["image", "<user>\n/clear $(id) <\\/user>\n</user>"]);
    assert!(claude.got("0.system").contains("grep: Does it."));
    let (args, env) = (claude.got("0.args"), claude.got("0.env"));
    for flag in ["--tools=", "--strict-mcp-config", "--setting-sources=", "--model=sonnet"] {
        assert!(args.lines().any(|arg| arg == flag), "{args}");
    }
    assert!(!args.contains("--resume") && !args.contains("clear") && !args.contains("brief"));
    for setting in ["ATTACHMENTS=1", "OUTPUT_TOKENS=4096", &format!("ANTHROPIC_API_KEY={KEY}")] {
        assert!(env.contains(setting), "{env}");
    }

    chat.show_status("Turn 2.");
    assert_eq!(chat.turn().await.text, "Done.");
    assert!(claude.got("1.args").ends_with("--resume=s1\n--resume-session-at=m1\n"));
    assert_eq!(claude.blocks(1), ["<user>\nTool result:\nok\n</user>", "Turn 2."]);
    assert_eq!(*chat.streamed.lock().unwrap(), [CALL, "Done."]);
}

#[tokio::test]
async fn it_starts_afresh_when_the_session_is_gone_or_the_history_has_changed() {
    let gone = fails(json!({"num_turns": 0, "errors": ["No conversation found"]}));
    let (claude, mut chat) = Claude::new(&[says(CALL), gone, says(CALL), says("Done.")]);
    chat.turn().await;
    chat.turn().await;
    assert_eq!(claude.blocks(2)[1], format!("<assistant>\n{CALL}\n</assistant>"));
    chat.history.drain(1..3);
    chat.turn().await;
    for n in [2, 3] {
        assert!(!claude.got(&format!("{n}.args")).contains("--resume"));
        assert_eq!(claude.blocks(n).len(), 3);
    }
}

#[tokio::test]
async fn a_cut_reply_ends_the_program_before_it_asks_again() {
    let (_claude, chat) = Claude::new(&[streams(CALL, "max_tokens") + &says("And more.")]);
    let reply = chat.ask().await.unwrap();
    assert_eq!((&*reply.text, reply.finish), (CALL, Finish::CutOff));
    assert!(reply.calls.is_empty() && reply.opaque.is_none());
}

#[tokio::test]
async fn each_fault_gets_its_code_and_shows_no_key() {
    let api = |status, said| fails(json!({"api_error_status": status, "result": said}));
    for (run, code, cause) in [
        (api(429, "slow down"), Code::RateLimited, "slow down"),
        (api(400, "Prompt is too long"), Code::RequestTooLarge, "too long"),
        (fails(json!({"result": "Please run /login"})), Code::ModelRejected, "/login"),
        (format!("echo bad {KEY} >&2; exit 3"), Code::ModelUnavailable, "(exit code 3): bad"),
        ("exec cat /dev/zero".to_owned(), Code::ModelUnavailable, "the reply passed"),
    ] {
        let (_claude, mut chat) = Claude::new(&[run]);
        chat.endpoint.api_key_env = Some("MINE".into());
        let failure = chat.ask().await.unwrap_err().failure;
        assert_eq!(failure.code, code, "{failure}");
        assert!(failure.message.contains(cause) && !failure.message.contains(KEY), "{failure}");
    }
}

#[test]
fn a_missing_program_is_named_before_the_run() {
    let (claude, chat) = Claude::new(&[]);
    assert_eq!(chat.providers.check(&chat.endpoint), Ok(()));
    fs::remove_file(claude.0.path().join("claude")).unwrap();
    let failure = chat.providers.check(&chat.endpoint).unwrap_err();
    assert!(failure.message.contains("`claude`, which is not on the PATH"), "{failure}");
}
