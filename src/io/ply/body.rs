//! A PLY file's records.

use super::header::{Element, Encoding};
use crate::cloud::{CloudBuilder, Scalar};
use crate::io::ReadError;
use crate::io::input::InputBuffer;

#[derive(Default)]
pub(super) struct Record {
    /// The values of the scalar properties.
    pub values: Vec<f64>,
    /// A face's vertex indices. Other lists are skipped.
    pub corners: Vec<i64>,
}

/// Copies binary rows of fixed size into `builder` without decoding them, swapping bytes if
/// `encoding` is big-endian.
pub(super) fn copy_rows(
    input: &mut InputBuffer,
    element: &Element,
    encoding: Encoding,
    builder: &mut CloudBuilder,
) -> Result<(), ReadError> {
    let (stride, fields) = (builder.layout.stride(), element.fields());
    let swap_bytes = |mut rows: &mut [u8]| {
        for field in fields.iter().cycle().take_while(|_| encoding == Encoding::BigEndian) {
            let Some(value) = rows.split_off_mut(..field.scalar.size()) else { return };
            value.reverse();
        }
    };
    while builder.row_count < element.count {
        let byte_count = (element.count - builder.row_count)
            .min(builder.get_remaining_capacity() as u64) as usize
            * stride;
        let rows = input.read_bytes(byte_count)?;
        if rows.len() < byte_count {
            return Err(
                element.create_truncation_error(builder.row_count + (rows.len() / stride) as u64)
            );
        }
        builder.push_rows(rows, swap_bytes)?;
    }
    Ok(())
}

/// Reads each record of `element` and passes it to `visit`.
pub(super) fn visit_records(
    input: &mut InputBuffer,
    element: &Element,
    encoding: Encoding,
    mut visit: impl FnMut(&Record) -> Result<(), ReadError>,
) -> Result<(), ReadError> {
    let (mut record, mut line_values) = (Record::default(), Vec::new());
    for index in (0..element.count).take_while(|_| !element.properties.is_empty()) {
        let is_complete = if encoding == Encoding::Text {
            read_text_record(input, element, &mut record, &mut line_values)?
        } else {
            fill_record(element, &mut record, |scalar| read_binary_value(input, scalar, encoding))?
        };
        if !is_complete {
            return Err(element.create_truncation_error(index));
        }
        visit(&record)?;
    }
    Ok(())
}

/// Fills `record` with values from `read_value`. Returns `false` if the input ends first.
#[inline]
fn fill_record(
    element: &Element,
    record: &mut Record,
    mut read_value: impl FnMut(Scalar) -> Result<Option<f64>, ReadError>,
) -> Result<bool, ReadError> {
    const MAX_LIST_LENGTH: f64 = 1e8;
    record.values.clear();
    record.corners.clear();
    for property in &element.properties {
        let Some(value) = read_value(property.length_type.unwrap_or(property.field.scalar))? else {
            return Ok(false);
        };
        if property.length_type.is_none() {
            record.values.push(value);
            continue;
        }
        if !(0.0..MAX_LIST_LENGTH).contains(&value) || value.fract() != 0.0 {
            return Err(ReadError::Corrupt(format!(
                "a list among its {} has the length {value}",
                element.get_item_name()
            )));
        }
        for _ in 0..value as u32 {
            let Some(item) = read_value(property.field.scalar)? else { return Ok(false) };
            record.corners.extend(property.is_vertex_index_list.then_some(item as i64));
        }
    }
    Ok(true)
}

#[inline]
fn read_binary_value(
    input: &mut InputBuffer,
    scalar: Scalar,
    encoding: Encoding,
) -> Result<Option<f64>, ReadError> {
    let (bytes, mut value) = (input.read_bytes(scalar.size())?, [0; 8]);
    value[..bytes.len()].copy_from_slice(bytes);
    if encoding == Encoding::BigEndian {
        value[..bytes.len()].reverse();
    }
    Ok((bytes.len() == scalar.size()).then(|| scalar.decode(&value)))
}

/// Reads one text record. It may span lines but must end at the end of a line, so that a missing or
/// extra value is reported where it occurs and does not shift every later column.
#[inline]
fn read_text_record(
    input: &mut InputBuffer,
    element: &Element,
    record: &mut Record,
    line_values: &mut Vec<f64>,
) -> Result<bool, ReadError> {
    line_values.clear();
    let (mut consumed_count, mut first_line) = (0, None);
    let is_complete = fill_record(element, record, |_| {
        while consumed_count == line_values.len() {
            if !input.read_numbers(line_values)? {
                return Ok(None);
            }
            first_line = first_line.or((consumed_count < line_values.len())
                .then_some((input.line_number, line_values.len())));
        }
        consumed_count += 1;
        Ok(Some(line_values[consumed_count - 1]))
    })?;
    match first_line {
        Some((line_number, value_count)) if is_complete && consumed_count < line_values.len() => {
            let message = format!(
                "it has {value_count} values, but the header declares {consumed_count} for each of the {}",
                element.get_item_name()
            );
            Err(ReadError::Line { line_number, message })
        }
        _ => Ok(is_complete),
    }
}

/// Rejects data after `last_element`, so that records beyond its declared count are not silently
/// dropped.
pub(super) fn check_end_of_data(
    input: &mut InputBuffer,
    last_element: &Element,
    encoding: Encoding,
) -> Result<(), ReadError> {
    let has_excess_data = if encoding == Encoding::Text {
        input.has_more_numbers()?
    } else {
        let stride = last_element.fields().iter().map(|field| field.scalar.size()).sum();
        !last_element.has_lists() && input.has_more_rows(stride)?
    };
    if has_excess_data {
        Err(ReadError::ExcessData {
            item_name: last_element.get_item_name(),
            declared_count: last_element.count,
        })
    } else {
        Ok(())
    }
}
