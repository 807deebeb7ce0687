//! Expands, resolves, types and checks .al programs.
