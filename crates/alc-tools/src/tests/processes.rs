use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use alc_ports::Code;

use super::*;

const LINGER: &str = "sleep 30 & echo $! > pid.new; mv pid.new pid";

async fn eventually(what: &str, holds: impl Fn() -> bool) {
    for _ in 0..1_000 {
        if holds() {
            return;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    panic!("never happened: {what}");
}

fn is_lingering(bench: &Bench) -> bool {
    let mut ps = std::process::Command::new("ps");
    let state = ps.args(["-o", "stat=", "-p", bench.get("pid").trim()]).output().unwrap().stdout;
    state.trim_ascii().first().is_some_and(|state| *state != b'Z')
}

/// Starts a call, and leaves it unfinished once its background child is running.
async fn abandon<F: Future>(bench: &Bench, call: F) -> std::pin::Pin<Box<F>> {
    let mut call = Box::pin(call);
    tokio::select! {
        _ = &mut call => panic!("the call ended"),
        () = eventually("a child starts", || bench.path("pid").exists()) => call,
    }
}

#[tokio::test]
async fn a_failing_shell_is_a_result_and_its_input_is_empty() {
    let result = Bench::new()
        .ok("bash", json!({"command": "cat; basename $PWD; echo no >&2; exit 3"}))
        .await;
    assert_eq!(result, value(json!({"exit_code": 3, "stdout": "work\n", "stderr": "no\n"})));
}

#[tokio::test]
async fn background_children_end_on_return_on_a_timeout_and_on_drop() {
    let waits = json!({"command": format!("{LINGER}; wait")});
    let benches = [(); 3].map(|()| Bench::new());
    benches[0].ok("bash", json!({"command": LINGER})).await;
    let hasty = Tool { timeout_millis: Some(1_500), ..builtin("bash") };
    assert_eq!(known(benches[1].call(&hasty, waits.clone()).await).code, Code::ToolTimeout);
    drop(abandon(&benches[2], benches[2].ok("bash", waits)).await);
    for bench in &benches {
        eventually("the child ends", || !is_lingering(bench)).await;
        assert_eq!(fs::read_dir(bench.path("../state")).unwrap().count(), 0);
    }
}

#[tokio::test]
async fn reap_ends_a_survivor_and_spares_a_stranger_with_its_id() {
    let bench = Bench::new();
    let _call =
        abandon(&bench, bench.ok("bash", json!({"command": format!("{LINGER}; wait")}))).await;
    let state = bench.path("../state");
    let note = fs::read_dir(&state).unwrap().next().unwrap().unwrap().path();
    let mut stale: serde_json::Value = serde_json::from_slice(&fs::read(note).unwrap()).unwrap();
    stale["started"] = "long ago".into();
    fs::write(state.join(format!("{}.group", alc_ir::sha256_hex("older"))), stale.to_string())
        .unwrap();
    bench.tools().reap("older").await;
    assert!(is_lingering(&bench));
    bench.tools().reap(&bench.key).await;
    eventually("the survivor ends", || !is_lingering(&bench)).await;
}

#[tokio::test]
async fn a_flood_keeps_both_ends_and_no_part_of_a_secret() {
    let mut bench = Bench::new();
    let line = "echo first; head -c 9000000 /dev/zero; echo last; echo warning >&2";
    let text = bench.ok("bash", json!({"command": line})).await.to_text();
    assert!(text.len() <= bench.cap);
    ["first", "bytes cut here", "last", "warning"].iter().for_each(|part| assert_has(&text, part));
    bench.put("a", SECRET.repeat(999));
    for cap in 100..120 {
        bench.cap = cap;
        assert_no_part_of_the_secret(
            bench.call(&command(&["cat", "a"], Type::String), json!({})).await.unwrap(),
        );
    }
    assert_no_part_of_the_secret(known(
        bench.call(&command(&["sh", "-c", "cat a >&2; false"], Type::Any), json!({})).await,
    ));
}

#[tokio::test]
async fn children_inherit_no_hidden_variable() {
    let mut bench = Bench::new();
    let args = json!({"command": "printenv CARGO_PKG_NAME"});
    assert_has(bench.ok("bash", args.clone()).await, "alc-tools");
    bench.config.hidden_variables.push("CARGO_PKG_NAME".to_owned());
    assert_eq!(bench.ok("bash", args).await.get("stdout"), Some(&"".into()));
    let names = ["OPENAI_API_KEY", "x_apikey", "HF_TOKEN", "AWS_ACCESS_KEY_ID", "PATH", "KEYMAP"];
    assert_eq!(
        names.map(crate::process::is_named_like_a_key),
        [true, true, true, true, false, false]
    );
}

#[tokio::test]
async fn a_command_gets_its_arguments_as_text_and_as_json() {
    let mut bench = Bench::new();
    bench.put(
        "../tool",
        "printf '%s|' \"$@\" \"${PWD##*/}\" \"$MINE\" \"$ALC_DEPS\" \"$ALC_CALL_KEY\"; cat",
    );
    let argv = ["sh", "../tool", "«a»", "--b=«b»", "--", "«b»"];
    let result =
        bench.call(&command(&argv, Type::String), json!({"a": "$(x); y", "b": -1})).await.unwrap();
    let expected =
        r#"$(x); y|--b=-1|--|-1|work|[secret.PASS]|{"team":"a b"}|KEY|{"a":"$(x); y","b":-1}"#;
    assert_eq!(result.to_text(), expected.replace("KEY", &bench.key));
    assert_has(
        known(bench.call(&command(&argv, Type::String), json!({"a": "-x"})).await),
        "for an option",
    );

    bench.ok("bash", json!({"command": r"printf '#!/bin/sh\ncat' > ../mirror"})).await;
    fs::set_permissions(bench.path("../mirror"), fs::Permissions::from_mode(0o700)).unwrap();
    bench.config.bindings.insert("mine".to_owned(), "./mirror | cat".to_owned());
    let large = json!({"a": "x".repeat(300_000)});
    for tool in [command(&["./mirror"], Type::Dict), tool(ToolBody::External, Type::Any)] {
        assert!(bench.call(&tool, large.clone()).await.unwrap() == value(large.clone()));
    }
}

#[tokio::test]
async fn a_commands_outcome_is_typed_failed_or_unknown() {
    let bench = Bench::new();
    let run =
        async |line, output| bench.call(&command(&["sh", "-c", line], output), json!({})).await;
    assert_eq!(run("echo 1; echo", Type::String).await.unwrap(), "1\n".into());
    assert_eq!(run("echo 1", Type::Any).await.unwrap(), Value::Int(1));
    assert_eq!(run("echo one", Type::Any).await.unwrap(), "one".into());
    assert_eq!(known(run("echo one", Type::Int).await).code, Code::TypeMismatch);
    assert_has(known(run("head -c 17000000 /dev/zero", Type::Dict).await), "over 16 MiB");
    assert_has(known(run("echo why >&2; exit 2", Type::Any).await), "exited with 2: why");
    assert_has(unknown(run("kill -9 $$", Type::Any).await), "signal 9");
    let slow = Tool { timeout_millis: Some(50), ..command(&["sleep", "30"], Type::Any) };
    assert_eq!(unknown(bench.call(&slow, json!({})).await).code, Code::ToolTimeout);
    assert_has(
        known(bench.call(&command(&["./none"], Type::Any), json!({})).await),
        "could not start",
    );
    assert_eq!(
        known(bench.call(&tool(ToolBody::External, Type::Any), json!({})).await).code,
        Code::UnboundTool
    );
}

#[tokio::test]
async fn git_push_only_ever_adds_to_a_branch() {
    let bench = Bench::new();
    let git = "git -c user.name=a -c user.email=a@example.com -c commit.gpgsign=false commit -q --allow-empty";
    let setup = format!(
        "git init -q --bare ../remote && git init -q -b main && git remote add origin ../remote \
         && git config remote.origin.push '+refs/heads/*:refs/heads/*' && {git} -m one"
    );
    bench.ok("bash", json!({"command": setup})).await;
    assert_eq!(bench.ok("git-push", json!({})).await.get("exit_code"), Some(&Value::Int(0)));
    bench.ok("bash", json!({"command": format!("{git} --amend -m two")})).await;
    for args in [json!({}), json!({"branch": "main"})] {
        assert_has(bench.ok("git-push", args).await, "non-fast-forward");
    }
    for bad in ["--force", "+main", ":main", "main:other", "a b", "../remote", "*"] {
        for name in ["remote", "branch"] {
            assert_eq!(bench.err("git-push", json!({name: bad})).await.code, Code::Refused);
        }
    }
}
