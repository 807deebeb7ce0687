//! `examples/refund`, as its README tells it.

#[path = "../../examples/refund/shop.rs"]
#[expect(dead_code, reason = "the test serves the shop without its `main`")]
mod shop;

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use serde_json::{Value, json};

use super::till::alc;
use crate::support::Project;

#[test]
fn the_refund_example_waits_pays_once_and_rolls_back() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || shop::Shop::default().serve(&listener));
    let refunded = |order: u32| {
        let (mut stream, mut reply) = (TcpStream::connect(address).unwrap(), String::new());
        write!(stream, "GET /orders/{order} HTTP/1.1\r\n\r\n").unwrap();
        stream.read_to_string(&mut reply).unwrap();
        serde_json::from_str::<Value>(reply.lines().last().unwrap()).unwrap()["refunded"].take()
    };
    let project = Project::new(include_str!("../../examples/refund/agent.al"));
    project.write("script.json", include_str!("../../examples/refund/script.json"));
    let deps = json!({"shop": format!("http://{address}")}).to_string();
    let refund = |id, message| {
        let flags = ["--script", "script.json", "--deps", &deps, "--run-id", id];
        project.alc(&[&["run", "agent.al", message], &flags[..]].concat())
    };
    alc(&project, "check --deny-warnings agent.al").exits(0);
    alc(&project, "test agent.al").exits(0);

    refund("small", "The mug of order 1 is cracked.").exits(0);
    assert_eq!(refunded(1), 900);

    refund("big", "The espresso machine of order 2 leaks.").exits(4);
    assert_eq!(refunded(2), 0);
    alc(&project, "approve big").exits(0);
    alc(&project, "approve big").exits(1);
    assert_eq!(refunded(2), 24_000);
    alc(&project, "rollback big").exits(0);
    assert_eq!([refunded(1), refunded(2)], [900, 0]);

    refund("silent", "The kettle of order 3 is dented.").exits(4);
    alc(&project, "resume silent").exits(4);
    alc(&project, r#"approve silent --happened --result {"receipt":3}"#).exits(0);
    assert_eq!(refunded(3), 3500);
    alc(&project, "rollback silent").exits(0);
    assert_eq!(refunded(3), 0);
}
