//! Parses cells as numbers, with either a point or a comma as the decimal mark.

use super::record::Separator;
use crate::io::number;

/// What one cell of a table holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TableCell {
    Number(f64),
    /// Empty, or a missing-value marker such as `#N/A`.
    Missing,
    Text,
    /// A number such as 1,234 in a file that does not determine whether commas are decimal marks.
    Ambiguous,
}

impl TableCell {
    pub(super) fn is_number(self) -> bool {
        matches!(self, Self::Number(_) | Self::Ambiguous)
    }
}

const MARKS: [char; 2] = ['.', ','];
const OTHER_GROUP_MARKS: [char; 5] = ['\u{A0}', '\u{202F}', '\u{2009}', '\'', '\u{2019}'];

/// The role of each of [`MARKS`] in a number that can be parsed both ways.
#[derive(Clone, Copy)]
pub(super) struct NumberFormat([MarkRole; 2]);

#[derive(Clone, Copy, PartialEq)]
enum MarkRole {
    Decimal,
    Thousands,
    Unknown,
}

/// The value of `text` if `MARKS[decimal_index]` is the decimal mark.
fn parse_with_decimal_mark(text: &str, decimal_index: usize) -> Option<f64> {
    let (integer_part, fraction) = text.split_once(MARKS[decimal_index]).unwrap_or((text, "0"));
    let is_group_mark =
        |mark| mark == MARKS[1 - decimal_index] || OTHER_GROUP_MARKS.contains(&mark);
    let groups: Vec<_> =
        integer_part.trim_start_matches(['-', '+', '\u{2212}']).split(is_group_mark).collect();
    let is_grouped = (1..=3).contains(&groups[0].len())
        && !groups[0].starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3)
        && groups.iter().all(|group| group.bytes().all(|byte| byte.is_ascii_digit()));
    if (groups.len() > 1 && !is_grouped) || fraction.contains(MARKS) || text.ends_with(',') {
        return None;
    }
    let normalized = text.replace(is_group_mark, "").replace(MARKS[decimal_index], ".");
    number::parse_number(normalized.as_bytes())
}

/// The value of `cell` with a decimal point, and with a decimal comma.
fn parse_with_both_marks(cell: &[u8]) -> [Option<f64>; 2] {
    let text = std::str::from_utf8(cell).unwrap_or_default().trim();
    [0, 1].map(|decimal_index| parse_with_decimal_mark(text, decimal_index))
}

impl NumberFormat {
    /// The format used before detection. It suffices to distinguish numbers from text.
    pub const PROVISIONAL: Self = Self([MarkRole::Decimal, MarkRole::Unknown]);

    /// Infers the format from those `cells` that can be parsed in only one way.
    pub fn detect<'a>(cells: impl Iterator<Item = &'a [u8]>, separator: Separator) -> Self {
        let (mut is_decimal, mut is_thousands, mut all_have_commas) =
            ([false; 2], [false; 2], true);
        for cell in cells {
            let has_mark = |mark_index: usize| cell.contains(&(MARKS[mark_index] as u8));
            let values = parse_with_both_marks(cell);
            all_have_commas &= has_mark(1) || values == [None; 2];
            for mark_index in (0..2).filter(|&mark_index| {
                values[mark_index].is_some() && values[1 - mark_index].is_none()
            }) {
                is_decimal[mark_index] |= has_mark(mark_index);
                is_thousands[1 - mark_index] |= has_mark(1 - mark_index);
            }
        }
        let commas_look_decimal = separator == Separator::Character(b';')
            || (all_have_commas && separator != Separator::Character(b','));
        Self([0, 1].map(|mark_index| match (is_decimal[mark_index], is_thousands[mark_index]) {
            (true, false) => MarkRole::Decimal,
            (false, true) => MarkRole::Thousands,
            (false, false)
                if !is_decimal[1 - mark_index] && (mark_index == 0 || commas_look_decimal) =>
            {
                MarkRole::Decimal
            }
            _ => MarkRole::Unknown,
        }))
    }

    #[inline]
    pub fn parse_cell(self, cell: &[u8]) -> TableCell {
        if self.0[0] == MarkRole::Decimal
            && let Ok(value) = fast_float2::parse(cell)
        {
            return TableCell::Number(value);
        }
        self.parse_nonstandard_cell(cell)
    }

    fn parse_nonstandard_cell(self, cell: &[u8]) -> TableCell {
        const MISSING_VALUE_MARKERS: [&str; 13] = [
            "", "-", "?", "na", "n/a", "null", "none", "#n/a", "#div/0!", "#value!", "#ref!",
            "#num!", "#name?",
        ];
        let mark_index = usize::from(cell.contains(&b','));
        if self.0[mark_index] == MarkRole::Decimal
            && let Some(value) = number::parse_number(cell)
        {
            return TableCell::Number(value);
        }
        match (parse_with_both_marks(cell), self.0[mark_index]) {
            ([Some(point_value), Some(comma_value)], role)
                if point_value != comma_value && !point_value.is_nan() =>
            {
                match role {
                    MarkRole::Decimal => TableCell::Number([point_value, comma_value][mark_index]),
                    MarkRole::Thousands => {
                        TableCell::Number([comma_value, point_value][mark_index])
                    }
                    MarkRole::Unknown => TableCell::Ambiguous,
                }
            }
            ([Some(value), _] | [_, Some(value)], _) => TableCell::Number(value),
            _ if MISSING_VALUE_MARKERS
                .iter()
                .any(|marker| cell.eq_ignore_ascii_case(marker.as_bytes())) =>
            {
                TableCell::Missing
            }
            _ => TableCell::Text,
        }
    }
}
