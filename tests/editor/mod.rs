//! What surrounds the compiler on an author's machine: templates, the shell, hooks and the editor.

mod client;
mod hooks;
mod long_files;
mod neovim;
mod server;
mod templates;
