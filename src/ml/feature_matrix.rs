//! A matrix of feature rows, and its standardization.

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

/// A column with a standard deviation up to this is treated as constant, and is not scaled.
const MIN_STANDARD_DEVIATION: f32 = 1e-6;

/// A row-major matrix with one sample per row.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FeatureMatrix {
    column_count: usize,
    #[serde(with = "crate::util::bytes")]
    values: Vec<f32>,
}

impl FeatureMatrix {
    pub fn new<R: AsRef<[f32]>>(column_count: usize, rows: impl IntoIterator<Item = R>) -> Self {
        let mut matrix = Self { column_count, values: Vec::new() };
        rows.into_iter().for_each(|row| matrix.push(row.as_ref()));
        matrix
    }

    /// Appends `row`. Panics unless its length equals the column count.
    pub fn push(&mut self, row: &[f32]) {
        assert_eq!(row.len(), self.column_count, "row.len() must equal column_count");
        self.values.extend_from_slice(row);
    }

    pub fn column_count(&self) -> usize {
        self.column_count
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.values.len() / self.column_count.max(1)
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// Panics if `index` is out of range.
    pub fn get_row(&self, index: usize) -> &[f32] {
        &self.values[index * self.column_count..][..self.column_count]
    }

    /// Iterates over the rows.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[f32]> + Clone {
        self.values.chunks_exact(self.column_count.max(1))
    }

    /// Iterates mutably over the rows.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut [f32]> {
        self.values.chunks_exact_mut(self.column_count.max(1))
    }

    /// Copies the rows at `indices`, in that order.
    pub fn select_rows(&self, indices: &[usize]) -> Self {
        Self::new(self.column_count, indices.iter().map(|&index| self.get_row(index)))
    }

    pub fn compute_column_means(&self) -> Vec<f64> {
        self.average_over_rows(|_, value| value)
    }

    /// Sums the outer products of the mean-centered rows.
    pub fn compute_scatter_matrix(&self) -> DMatrix<f64> {
        let means = self.compute_column_means();
        let centered = DMatrix::from_fn(self.column_count, self.len(), |column, row| {
            f64::from(self.get_row(row)[column]) - means[column]
        });
        &centered * centered.transpose()
    }

    /// Returns the mean of `map_value(column, value)` for each column.
    fn average_over_rows(&self, map_value: impl Fn(usize, f64) -> f64) -> Vec<f64> {
        let mut sums = vec![0.0; self.column_count];
        for row in self.iter() {
            (0..self.column_count)
                .for_each(|column| sums[column] += map_value(column, row[column].into()));
        }
        sums.into_iter().map(|sum| sum / self.len().max(1) as f64).collect()
    }
}

/// Shifts and scales each column to mean 0 and standard deviation 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scaling {
    pub means: Vec<f32>,
    pub standard_deviations: Vec<f32>,
}

impl Scaling {
    /// Standardizes the columns that are set in `column_mask`. The others get the identity.
    pub fn fit(rows: &FeatureMatrix, column_mask: &[bool]) -> Self {
        let means = rows.compute_column_means();
        let variances = rows
            .average_over_rows(|column, value| (value - means[column]) * (value - means[column]));
        let (means, standard_deviations) = (0..rows.column_count())
            .map(|column| match (column_mask[column], variances[column].sqrt() as f32) {
                (true, sigma) if sigma > MIN_STANDARD_DEVIATION => (means[column] as f32, sigma),
                _ => (0.0, 1.0),
            })
            .unzip();
        Self { means, standard_deviations }
    }

    pub fn scale_row(&self, row: &[f32]) -> Vec<f32> {
        (row.iter().zip(&self.means).zip(&self.standard_deviations))
            .map(|((value, mean), sigma)| (value - mean) / sigma)
            .collect()
    }
}
