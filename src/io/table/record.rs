//! Splits lines into cells.

use std::ops::Range;

use crate::io::ReadError;
use crate::io::input::InputBuffer;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Separator {
    Character(u8),
    /// A comma and a space, as between numbers that have decimal commas.
    SpacedComma,
    Whitespace,
}

impl Separator {
    /// In order of precedence: if two separators score equally, the earlier is chosen.
    pub const ALL: [Self; 6] = [
        Self::Character(b'\t'),
        Self::Character(b';'),
        Self::Character(b'|'),
        Self::SpacedComma,
        Self::Character(b','),
        Self::Whitespace,
    ];

    #[inline]
    fn find_offset(self, text: &[u8]) -> Option<usize> {
        match self {
            Self::Character(separator) => text.iter().position(|&byte| byte == separator),
            Self::SpacedComma => text.windows(2).position(|pair| pair == b", "),
            Self::Whitespace => text.iter().position(u8::is_ascii_whitespace),
        }
    }
}

/// One line's cells, without quotes and surrounding whitespace.
#[derive(Clone, Default)]
pub(super) struct Record {
    pub line_number: u64,
    text: Vec<u8>,
    cells: Vec<Range<usize>>,
}

impl Record {
    /// Reads the next line, or several if a quoted cell spans them. Returns `false` at the end of
    /// the file.
    #[inline]
    pub fn read_next(
        &mut self,
        input: &mut InputBuffer,
        separator: Separator,
    ) -> Result<bool, ReadError> {
        const MAX_LINES_PER_RECORD: u64 = 50;
        let Some(line) = input.read_line()? else { return Ok(false) };
        self.text.clear();
        self.text.extend_from_slice(line);
        self.line_number = input.line_number;
        while self.split_cells(separator).is_none() {
            let is_within_limit = input.line_number < self.line_number + MAX_LINES_PER_RECORD;
            let Some(next_line) = input.read_line()?.filter(|_| is_within_limit) else {
                return Err(self.create_line_error("a quoted cell has no closing quote"));
            };
            self.text.push(b' ');
            self.text.extend_from_slice(next_line);
        }
        // A spreadsheet that imported each line as one cell exports the whole line in quotes.
        if self.cells.len() == 1 && self.text.starts_with(b"\"") && !self.cell(0).contains(&b'"') {
            self.text = self.cell(0).to_vec();
            self.split_cells(separator);
        }
        Ok(true)
    }

    /// Fills `cells` from `text`. `None` if a quote is unterminated.
    #[inline]
    fn split_cells(&mut self, separator: Separator) -> Option<()> {
        self.cells.clear();
        let (text, mut cursor) = (&self.text, 0);
        while cursor <= text.len() {
            let is_padding = |byte: &&u8| {
                byte.is_ascii_whitespace() && separator != Separator::Character(**byte)
            };
            let start = cursor + text[cursor..].iter().take_while(is_padding).count();
            if start == text.len() && separator == Separator::Whitespace {
                break;
            }
            let quote_end = if text.get(start) == Some(&b'"') {
                find_closing_quote(text, start)?
            } else {
                start
            };
            let end = separator
                .find_offset(&text[quote_end..])
                .map_or(text.len(), |length| quote_end + length);
            let trimmed_end = start + text[start..end].trim_ascii_end().len();
            self.cells.push(if quote_end > start && quote_end + 1 == trimmed_end {
                start + 1..quote_end
            } else {
                start..trimmed_end
            });
            cursor = end + 1;
        }
        Some(())
    }

    pub fn len(&self) -> usize {
        self.cells.len()
    }

    /// The cell count, excluding trailing empty cells.
    pub fn trimmed_len(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    #[inline]
    pub fn cell(&self, column: usize) -> &[u8] {
        self.cells.get(column).map_or(&[], |cell| self.text[cell.clone()].trim_ascii())
    }

    pub fn cells(&self) -> impl Iterator<Item = &[u8]> + Clone {
        (0..self.trimmed_len()).map(|column| self.cell(column))
    }

    pub fn create_line_error(&self, message: impl Into<String>) -> ReadError {
        ReadError::Line { line_number: self.line_number, message: message.into() }
    }
}

/// The index of the quote that closes the one at `opening_index`. A doubled quote is an escape.
fn find_closing_quote(text: &[u8], opening_index: usize) -> Option<usize> {
    let mut cursor = opening_index + 1;
    loop {
        cursor += memchr::memchr(b'"', &text[cursor..])?;
        if text.get(cursor + 1) != Some(&b'"') {
            return Some(cursor);
        }
        cursor += 2;
    }
}
