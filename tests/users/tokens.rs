//! Which tokens are taken, and whom they make their bearer.

use std::sync::{Arc, Mutex};

use super::issuer::now;
use super::*;
use crate::support::Output;

fn with_keys_at(project: &Project, source: &str) -> Gateway {
    let flags = ["--model", "mock", "--jwks", source, "--issuer", ISSUER, "--audience", AUDIENCE];
    Gateway::start(project, &flags)
}

fn listing(gateway: &Gateway, token: String) -> Reply {
    Caller { gateway, token }.get("/v1/runs")
}

#[test]
fn each_algorithm_for_public_keys_is_taken_and_no_other_token() {
    let (project, issuer) = (Project::new("(define-agent chat)"), Issuer::new());
    let mut jwks = issuer.jwks(&["rsa", "p256", "p384", "ed", "rsa-pinned", "p256-enc"]);
    (jwks["keys"][4]["alg"], jwks["keys"][5]["use"]) = (json!("RS256"), json!("enc"));
    project.write("jwks.json", format!("\u{feff}{jwks}\r\n"));
    let gateway = with_keys_at(&project, "jwks.json");
    let signed = |key, algorithm| issuer.sign(key, algorithm, json!({}), json!({}));
    let of_rsa = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512"].map(|it| ("rsa", it));
    let others = [("p256", "ES256"), ("p384", "ES384"), ("ed", "EdDSA"), ("rsa-pinned", "RS256")];
    for (key, algorithm) in of_rsa.into_iter().chain(others) {
        assert_eq!(listing(&gateway, signed(key, algorithm)).headers["alc-view"], "user");
    }
    listing(&gateway, issuer.token(json!({"aud": ["other", AUDIENCE], "nbf": now() + 5}))).is(200);

    let (ann, bob) = (issuer.token(json!({})), issuer.token(json!({"sub": "bob"})));
    let forged = format!("{}.{}", bob.rsplit_once('.').unwrap().0, ann.rsplit('.').next().unwrap());
    for (token, why) in [
        (issuer.token(json!({"exp": now() - 1})), "expired"),
        (issuer.token(json!({"exp": null})), "no `exp`"),
        (issuer.token(json!({"nbf": now() + 600})), "not valid yet"),
        (issuer.token(json!({"aud": "other"})), "another audience"),
        (issuer.token(json!({"aud": null})), "another audience"),
        (issuer.token(json!({"iss": "https://id.example.org"})), "another issuer"),
        (issuer.token(json!({"sub": null})), "`sub`"),
        (issuer.token(json!({"sub": "ann\nbob"})), "`sub`"),
        (issuer.token(json!({"padding": "x".repeat(20_000)})), "16 KiB"),
        (issuer.sign("p256", "ES256", json!({}), json!({"crit": ["x"], "x": 1})), "extension"),
        (signed("rsa", "none"), "unsigned"),
        (signed("rsa", "HS256"), "algorithm"),
        (signed("rsa-pinned", "PS256"), "none of the issuer's keys"),
        (signed("p256-enc", "ES256"), "none of the issuer's keys"),
        (forged, "none of the issuer's keys"),
        ("a.b.c".to_owned(), "no JWT"),
    ] {
        let reply = listing(&gateway, token);
        let message = reply.refuses(401, "ERR_UNAUTHORIZED")["message"].to_string();
        assert!(message.contains(why), "{why}: {message}");
        assert_eq!(reply.headers["www-authenticate"], "Bearer");
    }
    // On loopback too, whoever has no token would otherwise see every user's runs.
    let bare = crate::serving::server::send("GET", &format!("{}/v1/runs", gateway.url), &[], b"");
    bare.whole().refuses(401, "ERR_UNAUTHORIZED");
}

#[test]
fn keys_are_cached_a_rotation_is_picked_up_and_an_outage_changes_nothing() {
    let (project, issuer) = (Project::new("(define-agent chat)"), Issuer::new());
    let published = Arc::new(Mutex::new((200, issuer.jwks(&["p256-old"]))));
    let served = published.clone();
    let provider = Server::answering(move |_| {
        let (status, jwks) = &*served.lock().unwrap();
        Response::json(*status, jwks)
    });
    let gateway = with_keys_at(&project, &format!("{}/jwks", provider.url()));
    let status = |key| listing(&gateway, issuer.sign(key, "ES256", json!({}), json!({}))).status;
    assert_eq!([(); 20].map(|()| status("p256-old")), [200; 20]);
    // A machine that is slow enough may see the keys' minute end.
    assert!(provider.requests().len() <= 2);

    assert_eq!(status("p256-new"), 401);
    *published.lock().unwrap() = (200, issuer.jwks(&["p256-new"]));
    assert_eq!([status("p256-new"), status("p256-old")], [200, 401]);

    published.lock().unwrap().0 = 503;
    assert_eq!([status("p256-other"), status("p256-new")], [401, 200]);

    let (before, began) = (provider.requests().len(), std::time::Instant::now());
    std::thread::scope(|scope| {
        (0..16).for_each(|_| drop(scope.spawn(|| assert_eq!(status("p256-other"), 401))));
    });
    assert!(provider.requests().len() - before <= began.elapsed().as_secs() as usize + 1);
}

