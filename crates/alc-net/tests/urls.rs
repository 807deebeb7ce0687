//! `Url` against the `url` crate, which follows the WHATWG standard. Nothing here is fetched.

use alc_net::Url;

const BASE: &str = "https://ann:pw@example.com/a/b?q=1";
#[rustfmt::skip]
const PARTS: &[&str] = &[
    "http://", "HTTPS://", "http:", "https:", "ftp://", "//", "/", "/", "\\", ".", "..", "%2e", "%2E.",
    "?", "#", "@", ":", ":80", ":443", ":8080", ":99999", "Example.COM", "localhost", "a", "b c", " ",
    "\t", "127.0.0.1", "0x7f", "017", "1", "256", "2130706433", "[::1]", "[0:0::A]", "[", "]", "%41",
    "%", "%2F", "'", "\"", "{x}", "`", "<", "+", "-", "_", "=", "&",
];
const NOT_ASCII: &[&str] = &["é", "修复", "Ü", "。", "１"];

fn ours(url: Url) -> (String, Option<Vec<u8>>) {
    (url.to_string(), url.credentials().map(<[u8]>::to_vec))
}

fn theirs(url: url::Url) -> Option<(String, Option<Vec<u8>>)> {
    let who = format!("{}:{}", url.username(), url.password().unwrap_or_default());
    let who = (who != ":").then(|| percent_encoding::percent_decode_str(&who).collect());
    let rest = &url[url::Position::BeforePath..url::Position::AfterQuery];
    let shown = url.origin().ascii_serialization() + rest;
    matches!(url.scheme(), "http" | "https").then_some((shown, who))
}

#[test]
fn a_url_and_a_redirect_are_read_as_a_browser_reads_them() {
    let parts = [PARTS, if cfg!(feature = "idna") { NOT_ASCII } else { &[] }].concat();
    let (base, their_base) = (Url::parse(BASE).unwrap(), url::Url::parse(BASE).unwrap());
    let (mut random, mut valid) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..50_000 {
        let start = random.choice(["http://", "https://h/", ""]).unwrap();
        let rest = (0..random.usize(..7)).map(|_| *random.choice(&parts).unwrap());
        let text = start.to_owned() + &rest.collect::<String>();
        // Unlike the standard, the `url` crate takes `/a:/` for a drive of Windows in any scheme,
        // and refuses a reference that starts with three slashes.
        let plain = text.replace('\t', "").replace('\\', "/");
        if plain.contains("a:") || plain.trim_start().starts_with("///") {
            continue;
        }
        let read = Url::parse(&text).ok().map(ours);
        assert_eq!(read, url::Url::parse(&text).ok().and_then(theirs), "{text:?}");
        let joined = base.join(&text).ok().map(ours);
        assert_eq!(joined, their_base.join(&text).ok().and_then(theirs), "joined: {text:?}");
        valid += usize::from(read.is_some());
    }
    assert!(valid > 15_000, "{valid}");
}
