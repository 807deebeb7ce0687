//! The texts of one compilation, and places in them.

use std::sync::OnceLock;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub u32);

/// One use of a macro. The default is none: the text stands as written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ExpansionId(pub u32);

/// A range of bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
    pub expansion: ExpansionId,
}

#[derive(Clone, Debug)]
pub struct Expansion {
    pub name: std::sync::Arc<str>,
    pub call: Span,
}

/// Counted in characters: the line and the column from 1, the offset from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: u32,
    pub column: u32,
    pub offset: u32,
}

#[derive(Debug, Default)]
pub struct Sources {
    files: Vec<File>,
    expansions: Vec<Expansion>,
    /// For each expansion, the one in the user's own text that led to it.
    outermost: Vec<ExpansionId>,
}

#[derive(Debug)]
struct File {
    name: String,
    text: String,
    library: bool,
    /// One for every `STRIDE` bytes, so that no look-up depends on a line's length.
    checkpoints: OnceLock<Vec<Checkpoint>>,
}

const STRIDE: usize = 64;

impl Span {
    /// From the start of this span to the end of the other.
    pub fn to(self, other: Span) -> Span {
        Span { end: other.end, ..self }
    }
}

/// A position, and a bit for each of the `STRIDE` bytes after it.
#[derive(Debug)]
struct Checkpoint {
    position: Position,
    starts_character: u64,
    ends_line: u64,
}

impl Checkpoint {
    fn new(position: Position, bytes: &[u8]) -> Checkpoint {
        let mut stride = [0; STRIDE];
        stride[..bytes.len()].copy_from_slice(bytes);
        let starts_character = bits(stride.map(|byte| u8::from(byte & 0xC0 != 0x80)));
        Checkpoint {
            position,
            starts_character,
            ends_line: bits(stride.map(|byte| u8::from(byte == b'\n'))),
        }
    }

    /// The position so many bytes on, up to a whole stride.
    fn after(&self, bytes: usize) -> Position {
        let passed = !u64::MAX.unbounded_shl(bytes as u32);
        let (characters, lines) = (self.starts_character & passed, self.ends_line & passed);
        let Position { line, column, offset } = self.position;
        let column = match lines.checked_ilog2() {
            Some(last) => (characters >> last).count_ones(),
            None => column + characters.count_ones(),
        };
        Position {
            line: line + lines.count_ones(),
            column,
            offset: offset + characters.count_ones(),
        }
    }
}

/// Packs bytes that are each 0 or 1. The multiplication gathers eight of them in its top byte.
fn bits(flags: [u8; STRIDE]) -> u64 {
    let eight =
        |flags: &[u8; 8]| u64::from_le_bytes(*flags).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().rev().fold(0, |all, flags| all << 8 | eight(flags))
}

impl Sources {
    /// Drops a byte-order mark and reads CRLF as LF, so that no later pass can tell.
    pub fn add(&mut self, name: impl Into<String>, text: impl Into<String>) -> FileId {
        let mut text: String = text.into();
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        if text.contains('\r') {
            // With CR alone ending its lines, a file would be one comment.
            text = text.replace(if text.contains('\n') { "\r\n" } else { "\r" }, "\n");
        }
        let checkpoints = OnceLock::new();
        self.files.push(File { name: name.into(), text, library: false, checkpoints });
        FileId(self.files.len() as u32 - 1)
    }

    /// Adds a file of the standard library.
    pub fn add_library(&mut self, name: impl Into<String>, text: impl Into<String>) -> FileId {
        let file = self.add(name, text);
        self.files[file.0 as usize].library = true;
        file
    }

    pub fn files(&self) -> impl Iterator<Item = FileId> + use<> {
        (0..self.files.len() as u32).map(FileId)
    }

    pub fn name(&self, file: FileId) -> &str {
        &self.files[file.0 as usize].name
    }

    pub fn text(&self, file: FileId) -> &str {
        &self.files[file.0 as usize].text
    }

    /// The text that a span covers.
    pub fn slice(&self, span: Span) -> &str {
        self.text(span.file).get(span.start as usize..span.end as usize).unwrap_or_default()
    }

    pub fn is_library(&self, file: FileId) -> bool {
        self.files[file.0 as usize].library
    }

    /// Where a span starts. It takes constant time.
    pub fn position(&self, span: Span) -> Position {
        let file = &self.files[span.file.0 as usize];
        let bytes = file.text.as_bytes();
        let checkpoints = file.checkpoints.get_or_init(|| {
            let mut position = Position { line: 1, column: 1, offset: 0 };
            let checkpoint = |stride| {
                let checkpoint = Checkpoint::new(position, stride);
                position = checkpoint.after(STRIDE);
                checkpoint
            };
            bytes.chunks(STRIDE).chain([&[][..]]).map(checkpoint).collect()
        });
        let at = bytes.len().min(span.start as usize);
        checkpoints[at / STRIDE].after(at % STRIDE)
    }

    pub fn add_expansion(&mut self, expansion: Expansion) -> ExpansionId {
        let outermost = match self.expansion(expansion.call.expansion) {
            Some(_) => self.outermost[expansion.call.expansion.0 as usize - 1],
            None => ExpansionId(self.expansions.len() as u32 + 1),
        };
        self.outermost.push(outermost);
        self.expansions.push(expansion);
        ExpansionId(self.expansions.len() as u32)
    }

    pub fn expansion(&self, id: ExpansionId) -> Option<&Expansion> {
        self.expansions.get((id.0 as usize).checked_sub(1)?)
    }

    /// The use of a macro, in the user's own text, that wrote this span.
    pub fn user_expansion(&self, span: Span) -> Option<&Expansion> {
        self.expansion(*self.outermost.get((span.expansion.0 as usize).checked_sub(1)?)?)
    }

    /// The user's own text that a span stands for.
    pub fn user_span(&self, span: Span) -> Span {
        self.user_expansion(span).map_or(span, |expansion| expansion.call)
    }
}
