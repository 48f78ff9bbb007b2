//! ASPRS LAS 1.0 to 1.4, uncompressed or compressed (LAZ). The header's bounds are not used.

mod columns;
mod compressed;

use super::ReadError;
use super::input::InputBuffer;
use super::record_decoder::{RecordDecoder, StorageType};
use crate::cloud::{PointCloud, Scalar};

/// The public header block, and the two variable-length records (VLRs) that describe the points.
struct Header {
    format: u8,
    is_compressed: bool,
    stride: usize,
    point_count: u64,
    point_data_offset: u64,
    /// Whether the header declares waveform data or extended VLRs after the points.
    has_trailing_data: bool,
    /// The `(factor, offset)` of x, y and z.
    scaling: [(f64, f64); 3],
    extra_bytes_vlr: Vec<u8>,
    laszip_vlr: Vec<u8>,
}

pub(super) fn matches_format(prefix: &[u8]) -> bool {
    prefix.starts_with(b"LASF")
}

pub(super) fn read_cloud(input: &mut InputBuffer) -> Result<PointCloud, ReadError> {
    let header = Header::read(input)?;
    let mut decoder = RecordDecoder::new(columns::build_columns(&header)?)?;
    if header.is_compressed {
        compressed::read_points(input, &header, &mut decoder)?;
    } else {
        decoder.read_records(input, header.point_count, header.stride)?;
        if !header.has_trailing_data && input.has_more_rows(header.stride)? {
            return Err(ReadError::excess_data("points", header.point_count));
        }
    }
    Ok(decoder.builder.finish(if header.is_compressed { "LAZ" } else { "LAS" })?)
}

/// Decodes a NUL-terminated string from the fixed-size `field`.
fn decode_string(field: &[u8]) -> String {
    String::from_utf8_lossy(field.split(|&byte| byte == 0).next().unwrap_or_default()).trim().into()
}

impl Header {
    /// Leaves `input` at the first point.
    fn read(input: &mut InputBuffer) -> Result<Self, ReadError> {
        const MIN_HEADER_BYTES: usize = 227;
        const VLR_HEADER_BYTES: usize = 54;
        let prefix = input.peek_bytes(MIN_HEADER_BYTES)?;
        if prefix.len() < MIN_HEADER_BYTES {
            return Err(ReadError::TruncatedHeader);
        }
        let header_size = Scalar::U16.decode(&prefix[94..]) as usize;
        let point_data_offset = Scalar::U32.decode(&prefix[96..]) as u64;
        if header_size < MIN_HEADER_BYTES || point_data_offset < header_size as u64 {
            return Err(ReadError::corrupt("its points begin inside its header"));
        }
        let bytes = input.read_bytes(point_data_offset as usize)?;
        if (bytes.len() as u64) < point_data_offset {
            return Err(ReadError::TruncatedHeader);
        }
        let (block, mut vlr_bytes) = bytes.split_at(header_size);
        let minor_version = block[25];
        let read_value = |byte_offset: usize, scalar: Scalar| scalar.decode(&block[byte_offset..]);
        let read_versioned_field = |min_minor_version: u8, byte_offset: usize| {
            let field = block
                .get(byte_offset..byte_offset + 8)
                .filter(|_| minor_version >= min_minor_version);
            field.map(|field| StorageType::U64.decode(field) as u64).filter(|&value| value > 0)
        };
        let mut header = Self {
            format: block[104] & 0x3F,
            is_compressed: block[104] & 0xC0 != 0,
            stride: read_value(105, Scalar::U16) as usize,
            point_count: read_versioned_field(4, 247)
                .unwrap_or(read_value(107, Scalar::U32) as u64),
            point_data_offset,
            has_trailing_data: read_versioned_field(3, 227)
                .or(read_versioned_field(4, 235))
                .is_some(),
            scaling: [0, 8, 16].map(|axis_offset| {
                (
                    read_value(131 + axis_offset, Scalar::F64),
                    read_value(155 + axis_offset, Scalar::F64),
                )
            }),
            extra_bytes_vlr: Vec::new(),
            laszip_vlr: Vec::new(),
        };
        if header.scaling.iter().any(|(factor, offset)| !factor.is_normal() || !offset.is_finite())
        {
            return Err(ReadError::corrupt("its header has no usable scale and offset"));
        }
        for _ in 0..read_value(100, Scalar::U32) as u32 {
            let Some(vlr_header) = vlr_bytes.split_off(..VLR_HEADER_BYTES) else { break };
            let [record_id, length] =
                [18, 20].map(|byte_offset| Scalar::U16.decode(&vlr_header[byte_offset..]) as usize);
            let Some(body) = vlr_bytes.split_off(..length) else { break };
            match (decode_string(&vlr_header[2..18]).as_str(), record_id) {
                ("LASF_Spec", 4) => header.extra_bytes_vlr.extend(body),
                ("laszip encoded", 22204) => header.laszip_vlr = body.to_vec(),
                _ => {}
            }
        }
        Ok(header)
    }
}