#[test]
fn claims_fill_deps_that_no_request_can_set() {
    let program = "(define-workflow whoami ()
        :deps ((customer int) (plan string) (nick (optional string)) (locale string :default \"en\"))
        (list (get deps customer) (get deps plan) (get deps nick) (get deps locale)))";
    let claims = ["customer=sub", "plan=https://shop.example/plan", "nick=profile.nick"];
    let desk = Desk::of(Project::new(program), &claims.map(|it| ["--claim", it]).concat());
    let with = |claims| desk.bearer(&desk.issuer.token(claims));
    let user = with(json!({"sub": "42", "https://shop.example/plan": "gold"}));
    let trace = user.start("whoami", json!({"deps": {"locale": "fr"}})).is(200);
    assert_eq!(trace["final_answer"], json!([42, "gold", null, "fr"]));
    for (field, value) in [("customer", json!(43)), ("nick", json!("Boss"))] {
        let reply = user.start("whoami", json!({"deps": {field: value}}));
        assert_eq!(reply.refuses(403, "ERR_FORBIDDEN")["field"], format!("deps.{field}"));
    }
    let offered = user.get("/v1/agents").is(200)["agents"][0]["deps_schema"]["properties"].take();
    assert_eq!(Vec::from_iter(offered.as_object().unwrap().keys()), ["locale"]);
    let lacking = with(json!({"sub": "42"})).start("whoami", json!({}));
    assert_eq!(lacking.refuses(403, "ERR_FORBIDDEN")["field"], "deps.plan");

    let (back_end, line) = (desk.bearer("back-end"), "POST /v1/agents/whoami/run");
    let named = back_end.ask(line, &[("alc-user", "42")], json!({"deps": {"plan": "free"}}));
    assert_eq!(named.is(200)["final_answer"], json!([42, "free", null, "en"]));
    assert_eq!(named.headers["alc-view"], "user");
    assert_eq!(user.get("/v1/runs").is(200)["runs"].as_array().unwrap().len(), 2);
    user.ask("GET /v1/runs", &[("alc-user", "43")], json!({})).refuses(403, "ERR_FORBIDDEN");
    for headers in [&[("alc-user", "")][..], &[("alc-user", "42"), ("alc-user", "43")]] {
        back_end.ask("GET /v1/runs", headers, json!({})).refuses(400, "ERR_USAGE");
    }
}

#[test]
fn a_server_that_would_mistake_its_users_does_not_start() {
    let project = Project::new(include_str!("desk.al"));
    project.write("jwks.json", Issuer::new().jwks(&["p256"]).to_string());
    project.write("shared.json", r#"{"keys": [{"kty": "oct", "k": "c2VjcmV0"}]}"#);
    let refusal = |jwks: &str, more: &[&str]| {
        let flags = ["--model", "mock", "--jwks", jwks, "--issuer", ISSUER, "--audience", AUDIENCE];
        let output = Output::of(Gateway::command(&project, &flags).args(more));
        assert_ne!(output.code, Some(0));
        output
    };
    refusal("missing.json", &[]).says("the JWKS: missing.json");
    refusal("agent.al", &[]).says("a list of `keys`");
    refusal("shared.json", &[]).says("no public key");
    refusal("http://id.example/jwks", &[]).says("use https");
    refusal("jwks.json", &["--claim", "custmer=sub"]).says("has a dep `custmer`");
    refusal("jwks.json", &["--token-dep", "customer"]).says("`:secret #t`");
    refusal("jwks.json", &["--allow-origin", "*"]).says("is no origin");
    project.alc(&["serve", "agent.al", "--jwks", "jwks.json"]).exits(2).says("--audience");
    let unsigned = ["serve", "agent.al", "--model", "mock", "--claim", "customer=email"];
    project.alc(&unsigned).exits(2).says("signed tokens need");
}
