//! Runs alc programs: the one dependency of generated code.
