//! Arize Phoenix, a real OTLP receiver, in a process of its own.

use std::net::TcpListener;
use std::time::{Duration, Instant};

use super::*;
use crate::serving::server::send;

/// It is a large Python program, which first has to set up its database.
const START_UP: Duration = Duration::from_secs(300);

pub(super) struct Phoenix {
    pub(super) url: String,
    process: Child,
    home: Project,
}

impl Phoenix {
    pub(super) fn start() -> Phoenix {
        let home = Project::new("");
        // Its gRPC port, which no test uses, cannot be closed or kept to loopback.
        let free = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [port, grpc_port] = free.map(|free| free.local_addr().unwrap().port().to_string());
        let log = std::fs::File::create(home.path("log")).unwrap();
        let process = Command::new(installed("ALC_TEST_PHOENIX"))
            .args(["serve", "--host", "127.0.0.1", "--port", &port, "--grpc-port", &grpc_port])
            .arg("--no-ui")
            .env("PHOENIX_WORKING_DIR", home.path("data"))
            .env("PHOENIX_ALLOW_EXTERNAL_RESOURCES", "false")
            .env("PHOENIX_TELEMETRY_ENABLED", "false")
            .env("PHOENIX_DISABLE_AGENT_ASSISTANT", "true")
            .stdout(log.try_clone().unwrap())
            .stderr(log)
            .spawn()
            .unwrap();
        let (address, began) = (format!("127.0.0.1:{port}"), Instant::now());
        let mut phoenix = Phoenix { url: format!("http://{address}"), process, home };
        while std::net::TcpStream::connect(&address).is_err() {
            let is_alive = phoenix.process.try_wait().unwrap().is_none();
            assert!(is_alive && began.elapsed() < START_UP, "{}", phoenix.home.read("log"));
            std::thread::sleep(Duration::from_millis(100));
        }
        phoenix
    }

    /// The variables that send a process's spans to one of Phoenix's projects.
    pub(super) fn env(&self, project: &str) -> [(&str, String); 2] {
        [
            ("OTEL_EXPORTER_OTLP_ENDPOINT", self.url.clone()),
            ("OTEL_RESOURCE_ATTRIBUTES", format!("openinference.project.name={project}")),
        ]
    }

    /// The project's spans, once it has as many as that.
    pub(super) fn spans(&self, project: &str, count: usize) -> Vec<Value> {
        let url = format!("{}/v1/projects/{project}/spans", self.url);
        eventually(&format!("{project} had {count} spans"), || {
            let page: Value =
                serde_json::from_str(&send("GET", &url, &[], b"").whole().text).ok()?;
            page["data"].as_array().filter(|spans| spans.len() >= count).cloned()
        })
    }
}

impl Drop for Phoenix {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
