//! The rules for proxies and addresses, against servers of the tests' own.

use std::sync::Arc;

use hyper_util::client::proxy::matcher::Matcher;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

use crate::connector::Route;
use crate::proxy::Proxies;
use crate::{Client, Method};

/// Its port, and the head of the one request that it answers.
async fn server(status: u16) -> (u16, JoinHandle<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    let serve = async move {
        let (mut stream, mut head) =
            (BufReader::new(listener.accept().await.unwrap().0), String::new());
        while stream.read_line(&mut head).await.unwrap() > 2 {}
        let reply = format!("HTTP/1.1 {status} Whatever\r\ncontent-length: 0\r\n\r\n");
        stream.write_all(reply.as_bytes()).await.unwrap();
        head
    };
    (port, tokio::spawn(serve))
}

fn behind(proxy_port: u16) -> Client {
    let matcher = Matcher::builder().all(format!("http://ann:pw@127.0.0.1:{proxy_port}")).build();
    Client::single_use(Route::Usual(Arc::new(Proxies(matcher))))
}

#[tokio::test]
async fn a_proxy_gets_the_whole_url_and_its_own_password() {
    let (port, head) = server(200).await;
    behind(port).request_to(Method::GET, "HTTP://Shop.Invalid/a b").send().await.unwrap();
    let head = head.await.unwrap();
    assert!(head.starts_with("GET http://shop.invalid/a%20b HTTP/1.1"), "{head}");
    assert!(head.contains("proxy-authorization: Basic YW5uOnB3"), "{head}");
}

#[tokio::test]
async fn a_request_never_left_if_the_proxy_refuses_its_tunnel() {
    let (port, head) = server(403).await;
    let sent = behind(port).request_to(Method::POST, "https://shop.invalid/pay").send().await;
    assert!(sent.is_err_and(|error| error.never_left()));
    let head = head.await.unwrap();
    assert!(head.starts_with("CONNECT shop.invalid:443 ") && head.contains("YW5uOnB3"), "{head}");
}

#[tokio::test]
async fn this_machine_is_reached_without_the_proxy() {
    for host in ["127.0.0.1", "LocalHost"] {
        let ((proxy, _), (port, head)) = (server(502).await, server(200).await);
        let request = behind(proxy).request_to(Method::GET, &format!("http://{host}:{port}/a"));
        assert_eq!(request.send().await.unwrap().status(), 200);
        assert!(!head.await.unwrap().contains("proxy"));
    }
}

#[tokio::test]
async fn a_client_for_public_addresses_refuses_a_private_one_by_name_or_by_number() {
    let (port, head) = server(200).await;
    for host in ["localhost", "127.0.0.1", "0x7f.1"] {
        let url = format!("http://{host}:{port}/");
        let sent = Client::for_public_addresses().request_to(Method::GET, &url).send().await;
        assert!(sent.is_err_and(|error| error.is_not_public() && error.never_left()), "{host}");
    }
    assert!(!head.is_finished());
}
