//! `read-file`: some lines of a file of any size, in bounded memory.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

use alc_runtime::Redactor;

use super::Deadline;
use crate::media;
use crate::output::{NOTE_BYTES, first_bytes, redact_between};

/// An image or a PDF, to just past the largest size allowed; of any other file, only the start.
pub(super) fn media(mut file: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    (&mut file).take(media::SIGNATURE_BYTES as u64).read_to_end(&mut bytes)?;
    if media::media_type(&bytes).is_some() {
        file.take(media::MAX_BYTES as u64).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

/// `first` counts from 1. The text has LF for CRLF, and no byte-order mark.
pub(super) fn lines(
    file: impl Read + Seek,
    (first, limit): (u64, u64),
    cap: usize,
    redactor: &Redactor,
    deadline: Deadline,
) -> io::Result<String> {
    let mut reader = BufReader::with_capacity(64 << 10, file);
    let size = reader.seek(SeekFrom::End(0))?;
    reader.rewind()?;
    let head = reader.fill_buf()?;
    if head.starts_with(b"\xFF\xFE") || head.starts_with(b"\xFE\xFF") {
        return Err(io::Error::other("it is UTF-16, and only UTF-8 can be read"));
    } else if is_binary(head) {
        return Err(io::Error::other(format!("it is a binary file, of {size} bytes")));
    } else if head.starts_with("\u{feff}".as_bytes()) {
        reader.consume(3);
    }
    for line in 1..first {
        skip_line(&mut reader, deadline)?;
        if reader.fill_buf()?.is_empty() {
            return Err(io::Error::other(format!("it ends at line {line}, before the offset")));
        }
    }

    // A secret may cross either edge of the lines that were asked for.
    let margin = 2 * redactor.longest() as u64;
    let start = reader.stream_position()?;
    let (mut before, mut text, mut after) = (Vec::new(), Vec::new(), Vec::new());
    reader.seek(SeekFrom::Start(start.saturating_sub(margin)))?;
    (&mut reader).take(start.min(margin)).read_to_end(&mut before)?;
    let mut window = (&mut reader).take(cap as u64 + 1);
    let mut count = 0;
    while count < limit && window.read_until(b'\n', &mut text)? > 0 {
        count += 1;
    }
    let is_cut = text.len() > cap;
    reader.take(margin).read_to_end(&mut after)?;
    let text = redact_between(redactor, &with_lf(&before), &with_lf(&text), &with_lf(&after));
    if !is_cut && text.len() <= cap {
        return Ok(text);
    }

    let shown = first_bytes(&text, cap.saturating_sub(NOTE_BYTES));
    let whole = shown.rfind('\n').map(|end| &shown[..=end]);
    let next = first + whole.map_or(1, |whole| whole.matches('\n').count() as u64);
    let place = if whole.is_some() { "" } else { " inside a long line" };
    let note = format!("[cut{place}; the file has {size} bytes; continue with offset {next}]");
    let text = whole.map_or_else(|| format!("{shown}\n{note}"), |whole| format!("{whole}{note}"));
    Ok(first_bytes(&text, cap).to_owned())
}

pub(super) fn is_binary(bytes: &[u8]) -> bool {
    bytes[..bytes.len().min(8 << 10)].contains(&0)
}

fn skip_line(reader: &mut impl BufRead, deadline: Deadline) -> io::Result<()> {
    loop {
        let mut buffer = reader.fill_buf()?;
        let all = buffer;
        let length = buffer.skip_until(b'\n')?;
        let is_done = length == 0 || all[length - 1] == b'\n';
        reader.consume(length);
        if deadline.has_passed() {
            return Err(io::ErrorKind::TimedOut.into());
        } else if is_done {
            return Ok(());
        }
    }
}

fn with_lf(bytes: &[u8]) -> Vec<u8> {
    let is_kept = |at: &usize| !bytes[*at..].starts_with(b"\r\n");
    (0..bytes.len()).filter(is_kept).map(|at| bytes[at]).collect()
}
