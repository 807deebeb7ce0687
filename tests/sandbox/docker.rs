//! The `docker` back end, against a fake daemon that runs each command with no isolation.

use std::io::Write;
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use super::fake_http::{Request, relay, respond, strings};
use super::*;

#[derive(Default)]
struct State {
    requests: Vec<Request>,
    attached: Option<UnixStream>,
    exit: Option<i32>,
}

struct Daemon {
    folder: Project,
    state: Arc<Mutex<State>>,
}

fn frame(is_stderr: bool, bytes: &[u8]) -> Vec<u8> {
    [&[1 + u8::from(is_stderr), 0, 0, 0], &(bytes.len() as u32).to_be_bytes(), bytes].concat()
}

fn last_container(state: &Mutex<State>) -> Value {
    state.lock().unwrap().requests.iter().rfind(|it| it.line.ends_with("/create")).unwrap().json()
}

fn run_container(state: &Mutex<State>) {
    let (container, stream) = (last_container(state), state.lock().unwrap().attached.take());
    let (stream, env) = (stream.unwrap(), strings(&container["Env"]));
    let mut child = Command::new(strings(&container["Entrypoint"])[0])
        .args(strings(&container["Cmd"]))
        .current_dir(container["WorkingDir"].as_str().unwrap())
        .env_clear()
        .env("PATH", "/usr/bin:/bin")
        .envs(env.iter().filter_map(|variable| variable.split_once('=')))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut input, mut stdin) = (stream.try_clone().unwrap(), child.stdin.take().unwrap());
    std::thread::spawn(move || {
        let mut buffer = [0; 4096];
        while let Ok(read @ 1..) = std::io::Read::read(&mut input, &mut buffer)
            && stdin.write_all(&buffer[..read]).is_ok()
        {}
    });
    relay(&mut child, &stream, frame);
    let exit = child.wait().unwrap().code();
    state.lock().unwrap().exit = exit;
    stream.shutdown(Shutdown::Both).ok();
}

fn serve(mut stream: UnixStream, state: &Mutex<State>, limits_processes: bool) {
    let Some(request) = Request::read(&stream) else { return };
    state.lock().unwrap().requests.push(request.clone());
    let exit = state.lock().unwrap().exit;
    let (status, body) = match &*request.line.replace("/v1.44", "") {
        "GET /info" => (200, json!({"MemoryLimit": true, "PidsLimit": limits_processes})),
        "GET /images/python:3.12-slim/json" | "GET /images/node:22/json" => (200, json!({})),
        "POST /containers/create" => (201, json!({"Id": "c1", "Warnings": []})),
        "POST /containers/c1/attach?stream=1&stdin=1&stdout=1&stderr=1" => {
            assert_eq!(request.header("upgrade"), "tcp");
            state.lock().unwrap().attached = stream.try_clone().ok();
            let head = "HTTP/1.1 101 UPGRADED\r\nConnection: Upgrade\r\nUpgrade: tcp\r\n\r\n";
            return stream.write_all(head.as_bytes()).unwrap();
        }
        "POST /containers/c1/start" => {
            respond(stream, 204, "");
            return run_container(state);
        }
        // A command asks for these faults by its exit code.
        "POST /containers/c1/wait" if exit == Some(99) => (500, json!({"message": "going down"})),
        "POST /containers/c1/wait" => (200, json!({"StatusCode": exit})),
        "GET /containers/c1/json" => (200, json!({"State": {"OOMKilled": exit == Some(137)}})),
        "DELETE /containers/c1?force=1&v=1" => return respond(stream, 204, ""),
        _ => (404, json!({"message": "No such thing"})),
    };
    respond(stream, status, body.to_string());
}

impl Daemon {
    fn start(limits_processes: bool) -> Daemon {
        let daemon = Daemon { folder: Project::new(""), state: Arc::default() };
        let listener = UnixListener::bind(daemon.folder.path("socket")).unwrap();
        let state = daemon.state.clone();
        std::thread::spawn(move || {
            for (stream, state) in listener.incoming().flatten().zip(std::iter::repeat(state)) {
                std::thread::spawn(move || serve(stream, &state, limits_processes));
            }
        });
        daemon
    }

    fn serving(&self, mut command: Command) -> Command {
        command.env("DOCKER_HOST", format!("unix://{}", self.folder.path("socket").display()));
        command
    }

    fn removals(&self) -> usize {
        let state = self.state.lock().unwrap();
        state.requests.iter().filter(|request| request.line.starts_with("DELETE")).count()
    }
}

