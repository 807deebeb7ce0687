//! Durable runs of one turn, through the gateway, as fast as it takes them.

use std::time::{Duration, Instant};

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use crate::Report;
use crate::serving::server::Gateway;
use crate::support::Project;
use crate::support::postgres_server::Schema;

pub(crate) const BENCHES: &[crate::Bench] =
    &[("throughput-sqlite", on_sqlite), ("throughput-postgres", on_postgres)];

const SPAN: Duration = Duration::from_secs(if cfg!(debug_assertions) { 2 } else { 10 });
const CLIENTS: [usize; 3] = [1, 16, 256];

/// One request after another on one connection. It shares the cores with the server, so it does
/// as little as it can. Gives how many runs succeeded.
async fn client(address: String, until: Instant) -> u64 {
    let body = r#"{"inputs": "Where is my order of the 3rd?"}"#;
    let request = format!(
        "POST /v1/agents/main/run HTTP/1.1\r\nhost: localhost\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    );
    let (mut stream, mut runs) = (BufReader::new(TcpStream::connect(address).await.unwrap()), 0);
    while Instant::now() < until {
        stream.write_all(request.as_bytes()).await.unwrap();
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            assert_ne!(stream.read_line(&mut head).await.unwrap(), 0, "{head}");
        }
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
        let mut reply = vec![0; length.unwrap().parse().unwrap()];
        stream.read_exact(&mut reply).await.unwrap();
        let reply = String::from_utf8(reply).unwrap();
        assert!(reply.contains(r#""status":"success""#), "{head}{reply}");
        runs += 1;
    }
    runs
}

/// `least` is for the most clients, if there is a target.
fn measure(report: &mut Report, store: &str, least: Option<f64>) {
    crate::serving::allow_many_files();
    let project = Project::new("(define-agent main :input string)");
    let gateway = Gateway::start(&project, &["--store", store, "--model", "mock"]);
    let (address, mut all) = (&gateway.url["http://".len()..], 0);
    for clients in CLIENTS {
        let began = Instant::now();
        let runs: u64 = alc_engine::block_on(async {
            let clients = (0..clients).map(|_| client(address.to_owned(), began + SPAN));
            tokio::task::JoinSet::from_iter(clients).join_all().await.into_iter().sum()
        });
        let rate = runs as f64 / began.elapsed().as_secs_f64();
        let (what, measured) =
            (format!("runs a second, {clients} at a time"), format!("{rate:.0}"));
        match least.filter(|_| CLIENTS.last() == Some(&clients)) {
            Some(least) => report.target(&what, measured, &least.to_string(), rate >= least),
            None => report.figure(&what, measured),
        }
        all += runs;
    }
    drop(gateway);
    let sums = ["runs", "--store", store, "--status", "success", "--group-by", "agent", "--json"];
    let stored = project.alc(&sums).exits(0).json()[0]["runs"].take();
    report.target(
        "of those, in the store after `kill -9`",
        &stored,
        &all.to_string(),
        stored == all,
    );
}

fn on_sqlite(report: &mut Report) {
    measure(report, ".alc", Some(2000.0));
}

/// The server shares the cores too, and the connections have TLS.
fn on_postgres(report: &mut Report) {
    measure(report, &Schema::fresh().url(), None);
}
