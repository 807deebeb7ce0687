use std::net::TcpListener;

use super::*;

#[test]
fn the_value_is_the_last_line_printed() {
    assert_values(
        &executor(":executor python"),
        &[
            ("print('working')\r\nprint(sum(range(101)))\r\nprint()", json!(5050)),
            ("import json; print(json.dumps({'茶': [1, None]}))", json!({"茶": [1, null]})),
            ("print(1 < 2)", json!(true)),
            ("print(2 ** 70)", json!("1180591620717411303424")),
        ],
    );
    assert_values(&executor(":executor python :output string"), &[("print(12)", json!("12"))]);
}

#[test]
fn each_fault_has_its_status() {
    assert_faults(
        &executor(":executor python :output int"),
        &[
            ("x = 1\nprint(x", "parse_error", "line 2: SyntaxError"),
            ("print('a' + 1)", "type_error", "line 1: TypeError"),
            ("print('twelve')", "type_error", "does not fit"),
            ("x = 12", "type_error", "printed no value"),
            ("print(12)\n1 / 0", "runtime_error", "line 2: ZeroDivisionError"),
            ("raise SystemExit(3)", "runtime_error", "exited with 3"),
            ("print('x' * 3_000_000)", "policy_violation", "bytes"),
        ],
    );
    let sleeper = "import time; time.sleep(5); print(1)";
    assert_faults(&executor(":executor (python :timeout 50ms)"), &[(sleeper, "timeout", "50ms")]);
}

#[test]
fn a_program_that_passes_its_sandboxs_memory_is_a_violation() {
    let greedy = "import time\nkept = b'x' * (200 << 20)\ntime.sleep(5)\nprint(1)";
    let project =
        executor(":executor (python :timeout 60s :sandbox (:policy strict :memory-mb 64))");
    assert_faults(&project, &[(greedy, "policy_violation", "64 MB")]);
}

#[test]
fn a_program_has_its_inputs_and_nothing_else_unless_the_sandbox_is_off() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let connect = format!(
        "import socket; socket.create_connection(('127.0.0.1', {}), 5); print(1)",
        listener.local_addr().unwrap().port()
    );
    let escapes =
        ["print(open('private.txt').read())", "print(open('sales.csv', 'a').write('x'))", &connect];
    for (sandbox, escapes_work) in [("", false), (":sandbox none", true)] {
        let project = executor(&format!(r#":executor (python :inputs ("sales.csv") {sandbox})"#));
        project.write("sales.csv", "3\n4\n").write("private.txt", "1");
        let total = result(&project, "print(sum(map(int, open('sales.csv'))))");
        assert_eq!(total["output"], 7, "{total:#}");
        let listing = format!("{}  sales.csv\n", file_hash(&project, "sales.csv"));
        assert_eq!(total["data_sha256"], alc_ir::sha256_hex(listing));
        assert!(total["executor"].as_str().unwrap().starts_with("Python 3."));

        let results = results(&project, escapes.map(|artifact| json!({"artifact": artifact})));
        for result in &results {
            assert_eq!(result["status"] == "ok", escapes_work, "{result:#}");
        }
        assert_eq!(results[1]["status"] == "policy_violation", !escapes_work);
    }
}
