//! Buffered reading of a file as lines or byte slices, and tokenization of text.

use std::io::{self, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::{ReadError, number};

const READ_CHUNK_BYTES: usize = 1 << 20;
const MAX_LINE_BYTES: usize = 1 << 20;
/// The number of bytes that a reader inspects to detect a format or trailing data.
pub(super) const LOOKAHEAD_BYTES: usize = 1 << 16;

pub(super) struct InputBuffer<'a> {
    source: Box<dyn Read + 'a>,
    buffer: Vec<u8>,
    /// The index of the first unread byte in `buffer`.
    cursor: usize,
    /// The size of the file, in bytes.
    pub file_length: u64,
    /// The one-based number of the line last read.
    pub line_number: u64,
    /// Whether that line ended in a carriage return, which a line feed may still follow.
    ended_with_cr: bool,
}

impl<'a> InputBuffer<'a> {
    /// Text with a byte-order mark is transcoded to UTF-8; any other `source` is passed through.
    pub fn new(source: impl Read + 'a, file_length: u64) -> Self {
        let source =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source);
        Self {
            source: Box::new(source),
            buffer: Vec::new(),
            cursor: 0,
            file_length,
            line_number: 0,
            ended_with_cr: false,
        }
    }

    /// The next `count` bytes, or all remaining bytes if there are fewer, without consuming them.
    #[inline]
    pub fn peek_bytes(&mut self, count: usize) -> io::Result<&[u8]> {
        while self.buffer.len() - self.cursor < count && self.refill_buffer()? {}
        Ok(&self.buffer[self.cursor..self.buffer.len().min(self.cursor.saturating_add(count))])
    }

    /// Consumes and returns the next `count` bytes, or all remaining bytes if there are fewer.
    #[inline]
    pub fn read_bytes(&mut self, count: usize) -> io::Result<&[u8]> {
        let byte_count = self.peek_bytes(count)?.len();
        self.cursor += byte_count;
        Ok(&self.buffer[self.cursor - byte_count..self.cursor])
    }

    fn refill_buffer(&mut self) -> io::Result<bool> {
        self.buffer.drain(..self.cursor);
        self.cursor = 0;
        Ok(self.source.by_ref().take(READ_CHUNK_BYTES as u64).read_to_end(&mut self.buffer)? > 0)
    }

    /// The next line without its terminator, which may be LF, CRLF or CR.
    #[inline]
    pub fn read_line(&mut self) -> Result<Option<&[u8]>, ReadError> {
        self.skip_pending_line_feed()?;
        let end = loop {
            match memchr::memchr2(b'\n', b'\r', &self.buffer[self.cursor..]) {
                Some(offset) => break self.cursor + offset,
                None if self.buffer.len() - self.cursor > MAX_LINE_BYTES => {
                    return Err(ReadError::Line {
                        line_number: self.line_number + 1,
                        message: "the line is over a million characters long".into(),
                    });
                }
                None if self.refill_buffer()? => {}
                None if self.buffer.is_empty() => return Ok(None),
                None => break self.buffer.len(),
            }
        };
        let start = std::mem::replace(&mut self.cursor, (end + 1).min(self.buffer.len()));
        self.ended_with_cr = self.buffer.get(end) == Some(&b'\r');
        self.line_number += 1;
        Ok(Some(&self.buffer[start..end]))
    }

    /// Consumes the line feed of a CRLF terminator. Returns whether there was one.
    #[inline]
    pub fn skip_pending_line_feed(&mut self) -> Result<bool, ReadError> {
        let has_line_feed = std::mem::take(&mut self.ended_with_cr) && self.peek_bytes(1)? == b"\n";
        self.cursor += usize::from(has_line_feed);
        Ok(has_line_feed)
    }

    /// Parses the next line and appends its values to `numbers`. Returns `false` at the end of the
    /// file.
    #[inline]
    pub fn read_numbers(&mut self, numbers: &mut Vec<f64>) -> Result<bool, ReadError> {
        let Some(line) = self.read_line()? else { return Ok(false) };
        number::parse_numbers(line, numbers).map_err(|message| self.create_line_error(message))?;
        Ok(true)
    }

    /// Whether the next token is a number, which a reader that stops here would silently drop.
    pub fn has_more_numbers(&mut self) -> Result<bool, ReadError> {
        Ok(split_tokens(self.peek_bytes(LOOKAHEAD_BYTES)?)
            .next()
            .and_then(number::parse_number)
            .is_some())
    }

    /// Whether binary rows of `stride` bytes remain. Trailing padding is ignored.
    pub fn has_more_rows(&mut self, stride: usize) -> Result<bool, ReadError> {
        let rest = self.peek_bytes(LOOKAHEAD_BYTES)?;
        let is_padding = rest.iter().all(|byte| *byte == 0 || byte.is_ascii_whitespace());
        Ok(!is_padding && (rest.len() == LOOKAHEAD_BYTES || rest.len().is_multiple_of(stride)))
    }

    /// An error about the line last read.
    pub fn create_line_error(&self, message: impl Into<String>) -> ReadError {
        ReadError::Line { line_number: self.line_number, message: message.into() }
    }
}

/// The whitespace-separated tokens of `line`.
#[inline]
pub(super) fn split_tokens(line: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    line.split(u8::is_ascii_whitespace).filter(|token| !token.is_empty())
}

/// The non-blank lines of `text`, trimmed.
pub(super) fn split_lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| b"\r\n".contains(byte))
        .map(<[u8]>::trim_ascii)
        .filter(|line| !line.is_empty())
}

/// Splits `line` into its first token and the remainder.
#[inline]
pub(super) fn split_keyword(line: &[u8]) -> (&[u8], &[u8]) {
    let line = line.trim_ascii();
    line.split_at(line.iter().position(u8::is_ascii_whitespace).unwrap_or(line.len()))
}

/// Whether `prefix`, the start of a file, has control bytes that do not occur in text.
pub(super) fn is_binary(prefix: &[u8]) -> bool {
    const INSPECTED_BYTES: usize = 1024;
    prefix.iter().take(INSPECTED_BYTES).any(|&byte| byte < b'\t')
}
