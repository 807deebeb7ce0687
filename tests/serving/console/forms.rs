//! What is typed into the form that starts a run is what the run gets.

use serde_json::json;

use crate::serving::browser::Browser;
use crate::serving::server::{Gateway, path_of};
use crate::support::Project;

#[test]
fn text_for_an_input_of_any_type_stays_text_and_a_number_out_of_range_is_refused() {
    let project = Project::new(
        r#"(define-agent main (:model :provider "openai" :name "gpt-4o"))
           (define-workflow scale ((by (optional number))) by)"#,
    );
    let gateway = Gateway::start(&project, &["--model", "mock"]);
    let browser = Browser::as_operator(&gateway, "/", 1280, 800);
    let cases = [
        ("1.10", false, json!("1.10")),
        (r#""To be""#, false, json!(r#""To be""#)),
        ("[1, 2]", true, json!([1, 2])),
    ];
    for (typed, is_json, expected) in cases {
        browser.click("New run");
        browser.fill("inputs", typed);
        if is_json {
            browser.click("Send it as JSON, and not as text");
        }
        browser.click("Start run");
        browser.sees("main .pill", "Done");
        let page = browser.value_of("location.hash.slice(1)");
        let events = format!("GET /v1{}/events", page.as_str().unwrap());
        assert_eq!(gateway.open(&events, &[], &json!(null)).hears("start")["inputs"], expected);
    }
    browser.click("New run");
    browser.click("scale");
    browser.fill("inputs.by", "1e999");
    browser.click("Start run");
    browser.sees("[name='inputs.by'] + .problem", "expected number");
    assert_eq!(gateway.get("/v1/runs?agent=scale").is(200)["runs"], json!([]));
}

#[test]
fn going_back_finds_the_form_as_it_was_left_and_a_large_image_runs_or_is_named() {
    let project = Project::new(
        "(define-workflow main ((note string) (photo (optional image)) (more (optional image))) note)",
    );
    let image = |name: &str, bytes: usize| {
        let mut content = b"\x89PNG\r\n\x1a\n".to_vec();
        content.resize(bytes, 0);
        project.write(name, content);
        project.path(name)
    };
    let gateway = Gateway::start(&project, &["--store", "memory"]);
    let earlier = path_of(&gateway.run("main", json!({"note": "An earlier run"})));
    let browser = Browser::as_operator(&gateway, "/", 1280, 800);
    let note = "document.forms[0]?.elements['inputs.note'].value";
    let is_read = "document.forms[0].checkValidity()";
    browser.fill("inputs.note", "Half typed");
    browser.attach("inputs.photo", &image("huge.png", 21 << 20));
    browser.sees("form", "huge.png (21.0 MiB) is larger than 20 MiB");
    browser.attach("inputs.photo", &image("large.png", 7_000_000));
    browser.click_on(&format!("//a[@href = '#{}']", &earlier[3..]));
    browser.sees(".result", "An earlier run");
    browser.back();
    browser.waits_for(note, "Half typed");
    browser.waits_for(is_read, true);
    browser.click("Start run");
    browser.sees(".result", "Half typed");
    browser.sees("main", "large.png");

    browser.back();
    browser.waits_for(note, "Half typed");
    browser.attach("inputs.more", &image("second.png", 16 << 20));
    browser.waits_for(is_read, true);
    browser.click("Start run");
    browser.sees("form", "Too large to send: large.png (6.7 MiB), second.png (16.0 MiB)");
}
