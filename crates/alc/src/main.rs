//! The `alc` command: arguments in, exit code out.

mod authoring;
mod compiler;
mod console;
mod many;
mod running;
mod serving;
mod warnings;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

/// Compiles and runs LLM agents that terminate, have a known worst-case cost, and survive a crash.
#[derive(Parser)]
#[command(
    name = "alc",
    version,
    args_conflicts_with_subcommands = true,
    arg_required_else_help = true
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    compile: compiler::Args,
}

// Only the chosen command's flags are built. A doc comment on a struct of flags would then replace
// the command's description, so those have plain comments.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Make a folder with a program that runs, and its test
    New(authoring::NewArgs),
    /// Check sources and bundles
    Check(compiler::CheckArgs),
    /// Indent sources, and keep their comments
    Fmt(compiler::FmtArgs),
    /// Write a lambdagent YAML configuration as `.al` source
    Import(compiler::ImportArgs),
    /// Find mistakes in lambdagent, CrewAI, AutoGen, LangChain and Dify configurations
    Lint(compiler::LintArgs),
    /// Explain an error code, or list them all
    Explain(compiler::ExplainArgs),
    /// Print the bound: the most that a run can cost and do
    Cost(authoring::CostArgs),
    /// Show a program's entry points, models, tools and gates
    Describe(authoring::DescribeArgs),
    /// Draw the call graph of workflows, agents and tools
    Graph(authoring::GraphArgs),
    /// Run each `define-test`, offline
    Test(authoring::TestArgs),
    /// Measure a program on a data set, or compare two
    Eval(many::EvalArgs),
    /// Index a folder of documents for `retrieve`
    Index(authoring::IndexArgs),
    /// Run an agent or a workflow
    Run(running::RunArgs),
    /// Talk to an agent, a line at a time
    Chat(running::ChatArgs),
    /// Make one run for each row of a file, under one budget and rate limit
    Batch(many::BatchArgs),
    /// Continue a run that crashed, was interrupted or is out of budget
    Resume(running::ResumeArgs),
    /// Continue a failed run from the step that failed
    Retry(running::RetryArgs),
    /// Move a paused or failed run to a fixed program, and continue it
    Migrate(running::MigrateArgs),
    /// Approve or answer a paused run's question, and continue the run
    Approve(running::ApproveArgs),
    /// Reject a paused run's question, and continue the run
    Reject(running::RejectArgs),
    /// End a paused or interrupted run for good; what it has done stands
    Cancel(running::CancelArgs),
    /// Undo a run's side effects, the last first
    Rollback(running::Continue),
    /// Start a new run from an earlier point of another
    Fork(running::ForkArgs),
    /// Run a program against a journal, with no network and no tools
    Replay(running::ReplayArgs),
    /// Show what a run did
    Trace(running::TraceArgs),
    /// List, prune, export and import runs
    Runs(running::RunsArgs),
    /// List, show and delete what programs remember
    Memory(running::MemoryArgs),
    /// List, show and delete sessions
    Sessions(running::SessionsArgs),
    /// Delete everything that is stored about a user or a session
    Erase(running::EraseArgs),
    /// Log in to an MCP server with OAuth
    Login(running::LoginArgs),
    /// Forget the login for an MCP server
    Logout(running::LogoutArgs),
    /// Run the language server (LSP), on stdin and stdout
    Lsp {
        /// Some editors pass this; it is the only transport
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Print the script that completes alc's commands in a shell
    Completions { shell: clap_complete::Shell },
    /// Serve agents over HTTP, with a console
    Serve(serving::ServeArgs),
    /// Execute the runs of `alc serve --runner temporal`
    Worker(serving::WorkerArgs),
    /// Offer agents as the tools of an MCP server, on stdin and stdout
    Mcp(serving::McpArgs),
    /// Be the engine of the Python or the TypeScript package, on stdin and stdout
    #[command(hide = true)]
    Bridge(serving::BridgeArgs),
}

fn main() -> ExitCode {
    warnings::print_to_stderr();
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return compiler::refuse_usage(error),
    };
    let result = match cli.command {
        None => return compiler::compile(cli.compile),
        Some(Command::Check(args)) => return compiler::check(args),
        Some(Command::Fmt(args)) => return compiler::fmt(&args),
        Some(Command::Import(args)) => return compiler::import(&args),
        Some(Command::Lint(args)) => return compiler::lint(&args),
        Some(Command::Explain(args)) => return compiler::explain(args),
        Some(Command::Lsp { .. }) => alc_lsp::serve().map_err(|error| {
            console::io_error("read", "the editor's messages")(std::io::Error::other(error)).into()
        }),
        Some(Command::New(args)) => authoring::new(&args),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "alc", &mut script);
            console::print(String::from_utf8_lossy(&script))
        }
        Some(Command::Cost(args)) => authoring::cost(&args),
        Some(Command::Describe(args)) => authoring::describe(&args),
        Some(Command::Graph(args)) => authoring::graph(&args),
        Some(Command::Test(args)) => alc_engine::block_on(authoring::test(&args)),
        Some(Command::Eval(args)) => alc_engine::block_on(many::eval(args)),
        Some(Command::Index(args)) => alc_engine::block_on(authoring::index(&args)),
        Some(Command::Chat(args)) => alc_engine::block_on(running::chat(args)),
        Some(Command::Run(args)) => alc_engine::block_on(running::run(args)),
        Some(Command::Batch(args)) => alc_engine::block_on(many::batch(args)),
        Some(Command::Resume(args)) => alc_engine::block_on(running::resume(args)),
        Some(Command::Retry(args)) => alc_engine::block_on(running::retry(args)),
        Some(Command::Migrate(args)) => alc_engine::block_on(running::migrate(args)),
        Some(Command::Approve(args)) => alc_engine::block_on(running::approve(args)),
        Some(Command::Reject(args)) => alc_engine::block_on(running::reject(args)),
        Some(Command::Cancel(args)) => alc_engine::block_on(running::cancel(args)),
        Some(Command::Rollback(args)) => alc_engine::block_on(running::rollback(args)),
        Some(Command::Fork(args)) => alc_engine::block_on(running::fork(args)),
        Some(Command::Replay(args)) => alc_engine::block_on(running::replay(args)),
        Some(Command::Trace(args)) => alc_engine::block_on(running::trace(args)),
        Some(Command::Runs(args)) => alc_engine::block_on(running::runs(args)),
        Some(Command::Memory(args)) => alc_engine::block_on(running::memory(args)),
        Some(Command::Sessions(args)) => alc_engine::block_on(running::sessions(args)),
        Some(Command::Erase(args)) => alc_engine::block_on(running::erase(args)),
        Some(Command::Login(args)) => alc_engine::block_on(running::login(args)),
        Some(Command::Logout(args)) => alc_engine::block_on(running::logout(args)),
        Some(Command::Serve(args)) => serving::serve(&args),
        Some(Command::Worker(args)) => serving::worker(&args),
        Some(Command::Mcp(args)) => serving::mcp(&args),
        Some(Command::Bridge(args)) => serving::bridge(&args),
    };
    result.map_or_else(|exit| exit.0, |()| ExitCode::SUCCESS)
}
