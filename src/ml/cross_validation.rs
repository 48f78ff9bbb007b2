//! Stratified k-fold cross-validation (Caputo et al., §2.2).

use serde::{Deserialize, Serialize};

use super::svm::{DEFAULT_TOLERANCE, compute_default_max_steps};
use super::{DualSolution, FeatureMatrix, GramMatrix, Kernel};
use crate::util::random::{RandomSampling, create_stream};

/// The number of cross-validation folds, as in the paper.
pub const FOLD_COUNT: usize = 5;

/// Returns each row's fold index. The split is stratified by `labels` and shuffled by `seed`.
pub fn assign_folds(labels: &[u8], seed: u64) -> Vec<u8> {
    let rng = &mut create_stream(seed, "folds", 0);
    let mut order: Vec<_> = labels
        .iter()
        .enumerate()
        .map(|(row, &label)| (label, rng.sample_index(1 << 30), row))
        .collect();
    order.sort_unstable();
    let mut fold_indices = vec![0; labels.len()];
    for (rank, &(.., row)) in order.iter().enumerate() {
        fold_indices[row] = (rank % FOLD_COUNT) as u8;
    }
    fold_indices
}

/// Returns the fraction of rows that are classified correctly while their fold is held out.
///
/// `count_correct` receives a mask of one fold's rows. It trains on the other rows, and returns the
/// number of masked rows that it classifies correctly.
pub fn cross_validate(fold_indices: &[u8], mut count_correct: impl FnMut(&[bool]) -> u32) -> f64 {
    let validate_fold = |fold: u8| {
        count_correct(&fold_indices.iter().map(|&index| index == fold).collect::<Vec<_>>())
    };
    let correct_count: u32 = (0..FOLD_COUNT as u8).map(validate_fold).sum();
    f64::from(correct_count) / fold_indices.len() as f64
}

/// The result of validating one fold with one kernel.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FoldResult {
    /// The number of correctly classified held-out rows, for each cost.
    pub correct_counts: Vec<u32>,
    /// The number of held-out rows.
    pub test_count: u32,
}

impl FoldResult {
    /// Runs [`FoldSolver::validate_fold`] with one binary SVM per class.
    ///
    /// The predicted class has the largest margin. If `is_open_set` and that margin is negative,
    /// the prediction is "unknown", which is correct for a label of `class_count` or more.
    pub fn validate_svm(
        rows: &FeatureMatrix,
        labels: &[u8],
        class_count: usize,
        held_out: &[bool],
        kernel: Kernel,
        costs: &[f64],
        is_open_set: bool,
    ) -> Self {
        let is_correct = |row: usize, margins: &[f64]| {
            let label = usize::from(labels[row]);
            let (class, margin) =
                (margins.iter().copied().enumerate()).fold((0, f64::NEG_INFINITY), |best, next| {
                    if next.1 > best.1 { next } else { best }
                });
            if is_open_set && margin < 0.0 { label >= class_count } else { class == label }
        };
        FoldSolver::new(rows, labels, class_count, kernel)
            .validate_fold(held_out, costs, is_correct)
    }
}

/// Trains and tests one-versus-rest SVMs on folds of one data set. All folds and costs share one
/// kernel matrix.
pub struct FoldSolver<'a> {
    gram: GramMatrix,
    labels: &'a [u8],
    machine_count: usize,
    max_steps: usize,
}

impl<'a> FoldSolver<'a> {
    /// Each label below `machine_count` is the positive class of one binary SVM.
    pub fn new(
        rows: &'a FeatureMatrix,
        labels: &'a [u8],
        machine_count: usize,
        kernel: Kernel,
    ) -> Self {
        let max_steps = compute_default_max_steps(labels.len());
        Self { gram: GramMatrix::new(rows, kernel), labels, machine_count, max_steps }
    }

    /// Limits each binary SVM to `max_steps` SMO steps per cost.
    pub fn with_max_steps(self, max_steps: usize) -> Self {
        Self { max_steps, ..self }
    }

    /// Trains on the rows that are not `held_out`, and tests on the others. Each of the ascending
    /// `costs` is warm-started from the previous solution.
    ///
    /// `is_correct` receives the index of a held-out row and its margin in each binary SVM.
    pub fn validate_fold(
        &mut self,
        held_out: &[bool],
        costs: &[f64],
        is_correct: impl Fn(usize, &[f64]) -> bool,
    ) -> FoldResult {
        let test_rows: Vec<usize> = (0..held_out.len()).filter(|&row| held_out[row]).collect();
        // Indexed by cost, then by test row, then by binary SVM.
        let mut margins_by_cost = vec![vec![Vec::new(); test_rows.len()]; costs.len()];
        for class in 0..self.machine_count {
            let binary_labels = self.labels.iter().zip(held_out).map(|(&label, &is_held_out)| {
                (!is_held_out).then_some(usize::from(label) == class)
            });
            let mut dual = DualSolution::new(binary_labels, costs[0]);
            for (&cost, test_margins) in costs.iter().zip(&mut margins_by_cost) {
                dual.raise_cost(cost);
                dual.solve(&mut self.gram, DEFAULT_TOLERANCE, self.max_steps);
                let margins = dual.compute_margins();
                for (&row, row_margins) in test_rows.iter().zip(test_margins) {
                    row_margins.push(margins[row]);
                }
            }
        }
        let count_correct = |test_margins: &Vec<Vec<f64>>| {
            let rows = test_rows.iter().zip(test_margins);
            rows.filter(|&(&row, margins)| is_correct(row, margins)).count() as u32
        };
        FoldResult {
            correct_counts: margins_by_cost.iter().map(count_correct).collect(),
            test_count: test_rows.len() as u32,
        }
    }
}
