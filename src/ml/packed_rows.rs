//! A matrix packed into SIMD panels, for comparing other rows with all of its rows.

use wide::f32x4;

const LANE_COUNT: usize = 4;
/// SIMD vectors per panel column in [`PackedRows::compute_dot_products`]. Against
/// [`QUERY_GROUP_SIZE`] query rows, the accumulators just fit in the SIMD registers.
pub(super) const PRODUCT_PANEL_VECTORS: usize = 2;
/// Query rows that are multiplied with a panel in one pass.
const QUERY_GROUP_SIZE: usize = 4;
/// Panels that are multiplied with every query group while they are in the CPU cache.
const PANELS_PER_BLOCK: usize = 4;

/// Rows grouped into panels of `VECTOR_COUNT` SIMD vectors, with one row in each lane.
///
/// The matrix is packed once. A general matrix product would pack it again for every batch of
/// query rows, and most batches are small.
#[derive(Clone, Debug)]
pub(super) struct PackedRows<const VECTOR_COUNT: usize> {
    /// Ordered by panel, then by column. The last panel's unused lanes are zero.
    panel_columns: Vec<[f32x4; VECTOR_COUNT]>,
    row_count: usize,
    column_count: usize,
}

impl<const VECTOR_COUNT: usize> PackedRows<VECTOR_COUNT> {
    const PANEL_ROWS: usize = LANE_COUNT * VECTOR_COUNT;

    /// Packs the matrix whose entries are `get_entry(row, column)`.
    pub fn new(
        row_count: usize,
        column_count: usize,
        get_entry: impl Fn(usize, usize) -> f32,
    ) -> Self {
        let panel_count = row_count.div_ceil(Self::PANEL_ROWS);
        let mut panel_columns = vec![[f32x4::ZERO; VECTOR_COUNT]; panel_count * column_count];
        for row in 0..row_count {
            let panel = &mut panel_columns[row / Self::PANEL_ROWS * column_count..][..column_count];
            for (column, vectors) in panel.iter_mut().enumerate() {
                let lanes: &mut [f32] = bytemuck::cast_slice_mut(vectors);
                lanes[row % Self::PANEL_ROWS] = get_entry(row, column);
            }
        }
        Self { panel_columns, row_count, column_count }
    }

    /// Iterates over the entries of `row`.
    pub fn iter_row(&self, row: usize) -> impl Iterator<Item = f32> {
        (self.get_panel(row / Self::PANEL_ROWS).iter())
            .map(move |vectors| bytemuck::cast_slice::<_, f32>(vectors)[row % Self::PANEL_ROWS])
    }

    /// Iterates over the panels, each a slice of columns. Panics if the matrix has no columns.
    pub fn iter_panels(&self) -> impl Iterator<Item = &[[f32x4; VECTOR_COUNT]]> {
        self.panel_columns.chunks_exact(self.column_count)
    }

    fn get_panel(&self, index: usize) -> &[[f32x4; VECTOR_COUNT]] {
        &self.panel_columns[index * self.column_count..][..self.column_count]
    }
}

impl PackedRows<PRODUCT_PANEL_VECTORS> {
    /// For each row in `query_indices`, returns its dot product with every row.
    pub fn compute_dot_products(&self, query_indices: &[usize]) -> Vec<Vec<f32>> {
        let panel_count = self.row_count.div_ceil(Self::PANEL_ROWS);
        let interleave_rows = |indices: &[usize]| {
            let mut columns = vec![[0.0; QUERY_GROUP_SIZE]; self.column_count];
            for (lane, &index) in indices.iter().enumerate() {
                (columns.iter_mut().zip(self.iter_row(index)))
                    .for_each(|(column, value)| column[lane] = value);
            }
            columns
        };
        let groups: Vec<_> = query_indices.chunks(QUERY_GROUP_SIZE).map(interleave_rows).collect();
        let mut products: Vec<_> = (query_indices.iter())
            .map(|_| Vec::with_capacity(panel_count * Self::PANEL_ROWS))
            .collect();
        for block_start in (0..panel_count).step_by(PANELS_PER_BLOCK) {
            for (group, products) in groups.iter().zip(products.chunks_mut(QUERY_GROUP_SIZE)) {
                for panel_index in block_start..panel_count.min(block_start + PANELS_PER_BLOCK) {
                    let group_sums = multiply_panel(self.get_panel(panel_index), group);
                    for (row, sums) in products.iter_mut().zip(group_sums) {
                        row.extend_from_slice(bytemuck::cast_slice(&sums));
                    }
                }
            }
        }
        products.iter_mut().for_each(|row| row.truncate(self.row_count));
        products
    }
}

#[inline(always)]
fn multiply_panel(
    panel: &[[f32x4; PRODUCT_PANEL_VECTORS]],
    query_group: &[[f32; QUERY_GROUP_SIZE]],
) -> [[f32x4; PRODUCT_PANEL_VECTORS]; QUERY_GROUP_SIZE] {
    let mut sums = [[f32x4::ZERO; PRODUCT_PANEL_VECTORS]; QUERY_GROUP_SIZE];
    for (&[low, high], values) in panel.iter().zip(query_group) {
        for (sums, &value) in sums.iter_mut().zip(values) {
            *sums = [sums[0] + low * value, sums[1] + high * value];
        }
    }
    sums
}
