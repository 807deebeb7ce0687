//! The `e2b` back end, against a fake whose machine is a folder, with no isolation.

use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{ChildStdin, Stdio};
use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::fake_http::{Request, relay, respond, strings};
use super::*;

const KEY: &str = "e2b_test_key";

struct Service {
    url: String,
    folder: Project,
    requests: Mutex<Vec<Request>>,
    stdin: Mutex<Option<ChildStdin>>,
}

fn envelope(flags: u8, message: Value) -> Vec<u8> {
    let message = message.to_string();
    [&[flags][..], &(message.len() as u32).to_be_bytes(), message.as_bytes()].concat()
}

fn event(event: Value) -> Vec<u8> {
    envelope(0, json!({"event": event}))
}

fn data(is_stderr: bool, bytes: &[u8]) -> Vec<u8> {
    event(json!({"data": {if is_stderr { "stderr" } else { "stdout" }: STANDARD.encode(bytes)}}))
}

fn started(request: &Request) -> Value {
    assert_eq!(request.header("content-type"), "application/connect+json");
    assert_eq!(request.body[1..5], (request.body.len() as u32 - 5).to_be_bytes());
    serde_json::from_slice::<Value>(&request.body[5..]).unwrap()["process"].clone()
}

impl Service {
    fn start() -> Arc<Service> {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (url, folder) =
            (format!("http://{}", listener.local_addr().unwrap()), Project::new(""));
        let service =
            Arc::new(Service { url, folder, requests: Mutex::default(), stdin: Mutex::default() });
        let shared = Arc::downgrade(&service);
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let Some(service) = shared.upgrade() else { return };
                std::thread::spawn(move || service.serve(stream));
            }
        });
        service
    }

    fn serving(&self, mut command: Command) -> Command {
        command.envs(["E2B_API_URL", "E2B_SANDBOX_URL"].map(|name| (name, &self.url)));
        command.env("E2B_API_KEY", KEY);
        command
    }

    fn sent(&self, line: &str) -> Vec<Request> {
        self.requests.lock().unwrap().iter().filter(|it| it.line == line).cloned().collect()
    }

    fn serve(&self, stream: TcpStream) {
        let Some(request) = Request::read(&stream) else { return };
        self.requests.lock().unwrap().push(request.clone());
        let (name, wanted) = if request.line.contains("sandboxes") {
            ("x-api-key", KEY)
        } else {
            ("x-access-token", "t")
        };
        if request.header(name) != wanted {
            return respond(
                stream,
                401,
                json!({"code": 401, "message": "Invalid key"}).to_string(),
            );
        }
        let archive = self.folder.path("archive");
        match &*request.line {
            "GET /v2/sandboxes?limit=1" => respond(stream, 200, "[]"),
            // It is busy at first, as the real one may be.
            "POST /v2/sandboxes" if self.sent(&request.line).len() == 1 => {
                respond(stream, 503, "{}")
            }
            "POST /v2/sandboxes" => {
                std::fs::create_dir(self.folder.path("machine")).unwrap();
                respond(
                    stream,
                    201,
                    json!({"sandboxID": "s1", "envdAccessToken": "t"}).to_string(),
                );
            }
            "DELETE /sandboxes/s1" => {
                std::fs::remove_dir_all(self.folder.path("machine")).unwrap();
                respond(stream, 204, "");
            }
            "POST /files?path=/root/alc.tar&username=root" => {
                let boundary = request.header("content-type").split("boundary=").nth(1).unwrap();
                let part = request.body.strip_suffix(format!("\r\n--{boundary}--\r\n").as_bytes());
                let start = request.body.windows(4).position(|it| it == b"\r\n\r\n").unwrap() + 4;
                std::fs::write(archive, &part.unwrap()[start..]).unwrap();
                respond(stream, 200, "[]");
            }
            "GET /files?path=/root/alc.tar&username=root" => {
                respond(stream, 200, std::fs::read(archive).unwrap());
            }
            "POST /process.Process/Start" => self.run(stream, &started(&request)),
            "POST /process.Process/SendInput" => {
                let bytes = STANDARD.decode(request.json()["input"]["stdin"].as_str().unwrap());
                self.stdin.lock().unwrap().as_mut().unwrap().write_all(&bytes.unwrap()).ok();
                respond(stream, 200, "{}");
            }
            "POST /process.Process/CloseStdin" => {
                self.stdin.lock().unwrap().take();
                respond(stream, 200, "{}");
            }
            _ => respond(stream, 404, "{}"),
        }
    }

    fn run(&self, mut stream: TcpStream, process: &Value) {
        let (archive, args) = (self.folder.path("archive"), strings(&process["args"]));
        let mut command;
        if process["cmd"] == "tar" {
            command = Command::new("tar");
            let args =
                args.iter().map(|a| if *a == "/root/alc.tar" { &archive } else { Path::new(a) });
            command.args(args).stdin(Stdio::null());
        } else {
            let own = &args[args.iter().position(|arg| *arg == "--").unwrap() + 1..];
            command = Command::new(own[0]);
            command.args(&own[1..]).stdin(Stdio::piped());
        }
        command
            .current_dir(self.folder.path(&format!("machine{}", process["cwd"].as_str().unwrap())));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        *self.stdin.lock().unwrap() = child.stdin.take();
        let opening = [event(json!({"start": {"pid": 7}})), event(json!({"keepalive": {}}))];
        respond(&stream, 200, opening.concat());
        relay(&mut child, &stream, data);
        // A command asks for a fault by its exit code.
        let end = match child.wait().unwrap().code() {
            Some(0) => json!({"exited": true, "status": "exit status 0"}),
            Some(99) => return,
            Some(152) => json!({"exitCode": -1, "status": "signal: CPU time limit exceeded"}),
            code => json!({"exitCode": code, "exited": true}),
        };
        stream.write_all(&[event(json!({"end": end})), envelope(2, json!({}))].concat()).ok();
    }
}

