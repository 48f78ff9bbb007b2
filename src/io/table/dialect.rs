//! Detects a table's dialect from its first lines: the separator, the column types and the first
//! data row.

use std::collections::BTreeMap;

use super::number_format::{NumberFormat, TableCell};
use super::record::{Record, Separator};
use crate::io::ReadError;
use crate::io::input::InputBuffer;

const MAX_SAMPLE_RECORD_COUNT: usize = 500;
/// A column is numeric if it has fewer text cells than this per numeric cell.
const MAX_TEXT_CELL_RATIO: usize = 3;

pub(super) struct Dialect {
    pub separator: Separator,
    pub number_format: NumberFormat,
    /// For each column, whether it holds numbers.
    pub is_numeric: Vec<bool>,
    /// The lines before the first data row: titles, column names, units and the like.
    pub preamble: Vec<Record>,
    pub sample_rows: Vec<Record>,
}

fn read_records(sample: &[u8], separator: Separator) -> Vec<Record> {
    let (mut input, mut record) =
        (InputBuffer::new(sample, sample.len() as u64), Record::default());
    let read_record = || record.read_next(&mut input, separator).ok()?.then(|| record.clone());
    std::iter::from_fn(read_record)
        .filter(|record| record.trimmed_len() > 0)
        .take(MAX_SAMPLE_RECORD_COUNT)
        .collect()
}

fn is_number(cell: &[u8]) -> bool {
    NumberFormat::PROVISIONAL.parse_cell(cell).is_number()
}

/// Returns `(digit_count, column_count)` for the column count whose `records` have the most digits
/// in numeric cells.
fn find_best_column_count(records: &[Record]) -> (usize, usize) {
    let mut digit_counts = BTreeMap::new();
    for record in records.iter().filter(|record| record.trimmed_len() > 1 && !is_comment(record)) {
        let numbers = record.cells().filter(|cell| is_number(cell));
        *digit_counts.entry(record.len()).or_default() +=
            numbers.flatten().filter(|byte| byte.is_ascii_alphanumeric()).count();
    }
    digit_counts
        .into_iter()
        .map(|(column_count, digit_count)| (digit_count, column_count))
        .max()
        .unwrap_or_default()
}

pub(super) fn is_comment(record: &Record) -> bool {
    let first = record.cell(0);
    matches!(first, [b'#' | b'%', ..] | [b'/', b'/', ..])
        && NumberFormat::PROVISIONAL.parse_cell(first) == TableCell::Text
}

/// Whether `record` is a summary line, such as a spreadsheet's total.
pub(super) fn is_summary(record: &Record) -> bool {
    const SUMMARY_LABELS: [&str; 12] = [
        "total",
        "totals",
        "grand total",
        "subtotal",
        "sum",
        "mean",
        "average",
        "median",
        "min",
        "max",
        "count",
        "std",
    ];
    let first_cell = record.cells().find(|cell| !cell.is_empty()).unwrap_or_default();
    let first_cell = first_cell.strip_suffix(b":").unwrap_or(first_cell);
    first_cell.first().is_some_and(u8::is_ascii_alphabetic)
        && SUMMARY_LABELS.iter().any(|label| first_cell.eq_ignore_ascii_case(label.as_bytes()))
}

/// Whether `record` appears to be a data row, even if it is malformed.
#[inline]
pub(super) fn looks_like_row(record: &Record, is_numeric: &[bool]) -> bool {
    let looks_numeric = |cell: &[u8]| {
        (cell.iter().any(u8::is_ascii_digit) && !cell.iter().any(u8::is_ascii_alphabetic))
            || is_number(cell)
    };
    let iter_numeric_columns = || (0..is_numeric.len()).filter(|&column| is_numeric[column]);
    let is_missing = |column| {
        column < record.len()
            && NumberFormat::PROVISIONAL.parse_cell(record.cell(column)) == TableCell::Missing
    };
    let has_only_numbers = record.trimmed_len() > 1 && record.cells().all(is_number);
    let numeric_count =
        iter_numeric_columns().filter(|&column| looks_numeric(record.cell(column))).count();
    let count_missing = || iter_numeric_columns().filter(|&column| is_missing(column)).count();
    !is_comment(record)
        && (has_only_numbers
            || 2 * numeric_count >= iter_numeric_columns().count()
            || (numeric_count > 0
                && numeric_count + count_missing() == iter_numeric_columns().count()))
}

