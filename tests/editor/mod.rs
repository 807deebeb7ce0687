//! What surrounds the compiler on an author's machine: templates, the shell, hooks and the editor.

mod hooks;
mod templates;
