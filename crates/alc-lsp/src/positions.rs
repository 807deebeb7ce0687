//! Between offsets in bytes and the protocol's positions, whose columns count UTF-16 units.

use line_index::{LineIndex, WideEncoding::Utf16, WideLineCol};
use lsp_types::Position;

pub(crate) fn position(lines: &LineIndex, text: &str, offset: u32) -> Position {
    let narrow = lines.line_col((text.floor_char_boundary(offset as usize) as u32).into());
    let wide = lines.to_wide(Utf16, narrow);
    Position::new(narrow.line, wide.map_or(narrow.col, |wide| wide.col))
}

/// A position past the end of its line, or of the text, is that end.
pub(crate) fn offset(lines: &LineIndex, text: &str, position: Position) -> usize {
    let Some(range) = lines.line(position.line) else { return text.len() };
    let line = text[range].trim_end_matches('\n');
    let wide = WideLineCol { line: position.line, col: position.character.min(line.len() as u32) };
    let column = lines.to_utf8(Utf16, wide).map_or(0, |narrow| narrow.col as usize);
    usize::from(range.start()) + line.floor_char_boundary(column)
}
