//! The optional parts of the runtime that a program needs. Each is a Cargo feature of `alc-agent`.

use std::collections::BTreeMap;

use crate::{
    Builtin, Code, Constraint, ContextTool, Expr, Failure, Operands, Piece, Prim, Program, Sandbox,
    SandboxBackend, Tool, ToolBody, Type,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Feature {
    ClaudeCode,
    Commands,
    Decimals,
    Docker,
    E2b,
    Executors,
    Files,
    Idna,
    Mcp,
    Patterns,
    Postgres,
    Retrieval,
    Sandbox,
    Schemas,
    Skills,
}

impl Feature {
    pub fn name(self) -> &'static str {
        match self {
            Feature::ClaudeCode => "claude-code",
            Feature::Commands => "commands",
            Feature::Decimals => "decimals",
            Feature::Patterns => "patterns",
            Feature::Schemas => "schemas",
            Feature::Docker => "docker",
            Feature::E2b => "e2b",
            Feature::Executors => "executors",
            Feature::Files => "files",
            Feature::Idna => "idna",
            Feature::Mcp => "mcp",
            Feature::Postgres => "postgres",
            Feature::Retrieval => "retrieval",
            Feature::Sandbox => "sandbox",
            Feature::Skills => "skills",
        }
    }

    /// The refusal of a build that lacks this feature, which `user` needs.
    pub fn missing(self, user: &str) -> Failure {
        let name = self.name();
        let message = format!(
            "{user} needs the feature `{name}`, which this build lacks: run `cargo add alc-agent --features {name}`"
        );
        Failure::new(Code::FeatureNotInstalled, message)
    }
}

impl Sandbox {
    pub fn feature(&self) -> Feature {
        match self.backend {
            SandboxBackend::Local => Feature::Sandbox,
            SandboxBackend::Docker => Feature::Docker,
            SandboxBackend::E2b => Feature::E2b,
        }
    }
}

fn has_unicode_host(url: &str) -> bool {
    let rest = url.split_once("://").map_or(url, |parts| parts.1);
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    authority.rsplit('@').next().is_some_and(|host| !host.is_ascii())
}

impl Tool {
    pub fn feature(&self) -> Option<Feature> {
        use Builtin::*;
        match &self.body {
            _ if self.postgres_secret().is_some() => Some(Feature::Postgres),
            ToolBody::Builtin(ReadFile | WriteFile | EditFile | ApplyPatch | ListFiles | Grep) => {
                Some(Feature::Files)
            }
            ToolBody::Builtin(Bash | GitPush | Curl | Wget | Scp | Dd | Chmod | Sudo)
            | ToolBody::Command { .. } => Some(Feature::Commands),
            ToolBody::Builtin(Calculator) | ToolBody::Executor(_) | ToolBody::Sql { .. } => {
                Some(Feature::Executors)
            }
            ToolBody::Mcp(_) => Some(Feature::Mcp),
            ToolBody::Context(ContextTool::LoadSkill(_) | ContextTool::SaveSkill(_)) => {
                Some(Feature::Skills)
            }
            ToolBody::Context(ContextTool::Retrieve { .. }) => Some(Feature::Retrieval),
            ToolBody::Http(body) => {
                matches!(body.url.0.first(), Some(Piece::Text(url)) if has_unicode_host(url))
                    .then_some(Feature::Idna)
            }
            ToolBody::A2a { url, .. } => has_unicode_host(url).then_some(Feature::Idna),
            ToolBody::Builtin(HttpGet | Terminate)
            | ToolBody::Context(_)
            | ToolBody::Function(_)
            | ToolBody::External => None,
        }
    }
}

impl Type {
    fn features(&self, need: &mut dyn FnMut(Feature)) {
        self.has(&mut |part| {
            match part {
                Type::Decimal => need(Feature::Decimals),
                Type::Refined(refined) => refined.constraints.iter().for_each(|it| match it {
                    Constraint::Pattern(_) => need(Feature::Patterns),
                    Constraint::Schema(_) => need(Feature::Schemas),
                    Constraint::Test { program, .. } => {
                        program.features().into_keys().for_each(&mut *need)
                    }
                    _ => {}
                }),
                _ => {}
            }
            false
        });
    }
}

