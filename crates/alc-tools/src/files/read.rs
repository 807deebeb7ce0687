//! `read-file`: some lines of a file of any size, in bounded memory.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read, Seek};

use alc_ports::{Failure, Redactor};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::Deadline;
use crate::media;
use crate::output::{NOTE_BYTES, first_bytes, redact_between};
use crate::room::Room;

/// An image or a PDF, to just past the largest size allowed; of any other file, only the start.
pub(super) fn media(mut file: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    (&mut file).take(media::SIGNATURE_BYTES as u64).read_to_end(&mut bytes)?;
    if media::media_type(&bytes).is_some() {
        file.take(media::MAX_BYTES as u64).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

/// The lines that were asked for, redacted, with LF for CRLF and no byte-order mark.
pub(super) struct Excerpt {
    text: String,
    /// Counted from 1.
    first_line: u64,
    file_bytes: u64,
    /// The lines go on past the text.
    is_cut: bool,
    is_garbled: bool,
}

impl Excerpt {
    pub(super) fn of(
        (mut file, file_bytes): (impl Read + Seek, u64),
        (first_line, limit): (u64, u64),
        room: Room,
        redactor: &Redactor,
        deadline: Deadline,
    ) -> io::Result<Excerpt> {
        file.rewind()?;
        let decoded =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
        let mut reader =
            BufReader::with_capacity(file_bytes.clamp(1 << 10, 64 << 10) as usize, decoded);
        // A secret may cross either edge of the lines that were asked for.
        let margin = 2 * redactor.longest();
        let (mut before, mut text, mut after) = (Vec::new(), Vec::new(), Vec::new());
        for line in 1..first_line {
            skip_line(&mut reader, &mut before, margin, deadline)?;
            if reader.fill_buf()?.is_empty() {
                return Err(io::Error::other(format!("it ends at line {line}, before the offset")));
            }
        }
        let mut window = (&mut reader).take(room.bytes as u64 + 1);
        let mut count = 0;
        while count < limit && window.read_until(b'\n', &mut text)? > 0 {
            count += 1;
        }
        if is_binary(&text) {
            return Err(io::Error::other(format!(
                "it is a binary file of {file_bytes} bytes, or UTF-16 with no byte-order mark"
            )));
        }
        reader.take(margin as u64).read_to_end(&mut after)?;
        let is_cut = text.len() > room.bytes;
        let is_garbled =
            str::from_utf8(&text).is_err_and(|error| !is_cut || error.error_len().is_some());
        let text = redact_between(redactor, &with_lf(&before), &with_lf(&text), &with_lf(&after));
        Ok(Excerpt { text, first_line, file_bytes, is_cut, is_garbled })
    }

    pub(super) fn shown(self, room: Room) -> Result<String, Failure> {
        room.admit(if self.is_cut { usize::MAX } else { self.text.len() })?;
        let garbled = room.garbled(self.is_garbled)?;
        let cap = room.bytes.saturating_sub(garbled.len());
        if !self.is_cut && self.text.len() <= cap {
            return Ok(self.text + garbled);
        }
        let shown = first_bytes(&self.text, cap.saturating_sub(NOTE_BYTES));
        let whole = shown.rfind('\n').map(|end| &shown[..=end]);
        let next = self.first_line + whole.map_or(1, |whole| whole.matches('\n').count() as u64);
        let (place, size) = (whole.map_or(" inside a long line", |_| ""), self.file_bytes);
        let note = format!("[cut{place}; the file has {size} bytes; continue with offset {next}]");
        let text =
            whole.map_or_else(|| format!("{shown}\n{note}"), |whole| format!("{whole}{note}"));
        Ok(first_bytes(&text, cap).to_owned() + garbled)
    }
}

pub(super) fn is_binary(bytes: &[u8]) -> bool {
    bytes[..bytes.len().min(8 << 10)].contains(&0)
}

/// `skipped` keeps the last `margin` bytes.
fn skip_line(
    reader: &mut impl BufRead,
    skipped: &mut Vec<u8>,
    margin: usize,
    deadline: Deadline,
) -> io::Result<()> {
    loop {
        let mut buffer = reader.fill_buf()?;
        let all = buffer;
        let length = buffer.skip_until(b'\n')?;
        let is_done = length == 0 || all[length - 1] == b'\n';
        skipped.extend(&all[length.saturating_sub(margin)..length]);
        skipped.drain(..skipped.len().saturating_sub(margin));
        reader.consume(length);
        if deadline.has_passed() {
            return Err(io::ErrorKind::TimedOut.into());
        } else if is_done {
            return Ok(());
        }
    }
}

fn with_lf(bytes: &[u8]) -> Cow<'_, [u8]> {
    if !bytes.contains(&b'\r') {
        return bytes.into();
    }
    let is_kept = |at: &usize| !bytes[*at..].starts_with(b"\r\n");
    (0..bytes.len()).filter(is_kept).map(|at| bytes[at]).collect()
}