#[test]
fn a_command_runs_in_a_container_that_its_policy_shapes() {
    let (daemon, project) = (Daemon::start(true), shell_in("(:backend docker :policy strict)"));
    let mut run =
        daemon.serving(typing(&project, &["cat; seq 5000 | tail -1; echo no >&2; exit 3"]));
    let seen: Value = told(run.env("DB_PIN", "4711"))[0].parse().unwrap();
    assert_eq!(seen, json!({"exit_code": 3, "stdout": "5000\n", "stderr": "no\n"}));
    assert_eq!(daemon.removals(), 1);

    let (container, root) =
        (last_container(&daemon.state), project.path("").canonicalize().unwrap());
    assert!(!container["Env"].to_string().contains("4711"));
    let expected = json!({
        "NetworkMode": "none", "ReadonlyRootfs": true, "CapDrop": ["ALL"], "PidsLimit": 129,
        "SecurityOpt": ["no-new-privileges"], "Memory": 512 << 20, "MemorySwap": 512 << 20,
        "Ulimits": [{"Name": "cpu", "Soft": 30, "Hard": 31}],
        "Mounts": [
            {"Type": "bind", "Source": root, "Target": root, "ReadOnly": true},
            {"Type": "tmpfs", "Target": root.join(".alc"), "ReadOnly": true},
        ],
    });
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(&container["HostConfig"][name], value, "{name}");
    }
}

#[test]
fn a_writable_workspace_has_its_source_mounted_read_only() {
    let project = shell_in("(:backend docker :policy permissive :image \"node:22\")");
    let daemon = Daemon::start(true);
    told(&mut daemon.serving(typing(&project, &["true"])));
    let (container, root) =
        (last_container(&daemon.state), project.path("").canonicalize().unwrap());
    assert_eq!(
        [&container["Image"], &container["HostConfig"]["NetworkMode"]],
        ["node:22", "bridge"]
    );
    let mounts = container["HostConfig"]["Mounts"].as_array().unwrap().iter();
    let mounts: Value = mounts.map(|mount| json!([mount["Target"], mount["ReadOnly"]])).collect();
    assert_eq!(
        mounts,
        json!([[root, false], [root.join(".alc"), true], [root.join("agent.al"), true]])
    );
}

#[test]
fn a_tool_reads_its_input_to_the_end() {
    let project = Project::new(
        r#"(define-tool size :input ((text string)) :output string :effect read :command ("wc" "-c"))
           (define-agent main (:tools size) (:harness (:constrain :sandbox (:backend docker))))"#,
    );
    let call = json!({"tool": "size", "args": {"text": "x".repeat(100_000)}});
    assert_eq!(told(&mut Daemon::start(true).serving(calling(&project, [call]))), ["100012"]);
}

#[test]
fn each_way_of_ending_is_told_and_leaves_no_container() {
    let (daemon, project) = (Daemon::start(true), shell_in("(:backend docker :output-bytes 100)"));
    let commands = ["exit 137", "exit 152", "exit 99", "seq 1000"];
    let seen = told(&mut daemon.serving(typing(&project, &commands)));
    for (told, part) in seen.iter().zip(["of memory", "of CPU time", "going down", "of output"]) {
        assert_holds(told, &[part]);
    }
    assert_eq!(daemon.removals(), commands.len());
}

#[test]
fn a_resume_removes_the_container_that_a_crash_left() {
    let (daemon, project) = (Daemon::start(true), shell_in("(:backend docker)"));
    let stay = "touch began; for i in $(seq 1200); do test -e began && sleep 0.1; done";
    let mut alc = daemon.serving(typing(&project, &[stay])).stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| project.path("began").exists());
    alc.kill().unwrap();
    alc.wait().unwrap();
    assert_eq!(daemon.removals(), 0);
    Output::of(&mut daemon.serving(project.command(&["resume", "r"])));
    assert_eq!(daemon.removals(), 1);
}

#[test]
fn a_daemon_that_cannot_serve_refuses_the_run() {
    let project = shell_in("(:backend docker)");
    let run = || typing(&project, &["touch made"]);
    assert_refused(&project, &mut run(), "cannot be reached");
    assert_refused(&project, run().env("DOCKER_HOST", "ssh://"), "must be `unix://PATH`");
    assert_refused(&project, &mut Daemon::start(false).serving(run()), "cannot limit processes");
    assert!(!project.path("made").exists());

    let (daemon, project) = (Daemon::start(true), shell_in("(:backend docker :image \"absent\")"));
    assert_refused(&project, &mut daemon.serving(typing(&project, &[])), "`docker pull absent`");
}
