//! An agent and a workflow against a real FastAPI application, through its own document.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use super::*;
use crate::support::repository;

const TOKEN: &str = "shop-token-91d3";
const KEYS: &str = r#":base-url "{secret.SHOP_URL}" :fix ((customer (get deps customer)))
    :headers (("Authorization" "Bearer {secret.SHOP_TOKEN}") ("Idempotency-Key" "{call.key}"))"#;
const ANN: [&str; 2] = ["--deps", r#"{"customer": "ann"}"#];

struct Shop(Child);

impl Drop for Shop {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Starts the application, and gives the project its document, its URL and its token.
fn open_shop(project: &Project) -> Shop {
    let python = std::env::var_os("ALC_TEST_FASTAPI_PYTHON").expect(
        "ALC_TEST_FASTAPI_PYTHON is not set: use `cargo xtask test`, which installs FastAPI",
    );
    let script = repository().join("tests/openapi/fastapi/shop.py");
    let mut shop = Shop(Command::new(python).arg(script).stdout(Stdio::piped()).spawn().unwrap());
    let mut lines = BufReader::new(shop.0.stdout.take().unwrap()).lines().map(Result::unwrap);
    let port = lines.next().expect("the application starts");
    project.write(".env", format!("SHOP_URL=http://127.0.0.1:{port}\nSHOP_TOKEN={TOKEN}\n"));
    project.write("shop.json", lines.next().unwrap());
    shop
}

#[test]
fn an_agent_serves_one_customer_within_a_rule() {
    let project = Project::new(&format!(
        r#"(define-agent support :deps ((customer string))
             (:tools (import-openapi "shop.json" :only (list_orders get_order create_refund) {KEYS}))
             (:harness (:constrain :rules ((create_refund :max-total (amount 20))))))"#
    ));
    let _shop = open_shop(&project);
    let call = |tool, args| json!({"tool": tool, "args": args});
    let script = json!([
        call("list_orders", json!({"status": ["paid", "refunded"], "customer": "bob"})),
        call("get_order", json!({"id": 2, "customer": "bob"})),
        call("create_refund", json!({"order": 1, "amount": "12.50"})),
        call("create_refund", json!({"order": 1, "amount": 12})),
        call("get_order", json!({"id": 1})),
        "done"
    ]);
    let paused = project.play(script, &ANN).exits(4).json();
    assert_eq!(paused["pending"][0]["args"], json!({"amount": 12, "customer": "ann", "order": 1}));
    let done = project.answer(&["approve", "r", "--json"]).exits(0);
    assert!(!done.stdout.contains(TOKEN));
    let trace = done.json();
    let seen = |turn: usize| trace["turns"][turn]["calls"][0]["observation"].as_str().unwrap();
    let listed: Value = serde_json::from_str(seen(0)).unwrap();
    assert_eq!(json!([listed[0]["id"], listed[0]["customer"], listed[1]]), json!([1, "ann", null]));
    assert!(seen(1).contains("404") && seen(1).contains("no such order"), "{}", seen(1));
    assert_eq!([seen(2), seen(3)], ["12.5 to ann", "12 to ann"]);
    assert!(seen(4).contains(r#""status":"refunded""#), "{}", seen(4));
}

#[test]
fn a_workflow_sends_each_kind_of_parameter_and_gets_typed_results() {
    let project = Project::new(&format!(
        r#"(import-openapi "shop.json" {KEYS})
           (define-tool total-of :input ((id int)) :output number :body (get (get_order id) total))
           (define-workflow main ((scan file)) :deps ((customer string))
             (:harness (:constrain :allow (change_order cancel_order post_review upload_receipts)))
             (let ((changed (change_order 1 :total 31)))
               (record
                 (untouched (list (get changed note) (to-json (get changed gift))))
                 (cleared (get (change_order 1 :note null) note))
                 (total (+ (total-of 1) 1))
                 (inner (get (first (get changed contents parts)) name))
                 (cancelled (cancel_order 3))
                 (left (length (list_orders)))
                 (review (post_review :text "a&b = 好" :stars (list 4 5) :x-locale "de" :theme "dark"))
                 (receipts (upload_receipts :title "May" :files (list (cast any scan) "a\r\n--b"))))))"#
    ));
    let _shop = open_shop(&project);
    // The bytes are "%PDF-1" and 0xFF.
    let scan = json!({"$file": {"name": "a.pdf", "media_type": "application/pdf", "base64": "JVBERi0x/w=="}});
    let input = json!({"scan": scan}).to_string();
    let trace = project.alc(&["run", "agent.al", "--json", ANN[0], ANN[1], &input]).exits(0).json();
    assert_eq!(
        trace["final_answer"],
        json!({
            "untouched": ["fragile", "true"], "cleared": null, "total": 32, "inner": "lid",
            "cancelled": null, "left": 1, "review": ["a&b = 好", "[4, 5]", "de", "dark"],
            "receipts": ["May", r"a.pdf application/pdf b'%PDF-1\xff'", r"files application/octet-stream b'a\r\n--b'"],
        })
    );
}
