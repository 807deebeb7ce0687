//! `--allow-origin`.

use super::*;

#[test]
fn only_a_page_of_an_allowed_origin_may_call_and_it_still_needs_a_token() {
    let desk = Desk::open(&["--allow-origin", "https://Shop.example:443/"]);
    let from = |origin| [("origin", origin), ("sec-fetch-site", "cross-site")];
    let preflight = |origin| {
        let asked = [
            ("access-control-request-method", "POST"),
            ("access-control-request-headers", "authorization,prefer"),
        ];
        desk.gateway.ask(
            "OPTIONS /v1/agents/support/run",
            &[from(origin), asked].concat(),
            &json!({}),
        )
    };
    let allowed = preflight("https://shop.example");
    assert_eq!(allowed.status, 204);
    assert_eq!(allowed.headers["access-control-allow-headers"], "authorization,prefer");
    assert!(!allowed.headers.contains_key("access-control-allow-credentials"));

    let (ann, shop) = (desk.user("ann"), from("https://shop.example"));
    let bare = desk.gateway.ask("GET /v1/runs", &shop, &json!({}));
    for (reply, status) in [(ann.ask("GET /v1/runs", &shop, json!({})), 200), (bare, 401)] {
        assert_eq!(reply.status, status);
        assert_eq!(reply.headers["access-control-allow-origin"], "https://shop.example");
    }
    for other in ["http://shop.example", "https://shop.example.org", "null"] {
        for reply in [preflight(other), ann.ask("GET /v1/runs", &from(other), json!({}))] {
            reply.refuses(403, "ERR_FORBIDDEN");
            assert!(!reply.headers.contains_key("access-control-allow-origin"));
        }
    }
}
