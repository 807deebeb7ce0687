use std::sync::Mutex;

use alc_ir::HttpBody;
use alc_ports::Code;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpSocket};

use super::*;
use alc_net::is_public;

const HANG: &str = "hang";

pub(super) struct Server {
    pub(super) url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Server {
    /// Gives each reply on a connection of its own.
    pub(super) async fn new(replies: &[&str]) -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let server = Server {
            url: format!("http://{}", listener.local_addr().unwrap()),
            requests: Arc::default(),
        };
        let replies: Vec<String> = replies.iter().map(|&reply| reply.to_owned()).collect();
        let requests = server.requests.clone();
        tokio::spawn(async move {
            for reply in replies {
                let (mut stream, mut request) = (listener.accept().await.unwrap().0, String::new());
                while !request.ends_with(if request.contains("content-length") {
                    "}"
                } else {
                    "\r\n\r\n"
                }) {
                    request.push(stream.read_u8().await.unwrap().into());
                }
                requests.lock().unwrap().push(request);
                if reply == HANG {
                    std::future::pending::<()>().await;
                }
                stream.write_all(reply.as_bytes()).await.ok();
            }
        });
        server
    }

    fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

fn reply(head: &str, body: &str) -> String {
    format!("HTTP/1.1 {head}\r\ncontent-length: {}\r\n\r\n{body}", body.len())
}

fn post(url: &str) -> Tool {
    let headers = [("Authorization", "Bearer «secret»"), ("X-Key", "«key»«h»")];
    let headers = headers.map(|(name, value)| (name.to_owned(), template(value))).into();
    tool(
        ToolBody::Http(HttpBody {
            method: "POST".to_owned(),
            url: template(url),
            headers,
            ..HttpBody::default()
        }),
        Type::Any,
    )
}

#[tokio::test]
async fn values_are_encoded_for_their_place() {
    let server = Server::new(&[&reply("200 OK", &json!({"echo": SECRET}).to_string())]).await;
    let mut bench = Bench::new();
    bench.deps = value(json!({"base": server.url, "team": "a b"}));
    bench.body = Some(value(json!({"n": 1})));
    let tool = post("«base»/«team»/«a»?q=«a»");
    let result = bench.call(&tool, json!({"a": "../x?y=1&z#", "h": ""})).await.unwrap();
    assert_eq!(result, value(json!({"echo": "[secret.PASS]"})));
    for part in [
        "POST /a%20b/..%2Fx%3Fy%3D1%26z%23?q=..%2Fx%3Fy%3D1%26z%23 ",
        SECRET,
        &bench.key,
        "application/json",
        r#"{"n":1}"#,
    ] {
        assert_has(&server.requests()[0], part);
    }
    for args in [
        json!({"a": ".."}),
        json!({"a": "."}),
        json!({"a": ""}),
        json!({"a": "a", "h": "\r\nX: y"}),
    ] {
        assert_eq!(bench.screen(&tool, args).unwrap_err().code, Code::Refused);
    }
    for (url, a) in [
        ("«a»/x", "http://b.test"),
        ("http://a.test«a»", ".b.test"),
        ("http://«a».test", "b.test/"),
    ] {
        assert_eq!(bench.screen(&post(url), json!({"a": a})).unwrap_err().code, Code::Refused);
    }
}

#[tokio::test]
async fn only_a_request_that_never_left_or_was_answered_is_known_to_have_failed() {
    let bench = Bench::new();
    let half = "HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\nhalf";
    let server = Server::new(&[&reply("503 Busy", SECRET), "", half, HANG]).await;
    let tool = post(&format!("{}/?k=«secret»", server.url));
    let trusting = Tool { nothing_happened: [503].into(), ..tool.clone() };
    assert_has(
        known(bench.call(&trusting, json!({})).await),
        "503 Service Unavailable: [secret.PASS]",
    );
    assert_no_part_of_the_secret(unknown(bench.call(&tool, json!({})).await));
    assert_eq!(unknown(bench.call(&tool, json!({})).await).code, Code::ToolFailed);
    assert_eq!(server.requests().len(), 3);
    let hasty = Tool { timeout_millis: Some(200), ..tool };
    assert_eq!(unknown(bench.call(&hasty, json!({})).await).code, Code::ToolTimeout);

    let deaf = TcpSocket::new_v4().unwrap();
    deaf.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let tool = post(&format!("http://{}", deaf.local_addr().unwrap()));
    assert_has(known(bench.call(&tool, json!({})).await), "connect");
}

#[tokio::test]
async fn a_redirect_is_followed_only_within_the_origin() {
    let other = Server::new(&[&reply("200 OK", "")]).await;
    let away = reply(&format!("307 Moved\r\nlocation: {}", other.url), "");
    let server =
        Server::new(&[&away, &reply("303 See\r\nlocation: /done", ""), &reply("200 OK", "7")])
            .await;
    let (bench, tool) = (Bench::new(), post(&server.url));
    assert_has(known(bench.call(&tool, json!({})).await), "not followed");
    assert!(other.requests().is_empty());
    assert_eq!(bench.call(&tool, json!({})).await.unwrap(), Value::Int(7));
    assert_has(&server.requests()[2], "GET /done");
}

#[tokio::test]
async fn http_get_reaches_loopback_only_when_the_operator_allows_it() {
    let page = reply("200 OK", &"x".repeat(99_999));
    let to_file = reply("302 Found\r\nlocation: file:///absent", "");
    let server = Server::new(&[&reply("301 Moved\r\nlocation: /b", ""), &page, &to_file]).await;
    let mut bench = Bench::new();
    for host in ["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"] {
        let failure =
            bench.err("http-get", json!({"url": server.url.replace("127.0.0.1", host)})).await;
        assert_eq!(failure.code, Code::Refused);
        assert_has(failure, "ALC_HTTP_ALLOW_PRIVATE");
    }
    assert!(server.requests().is_empty());
    bench.config.env = Arc::new(|name| (name == "ALC_HTTP_ALLOW_PRIVATE").then(|| "1".to_owned()));
    let text = bench.ok("http-get", json!({"url": server.url})).await.to_text();
    assert!(text.len() <= bench.cap && text.contains("bytes cut here"));
    assert_has(bench.err("http-get", json!({"url": server.url})).await, "must start with http");
}

#[test]
fn only_public_addresses_are_public() {
    let private = "0.0.0.0 127.9.9.9 10.0.0.1 172.31.0.1 192.168.0.1 169.254.0.1 100.64.0.1 224.0.0.1 \
                   255.255.255.255 :: ::1 fe80::1 fd00::1 ff02::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1::";
    let public = "172.32.0.1 100.128.0.1 11.0.0.1 2a00::1 ::ffff:11.0.0.1 64:ff9b::b00:1";
    for (addresses, expected) in [(private, false), (public, true)] {
        for address in addresses.split_whitespace() {
            assert_eq!(is_public(address.parse().unwrap()), expected, "{address}");
        }
    }
}

#[tokio::test]
async fn a_page_is_decoded_by_its_declared_charset() {
    // These two bytes are `é` in UTF-8.
    let page = reply("200 OK\r\ncontent-type: text/html; Charset=\"ISO-8859-1\"", "é");
    let (server, mut bench) = (Server::new(&[&page]).await, Bench::new());
    bench.config.env = Arc::new(|name| (name == "ALC_HTTP_ALLOW_PRIVATE").then(|| "1".to_owned()));
    assert_eq!(bench.ok("http-get", json!({"url": server.url})).await, "Ã©".into());
}

#[tokio::test]
async fn a_date_may_be_bare_text_and_a_decimal_keeps_its_digits() {
    let text = alc_ir::Refined { name: None, base: Type::String, constraints: vec![] };
    for (output, body, json) in [
        (Type::Date, "2027-02-28\n", r#""2027-02-28""#),
        (Type::Date, r#""2027-02-28""#, r#""2027-02-28""#),
        (Type::Refined(text.into()), "12", r#""12""#),
        (Type::Decimal, "0.12345678901234567890120", "0.12345678901234567890120"),
        (Type::Map(Type::Int.into()), "", "{}"),
    ] {
        let server = Server::new(&[&reply("200 OK", body)]).await;
        let mut bench = Bench::new();
        bench.body = Some(Value::empty_record());
        let tool = Tool { output, ..post(&server.url) };
        assert_eq!(bench.call(&tool, json!({"h": ""})).await.unwrap().to_json(), json);
    }
}
