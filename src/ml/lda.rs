//! Linear discriminant analysis (Caputo et al., §2.2), with one covariance pooled over the classes.

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use super::FeatureMatrix;

/// Class k scores `weights`\[k\] · x + `biases`\[k\]: its log probability, up to a common term.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lda {
    pub weights: Vec<Vec<f64>>,
    pub biases: Vec<f64>,
}

/// Fraction of the mean variance that is added to the covariance's diagonal. Histograms have a
/// fixed sum, which makes their covariance singular.
const SHRINKAGE: f64 = 1e-6;
/// Keeps the covariance positive definite when every column is constant.
const MIN_RIDGE: f64 = 1e-12;
/// The bias of a class with no training rows, so that it is never predicted.
const EMPTY_CLASS_BIAS: f64 = -1e9;

impl Lda {
    /// Assumes equal class priors. Rows with a label of `class_count` or more are ignored.
    pub fn train(rows: &FeatureMatrix, labels: &[u8], class_count: usize) -> Self {
        let column_count = rows.column_count();
        let select_class = |class: usize| {
            let indices = (0..rows.len()).filter(|&i| usize::from(labels[i]) == class);
            rows.select_rows(&indices.collect::<Vec<_>>())
        };
        let rows_by_class: Vec<FeatureMatrix> = (0..class_count).map(select_class).collect();
        let row_count: usize = rows_by_class.iter().map(FeatureMatrix::len).sum();
        let pooled_scatter = (rows_by_class.iter())
            .fold(DMatrix::zeros(column_count, column_count), |sum, class_rows| {
                sum + class_rows.compute_scatter_matrix()
            });
        let mut covariance = pooled_scatter / row_count.max(1) as f64;
        covariance += DMatrix::identity(column_count, column_count)
            * (SHRINKAGE * covariance.trace() / column_count as f64).max(MIN_RIDGE);
        let cholesky = covariance.cholesky().expect("shrinkage makes it positive definite");
        // Only differences of scores matter. Centering on the overall mean keeps the scores small.
        let overall_mean = DVector::from(rows.compute_column_means());
        let fit_discriminant = |class_rows: &FeatureMatrix| {
            if class_rows.is_empty() {
                return (vec![0.0; column_count], EMPTY_CLASS_BIAS);
            }
            let class_mean = DVector::from(class_rows.compute_column_means());
            let weights = cholesky.solve(&(&class_mean - &overall_mean));
            (weights.as_slice().to_vec(), -weights.dot(&(class_mean + &overall_mean)) / 2.0)
        };
        let (weights, biases) = rows_by_class.iter().map(fit_discriminant).unzip();
        Self { weights, biases }
    }

    /// Returns each class's score minus the highest other score. At most one margin is positive.
    pub fn compute_margins(&self, row: &[f32]) -> Vec<f32> {
        let compute_score = |(weights, bias): (&Vec<f64>, &f64)| {
            weights.iter().zip(row).map(|(w, &x)| w * f64::from(x)).sum::<f64>() + bias
        };
        let scores: Vec<f64> = self.weights.iter().zip(&self.biases).map(compute_score).collect();
        let find_max_other_score = |class: usize| {
            (0..scores.len())
                .filter(|&other| other != class)
                .map(|other| scores[other])
                .fold(EMPTY_CLASS_BIAS, f64::max)
        };
        (0..scores.len())
            .map(|class| (scores[class] - find_max_other_score(class)) as f32)
            .collect()
    }
}
