//! Headless Chromium, driven over WebDriver.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use base64::Engine;
use serde_json::{Value, json};

use super::server::{Gateway, eventually, send};

pub(crate) const ENTER: &str = "\u{e007}";
pub(crate) const TAB: &str = "\u{e004}";

const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";

/// One at a time is all that a small machine can bear.
static TURN: Mutex<()> = Mutex::new(());

pub(crate) struct Browser {
    session: String,
    driver: Child,
    _turn: MutexGuard<'static, ()>,
}

/// With its port. It needs the same one on IPv4 and IPv6, and exits if another test has either.
fn start_driver() -> Option<(Child, String)> {
    let driver = Command::new("chromedriver").arg("--port=0").stdout(Stdio::piped()).spawn();
    let mut driver = driver.expect("`cargo xtask test` installs chromedriver");
    let mut lines = BufReader::new(driver.stdout.take().unwrap()).lines().map_while(Result::ok);
    let port = lines.by_ref().inspect(|line| println!("{line}")).find_map(|line| {
        Some(line.split_once("successfully on port ")?.1.trim_end_matches('.').to_owned())
    });
    std::thread::spawn(move || lines.count());
    if port.is_none() {
        driver.wait().unwrap();
    }
    Some((driver, port?))
}

impl Browser {
    pub(crate) fn open(url: &str, width: u32, height: u32) -> Browser {
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let (driver, port) = (0..5).find_map(|_| start_driver()).expect("chromedriver starts");
        let session = format!("http://127.0.0.1:{port}/session");
        let mut browser = Browser { session, driver, _turn };
        // Chromium's sandbox cannot start as root. No name resolves, so it reaches only the gateway.
        let args = [
            "--headless",
            "--no-sandbox",
            "--disable-gpu",
            "--disable-dev-shm-usage",
            "--no-proxy-server",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ];
        let wanted =
            json!({"goog:chromeOptions": {"args": args}, "goog:loggingPrefs": {"browser": "ALL"}});
        let made = browser.post("", json!({"capabilities": {"alwaysMatch": wanted}}));
        browser.session += &format!("/{}", made["sessionId"].as_str().unwrap());
        let screen = json!({
            "width": width, "height": height, "deviceScaleFactor": 1.5, "mobile": width < 600,
        });
        browser.devtools("Emulation.setDeviceMetricsOverride", screen);
        browser.go(url);
        browser
    }

    /// Follows the link that the server printed, and then goes to `page`.
    pub(crate) fn as_operator(gateway: &Gateway, page: &str, width: u32, height: u32) -> Browser {
        let link = format!("{}/#token={}", gateway.url, gateway.token.as_ref().unwrap());
        let browser = Browser::open(&link, width, height);
        eventually("the token left the address", || {
            (browser.value_of("location.hash") == "#/").then_some(())
        });
        browser.go(&format!("{}/#{page}", gateway.url));
        browser
    }

    /// Two clicks on one spot, as a hand makes them: the page may change in between.
    pub(crate) fn double_click(&self, label: &str, pause_ms: u64) {
        let xpath = format!("//button[normalize-space() = '{label}'][not(@disabled)]");
        let found = eventually(&format!("{label} was ready"), || self.find(&xpath));
        let origin = json!({ELEMENT: found.rsplit('/').next()});
        let [down, up] =
            ["pointerDown", "pointerUp"].map(|kind| json!({"type": kind, "button": 0}));
        let steps = json!([
            {"type": "pointerMove", "origin": origin, "x": 0, "y": 0, "duration": 0},
            down, up, {"type": "pause", "duration": pause_ms}, down, up,
        ]);
        self.post(
            "/actions",
            json!({"actions": [{"type": "pointer", "id": "mouse", "actions": steps}]}),
        );
    }

    pub(crate) fn press_with_control(&self, key: &str) {
        let strokes =
            [("keyDown", "\u{e009}"), ("keyDown", key), ("keyUp", key), ("keyUp", "\u{e009}")];
        let strokes = strokes.map(|(stroke, key)| json!({"type": stroke, "value": key}));
        self.post(
            "/actions",
            json!({"actions": [{"type": "key", "id": "keys", "actions": strokes}]}),
        );
    }

    fn try_to(&self, method: &str, path: &str, body: Value) -> Result<Value, String> {
        let url = format!("{}{path}", self.session);
        let reply = send(method, &url, &[], body.to_string().as_bytes()).whole();
        if reply.status == 200 { Ok(reply.is(200)["value"].take()) } else { Err(reply.text) }
    }

    #[track_caller]
    fn post(&self, path: &str, body: Value) -> Value {
        self.try_to("POST", path, body).unwrap()
    }

