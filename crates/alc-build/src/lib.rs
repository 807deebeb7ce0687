//! Compiles .al files from a build script.
