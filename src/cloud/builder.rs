//! Builds a [`PointCloud`] from rows, in blocks of bounded size.

use super::error::{CloudError, MAX_CLOUD_BYTES, MAX_POINT_COUNT};
use super::point_cloud::{CloudSummary, PointCloud};
use super::row_block::{RowBlock, RowLayout};
use crate::geometry::Vec3;

const MAX_BLOCK_ROWS: usize = 1 << 17;
const MAX_BLOCK_BYTES: usize = 1 << 23;

impl PointCloud {
    /// A cloud whose only fields are the coordinates of `positions`.
    pub fn from_positions(positions: impl IntoIterator<Item = Vec3>) -> Result<Self, CloudError> {
        let mut builder = CloudBuilder::new(RowLayout::new_xyz());
        positions.into_iter().try_for_each(|position| builder.push(position.as_slice()))?;
        builder.finish("simulated")
    }
}

/// Accumulates rows as a reader parses them. It never allocates memory based on a declared row
/// count.
pub(crate) struct CloudBuilder {
    pub layout: RowLayout,
    blocks: Vec<RowBlock>,
    bytes: Vec<u8>,
    stride: usize,
    rows_per_block: usize,
    pub row_count: u64,
}

impl CloudBuilder {
    pub fn new(layout: RowLayout) -> Self {
        let stride = layout.stride();
        let rows_per_block = (MAX_BLOCK_BYTES / stride).clamp(1, MAX_BLOCK_ROWS);
        Self { layout, blocks: Vec::new(), bytes: Vec::new(), stride, rows_per_block, row_count: 0 }
    }

    /// Rejects a `row_count` over the limits, so that a reader can fail before it reads the rows.
    pub fn check_row_count(&self, row_count: u64) -> Result<(), CloudError> {
        if row_count > MAX_POINT_COUNT || row_count * self.stride as u64 > MAX_CLOUD_BYTES {
            Err(CloudError::TooLarge)
        } else {
            Ok(())
        }
    }

    /// Like [`Self::check_row_count`], but accepts a `row_count` that cannot fit in `file_length`
    /// bytes, so that the reader reports the file as truncated instead.
    pub fn check_declared_row_count(
        &self,
        row_count: u64,
        file_length: u64,
    ) -> Result<(), CloudError> {
        /// One byte each for x, y and z.
        const MIN_ROW_BYTES: u64 = 3;
        if row_count <= file_length / MIN_ROW_BYTES {
            self.check_row_count(row_count)
        } else {
            Ok(())
        }
    }

    /// The number of rows that still fit in the current block.
    pub fn get_remaining_capacity(&self) -> usize {
        self.rows_per_block - self.bytes.len() / self.stride
    }

    #[inline]
    pub fn push(&mut self, values: &[f64]) -> Result<(), CloudError> {
        self.layout.encode(values, &mut self.bytes);
        self.row_count += 1;
        self.flush_block_if_full()
    }

    /// Appends a row, after widening the type of any field that cannot represent its value. For
    /// files that declare no types.
    #[inline]
    pub fn push_widening(&mut self, values: &[f64]) -> Result<(), CloudError> {
        if let Some(wider_layout) = self.layout.widen_for_values(values) {
            let previous = std::mem::replace(self, Self::new(wider_layout));
            for block in previous.into_blocks() {
                for row in block.rows() {
                    self.push(&block.layout.decode(row).collect::<Vec<_>>())?;
                }
            }
        }
        self.push(values)
    }

    /// Appends at most [`Self::get_remaining_capacity`] encoded rows, then applies `transform` to
    /// them in place.
    pub fn push_rows(
        &mut self,
        rows: &[u8],
        transform: impl FnOnce(&mut [u8]),
    ) -> Result<(), CloudError> {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(rows);
        transform(&mut self.bytes[start..]);
        self.row_count += (rows.len() / self.stride) as u64;
        self.flush_block_if_full()
    }

    #[inline]
    fn flush_block_if_full(&mut self) -> Result<(), CloudError> {
        if self.bytes.len() < self.rows_per_block * self.stride {
            return Ok(());
        }
        self.flush_block();
        self.check_row_count(self.row_count)
    }

    fn flush_block(&mut self) {
        let mut bytes = std::mem::take(&mut self.bytes);
        bytes.shrink_to_fit();
        self.blocks
            .extend((!bytes.is_empty()).then(|| RowBlock { layout: self.layout.clone(), bytes }));
    }

    pub fn into_blocks(mut self) -> Vec<RowBlock> {
        self.flush_block();
        self.blocks
    }

    pub fn finish(self, format: &str) -> Result<PointCloud, CloudError> {
        let (row_count, properties) =
            (self.row_count, self.layout.fields().iter().map(|field| field.name.clone()).collect());
        self.check_row_count(row_count)?;
        let blocks = self.into_blocks();
        let (mut point_count, mut min, mut max) =
            (0, Vec3::repeat(f64::INFINITY), Vec3::repeat(f64::NEG_INFINITY));
        blocks.iter().flat_map(RowBlock::positions).flatten().for_each(|position| {
            point_count += 1;
            min.zip_apply(&position, |low, value| *low = if value < *low { value } else { *low });
            max.zip_apply(&position, |high, value| {
                *high = if value > *high { value } else { *high }
            });
        });
        if point_count == 0 {
            return Err(if row_count == 0 {
                CloudError::NoPoints
            } else {
                CloudError::NoFinitePoints(row_count)
            });
        }
        let (format, non_finite_count) = (format.into(), row_count - point_count);
        let summary = CloudSummary {
            format,
            point_count,
            non_finite_count,
            triangle_count: 0,
            min,
            max,
            properties,
        };
        Ok(PointCloud { blocks, triangles: Vec::new(), summary, viewpoints: Vec::new() })
    }
}
