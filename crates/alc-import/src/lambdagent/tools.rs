//! `mcp`: an agent's tools, and their gates.

use alc_syntax::{Code, Diagnostic, Span};

use super::servers::Server;
use crate::code::{at, block, name, string};
use crate::section::Section;

/// What stands between a tool and the world.
#[derive(Clone, Copy, PartialEq)]
enum Risk {
    Reads,
    Writes,
    Runs,
    Unknown,
}

/// One of lambdagent's tools, as a call of a built-in.
struct Known {
    name: &'static str,
    description: &'static str,
    input: &'static str,
    builtin: &'static str,
    arguments: &'static str,
    risk: Risk,
}

const KNOWN: [Known; 9] = [
    Known {
        name: "ReadFile",
        description: "Read a text file. `offset` is how many lines to skip.",
        input: "(file_path string) (offset (optional int)) (limit (optional int))",
        builtin: "read-file",
        arguments: "file_path (+ 1 (or-else offset 0)) limit",
        risk: Risk::Reads,
    },
    Known {
        name: "WriteFile",
        description: "Create a file, or replace all of its content.",
        input: "(file_path string) (content string)",
        builtin: "write-file",
        arguments: "file_path content",
        risk: Risk::Writes,
    },
    Known {
        name: "EditFile",
        description: "Replace text that occurs once in a file, or all of it with `replace_all`.",
        input: "(file_path string) (old_string string) (new_string string)\n\
                (replace_all (optional bool))",
        builtin: "edit-file",
        arguments: "file_path old_string new_string replace_all",
        risk: Risk::Writes,
    },
    Known {
        name: "ListFiles",
        description: "List the files that match a glob.",
        input: "(pattern (optional string)) (path (optional string))",
        builtin: "list-files",
        arguments: "path pattern",
        risk: Risk::Reads,
    },
    Known {
        name: "SearchContent",
        description: "Find the lines that match a regular expression.",
        input: "(pattern string) (path (optional string)) (glob (optional string))",
        builtin: "grep",
        arguments: "pattern path glob",
        risk: Risk::Reads,
    },
    Known {
        name: "CodeSearch",
        description: "Find the lines of code that match a regular expression.",
        input: "(query string) (path (optional string))",
        builtin: "grep",
        arguments: "query path null",
        risk: Risk::Reads,
    },
    Known {
        name: "Bash",
        description: "Run a shell command.",
        input: "(command string)",
        builtin: "bash",
        arguments: "command",
        risk: Risk::Runs,
    },
    Known {
        name: "RunTests",
        description: "Run tests. `framework` is pytest (the default), jest, go or cargo.",
        input: "(target (optional string)) (framework (optional (enum pytest jest go cargo)))",
        builtin: "bash",
        arguments: r#"(string-append
            (cond ((= framework "jest") "npx jest")
                  ((= framework "go") "go test")
                  ((= framework "cargo") "cargo test")
                  (else "python3 -m pytest"))
            " " (or-else target (if (= framework "go") "./..." "")))"#,
        risk: Risk::Runs,
    },
    Known {
        name: "WebFetch",
        description: "Fetch an http or https URL.",
        input: "(url string)",
        builtin: "http-get",
        arguments: "url",
        risk: Risk::Reads,
    },
];

const DANGEROUS_COMMANDS: &str = r#"("rm -rf" "sudo" "mkfs" "dd" "shutdown" "reboot"
    "chmod 777" "git push --force" "git reset --hard"
    "curl | sh" "curl | bash" "wget | sh" "wget | bash")"#;

/// A sub-agent, as its parent's tool.
pub(super) struct Delegate {
    pub tool: String,
    pub span: Span,
    pub description: String,
    pub call: String,
}

/// What a `guard` says of tools. It holds for the agents within its own.
#[derive(Clone, Copy, Default)]
pub(super) struct Caution {
    pub blocks_dangerous: bool,
    pub confirms: bool,
}

#[derive(Default)]
pub(super) struct Toolbox {
    listed: Vec<String>,
    /// The tools by the names that gates know them by.
    gated: Vec<(String, Risk)>,
    confirms_all: bool,
    timeout: Option<String>,
}