    pub(crate) fn devtools(&self, command: &str, params: Value) -> Value {
        self.post("/goog/cdp/execute", json!({"cmd": command, "params": params}))
    }

    pub(crate) fn go(&self, url: &str) {
        self.post("/url", json!({"url": url}));
    }

    /// The path of the first element that matches.
    pub(crate) fn find(&self, xpath: &str) -> Option<String> {
        let found = self.try_to("POST", "/element", json!({"using": "xpath", "value": xpath}));
        Some(format!("/element/{}", found.ok()?[ELEMENT].as_str()?))
    }

    /// Waits until the element takes the action. The page may replace it meanwhile.
    #[track_caller]
    fn act(&self, xpath: &str, action: &str, body: Value) {
        eventually(&format!("{xpath} took {action}"), || {
            self.try_to("POST", &format!("{}/{action}", self.find(xpath)?), body.clone()).ok()
        });
    }

    #[track_caller]
    pub(crate) fn click(&self, label: &str) {
        let named = format!("[normalize-space() = '{label}'][not(@disabled)]");
        self.act(&format!("(//a | //button | //option | //label){named}"), "click", json!({}));
    }

    /// Replaces what the field with this name holds.
    #[track_caller]
    pub(crate) fn fill(&self, name: &str, text: &str) {
        let field = format!("//*[@name = '{name}']");
        self.act(&field, "clear", json!({}));
        self.act(&field, "value", json!({"text": text}));
    }

    #[track_caller]
    pub(crate) fn click_on(&self, xpath: &str) {
        self.act(xpath, "click", json!({}));
    }

    #[track_caller]
    pub(crate) fn attach(&self, name: &str, file: &std::path::Path) {
        self.act(&format!("//*[@name = '{name}']"), "value", json!({"text": file}));
    }

    pub(crate) fn back(&self) {
        self.post("/back", json!({}));
    }

    /// Types into whatever has the focus.
    pub(crate) fn press(&self, keys: &str) {
        let strokes = keys.chars().flat_map(|key| {
            ["keyDown", "keyUp"].map(|stroke| json!({"type": stroke, "value": key}))
        });
        let keyboard = json!({"type": "key", "id": "keys", "actions": Vec::from_iter(strokes)});
        self.post("/actions", json!({"actions": [keyboard]}));
    }

    pub(crate) fn value_of(&self, expression: &str) -> Value {
        self.post("/execute/sync", json!({"script": format!("return {expression}"), "args": []}))
    }

    /// The text that a person can see in the first element that matches.
    pub(crate) fn text(&self, selector: &str) -> String {
        let element = format!("document.querySelector({})", json!(selector));
        let text = self.value_of(&format!("{element}?.checkVisibility() && {element}.innerText"));
        text.as_str().unwrap_or_default().to_owned()
    }

    #[track_caller]
    pub(crate) fn sees(&self, selector: &str, text: &str) {
        eventually(&format!("{selector} showed `{text}`"), || {
            self.text(selector).contains(text).then_some(())
        });
    }

    /// Waits until the elements that match have these texts, with their white space made plain.
    #[track_caller]
    pub(crate) fn sees_all(&self, selector: &str, texts: &[&str]) {
        let all = format!("[...document.querySelectorAll({})]", json!(selector));
        self.waits_for(
            &format!(r"{all}.map(it => it.innerText.trim().replace(/\s+/g, ' '))"),
            texts,
        );
    }

    #[track_caller]
    pub(crate) fn waits_for(&self, expression: &str, value: impl serde::Serialize) {
        let value = json!(value);
        eventually(&format!("{expression} was {value}"), || {
            (self.value_of(expression) == value).then_some(())
        });
    }

    /// Errors in scripts, breaches of the page's policy and requests that failed, since last asked.
    pub(crate) fn complaints(&self) -> Vec<String> {
        let log = self.post("/se/log", json!({"type": "browser"}));
        let entries = log.as_array().unwrap().iter().filter(|entry| entry["level"] == "SEVERE");
        entries.map(|entry| entry["message"].to_string()).collect()
    }

    pub(crate) fn screenshot(&self) -> Vec<u8> {
        let png = self.try_to("GET", "/screenshot", Value::Null).unwrap();
        base64::engine::general_purpose::STANDARD.decode(png.as_str().unwrap()).unwrap()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        if std::thread::panicking() && self.find("//body").is_some() {
            eprintln!("the page:\n{}\n{:#?}", self.text("body"), self.complaints());
        }
        let _ = self.try_to("DELETE", "", Value::Null);
        let _ = self.driver.kill();
        let _ = self.driver.wait();
    }
}
