//! What is sent for each place and style, from a hand-written tool and from a document.

use super::*;

const VALUES: [&str; 3] = [r#""a b""#, r#"(list "x" "y,z")"#, "(record (m 1) (n 2))"];

/// The place, the style as OpenAPI spells it, `explode`, and what each of [`VALUES`] becomes.
const STYLES: [(&str, &str, bool, [&str; 3]); 15] = [
    ("path", "simple", false, ["/a%20b", "/x,y%2Cz", "/m,1,n,2"]),
    ("path", "simple", true, ["/a%20b", "/x,y%2Cz", "/m=1,n=2"]),
    ("path", "label", false, ["/.a%20b", "/.x,y%2Cz", "/.m,1,n,2"]),
    ("path", "label", true, ["/.a%20b", "/.x.y%2Cz", "/.m=1.n=2"]),
    ("path", "matrix", false, ["/;v=a%20b", "/;v=x,y%2Cz", "/;v=m,1,n,2"]),
    ("path", "matrix", true, ["/;v=a%20b", "/;v=x;v=y%2Cz", "/;m=1;n=2"]),
    ("query", "form", false, ["/?v=a%20b", "/?v=x,y%2Cz", "/?v=m,1,n,2"]),
    ("query", "form", true, ["/?v=a%20b", "/?v=x&v=y%2Cz", "/?m=1&n=2"]),
    ("query", "spaceDelimited", false, ["/?v=a%20b", "/?v=x%20y%2Cz", "/?v=m%201%20n%202"]),
    ("query", "pipeDelimited", false, ["/?v=a%20b", "/?v=x%7Cy%2Cz", "/?v=m%7C1%7Cn%7C2"]),
    (
        "query",
        "deepObject",
        true,
        ["/?v=a%20b", "/?v%5B0%5D=x&v%5B1%5D=y%2Cz", "/?v%5Bm%5D=1&v%5Bn%5D=2"],
    ),
    ("header", "simple", false, ["a b", "x,y,z", "m,1,n,2"]),
    ("header", "simple", true, ["a b", "x,y,z", "m=1,n=2"]),
    ("cookie", "form", false, ["v=a%20b", "v=x,y%2Cz", "v=m,1,n,2"]),
    ("cookie", "form", true, ["v=a%20b", "v=x; v=y%2Cz", "m=1; n=2"]),
];

#[test]
fn a_hand_written_tool_and_an_imported_one_send_each_style_alike() {
    let (mut definitions, mut calls, mut paths) = (String::new(), String::new(), json!({}));
    for (n, (place, style, explode, _)) in STYLES.into_iter().enumerate() {
        let path = format!("/{n}/{}", if place == "path" { "{v}" } else { "" });
        let declared =
            json!({"name": "v", "in": place, "style": style, "explode": explode, "schema": {}});
        paths[&path] =
            json!({"get": {"operationId": format!("imported{n}"), "parameters": [declared]}});
        let style = style.replace('D', "-d").replace('O', "-o");
        let explode = if explode { "#t" } else { "#f" };
        definitions += &format!(
            r#"(define-tool own{n} :input ((v any)) :effect read
                 :http (:url "{{deps.url}}{path}" :parameters ((v :in {place} :style {style} :explode {explode}))))"#
        );
        calls.extend(VALUES.map(|value| format!("(own{n} :v {value}) (imported{n} :v {value})")));
    }
    let source = format!(
        r#"(import-openapi "api.json" :base-url "{{deps.url}}") {definitions} {}"#,
        main_of(&calls)
    );
    let (output, requests) = run_against(&with_api(&source, paths, json!({})), json!(0));
    output.exits(0);
    let sent = requests.iter().map(|request| {
        let after_number = request.path[1..].trim_start_matches(|c: char| c.is_ascii_digit());
        request.header("v").or(request.header("cookie")).unwrap_or(after_number)
    });
    let expected = STYLES.iter().flat_map(|style| style.3).flat_map(|text| [text; 2]);
    assert_eq!(Vec::from_iter(sent), Vec::from_iter(expected));
}

fn sent_by(input: &str, http: &str, call: &str) -> (Output, Vec<Request>) {
    let tool =
        format!(r#"(define-tool t :input ({input}) :http (:url "{{deps.url}}/?k=1" {http}))"#);
    run_against(&Project::new(&format!("{tool} {}", main_of(call))), json!(0))
}

#[test]
fn a_body_is_written_as_its_content_type_says() {
    let body = |http: &str| {
        let input = "(a string) (b (list int)) (c (optional dict))";
        let (output, requests) = sent_by(input, http, r#"(t "x&\"y" (list 1 2) (record (d 3)))"#);
        output.exits(0);
        (requests[0].header("content-type").unwrap().to_owned(), requests[0].body.clone())
    };
    let form =
        body(":content-type form :body args :parameters ((b :in field :style form :explode #f))");
    assert_eq!(
        [form.0, form.1],
        ["application/x-www-form-urlencoded", "b=1,2&a=x%26%22y&c=%7B%22d%22%3A3%7D"]
    );
    let json = body(r#":parameters ((c :in body) (a :in field :name "A"))"#);
    assert_eq!([json.0, json.1], ["application/json", r#"{"A":"x&\"y","d":3}"#]);
    let raw = body(r#":content-type "text/csv" :body a"#);
    assert_eq!([raw.0, raw.1], ["text/csv", "x&\"y"]);

    let (kind, parts) = body(
        r#":content-type multipart
           :parameters ((a :in field :name "q\"" :style file :content-type "text/csv") (c :in field))"#,
    );
    let boundary = kind.strip_prefix("multipart/form-data; boundary=").unwrap();
    assert_eq!(
        parts
            .replace(boundary, "B")
            .replace("\r\n", "|")
            .replace("Content-Disposition: form-data; ", ""),
        "--B|name=\"q%22\"; filename=\"q%22\"|Content-Type: text/csv||x&\"y|\
         --B|name=\"c\"|Content-Type: application/json||{\"d\":3}|--B--|"
    );
}

#[test]
fn a_value_cannot_become_another_parameter() {
    for (parameters, value, words) in [
        ("(v) (owner)", r#"(record (Owner "bob"))"#, "another parameter"),
        ("(v)", "(record (k 2))", "another parameter"),
        ("(v :in header)", r#""a\r\nHost: b""#, "line break"),
    ] {
        let http = format!(":parameters ({parameters})");
        let (output, requests) =
            sent_by("(v any) (owner string)", &http, &format!(r#"(t {value} "ann")"#));
        output.exits(1).says(words);
        assert!(requests.is_empty());
    }
}

#[test]
fn a_parameter_that_cannot_be_sent_is_reported() {
    for (parameters, words) in [
        ("(w)", "no argument `w`"),
        ("(v :in path)", "no hole for it"),
        ("(v :style label)", "one of form"),
        (r#"(v :in header :name "Host")"#, "no argument may be this header"),
        ("(v) (v)", "ERR_DUPLICATE_NAME"),
        ("(v :in field :style form)", "the body is JSON"),
    ] {
        let tool = format!(
            r#"(define-tool t :input ((v any)) :http (:url "https://a.example" :parameters ({parameters})))"#
        );
        check(&Project::new(&tool)).says(words);
    }
}