#[test]
fn a_command_runs_on_a_machine_that_its_policy_shapes() {
    let (service, project) = (Service::start(), shell_in("(:backend e2b :policy strict)"));
    project.write("data/in.txt", "an input").write(".gitignore", ".env").write(".env", "PIN=1");
    let command =
        "cat - data/in.txt; touch made; test -e .env -o -e .alc || echo unseen >&2; exit 3";
    let seen: Value = told(&mut service.serving(typing(&project, &[command])))[0].parse().unwrap();
    assert_eq!(seen, json!({"exit_code": 3, "stdout": "an input", "stderr": "unseen\n"}));
    assert!(!project.path("made").exists());

    let created = service.sent("POST /v2/sandboxes")[0].json();
    assert_eq!(created["templateID"], "base");
    assert_eq!(created["allow_internet_access"], false);
    let process = started(&service.sent("POST /process.Process/Start")[1]);
    let line = format!("{} {}", process["cmd"], strings(&process["args"]).join(" "));
    let limits = "prlimit --cpu=30:31 --data=536870912 --nproc=128 -- bash";
    assert_holds(&line, &["setpriv", "--reuid=65534", "--no-new-privs", limits]);
    assert!(!process.to_string().contains(KEY));
    assert_eq!(service.sent("DELETE /sandboxes/s1").len(), 1);
}

