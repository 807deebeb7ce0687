//! The protocol's own reference servers, which we did not write.

use std::io;
use std::net::{Shutdown, TcpListener};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::thread;

use super::*;

pub(super) fn program(name: &str) -> PathBuf {
    let folder = std::env::var_os("ALC_TEST_MCP_BIN")
        .expect("ALC_TEST_MCP_BIN is not set: use `cargo xtask test`, which installs the servers");
    PathBuf::from(folder).join(format!("mcp-server-{name}"))
}

pub(super) fn over_stdio(name: &str, keys: &str) -> String {
    format!("(import-mcp {} {keys})", Value::from(format!("stdio://{}", program(name).display())))
}

/// The "everything" server, speaking HTTP. Given a number for a port, it would listen on every
/// interface; given a path, it listens on that socket.
struct Everything {
    process: Child,
    folder: tempfile::TempDir,
}

impl Everything {
    fn start() -> Everything {
        let folder = tempfile::tempdir().unwrap();
        let mut command = Command::new(program("everything"));
        command.arg("streamableHttp").env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        command.env("PORT", folder.path().join("socket")).stderr(Stdio::null());
        command.stdout(std::fs::File::create(folder.path().join("log")).unwrap());
        let server = Everything { process: command.spawn().unwrap(), folder };
        wait_until(|| UnixStream::connect(server.socket()).is_ok());
        server
    }

    fn socket(&self) -> PathBuf {
        self.folder.path().join("socket")
    }

    /// A loopback port whose bytes go to the socket.
    fn port(&self) -> u16 {
        let (listener, socket) = (TcpListener::bind("127.0.0.1:0").unwrap(), self.socket());
        let port = listener.local_addr().unwrap().port();
        thread::spawn(move || -> io::Result<()> {
            loop {
                let (client, server) = (listener.accept()?.0, UnixStream::connect(&socket)?);
                let (mut from_client, mut to_server) = (client.try_clone()?, server.try_clone()?);
                thread::spawn(move || io::copy(&mut from_client, &mut to_server));
                thread::spawn(move || {
                    io::copy(&mut &server, &mut &client).ok();
                    client.shutdown(Shutdown::Both)
                });
            }
        });
        port
    }
}

impl Drop for Everything {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

fn uses_everything(import: &str) {
    let calls = [
        ("echo", r#"{"message":"你好\nworld"}"#),
        ("get-sum", r#"{"a":2,"b":40}"#),
        ("get-sum", r#"{"a":2}"#),
        ("get-tiny-image", "{}"),
        ("get-resource-links", r#"{"count":1}"#),
        ("trigger-long-running-operation", r#"{"duration":0.1,"steps":2}"#),
    ];
    let replies = calls.iter().enumerate().map(|(n, c)| openai::call(&format!("c{n}"), c.0, c.1));
    let model = Server::start(replies.chain([openai::text("done")]));
    assert_eq!(run_on(&trusting(import), &model).exits(0).stdout, "done\n");

    let requests: Vec<Value> = model.requests().iter().map(|request| request.json()).collect();
    assert!(requests.iter().all(|request| request["tools"] == requests[0]["tools"]));
    let messages = requests[calls.len()]["messages"].as_array().unwrap();
    let results = messages.iter().filter(|message| message["role"] == "tool");
    let results: Vec<&str> = results.map(|result| result["content"].as_str().unwrap()).collect();
    assert_eq!(results[..2], ["Echo: 你好\nworld", "The sum of 2 and 40 is 42."]);
    assert_holds(results[2], &["ERR_VALUE_TYPE", "\"b\" is a required property"]);
    assert_holds(results[3], &["Here's the image you requested"]);
    assert_holds(&json!(messages).to_string(), &["data:image/png;base64,iVBOR"]);
    assert_holds(results[4], &["](demo://resource/"]);
    assert_holds(results[5], &["completed"]);
}

#[test]
fn an_agent_uses_the_everything_server_over_stdio() {
    uses_everything(&over_stdio("everything", ""));
}

#[test]
fn an_agent_uses_the_everything_server_over_http_and_a_unix_socket() {
    let server = Everything::start();
    uses_everything(&format!(r#"(import-mcp "http://127.0.0.1:{}/mcp")"#, server.port()));
    let socket = server.socket().display().to_string().replace('/', "%2F");
    uses_everything(&format!(r#"(import-mcp "http+unix://{socket}/mcp")"#));
    let log = || std::fs::read_to_string(server.folder.path().join("log")).unwrap();
    wait_until(|| log().matches("session termination request").count() == 2);
}

#[test]
fn an_agent_reads_and_with_approval_writes_through_the_filesystem_server() {
    let keys = r#":args ("notes") :only (read_text_file write_file) :read-only (read_text_file)"#;
    let project = Project::new(&format!(
        "(define-agent a (:tools {}) (:harness (:constrain :require-human-approval (write_file))))",
        over_stdio("filesystem", keys)
    ));
    project.write("notes/plan.txt", "ship on Friday");
    let calls = script(&[
        ("read_text_file", json!({"path": project.path("notes/plan.txt")})),
        ("read_text_file", json!({"path": project.path("notes/absent.txt")})),
        ("write_file", json!({"path": project.path("notes/done.txt"), "content": "shipped"})),
    ]);
    project.play(calls, &["go"]).exits(4);
    assert!(!project.path("notes/done.txt").exists());

    let seen = observations(&project.alc(&["approve", "r", "--json"]).exits(0).json());
    assert_eq!(seen[0], "ship on Friday");
    assert_holds(&seen[1], &["ENOENT"]);
    assert_eq!(project.read("notes/done.txt"), "shipped");
    std::fs::remove_dir_all(project.path("notes")).unwrap();
    project.alc(&["replay", "r"]).exits(0);
}
