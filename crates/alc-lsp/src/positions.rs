//! Between offsets in bytes and the protocol's positions, whose columns count UTF-16 units.

use serde_json::{Value, json};

/// The offset at which each line starts.
pub(crate) struct Lines(Vec<usize>);

impl Lines {
    pub(crate) fn of(text: &str) -> Lines {
        Lines([0].into_iter().chain(text.match_indices('\n').map(|end| end.0 + 1)).collect())
    }

    pub(crate) fn position(&self, text: &str, offset: u32) -> Value {
        let offset = text.floor_char_boundary(offset as usize);
        let line = self.0.partition_point(|start| *start <= offset) - 1;
        json!({"line": line, "character": text[self.0[line]..offset].encode_utf16().count()})
    }

    /// A position past the end of its line, or of the text, is that end.
    pub(crate) fn offset(&self, text: &str, position: &Value) -> usize {
        let [line, mut units] =
            ["line", "character"].map(|key| position[key].as_u64().unwrap_or(0) as usize);
        let start = self.0.get(line).copied().unwrap_or(text.len());
        let is_reached = |c: char| match units.checked_sub(c.len_utf16()) {
            Some(left) if c != '\n' => {
                units = left;
                false
            }
            _ => true,
        };
        text[start..].find(is_reached).map_or(text.len(), |within| start + within)
    }
}
