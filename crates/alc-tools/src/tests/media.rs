use super::http::Server;
use super::*;

const PDF: &str = "%PDF-1.4 one page";

fn file(name: &str, media_type: &str, base64: &str) -> Value {
    value(json!({"$file": {"name": name, "media_type": media_type, "base64": base64}}))
}

#[tokio::test]
async fn read_file_knows_an_image_by_its_content_and_does_not_cut_it() {
    let mut bench = Bench::new();
    bench.put("shots/leaf.txt", b"\xFF\xD8\xFF\0\0\0");
    bench.put("notes.png", "just text");
    assert_eq!(bench.ok("read-file", json!({"path": "notes.png"})).await, "just text".into());
    bench.cap = 4;
    let read = bench.ok("read-file", json!({"path": "shots/leaf.txt", "offset": 9})).await;
    assert_eq!(read, file("leaf.txt", "image/jpeg", "/9j/AAAA"));
}

#[tokio::test]
async fn a_file_that_is_too_large_or_holds_a_secret_is_not_shown() {
    let bench = Bench::new();
    bench.put("keys.pdf", format!("{PDF} {SECRET}"));
    assert_has(bench.err("read-file", json!({"path": "keys.pdf"})).await, "holds a secret");
    bench.put("huge.pdf", PDF);
    let huge = fs::File::options().write(true).open(bench.path("huge.pdf")).unwrap();
    huge.set_len((20 << 20) + 1).unwrap();
    assert_has(bench.err("read-file", json!({"path": "huge.pdf"})).await, "over 20 MiB");
}

#[tokio::test]
async fn http_get_knows_a_pdf_however_it_is_labelled_and_split() {
    let in_bytes = |body: &str| {
        let chunks: String = body.chars().map(|byte| format!("1\r\n{byte}\r\n")).collect();
        let head = "HTTP/1.1 200 OK\r\ncontent-type: text/html\r\ntransfer-encoding: chunked";
        format!("{head}\r\n\r\n{chunks}0\r\n\r\n")
    };
    let server = Server::new(&[&in_bytes(PDF), &in_bytes("%PDF is a format, they say")]).await;
    let mut bench = Bench::new();
    bench.config.env = Arc::new(|_| Some("1".to_owned()));
    let args = json!({"url": format!("{}/papers/one.pdf?v=2", server.url)});
    let pdf = file("one.pdf", "application/pdf", "JVBERi0xLjQgb25lIHBhZ2U=");
    assert_eq!(bench.ok("http-get", args.clone()).await, pdf);
    assert_eq!(bench.ok("http-get", args).await, "%PDF is a format, they say".into());
}
