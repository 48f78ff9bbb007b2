//! Numeric tables in text, as written by programs, by spreadsheets or by hand.
//!
//! The first lines determine the separator, the decimal mark and the first data row. After that, a
//! line that does not match is an error, unless it is a comment, a row count or part of a footer.

mod dialect;
mod number_format;
mod record;

use std::collections::BTreeSet;

pub use number_format::TableCell;

use super::error::format_excerpt;
use super::input::{InputBuffer, is_binary};
use super::{ReadError, number, unsupported};
use dialect::{Dialect, is_comment, is_summary, looks_like_row};
use number_format::NumberFormat;
use record::{Record, Separator};

const SAMPLE_BYTES: usize = 1 << 17;
const MAX_COLUMN_COUNT: usize = 2_000;

/// A table in text, read one row at a time.
pub struct Table<'a> {
    input: InputBuffer<'a>,
    dialect: Dialect,
    /// The maximum number of cells in a row.
    max_cell_count: usize,
    record: Record,
    /// The row count that the latest count line declared, and the number of rows read since.
    row_counts: Option<(u64, u64)>,
    /// The error to return if data rows follow a presumed footer.
    footer_error: Option<ReadError>,
}

/// One row of a [`Table`]. Column indices are zero-based.
#[derive(Clone, Copy)]
pub struct TableRow<'a> {
    record: &'a Record,
    number_format: NumberFormat,
}

impl TableRow<'_> {
    /// Parses the cell at `column` with the table's number format. A cell beyond the end of the row
    /// is missing.
    #[inline]
    pub fn parse_cell(&self, column: usize) -> TableCell {
        self.number_format.parse_cell(self.record.cell(column))
    }

    /// The unquoted text of the cell at `column`.
    pub fn get_text(&self, column: usize) -> String {
        String::from_utf8_lossy(self.record.cell(column)).replace("\"\"", "\"")
    }

    /// The number at `column`, or NaN if the cell is missing.
    #[inline]
    pub fn parse_number(&self, column: usize) -> Result<f64, ReadError> {
        let text = self.record.cell(column);
        match self.number_format.parse_cell(text) {
            TableCell::Number(value) => Ok(value),
            TableCell::Missing => Ok(f64::NAN),
            TableCell::Text => Err(self.record.create_line_error(number::describe_invalid_number(text))),
            TableCell::Ambiguous => Err(self.record.create_line_error(format!(
                "{} may have decimals or thousands; save the file with decimal points and no thousands marks",
                format_excerpt(text)
            ))),
        }
    }
}

impl<'a> Table<'a> {
    /// Detects the dialect from the first lines of `bytes`. Fails if they are not a numeric table.
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self, ReadError> {
        let mut input = InputBuffer::new(bytes, bytes.len() as u64);
        match input.peek_bytes(SAMPLE_BYTES)? {
            prefix if prefix.trim_ascii().is_empty() => Err(ReadError::Empty),
            prefix => unsupported::detect_unsupported_format(prefix, "").map_or(Ok(()), Err),
        }?;
        Self::from_input(input)
    }

    pub(super) fn from_input(mut input: InputBuffer<'a>) -> Result<Self, ReadError> {
        let mut sample = input.peek_bytes(SAMPLE_BYTES)?;
        if is_binary(sample) {
            return Err(ReadError::UnrecognizedFormat);
        } else if sample.len() == SAMPLE_BYTES {
            sample = &sample[..memchr::memrchr2(b'\n', b'\r', sample).unwrap_or(0)];
        }
        let dialect = Dialect::detect(sample)?;
        if dialect.is_numeric.len() > MAX_COLUMN_COUNT {
            return Err(dialect.sample_rows[0].create_line_error(format!(
                "it has over {MAX_COLUMN_COUNT} values; write one point per line"
            )));
        }
        while input.line_number + 1 < dialect.sample_rows[0].line_number
            && input.read_line()?.is_some()
        {}
        let row_counts = dialect
            .preamble
            .iter()
            .rev()
            .take(2)
            .find_map(parse_count_line)
            .map(|count| (count, 0));
        let names = dialect.preamble.last().filter(|_| dialect.separator != Separator::Whitespace);
        let max_cell_count = dialect.is_numeric.len().max(names.map_or(0, Record::trimmed_len));
        let table = Self {
            input,
            dialect,
            max_cell_count,
            record: Record::default(),
            row_counts,
            footer_error: None,
        };
        let name_count = table
            .iter_header_candidates()
            .map(|names| names.iter().filter(|name| !name.is_empty()).count())
            .max();
        let cell_count = table.dialect.sample_rows[0].trimmed_len();
        let has_too_few_names = name_count.is_some_and(|count| count > 1 && count + 1 < cell_count);
        if table.dialect.may_have_decimal_commas(has_too_few_names)
            && (has_too_few_names || name_count.is_none_or(|count| count < 2))
        {
            let message = "commas seem to mark both columns and decimals; save the file with semicolons or decimal points";
            return Err(table.dialect.sample_rows[0].create_line_error(message));
        }
        Ok(table)
    }

    /// For each column, whether it holds numbers.
    pub fn get_numeric_mask(&self) -> &[bool] {
        &self.dialect.is_numeric
    }

