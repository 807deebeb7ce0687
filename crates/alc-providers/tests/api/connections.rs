//! A new connection costs a TCP and a TLS handshake, so an agent's turns should share one.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{mpsc, oneshot};

use crate::chat::Chat;
use crate::loopback::openai;

/// Sends each reply up to `[DONE]`, and ends its body only when told to.
async fn serve(stream: TcpStream, held: mpsc::Sender<oneshot::Sender<()>>) -> std::io::Result<()> {
    stream.set_nodelay(true)?;
    let mut stream = BufReader::new(stream);
    let events = format!("data: {}\n\ndata: [DONE]\n\n", openai::finish("stop"));
    let head = "HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n";
    // Each request has the one `!`, at the end of its prompt.
    let mut read = Vec::new();
    while stream.read_until(b'!', &mut read).await? > 0 && read.pop() == Some(b'!') {
        let (end, ended) = oneshot::channel();
        stream.write_all(format!("{head}{:x}\r\n{events}\r\n", events.len()).as_bytes()).await?;
        held.send(end).await.unwrap();
        ended.await.unwrap();
        stream.write_all(b"0\r\n\r\n").await?;
    }
    Ok(())
}

#[tokio::test]
async fn a_connection_is_used_again_though_the_body_ends_after_the_last_event() {
    const TURNS: usize = 20;
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let mut chat = Chat::new("openai", []);
    chat.endpoint.base_url = Some(format!("http://{}", listener.local_addr().unwrap()));
    chat.show_status("Now!");
    let (connections, (held, mut bodies)) = (Arc::new(AtomicUsize::new(0)), mpsc::channel(1));
    let counted = connections.clone();
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            counted.fetch_add(1, SeqCst);
            tokio::spawn(serve(stream, held.clone()));
        }
    });
    for _ in 0..TURNS {
        chat.ask().await.unwrap();
        // The client sees first that the reply is no longer wanted.
        tokio::task::yield_now().await;
        bodies.recv().await.unwrap().send(()).unwrap();
    }
    let connections = connections.load(SeqCst);
    assert!(connections <= TURNS / 2, "{connections} connections");
}
