//! Decodes binary records whose values must be extracted or scaled to form rows.

use super::ReadError;
use super::input::InputBuffer;
use crate::cloud::{CloudBuilder, Field, RowLayout, Scalar};

/// How a file stores one value, little-endian.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum StorageType {
    Plain(Scalar),
    /// PLY has no 64-bit integers, so `I64` and `U64` are converted to doubles.
    I64,
    U64,
    /// A bit field within one byte.
    Bits {
        first_bit: u8,
        bit_count: u8,
    },
}

impl StorageType {
    pub fn size(self) -> usize {
        match self {
            Self::Plain(scalar) => scalar.size(),
            Self::I64 | Self::U64 => 8,
            Self::Bits { .. } => 1,
        }
    }

    #[inline]
    pub fn decode(self, bytes: &[u8]) -> f64 {
        let read_eight_bytes = || *bytes.first_chunk().expect("bytes has at least 8 elements");
        match self {
            Self::Plain(scalar) => scalar.decode(bytes),
            Self::I64 => i64::from_le_bytes(read_eight_bytes()) as f64,
            Self::U64 => u64::from_le_bytes(read_eight_bytes()) as f64,
            Self::Bits { first_bit, bit_count } => {
                f64::from((bytes[0] >> first_bit) & ((1 << bit_count) - 1))
            }
        }
    }

    /// The type of this value in a decoded row.
    pub fn scalar(self) -> Scalar {
        match self {
            Self::Plain(scalar) => scalar,
            Self::I64 | Self::U64 => Scalar::F64,
            Self::Bits { .. } => Scalar::U8,
        }
    }
}

pub(super) struct Column {
    pub name: String,
    /// The byte offset in a record.
    pub byte_offset: usize,
    pub storage_type: StorageType,
    /// The `(factor, offset)` that maps the stored value to the true value.
    pub scaling: Option<(f64, f64)>,
}

impl Column {
    pub fn new(name: impl Into<String>, byte_offset: usize, storage_type: StorageType) -> Self {
        Self { name: name.into(), byte_offset, storage_type, scaling: None }
    }
}

/// Decodes records into the rows of a point cloud.
pub(super) struct RecordDecoder {
    columns: Vec<Column>,
    values: Vec<f64>,
    pub builder: CloudBuilder,
}

impl RecordDecoder {
    pub fn new(columns: Vec<Column>) -> Result<Self, ReadError> {
        let create_field = |column: &Column| {
            Field::new(
                &column.name,
                column.scaling.map_or(column.storage_type.scalar(), |_| Scalar::F64),
            )
        };
        let builder =
            CloudBuilder::new(RowLayout::new(columns.iter().map(create_field).collect())?);
        Ok(Self { values: vec![0.0; columns.len()], columns, builder })
    }

    #[inline]
    pub fn decode_record(&mut self, record: &[u8]) -> Result<(), ReadError> {
        for (value, column) in self.values.iter_mut().zip(&self.columns) {
            let raw_value = column.storage_type.decode(&record[column.byte_offset..]);
            *value =
                column.scaling.map_or(raw_value, |(factor, offset)| raw_value * factor + offset);
        }
        Ok(self.builder.push(&self.values)?)
    }

    /// Reads `record_count` consecutive records of `stride` bytes.
    pub fn read_records(
        &mut self,
        input: &mut InputBuffer,
        record_count: u64,
        stride: usize,
    ) -> Result<(), ReadError> {
        self.builder.check_declared_row_count(record_count, input.file_length)?;
        for record_index in 0..record_count {
            match input.read_bytes(stride)? {
                record if record.len() == stride => self.decode_record(record)?,
                _ => return Err(ReadError::truncated("points", record_count, record_index)),
            }
        }
        Ok(())
    }
}
