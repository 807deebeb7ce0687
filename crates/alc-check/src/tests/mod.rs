//! Tests of the compiler, through `compile`.
