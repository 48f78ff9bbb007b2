//! LAZ decompression. The `laz` crate decodes one chunk at a time, after each declared size has
//! been validated against the available bytes.

use std::io::{self, Cursor, ErrorKind, Read};

use laz::record::{
    LayeredPointRecordDecompressor, RecordDecompressor, SequentialPointRecordDecompressor,
};
use laz::{LazItemType, LazVlr};

use super::Header;
use crate::cloud::Scalar;
use crate::io::ReadError;
use crate::io::input::InputBuffer;
use crate::io::record_decoder::{RecordDecoder, StorageType};

/// The decompressor allocates kilobytes of tables for each byte of a point.
const MAX_POINT_BYTES: usize = 1024;
/// No encoder starts a stream with these bytes, and they would make the decompressor index its
/// tables out of bounds.
const INVALID_STREAM_PREFIX: [u8; 4] = [0xFF; 4];

pub(super) fn read_points(
    input: &mut InputBuffer,
    header: &Header,
    decoder: &mut RecordDecoder,
) -> Result<(), ReadError> {
    let vlr = LazVlr::from_buffer(&header.laszip_vlr).ok();
    let vlr = vlr.filter(|vlr| {
        let iter_item_sizes = || {
            vlr.items()
                .iter()
                .map(|item| (usize::from(item.size()), get_item_layout(item.item_type()).0))
        };
        iter_item_sizes().all(|(declared_size, expected_size)| {
            declared_size == expected_size && declared_size > 0
        }) && iter_item_sizes().map(|(declared_size, _)| declared_size).sum::<usize>()
            == header.stride
            && header.stride <= MAX_POINT_BYTES
    });
    let vlr = vlr.ok_or_else(|| ReadError::corrupt("its LASzip record is missing or invalid"))?;
    decoder.builder.check_row_count(header.point_count)?;
    let mut reader = ChunkReader { input, header, vlr, decoder, remaining_bytes: u64::MAX };
    // The compressor type: pointwise, pointwise in chunks, or layered in chunks.
    match header.laszip_vlr[0] {
        1 => reader.read_pointwise_chunk(header.point_count),
        2 if !reader.vlr.uses_variable_size_chunks() => {
            reader.read_chunks(|reader| reader.read_pointwise_chunk(reader.vlr.chunk_size().into()))
        }
        3 => reader.read_chunks(ChunkReader::read_layered_chunk),
        _ => Err(ReadError::Unsupported {
            description: "an uncommon variant of LAZ",
            advice: "export it as LAS",
        }),
    }
}

/// The size of `item` in bytes, and its layer count.
fn get_item_layout(item: LazItemType) -> (usize, usize) {
    match item {
        LazItemType::Point10 => (20, 0),
        LazItemType::GpsTime => (8, 0),
        LazItemType::Point14 => (30, 9),
        LazItemType::RGB12 | LazItemType::RGB14 => (6, 1),
        LazItemType::RGBNIR14 => (8, 2),
        LazItemType::WavePacket13 | LazItemType::WavePacket14 => (29, 1),
        LazItemType::Byte(size) | LazItemType::Byte14(size) => (size.into(), size.into()),
    }
}

struct ChunkReader<'a, 'b> {
    input: &'a mut InputBuffer<'b>,
    header: &'a Header,
    vlr: LazVlr,
    decoder: &'a mut RecordDecoder,
    /// The number of bytes before the chunk table, which must not be decoded as points.
    remaining_bytes: u64,
}

impl ChunkReader<'_, '_> {
    fn read_chunks(
        &mut self,
        read_chunk: impl Fn(&mut Self) -> Result<(), ReadError>,
    ) -> Result<(), ReadError> {
        let table_offset: [u8; 8] =
            self.input.read_bytes(8)?.try_into().map_err(|_| ReadError::TruncatedHeader)?;
        // A writer that cannot seek stores -1 as the offset.
        self.remaining_bytes = (StorageType::I64.decode(&table_offset) as u64)
            .checked_sub(self.header.point_data_offset + 8)
            .filter(|&remaining_bytes| remaining_bytes > 0)
            .unwrap_or(u64::MAX);
        while self.decoder.builder.row_count < self.header.point_count {
            read_chunk(self)?;
        }
        Ok(())
    }

