//! Workflows, budgets and the bound.
