//! Generated modules pass their language's usual tools, and stay behind the drift gate.

use std::path::Path;

use super::host::{Host, copy_files, node_tool, variable};
use crate::support::{Output, Project, repository};
use crate::workflows::generator::{self, Dialect};

/// With the example, and seeded programs whose types nobody chose. It gives the modules' files.
fn project_to_check(host: Host) -> (Project, Vec<String>) {
    let project = host.sources();
    let settings = project.read("tsconfig.json");
    copy_files(&project, &format!("examples/{}", host.name()));
    project.write("tsconfig.json", settings);
    let mut names =
        ["awkward", "hazards", "warning", "shop", "support", "typed"].map(String::from).to_vec();
    for seed in 0..12 {
        project.write(&format!("seed{seed}.al"), generator::program(seed, Dialect::Typed));
        names.push(format!("seed{seed}"));
    }
    let modules = names.iter().map(|name| host.generate(&project, name)).collect();
    (project, modules)
}

fn assert_unchanged(project: &Project, modules: &[String]) {
    for module in modules {
        let source = Path::new(module).with_extension("al");
        project
            .alc(&["-i", source.to_str().unwrap(), "-o", module, "--check-output-drift"])
            .exits(0);
    }
}

#[test]
fn generated_python_passes_mypy_and_ruff_and_no_formatter_changes_it() {
    let (project, modules) = project_to_check(Host::Python);
    let python = |args: &str| {
        let mut command = Host::Python.command(&project);
        command.args(args.split(' ')).env("MYPYPATH", repository().join("crates/alc-python/src"));
        command
    };
    let cache = variable("ALC_TEST_HOST_PYTHON").with_file_name("mypy-cache");
    Output::of(python("-m mypy --strict . --cache-dir").arg(cache)).exits(0);
    let strict = "-m ruff check --isolated --ignore-noqa --extend-select B,E,F,UP,W --ignore E501";
    Output::of(python(strict).args(&modules)).exits(0);
    let names = modules.iter().map(|module| module.trim_end_matches(".py"));
    let build = "import sys, alc\n\
        [__import__(name) for name in sys.argv[1:]]\n\
        for model in alc.Model.__subclasses__(): model.model_rebuild()";
    Output::of(python("-W error -c").arg(build).args(names)).exits(0);
    for rewrite in
        ["ruff format --isolated", "ruff check --isolated --select ALL --fix --exit-zero", "black"]
    {
        Output::of(python(&format!("-m {rewrite}")).args(&modules)).exits(0);
    }
    assert_unchanged(&project, &modules);
}

#[test]
fn generated_typescript_passes_tsc_and_eslint_and_no_formatter_changes_it() {
    let (project, modules) = project_to_check(Host::TypeScript);
    let config = repository().join("crates/alc-typescript/eslint.config.mjs");
    project.write("eslint.config.mjs", std::fs::read(config).unwrap());
    Output::of(node_tool(&project, "tsc").arg("--noEmit")).exits(0);
    for (tool, args) in [
        ("eslint", "--no-inline-config --quiet"),
        ("prettier", "--write"),
        (
            "prettier",
            "--write --no-semi --single-quote --use-tabs --print-width 40 --end-of-line crlf",
        ),
    ] {
        Output::of(node_tool(&project, tool).args(args.split(' ')).args(&modules)).exits(0);
    }
    assert_unchanged(&project, &modules);
}

#[test]
fn an_edited_or_stale_module_is_caught() {
    for host in Host::BOTH {
        let project = Project::new("(define-agent helper)");
        let module = host.generate(&project, "agent");
        let (text, compile) = (project.read(&module), ["-i", "agent.al", "-o", &module]);
        let printed = project.alc(&["-i", "agent.al", "--emit", host.name()]).exits(0).stdout;
        assert_eq!(printed, text);
        project.alc(&["check", &module]).exits(0);

        project.write("agent.al", "(define-agent other)");
        let check = [&compile[..], &["--check-output-drift"]].concat();
        project.alc(&check).exits(1).says("ERR_OUTPUT_STALE");
        project.write(&module, text.replace("helper", "edited"));
        project.alc(&["check", &module]).exits(1).says("ERR_OUTPUT_DRIFT");
        project.alc(&compile).exits(3).says("ERR_OUTPUT_DRIFT");
        project.alc(&[&compile[..], &["--force", "-m", "front_desk"]].concat()).exits(0);
        assert!(project.read(&module).contains("class FrontDesk"));
    }
}
