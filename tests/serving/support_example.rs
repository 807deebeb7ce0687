//! `examples/support`, started as its README says, in Chromium.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use super::browser::Browser;
use crate::support::postgres_server::PostgresServer;
use crate::support::{Project, repository};

struct Service {
    process: Child,
    chat: String,
    console: String,
}

impl Service {
    fn start(project: &Project, database_url: Option<&str>) -> Service {
        let example = repository().join("examples/support");
        let code = ["service.py", "shop.py", "website.py", "support.al", "script.json"];
        for file in code.into_iter().chain(["page/index.html", "page/chat.js", "page/chat.css"]) {
            project.write(file, std::fs::read(example.join(file)).unwrap());
        }
        let mut python = crate::users::python();
        for (name, _) in project.command(&[]).get_envs() {
            python.env_remove(name);
        }
        python.env_remove("DATABASE_URL").envs(database_url.map(|url| ("DATABASE_URL", url)));
        python.env("PYTHONPATH", repository().join("crates/alc-python/src"));
        python.env("ALC_BINARY", env!("CARGO_BIN_EXE_alc")).current_dir(project.path(""));
        let python = python.args(["service.py", "--port", "0"]).stdout(Stdio::piped());
        let mut process = python.spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let mut link = || lines.next().unwrap().unwrap().rsplit(' ').next().unwrap().to_owned();
        Service { chat: link(), console: link(), process }
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn complain(browser: &Browser) {
    browser.fill("message", "The <b>kettle</b> leaks.");
    browser.click("Send");
}

fn a_refund_takes_its_customer_and_the_staff(project: &Project, database_url: Option<&str>) {
    let service = Service::start(project, database_url);
    let browser = Browser::open(&service.chat, 800, 700);
    browser.sees("nav [aria-current]", "Ann");
    complain(&browser);
    browser.sees("main", "Your orders: A-1 (kettle), A-2 (tea towel)");
    browser.sees("main", "Refund 89.90 euros for order A-1?");
    browser.click("Yes");
    browser.sees("main", "A colleague will look at this.");

    browser.go(&format!("{}/?as=bob", service.chat));
    browser.sees("nav [aria-current]", "Bob");
    complain(&browser);
    browser.sees("main", "Anything else?");
    let of_bob = browser.text("main");
    assert!(
        of_bob.contains("refund did not go through.") && !of_bob.contains("tea towel"),
        "{of_bob}"
    );

    let (gateway, token) = service.console.split_once("/#token=").unwrap();
    let staff = format!("Bearer {token}");
    let ask = |method, path: &str, body: &str| {
        let (url, headers) = (format!("{gateway}{path}"), [("authorization", &*staff)]);
        super::server::send(method, &url, &headers, body.as_bytes()).whole().is(200)
    };
    let run = super::server::path_of(&ask("GET", "/v1/runs?status=human_required", "")["runs"][0]);
    browser.go(&service.chat);
    browser.sees("main", "A colleague will look at this.");
    let question = ask("GET", &run, "")["pending"][0]["id"].take();
    ask("POST", &format!("{run}/approve"), &format!(r#"{{"id": {question}}}"#));
    browser.sees("main", "refund is done.");
    browser.sees("main", "The <b>kettle</b> leaks.");
    browser.sees("main", "Anything else?");
    assert_eq!(browser.complaints(), [""; 0]);
}

#[test]
fn the_support_example_runs_on_sqlite() {
    let project = Project::new("");
    a_refund_takes_its_customer_and_the_staff(&project, None);
    assert_eq!(project.alc(&["runs", "--json"]).json().as_array().unwrap().len(), 2);
}

#[test]
fn the_support_example_runs_on_postgres() {
    let (project, postgres) = (Project::new(""), PostgresServer::start());
    a_refund_takes_its_customer_and_the_staff(&project, Some(&postgres.url()));
    let runs = project.alc(&["runs", "--json", "--store", &postgres.url()]).json();
    assert_eq!(runs.as_array().unwrap().len(), 2);
    assert!(!project.path("shop.db").exists());
}
