//! The commands that tell an author about a program.

mod cost;
mod describe;
mod graph;
mod hostile;
mod index;
mod new;
mod test;
mod unattended;

pub(crate) use cost::{CostArgs, cost};
pub(crate) use describe::{DescribeArgs, describe};
pub(crate) use graph::{GraphArgs, graph};
pub(crate) use index::{IndexArgs, index};
pub(crate) use new::{NewArgs, new};
pub(crate) use test::{TestArgs, test};