#[test]
fn changes_come_back_but_not_to_the_source_or_the_journal() {
    let (service, project) = (Service::start(), shell_in("(:backend e2b)"));
    project.write("edit", "old").write("gone/file", "").write("same", "same");
    let source = project.read("agent.al");
    let changes =
        "printf new > edit; rm -r gone; mkdir -p a/b; printf é > 'a/b/c d'; chmod +x a/b/*
        ln -s edit link; echo > agent.al; mkdir .alc; touch .alc/planted";
    let seen = told(&mut service.serving(typing(&project, &[changes, "cat link; rm agent.al"])));
    assert_eq!(printed(&seen[1]).as_deref(), Some("new"));
    assert_eq!(["edit", "a/b/c d", "same"].map(|name| project.read(name)), ["new", "é", "same"]);
    assert_ne!(project.path("a/b/c d").metadata().unwrap().permissions().mode() & 0o100, 0);
    assert!(!project.path("gone").exists() && !project.path(".alc/planted").exists());
    assert_eq!(project.read("agent.al"), source);
}

#[test]
fn the_database_of_another_tool_neither_goes_there_nor_comes_back() {
    let project = Project::new(
        r#"(define-tool stock :output int :database "shop.db" :sql "SELECT n FROM stock")
           (define-agent main (:tools stock (import-builtin bash))
             (:harness (:constrain :sandbox (:backend e2b) :allow (bash))))"#,
    );
    let shop = rusqlite::Connection::open(project.path("shop.db")).unwrap();
    shop.execute_batch("PRAGMA journal_mode = wal; CREATE TABLE stock AS SELECT 7 AS n").unwrap();
    project.write("shop.txt", "");
    let command = json!({"command": "echo shop*; echo > shop.db; echo > shop.db-wal"});
    let calls = [json!({"tool": "bash", "args": command}), json!({"tool": "stock", "args": {}})];
    let seen = told(&mut Service::start().serving(calling(&project, calls)));
    assert_eq!((printed(&seen[0]).as_deref(), &*seen[1]), (Some("shop.txt"), "7"));
}

#[test]
fn a_change_is_never_written_through_a_link() {
    let (service, project, elsewhere) =
        (Service::start(), shell_in("(:backend e2b)"), Project::new(""));
    project.write(".gitignore", "door\nalias");
    std::os::unix::fs::symlink(elsewhere.path(""), project.path("door")).unwrap();
    std::os::unix::fs::symlink("agent.al", project.path("alias")).unwrap();
    let source = project.read("agent.al");
    told(&mut service.serving(typing(&project, &["mkdir door; touch door/planted; echo > alias"])));
    assert!(!elsewhere.path("planted").exists());
    assert_eq!(project.read("agent.al"), source);
}

#[test]
fn a_tool_reads_its_input_to_the_end() {
    let project = Project::new(
        r#"(define-tool size :input ((text string)) :output string :effect read :command ("wc" "-c"))
           (define-agent main (:tools size) (:harness (:constrain :sandbox (:backend e2b))))"#,
    );
    let (service, args) = (Service::start(), json!({"text": "x".repeat(100_000)}));
    let call = json!({"tool": "size", "args": args});
    assert_eq!(told(&mut service.serving(calling(&project, [call]))), ["100012"]);
}

#[test]
fn each_way_of_ending_is_told_and_leaves_no_machine() {
    let service = Service::start();
    let project = shell_in("(:backend e2b :policy strict :output-bytes 100)");
    let commands = ["exit 152", "exit 99", "seq 1000"];
    let seen = told(&mut service.serving(typing(&project, &commands)));
    for (told, part) in seen.iter().zip(["of CPU time", "the sandbox was lost", "of output"]) {
        assert_holds(told, &[part]);
    }
    assert_eq!(service.sent("DELETE /sandboxes/s1").len(), commands.len());
}

#[test]
fn a_missing_or_wrong_key_refuses_the_run() {
    let (service, project) = (Service::start(), shell_in("(:backend e2b)"));
    let run = || service.serving(typing(&project, &["true"]));
    assert_refused(&project, run().env_remove("E2B_API_KEY"), "`E2B_API_KEY` is not set");
    assert_refused(&project, run().env("E2B_API_KEY", "wrong"), "401: Invalid key");
    assert!(service.sent("POST /v2/sandboxes").is_empty());
}
