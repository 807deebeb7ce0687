//! The checked program: what the compiler produces and the runtime evaluates.
//!
//! It knows no syntax, vendor or database. Its serde form, in a versioned envelope, is the bundle.

mod agent;
mod bound;
mod builtin;
mod bundle;
mod children;
mod context;
mod database;
mod dates;
mod described;
mod eval;
pub mod evaluator;
mod executor;
mod exposure;
mod expr;
mod failure;
mod feature;
mod fixed;
mod gate;
mod graph;
mod hash;
mod identity;
mod loaded;
mod model;
mod money;
pub mod pattern;
mod prim;
mod program;
mod quantity;
mod reach;
mod request;
mod rule;
mod sandbox;

mod server;
mod text;
mod tool;
mod tool_identity;
mod types;
mod validate;
mod value;

pub use agent::{
    Agent, Answerer, Approval, Budget, Check, Constraints, Correct, Example, Harness, Linter,
    OnFailure, StatusBar, Verify,
};
pub use bound::{
    Bound, Bounds, Contribution, OpenThreshold, Unattended, unattended, unattended_of_each,
};
pub use builtin::Builtin;
pub use bundle::{BUNDLE_VERSION, BundleError};
pub use children::children_mut;

pub use context::{Context, ContextTool, Layer, MarkdownMemory, MemoryScope, Skills};
pub use database::Database;
pub use described::{Described, described, outside_the_bound};
pub use eval::Eval;
pub use executor::{Executor, Language, Status};
pub use exposure::Exposure;
pub use expr::{Catch, Each, ErrorClass, Expr, Hook, HookPoint, Node};
pub use failure::{Code, Failure};
pub use feature::Feature;
pub use fixed::Fixed;
pub use gate::Gate;
pub use graph::{Graph, Shape};
pub use hash::{sha256_hex, short_hash};
pub use loaded::Loaded;
pub use model::{
    Api, Effort, Endpoint, MOST_BYTES_A_TOKEN, ModelConfig, ModelScope, NETWORK_RETRIES, Nature,
    Sizing, ToolProtocol, Tuning,
};
pub use money::{Price, Tier, Tokens, Usd};
pub use prim::{Operands, Prim, PrimError, Texts};
pub use program::{
    AgentId, Entry, EntryKind, ExprId, FnId, Function, HarnessId, Location, ModelId, Program, Slot,
    Test, ToolId,
};
pub use quantity::Quantity;
pub use reach::Reach;
pub use request::{Format, HttpBody, Parameter, Place, Style};
pub use rule::{Cap, Condition, Formula, Per, Rule, Source};
pub use sandbox::{Sandbox, SandboxBackend, SandboxLimits, SandboxPolicy};
pub use server::{Server, ServerTool};
pub use text::{decode_text, decode_text_lossy};
pub use tool::{Effect, Piece, Template, Tool, ToolBody, is_name_of};
pub use types::{
    Case, Constraint, Definition, FILE_KEY, Field, JsonSchema, Knot, Mismatch, Others, Presence,
    Refined, Type, Union,
};
pub use value::{
    Digits, List, MAX_DIGITS, MAX_VALUE_BYTES, MAX_VALUE_DEPTH, Record, Value, from_stored_json,
    is_too_long,
};
