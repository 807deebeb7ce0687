//! All that a run needs from the world.

mod model;
mod spawner;
mod store;
mod tools;

pub use model::{
    Finish, Message, Model, ModelError, ModelRequest, Opaque, Reply, ToolCall, ToolResult, ToolSpec,
};
pub use spawner::*;
pub use store::{
    Durability, Lease, Memory, MemoryLimits, NewRun, RunSummary, Status, Store, StoredRecord,
    StoredRun,
};
pub use tools::{
    CheckKind, CheckRequest, Confinement, ToolError, ToolRequest, Tools, Truth, Verdict,
};
