//! The columns of a LAS point record (LAS 1.4, point data record formats 0 to 10, and extra bytes).

use super::{Header, decode_string};
use crate::cloud::Scalar::{F32, F64, I8, I16, I32, U8, U16, U32};
use crate::io::ReadError;
use crate::io::record_decoder::StorageType::{I64, Plain, U64};
use crate::io::record_decoder::{Column, StorageType};

type ColumnGroup = &'static [(&'static str, StorageType)];

const fn bit_field(first_bit: u8, bit_count: u8) -> StorageType {
    StorageType::Bits { first_bit, bit_count }
}

const COMMON: ColumnGroup =
    &[("x", Plain(I32)), ("y", Plain(I32)), ("z", Plain(I32)), ("intensity", Plain(U16))];
const LEGACY: ColumnGroup = &[
    ("return_number", bit_field(0, 3)),
    ("number_of_returns", bit_field(3, 3)),
    ("scan_direction", bit_field(6, 1)),
    ("edge_of_flight_line", bit_field(7, 1)),
    ("classification", bit_field(0, 5)),
    ("classification_flags", bit_field(5, 3)),
    ("scan_angle_rank", Plain(I8)),
    ("user_data", Plain(U8)),
    ("point_source_id", Plain(U16)),
];
const EXTENDED: ColumnGroup = &[
    ("return_number", bit_field(0, 4)),
    ("number_of_returns", bit_field(4, 4)),
    ("classification_flags", bit_field(0, 4)),
    ("scanner_channel", bit_field(4, 2)),
    ("scan_direction", bit_field(6, 1)),
    ("edge_of_flight_line", bit_field(7, 1)),
    ("classification", Plain(U8)),
    ("user_data", Plain(U8)),
    ("scan_angle", Plain(I16)),
    ("point_source_id", Plain(U16)),
];
const TIME: ColumnGroup = &[("gps_time", Plain(F64))];
const COLOR: ColumnGroup = &[("red", Plain(U16)), ("green", Plain(U16)), ("blue", Plain(U16))];
const INFRARED: ColumnGroup = &[("near_infrared", Plain(U16))];
const WAVE_PACKET: ColumnGroup = &[
    ("wave_descriptor", Plain(U8)),
    ("wave_offset", U64),
    ("wave_size", Plain(U32)),
    ("wave_location", Plain(F32)),
    ("wave_dx", Plain(F32)),
    ("wave_dy", Plain(F32)),
    ("wave_dz", Plain(F32)),
];
const FORMATS: [&[ColumnGroup]; 11] = [
    &[LEGACY],
    &[LEGACY, TIME],
    &[LEGACY, COLOR],
    &[LEGACY, TIME, COLOR],
    &[LEGACY, TIME, WAVE_PACKET],
    &[LEGACY, TIME, COLOR, WAVE_PACKET],
    &[EXTENDED, TIME],
    &[EXTENDED, TIME, COLOR],
    &[EXTENDED, TIME, COLOR, INFRARED],
    &[EXTENDED, TIME, WAVE_PACKET],
    &[EXTENDED, TIME, COLOR, INFRARED, WAVE_PACKET],
];

/// Consecutive columns, and their total size in bytes.
#[derive(Default)]
struct RecordLayout {
    columns: Vec<Column>,
    size: usize,
}

impl RecordLayout {
    fn add_column(
        &mut self,
        name: impl Into<String>,
        storage_type: StorageType,
        scaling: Option<(f64, f64)>,
    ) {
        self.columns.push(Column { scaling, ..Column::new(name, self.size, storage_type) });
        let ends_mid_byte = matches!(storage_type, StorageType::Bits { first_bit, bit_count } if first_bit + bit_count < 8);
        self.size += if ends_mid_byte { 0 } else { storage_type.size() };
    }

    /// Adds the columns of one extra bytes `descriptor`. `None` if its type is unknown or the
    /// record would exceed `stride`.
    fn add_extra_bytes_columns(&mut self, descriptor: &[u8; 192], stride: usize) -> Option<()> {
        const TYPES: [StorageType; 10] = [
            Plain(U8),
            Plain(I8),
            Plain(U16),
            Plain(I16),
            Plain(U32),
            Plain(I32),
            U64,
            I64,
            Plain(F32),
            Plain(F64),
        ];
        let (data_type, options, name) =
            (usize::from(descriptor[2]), descriptor[3], decode_string(&descriptor[4..36]));
        // Type 0 is undocumented bytes, counted by `options`; types 11 to 30 are pairs and triples.
        let (storage_type, count, options) = match data_type {
            0 => (Plain(U8), options.into(), 0),
            1..=30 => (TYPES[(data_type - 1) % 10], (data_type - 1) / 10 + 1, options),
            _ => return None,
        };
        if self.size + count * storage_type.size() > stride {
            return None;
        }
        let name = if name.is_empty() { "extra".into() } else { name.replace(' ', "_") };
        for index in 0..count {
            let read_option = |bit: u8, byte_offset: usize| {
                (options >> bit & 1 == 1)
                    .then(|| F64.decode(&descriptor[byte_offset + 8 * index..]))
            };
            let (factor, offset) = (read_option(3, 112), read_option(4, 136));
            let scaling = factor.or(offset).map(|_| (factor.unwrap_or(1.0), offset.unwrap_or(0.0)));
            self.add_column(
                if count == 1 { name.clone() } else { format!("{name}_{index}") },
                storage_type,
                scaling,
            );
        }
        Some(())
    }
}

pub(super) fn build_columns(header: &Header) -> Result<Vec<Column>, ReadError> {
    let Header { format, stride, .. } = *header;
    let groups = FORMATS.get(usize::from(format));
    let groups =
        groups.ok_or_else(|| ReadError::Corrupt(format!("LAS has no point format {format}")))?;
    let mut record = RecordLayout::default();
    for (index, &(name, storage_type)) in
        COMMON.iter().chain(groups.iter().copied().flatten()).enumerate()
    {
        record.add_column(name, storage_type, header.scaling.get(index).copied());
    }
    if record.size > stride {
        return Err(ReadError::Corrupt(format!(
            "{stride} bytes are too few for a point of format {format}"
        )));
    }
    header
        .extra_bytes_vlr
        .as_chunks()
        .0
        .iter()
        .try_for_each(|descriptor| record.add_extra_bytes_columns(descriptor, stride));
    (0..stride - record.size)
        .for_each(|index| record.add_column(format!("extra_byte_{index}"), Plain(U8), None));
    Ok(record.columns)
}
