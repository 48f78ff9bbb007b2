//! The kernel matrix of a training set, computed on demand in batches of rows.

use super::packed_rows::{PRODUCT_PANEL_VECTORS, PackedRows};
use super::{FeatureMatrix, Kernel};
use crate::util::SortByNumber;

/// Row access to a kernel matrix, as the solver requires it.
pub trait KernelRows {
    /// Returns the rows at `indices`, which must be distinct and number at most
    /// [`GramMatrix::MAX_REQUEST_ROWS`].
    fn rows(&mut self, indices: &[usize]) -> Vec<&[f32]>;
}

/// An LRU cache of kernel rows, shared by the binary SVMs that train on the same samples.
pub struct GramMatrix {
    kernel: Kernel,
    /// Mean-centered for a radial kernel, which limits cancellation in the squared distances.
    samples: PackedRows<PRODUCT_PANEL_VECTORS>,
    norms_squared: Vec<f32>,
    /// Empty for a row that is not cached.
    cached_rows: Vec<Vec<f32>>,
    /// The value of `request_count` when each row was last requested.
    last_used: Vec<u32>,
    request_count: u32,
    cached_row_count: usize,
    max_cached_rows: usize,
}

impl GramMatrix {
    /// Maximum number of rows in one request. The cache always has capacity for them.
    pub const MAX_REQUEST_ROWS: usize = 256;
    /// Enough for the whole matrix of the paper's 7,680 patches.
    const CACHE_BYTES: usize = 256 << 20;

    pub fn new(rows: &FeatureMatrix, kernel: Kernel) -> Self {
        let center = if kernel.is_radial() {
            rows.compute_column_means()
        } else {
            vec![0.0; rows.column_count()]
        };
        // Most bins of a fixed-range histogram are zero in every row.
        let mut is_used = vec![false; rows.column_count()];
        for row in rows.iter() {
            is_used.iter_mut().zip(row).for_each(|(is_used, value)| *is_used |= *value != 0.0);
        }
        let used_columns: Vec<_> =
            (0..rows.column_count()).filter(|&column| is_used[column]).collect();
        let samples = PackedRows::new(rows.len(), used_columns.len(), |i, j| {
            rows.get_row(i)[used_columns[j]] - center[used_columns[j]] as f32
        });
        let row_bytes = size_of::<f32>() * rows.len().max(1);
        Self {
            kernel,
            norms_squared: (0..rows.len())
                .map(|row| samples.iter_row(row).map(|value| value * value).sum())
                .collect(),
            samples,
            cached_rows: vec![Vec::new(); rows.len()],
            last_used: vec![0; rows.len()],
            request_count: 0,
            cached_row_count: 0,
            max_cached_rows: (Self::CACHE_BYTES / row_bytes).max(2 * Self::MAX_REQUEST_ROWS),
        }
    }

    /// Evicts the least recently used quarter of the cached rows.
    fn evict_rows(&mut self) {
        let mut cached_indices: Vec<_> =
            (0..self.cached_rows.len()).filter(|&i| !self.cached_rows[i].is_empty()).collect();
        cached_indices.sort_by_number(|&i| self.last_used[i]);
        for &index in &cached_indices[..cached_indices.len() / 4] {
            self.cached_rows[index] = Vec::new();
            self.cached_row_count -= 1;
        }
    }

    fn compute_rows(&mut self, indices: &[usize]) {
        for (&index, mut row) in indices.iter().zip(self.samples.compute_dot_products(indices)) {
            let norm_squared = self.norms_squared[index];
            let convert_to_distance = |(entry, other_norm_squared): (&mut f32, &f32)| {
                let distance_squared = norm_squared + other_norm_squared - 2.0 * *entry;
                // The NaN handling of `f32::max` would prevent vectorization in wasm.
                *entry = if distance_squared > 0.0 { distance_squared } else { 0.0 };
            };
            if self.kernel.is_radial() {
                row.iter_mut().zip(&self.norms_squared).for_each(convert_to_distance);
                row[index] = 0.0;
            }
            self.kernel.evaluate_shifted_in_place(&mut row);
            self.cached_rows[index] = row;
        }
        self.cached_row_count += indices.len();
    }
}

impl KernelRows for GramMatrix {
    fn rows(&mut self, indices: &[usize]) -> Vec<&[f32]> {
        self.request_count += 1;
        indices.iter().for_each(|&index| self.last_used[index] = self.request_count);
        let missing_indices: Vec<_> =
            indices.iter().copied().filter(|&i| self.cached_rows[i].is_empty()).collect();
        if !missing_indices.is_empty() {
            if self.cached_row_count + missing_indices.len() > self.max_cached_rows {
                self.evict_rows();
            }
            self.compute_rows(&missing_indices);
        }
        indices.iter().map(|&index| self.cached_rows[index].as_slice()).collect()
    }
}
