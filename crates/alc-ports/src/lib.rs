//! All that a run needs from the world.

mod amount;
mod counts;
mod environment;
mod file_id;
mod index;
mod inquiry;
mod model;
mod policy;
mod redact;
mod spawner;
mod sqlite_files;
mod store;
mod tools;

pub use alc_ir::{Code, Failure};
pub use amount::{Amount, is_within, tighter};
pub use counts::{CountLimit, Counted, Counting};
pub use environment::{Clock, SystemClock, Throttle};
pub use file_id::FileId;
pub use index::{Costs, Grouping, Listing, Order, RunQuery, Sum, Sums, labels, total};
pub use inquiry::{Inquiry, Reached, Response};
pub use model::{
    Attachment, Finish, Message, Model, ModelError, ModelRequest, Opaque, Remedy, Reply, ToolCall,
    ToolResult, ToolSpec, WireRequest,
};
pub use policy::Policy;
pub use redact::Redactor;
pub use spawner::*;
pub use sqlite_files::{database_beside, sqlite_files};
pub use store::{
    Digest, Durability, Lease, Memory, MemoryEntry, MemoryLimits, NewRun, Replacement, RunSummary,
    SharedText, Span, Standing, Status, Store, StoredRecord, StoredRun,
};
pub use tools::{
    CheckKind, CheckRequest, Confinement, ToolError, ToolRequest, Tools, Truth, Verdict,
};