impl Dialect {
    pub fn detect(sample: &[u8]) -> Result<Self, ReadError> {
        let candidates =
            Separator::ALL.map(|separator| (separator, read_records(sample, separator)));
        let scored = candidates
            .into_iter()
            .map(|(separator, records)| (find_best_column_count(&records), separator, records));
        let best = scored
            .rev()
            .max_by_key(|((digit_count, _), ..)| *digit_count)
            .filter(|((digit_count, _), ..)| *digit_count > 0);
        let ((_, column_count), separator, mut records) =
            best.ok_or(ReadError::UnrecognizedFormat)?;

        let is_complete = |record: &&Record| {
            record.len() == column_count && !is_comment(record) && record.cells().any(is_number)
        };
        let is_numeric_column = |column: usize| {
            let cells = records
                .iter()
                .filter(is_complete)
                .map(|record| NumberFormat::PROVISIONAL.parse_cell(record.cell(column)));
            let text_count = cells.clone().filter(|cell| *cell == TableCell::Text).count();
            MAX_TEXT_CELL_RATIO * cells.filter(|cell| cell.is_number()).count() > text_count
        };
        let is_numeric: Vec<bool> = (0..column_count).map(is_numeric_column).collect();
        let is_row = |record: &Record| looks_like_row(record, &is_numeric);
        let is_valid_row = |record: &Record| {
            let is_text = |column| {
                is_numeric[column]
                    && NumberFormat::PROVISIONAL.parse_cell(record.cell(column)) == TableCell::Text
            };
            is_complete(&record) && is_row(record) && !(0..column_count).any(is_text)
        };
        let first_valid_index =
            records.iter().position(is_valid_row).filter(|_| is_numeric.contains(&true));
        let first_valid_index = first_valid_index.ok_or(ReadError::UnrecognizedFormat)?;
        // Malformed rows directly above the first valid one must be reported, not skipped as
        // titles.
        let preceding_records = records[..first_valid_index]
            .iter()
            .enumerate()
            .rev()
            .filter(|(_, record)| !is_comment(record));
        let malformed_rows =
            preceding_records.take_while(|(_, record)| record.trimmed_len() > 1 && is_row(record));
        let mut first_row_index =
            malformed_rows.last().map_or(first_valid_index, |(index, _)| index);
        first_row_index += usize::from(
            separator == Separator::Character(b',')
                && has_index_header(&records[first_row_index..]),
        );

        let mut sample_rows = records.split_off(first_row_index);
        let first_line_number = sample_rows[0].line_number;
        sample_rows.retain(|record| {
            record.line_number == first_line_number || (is_row(record) && !is_summary(record))
        });
        let cells = sample_rows
            .iter()
            .flat_map(|row| row.cells().zip(&is_numeric).filter(|cell| *cell.1).map(|cell| cell.0));
        let number_format = NumberFormat::detect(cells, separator);
        Ok(Self { separator, number_format, is_numeric, preamble: records, sample_rows })
    }

    /// Whether the separating commas may also be decimal commas: no number has a decimal mark, and
    /// either `has_too_few_names` is set or a cell has a leading zero, such as "05".
    pub fn may_have_decimal_commas(&self, has_too_few_names: bool) -> bool {
        let iter_numeric_cells = || {
            self.sample_rows
                .iter()
                .flat_map(|row| row.cells().skip(1))
                .filter(|cell| is_number(cell))
        };
        self.separator == Separator::Character(b',')
            && !iter_numeric_cells().any(|cell| cell.contains(&b'.') || cell.contains(&b','))
            && (has_too_few_names
                || iter_numeric_cells().any(|cell| matches!(cell, [b'0', b'0'..=b'9', ..])))
    }
}

/// Whether the first of `records` is a data frame's default header: 0, 1, 2 and so on.
fn has_index_header(records: &[Record]) -> bool {
    let [first, second, ..] = records else { return false };
    let mut names = first.cells().skip_while(|cell| cell.is_empty()).zip(0..);
    names.all(|(name, index): (_, usize)| name == index.to_string().as_bytes())
        && second.cells().any(|cell| cell.contains(&b'.'))
}
