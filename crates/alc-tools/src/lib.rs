//! Built-in, command and HTTP tools for the alc runtime.
