//! What makes two programs the same one, to a batch or an evaluation that goes on.

use crate::{Endpoint, Expr, Location, Program, sha256_hex};

impl Program {
    /// A hash of what the program does. It leaves out what changes with no edit that matters: the
    /// facts of the table of models, the places in the source, and the bundle's envelope.
    pub fn identity(&self) -> String {
        let (sources, tests, evals) = Default::default();
        let mut bare = Program { sources, tests, evals, ..self.as_written() };
        bare.nodes.iter_mut().for_each(|node| node.at = Location::default());
        for endpoint in bare.models.iter_mut().flat_map(|model| &mut model.endpoints) {
            let (context_window, price, tiers) = Default::default();
            *endpoint = Endpoint { context_window, price, tiers, ..endpoint.clone() };
        }
        sha256_hex(serde_json::to_string(&bare).expect("a program has only string keys"))
    }

    /// The bundle whose hash version 1 put in a batch's output. It is all that tells whose such an
    /// output is, once its runs are gone.
    pub fn bundle_of_version_1(&self) -> String {
        self.as_written().to_bundle()
    }

    /// Less what the compiler works out about its models and its arithmetic, and what only a
    /// session would feel: a row has none.
    fn as_written(&self) -> Program {
        let mut program = self.clone();
        for endpoint in program.models.iter_mut().flat_map(|model| &mut model.endpoints) {
            endpoint.nature = Default::default();
        }
        for node in &mut program.nodes {
            match &mut node.expr {
                Expr::Prim { of, .. } => *of = crate::Operands::Plain,
                Expr::WithMemory { per_session, .. } => *per_session = false,
                _ => {}
            }
        }
        program
    }
}