    fn create_truncation_error(&self) -> ReadError {
        ReadError::truncated("points", self.header.point_count, self.decoder.builder.row_count)
    }

    /// Reads one uncompressed point, then one arithmetic-coded stream, whose end is known only by
    /// decoding it.
    fn read_pointwise_chunk(&mut self, point_count: u64) -> Result<(), ReadError> {
        if self.input.peek_bytes(self.header.stride + 4)?.ends_with(&INVALID_STREAM_PREFIX)
            || point_count == 0
        {
            return Err(create_decompression_error());
        }
        let bytes = ReadAdapter(self.input).take(self.remaining_bytes);
        let mut decompressor = SequentialPointRecordDecompressor::new(bytes);
        decompress_points(&mut decompressor, &self.vlr, point_count, self.header, self.decoder)?;
        self.remaining_bytes = decompressor.get().limit();
        Ok(())
    }

    /// Reads one uncompressed point, the point count, the size of each layer, then the layers.
    fn read_layered_chunk(&mut self) -> Result<(), ReadError> {
        let layer_count: usize =
            self.vlr.items().iter().map(|item| get_item_layout(item.item_type()).1).sum();
        let header_size = self.header.stride + 4 * (1 + layer_count);
        let chunk_header = self.input.peek_bytes(header_size)?.get(self.header.stride..header_size);
        let header_values = chunk_header.map(|chunk_header| {
            chunk_header.chunks(4).map(|bytes| Scalar::U32.decode(bytes) as u64).collect::<Vec<_>>()
        });
        let header_values = header_values.ok_or_else(|| self.create_truncation_error())?;
        let (point_count, layer_sizes) = (header_values[0], &header_values[1..]);
        let chunk_size = header_size as u64 + layer_sizes.iter().sum::<u64>();
        if chunk_size > self.remaining_bytes.min(i32::MAX as u64)
            || self.input.peek_bytes(chunk_size as usize)?.len() < chunk_size as usize
        {
            return Err(self.create_truncation_error());
        }
        self.remaining_bytes -= chunk_size;
        let chunk = self.input.read_bytes(chunk_size as usize)?;
        let mut layers = &chunk[header_size..];
        let mut layers =
            layer_sizes.iter().filter_map(|&layer_size| layers.split_off(..layer_size as usize));
        if layers.any(|layer| layer.starts_with(&INVALID_STREAM_PREFIX)) {
            return Err(create_decompression_error());
        } else if point_count > self.header.point_count - self.decoder.builder.row_count {
            return Err(ReadError::excess_data("points", self.header.point_count));
        }
        let mut decompressor = LayeredPointRecordDecompressor::new(Cursor::new(chunk));
        decompress_points(&mut decompressor, &self.vlr, point_count, self.header, self.decoder)
    }
}

fn create_decompression_error() -> ReadError {
    ReadError::corrupt("its points cannot be decompressed")
}

fn decompress_points<Source>(
    decompressor: &mut impl RecordDecompressor<Source>,
    vlr: &LazVlr,
    point_count: u64,
    header: &Header,
    decoder: &mut RecordDecoder,
) -> Result<(), ReadError> {
    decompressor.set_fields_from(vlr.items()).map_err(ReadError::corrupt)?;
    decompressor.set_selection(laz::DecompressionSelection::all());
    let mut record = vec![0; header.stride];
    for _ in 0..point_count.min(header.point_count - decoder.builder.row_count) {
        decompressor.decompress_next(&mut record).map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof => {
                ReadError::truncated("points", header.point_count, decoder.builder.row_count)
            }
            _ => create_decompression_error(),
        })?;
        decoder.decode_record(&record)?;
    }
    Ok(())
}

struct ReadAdapter<'a, 'b>(&'a mut InputBuffer<'b>);

impl Read for ReadAdapter<'_, '_> {
    #[inline]
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read_bytes(buffer.len())?.read(buffer)
    }
}
