//! Principal component analysis.

use nalgebra::DMatrix;

use super::FeatureMatrix;
use crate::util::SortByNumber;
use crate::util::random::hash_key;

const ITERATION_COUNT: usize = 40;
/// Extra basis vectors, which speed up the convergence of the requested ones.
const OVERSAMPLING_COUNT: usize = 3;

/// Rows projected onto their leading principal axes.
pub struct PcaProjection {
    /// Whitened: each column has a standard deviation of one.
    pub rows: FeatureMatrix,
    /// The fraction of the total variance along each axis.
    pub variance_fractions: Vec<f64>,
}

impl PcaProjection {
    /// Uses subspace iteration, which avoids a full eigendecomposition when there are many columns.
    pub fn new(rows: &FeatureMatrix, axis_count: usize) -> Self {
        let (scatter, means) = (rows.compute_scatter_matrix(), rows.compute_column_means());
        let hash_entry = |row: usize, column: usize| {
            (hash_key((row * 64 + column) as u64) >> 40) as f64 / f64::from(1 << 24) - 0.5
        };
        let basis_size = (axis_count + OVERSAMPLING_COUNT).min(rows.column_count());
        let mut basis = DMatrix::from_fn(rows.column_count(), basis_size, hash_entry);
        for _ in 0..ITERATION_COUNT {
            basis = (&scatter * basis).qr().q();
        }
        let eigen = (basis.transpose() * &scatter * &basis).symmetric_eigen();
        let mut order: Vec<usize> = (0..basis.ncols()).collect();
        order.sort_by_number(|&index| -eigen.eigenvalues[index]);
        let (directions, leading_axes) = (basis * &eigen.eigenvectors, &order[..axis_count]);
        let project_row = |row: &[f32]| -> Vec<f32> {
            let compute_coordinate = |&axis: &usize| {
                let coordinate = (0..row.len())
                    .map(|i| (f64::from(row[i]) - means[i]) * directions[(i, axis)])
                    .sum::<f64>();
                let variance = eigen.eigenvalues[axis] / rows.len() as f64;
                (coordinate / variance.max(1e-30).sqrt()) as f32
            };
            leading_axes.iter().map(compute_coordinate).collect()
        };
        let variance_fractions = leading_axes
            .iter()
            .map(|&axis| eigen.eigenvalues[axis] / scatter.trace().max(1e-30))
            .collect();
        Self {
            rows: FeatureMatrix::new(axis_count, rows.iter().map(project_row)),
            variance_fractions,
        }
    }
}