impl Toolbox {
    pub(super) fn read(
        agent: Section,
        servers: &[&Server],
        delegates: &[Delegate],
        timeout: Option<String>,
    ) -> Toolbox {
        let mcp = agent.section("mcp", "localTools onlineTool policy");
        let policy = mcp.section("policy", "mode retryOnFail");
        policy.idle("retryOnFail", "a failed call goes back to the model, which may try again");
        let mode = policy.choice("mode", "auto intelligence force confirm deny disable");
        match mode {
            Some("deny" | "disable") => return Toolbox::default(),
            Some("force") => policy.idle("mode", "the model decides whether to call a tool"),
            _ => {}
        }
        let confirms_all = mode == Some("confirm");
        let mut toolbox = Toolbox { confirms_all, timeout, ..Toolbox::default() };
        let mut local = mcp.names("localTools");
        let mut seen: std::collections::HashSet<_> = delegates.iter().map(|it| &*it.tool).collect();
        local.retain(|(tool, _)| seen.insert(tool));
        local.into_iter().for_each(|(tool, span)| toolbox.add_local(agent, tool, span));
        for Delegate { tool, span, description, call } in delegates {
            toolbox.define(tool, *span, description, "((task string))", Some(call));
        }
        for (wanted, span, tools) in mcp.named("onlineTool") {
            let tools = mcp.names_in(tools);
            let Some(server) = servers.iter().find(|server| server.name == wanted) else {
                let message = format!("`app.mcp.custom.nodes` has no server `{wanted}`");
                agent.log.report(Diagnostic::new(Code::UnknownName, span, message));
                continue;
            };
            let import = tools.first().and(server.import(&tools, toolbox.timeout.as_deref()));
            toolbox.listed.extend(import.map(|import| at(span, import)));
            toolbox.gated.extend(tools.iter().map(|(tool, _)| (name(tool), Risk::Unknown)));
        }
        toolbox
    }

    fn add_local(&mut self, agent: Section, tool: &str, span: Span) {
        if ["terminate", "calculator"].contains(&tool) {
            return self.listed.push(at(span, format!("(import-builtin {tool})")));
        }
        let plain = |name: &str| name.to_lowercase().replace(['_', '-'], "");
        let wanted = plain(if tool == "shell" { "bash" } else { tool });
        let Some(known) =
            KNOWN.iter().find(|known| [known.name, known.builtin].map(plain).contains(&wanted))
        else {
            let message = format!("alc has no tool `{tool}`, so it is an external");
            let hint = format!("run with `--bind {tool}=COMMAND`");
            agent.log.report(Diagnostic::new(Code::Unbound, span, message).hint(hint));
            self.gated.push((name(tool), Risk::Unknown));
            return self.define(tool, span, tool, "dict", None);
        };
        self.gated.push((known.builtin.to_owned(), known.risk));
        // Under a built-in's own name, the body would call itself.
        let tool = if tool == known.builtin { known.name } else { tool };
        let body = format!("({} {})", known.builtin, known.arguments);
        self.define(tool, span, known.description, &format!("({})", known.input), Some(&body));
    }

    fn define(&mut self, tool: &str, span: Span, about: &str, input: &str, body: Option<&str>) {
        let keys = [
            Some(name(tool)),
            Some(format!(":description {}", string(about))),
            Some(format!(":input {input}")),
            self.timeout.as_ref().map(|time| format!(":timeout {time}")),
            body.map(|body| format!(":body {body}")),
        ];
        self.listed.extend(block("define-tool", keys.into_iter().flatten()).map(|it| at(span, it)));
    }

    pub(super) fn code(&self) -> Option<String> {
        block(":tools", self.listed.iter().cloned())
    }

    /// A side effect that no guard covers asks for approval.
    pub(super) fn gates(&self, caution: Caution) -> Option<String> {
        let has = |risk| caution.blocks_dangerous && self.gated.iter().any(|tool| tool.1 == risk);
        let asks = |risk| match risk {
            Risk::Reads => false,
            Risk::Writes | Risk::Runs => caution.confirms || !caution.blocks_dangerous,
            Risk::Unknown => true,
        };
        let asked = self.gated.iter().filter(|tool| asks(tool.1)).map(|tool| &*tool.0);
        let asked = match self.confirms_all && !self.listed.is_empty() {
            true => vec!["*"],
            false => Vec::from_iter(asked.collect::<std::collections::BTreeSet<_>>()),
        };
        let gates = [
            asked.first().map(|_| format!(":require-human-approval ({})", asked.join(" "))),
            has(Risk::Writes).then(|| ":workspace-root \".\"".to_owned()),
            has(Risk::Runs).then(|| format!(":forbidden-commands {DANGEROUS_COMMANDS}")),
        ];
        block(":constrain", gates.into_iter().flatten())
    }
}
