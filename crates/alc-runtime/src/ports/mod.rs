//! All that a run needs from the world.

mod environment;
mod model;
mod spawner;
mod store;
mod tools;

use std::sync::Arc;

pub use environment::{Clock, Observer, Progress, SystemClock, Throttle};
pub use model::{
    Attachment, Finish, Message, Model, ModelError, ModelRequest, Opaque, Remedy, Reply, ToolCall,
    ToolResult, ToolSpec,
};
pub use spawner::*;
pub use store::{
    Durability, Lease, Memory, MemoryLimits, NewRun, RunSummary, Status, Store, StoredRecord,
    StoredRun,
};
pub use tools::{
    CheckKind, CheckRequest, Confinement, ToolError, ToolRequest, Tools, Truth, Verdict,
};

#[derive(Clone)]
pub struct Ports {
    pub model: Arc<dyn Model>,
    pub tools: Arc<dyn Tools>,
    pub memory: Arc<dyn Memory>,
    pub clock: Arc<dyn Clock>,
    pub observer: Option<Arc<dyn Observer>>,
    pub throttle: Option<Arc<dyn Throttle>>,
}
