//! A shop with three orders, on loopback. It pays every refund that it is sent, duplicates too.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};

/// Each one's item and price. They are numbered from 1.
const ORDERS: [(&str, u32); 3] = [("mug", 900), ("espresso machine", 24_000), ("kettle", 3500)];
/// The shop pays a refund of this order, and then hangs up without a word.
const UNLUCKY_ORDER: usize = 3;

/// Each refund's order and amount. Receipts are numbered from 1, and a cancelled one pays 0.
#[derive(Default)]
pub(crate) struct Shop(Vec<(usize, u32)>);

enum Reply {
    Json(String),
    Silence,
}

impl Shop {
    pub(crate) fn serve(mut self, listener: &TcpListener) {
        for stream in listener.incoming().flatten() {
            if let Err(error) = self.converse(&stream) {
                eprintln!("{error}");
            }
        }
    }

    fn converse(&mut self, mut stream: &TcpStream) -> io::Result<()> {
        let lines = BufReader::new(stream).lines().map_while(Result::ok);
        let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
        let (status, body) = match head.first().and_then(|request| self.handle(request)) {
            Some(Reply::Json(body)) => ("200 OK", body),
            Some(Reply::Silence) => return Ok(()),
            None => ("404 Not Found", r#""no such order or refund""#.to_owned()),
        };
        let length = body.len();
        write!(stream, "HTTP/1.1 {status}\r\ncontent-length: {length}\r\n\r\n{body}")
    }

    fn handle(&mut self, request: &str) -> Option<Reply> {
        let words: Vec<&str> = request.split([' ', '/', '?', '=']).collect();
        let number: usize = words.get(3)?.parse().ok()?;
        let index = number.checked_sub(1)?;
        match words[..] {
            ["GET", _, "orders", ..] => {
                let (item, cents) = ORDERS.get(index)?;
                let refunds = self.0.iter().filter(|refund| refund.0 == number);
                let refunded: u64 = refunds.map(|refund| u64::from(refund.1)).sum();
                let json = format!(r#"{{"item":"{item}","cents":{cents},"refunded":{refunded}}}"#);
                Some(Reply::Json(json))
            }
            ["POST", _, "orders", _, "refunds", "cents", cents, ..] if index < ORDERS.len() => {
                self.0.push((number, cents.parse().ok()?));
                let receipt = self.0.len();
                println!("refund {receipt}: paid {cents} cents for order {number}");
                let json = format!(r#"{{"receipt":{receipt}}}"#);
                Some(if number == UNLUCKY_ORDER { Reply::Silence } else { Reply::Json(json) })
            }
            ["DELETE", _, "refunds", ..] => {
                self.0.get_mut(index)?.1 = 0;
                println!("refund {number}: cancelled");
                Some(Reply::Json("{}".to_owned()))
            }
            _ => None,
        }
    }
}

fn main() -> io::Result<()> {
    let port = std::env::args().nth(1).unwrap_or_else(|| "8641".to_owned());
    let listener = TcpListener::bind(format!("127.0.0.1:{port}"))?;
    println!("the shop is at http://{}", listener.local_addr()?);
    Shop::default().serve(&listener);
    Ok(())
}