impl Program {
    /// Every type that a run checks a value against.
    pub(crate) fn types(&self) -> impl Iterator<Item = &Type> {
        let of_evals = self.evals.iter().flat_map(|eval| [&eval.run, &eval.score]);
        let entries = self.entries.iter().chain(of_evals);
        let of_nodes = self.nodes.iter().filter_map(|node| match &node.expr {
            Expr::Cast { to: ty, .. } | Expr::AskHuman { output: ty, .. } => Some(ty),
            _ => None,
        });
        (entries.flat_map(|entry| [&entry.input, &entry.output, &entry.deps]))
            .chain(self.tools.iter().flat_map(|tool| [&tool.input, &tool.output]))
            .chain(self.agents.iter().map(|agent| &agent.output))
            .chain(of_nodes)
    }

    /// Each feature that the program needs, with the first thing in it that does, in words.
    pub fn features(&self) -> BTreeMap<Feature, String> {
        let mut needed = BTreeMap::new();
        let mut need = |feature: Option<Feature>, user: std::fmt::Arguments<'_>| {
            if let Some(feature) = feature {
                needed.entry(feature).or_insert_with(|| user.to_string());
            }
        };
        for ty in self.types() {
            ty.features(&mut |feature| need(Some(feature), format_args!("the type {ty}")));
        }
        for node in &self.nodes {
            if let Expr::Prim { op, args, of } = &node.expr {
                let is_exact = *of == Operands::Decimals
                    || matches!((op, args.len()), (Prim::DivideTo, _) | (Prim::Round, 2));
                need(is_exact.then_some(Feature::Decimals), format_args!("`{}`", op.name()));
                need(
                    op.takes_pattern().then_some(Feature::Patterns),
                    format_args!("`{}`", op.name()),
                );
            }
        }
        for tool in &self.tools {
            need(tool.feature(), format_args!("the tool `{}`", tool.name));
            for feature in tool.fixed.iter().flat_map(|fixed| fixed.value.features().into_keys()) {
                need(Some(feature), format_args!("the `:fix` of `{}`", tool.name));
            }
            if let ToolBody::Executor(executor) = &tool.body {
                let sandbox = executor.sandbox.as_ref().map(Sandbox::feature);
                need(sandbox, format_args!("the sandbox of `{}`", tool.name));
            }
        }
        for agent in &self.agents {
            let (name, skills) = (&agent.name, &agent.context.skills);
            let has_skills = skills.folder.is_some() || !skills.named.is_empty();
            need(has_skills.then_some(Feature::Skills), format_args!("the agent `{name}`"));
            let fixed = agent.servers.iter().flat_map(|server| &server.fixed);
            for feature in fixed.flat_map(|fixed| fixed.value.features().into_keys()) {
                need(Some(feature), format_args!("a `:fix` of `{name}`"));
            }
            let has_servers = !agent.servers.is_empty();
            need(has_servers.then_some(Feature::Mcp), format_args!("the agent `{name}`"));
        }
        for harness in &self.harnesses {
            let sandbox = harness.constrain.sandbox.as_ref().map(Sandbox::feature);
            need(sandbox, format_args!("`:sandbox`"));
            let verifies = harness.verify.linter.is_some() || harness.verify.test_runner.is_some();
            need(verifies.then_some(Feature::Commands), format_args!("`:verify`"));
        }
        for endpoint in self.models.iter().flat_map(|config| &config.endpoints) {
            let is_claude_code = endpoint.provider == Feature::ClaudeCode.name();
            let is_unicode = endpoint.base_url.as_deref().is_some_and(has_unicode_host);
            let label = endpoint.label();
            need(is_claude_code.then_some(Feature::ClaudeCode), format_args!("the model {label}"));
            need(is_unicode.then_some(Feature::Idna), format_args!("the base URL of {label}"));
        }
        needed
    }
}