    /// The rows from which the dialect was detected. [`Self::next_row`] returns them too.
    pub fn sample_rows(&self) -> impl ExactSizeIterator<Item = TableRow<'_>> + Clone {
        self.dialect
            .sample_rows
            .iter()
            .map(|record| TableRow { record, number_format: self.dialect.number_format })
    }

    /// Whether whitespace separates the cells, so that a title is indistinguishable from a header.
    pub(super) fn is_whitespace_separated(&self) -> bool {
        self.dialect.separator == Separator::Whitespace
    }

    /// Each line of the preamble, parsed as column names.
    pub(super) fn iter_header_candidates(&self) -> impl DoubleEndedIterator<Item = Vec<String>> {
        self.dialect.preamble.iter().map(|record| {
            let row = TableRow { record, number_format: self.dialect.number_format };
            let mut names: Vec<String> =
                (0..record.trimmed_len()).map(|column| row.get_text(column)).collect();
            names[0] = names[0].trim_start_matches(['#', '%', '/', ' ']).into();
            if self.is_whitespace_separated() {
                // Neither a comment marker nor a unit, as in "# X (m)", is a column name.
                names.retain(|name| !name.is_empty() && !name.starts_with(['(', '[']));
            }
            names
        })
    }

    /// The most likely column names: the preamble line with the most distinct names, which excludes
    /// titles, groups and units. Empty if no line names most columns.
    pub fn detect_column_names(&self) -> Vec<String> {
        let count_distinct = |names: &[String]| {
            names.iter().filter(|name| !name.is_empty()).collect::<BTreeSet<_>>().len()
        };
        let cell_count =
            self.dialect.sample_rows.iter().map(Record::trimmed_len).max().unwrap_or(0);
        (self.iter_header_candidates())
            .filter(|names| {
                names.len() <= self.max_cell_count
                    && count_distinct(names) >= cell_count.saturating_sub(1).max(2)
            })
            .max_by_key(|names| (count_distinct(names), names.concat().len()))
            .unwrap_or_default()
    }

    /// The row count that a count line declared, or 0, and the file's length in bytes.
    pub(super) fn get_declared_size(&self) -> (u64, u64) {
        (self.row_counts.map_or(0, |(declared_count, _)| declared_count), self.input.file_length)
    }

    /// The next data row, skipping comments and repeated headers; `None` at the end of the file.
    pub fn next_row(&mut self) -> Result<Option<TableRow<'_>>, ReadError> {
        while self.record.read_next(&mut self.input, self.dialect.separator)? {
            let record = &self.record;
            if record.trimmed_len() == 0 || is_comment(record) {
                continue;
            } else if let Some(count) =
                parse_count_line(record).filter(|_| self.row_counts.is_some())
            {
                self.check_declared_count()?;
                self.row_counts = Some((count, 0));
            } else if self.is_row() {
                self.footer_error.take().map_or(Ok(()), Err)?;
                self.check_cell_count()?;
                self.row_counts.iter_mut().for_each(|(_, actual_count)| *actual_count += 1);
                return Ok(Some(TableRow {
                    record: &self.record,
                    number_format: self.dialect.number_format,
                }));
            } else if !self
                .dialect
                .preamble
                .iter()
                .any(|preamble_record| preamble_record.cells().eq(record.cells()))
            {
                let line_excerpt = format_excerpt(&record.cells().collect::<Vec<_>>().join(&b' '));
                self.footer_error.get_or_insert(
                    record.create_line_error(format!(
                        "expected a row of numbers, found {line_excerpt}"
                    )),
                );
            }
        }
        self.check_declared_count().map(|()| None)
    }

    #[inline]
    fn is_row(&self) -> bool {
        let (record, Dialect { is_numeric, number_format, .. }) = (&self.record, &self.dialect);
        let is_all_missing = || {
            (0..is_numeric.len()).all(|column| {
                !is_numeric[column]
                    || number_format.parse_cell(record.cell(column)) == TableCell::Missing
            })
        };
        // Any line that starts with a number is a row, so that a truncated row is not skipped as a
        // footer.
        (is_numeric[0] && number_format.parse_cell(record.cell(0)).is_number())
            || (!is_summary(record)
                && (looks_like_row(record, is_numeric)
                    || (record.trimmed_len() > 1
                        && record.len() == is_numeric.len()
                        && is_all_missing())))
    }

    /// Rejects a row with an extra or missing cell, which would shift the subsequent columns.
    #[inline]
    fn check_cell_count(&self) -> Result<(), ReadError> {
        let (record, is_numeric) = (&self.record, &self.dialect.is_numeric);
        let min_cell_count = is_numeric.iter().rposition(|&flag| flag).map_or(0, |last| last + 1);
        // With whitespace separators, a trailing text column may have any number of words.
        let has_trailing_text = || {
            self.is_whitespace_separated()
                && self.dialect.number_format.parse_cell(record.cell(min_cell_count))
                    == TableCell::Text
        };
        if record.len() >= min_cell_count
            && (record.trimmed_len() <= self.max_cell_count || has_trailing_text())
        {
            return Ok(());
        }
        Err(record.create_line_error(format!(
            "it has {} values, but the other rows have {}",
            record.len(),
            is_numeric.len()
        )))
    }

    fn check_declared_count(&self) -> Result<(), ReadError> {
        match self.row_counts {
            Some((declared_count, actual_count)) if actual_count < declared_count => {
                Err(ReadError::truncated("points", declared_count, actual_count))
            }
            Some((declared_count, actual_count)) if actual_count > declared_count => {
                Err(ReadError::excess_data("points", declared_count))
            }
            _ => Ok(()),
        }
    }
}

/// Parses a line with a single integer, which declares the row count, as in PTS.
#[inline]
fn parse_count_line(record: &Record) -> Option<u64> {
    (record.trimmed_len() == 1).then(|| std::str::from_utf8(record.cell(0)).ok()?.parse().ok())?
}
