//! Model selection (Caputo et al., §2.2): cross-validation over a grid of C and γ.

use serde::{Deserialize, Serialize};

use super::FoldResult;

/// The candidate values of C and γ, and the cross-validation counts recorded for each pair.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SearchGrid {
    /// In ascending order.
    pub costs: Vec<f64>,
    pub gammas: Vec<f64>,
    /// The number of correctly classified held-out rows, indexed by γ and then by cost.
    correct_counts: Vec<Vec<u32>>,
    /// The number of held-out rows, indexed by γ.
    test_counts: Vec<u32>,
}

/// One (C, γ) pair of a [`SearchGrid`], and its cross-validated accuracy.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GridCell {
    pub cost: f64,
    pub gamma: f64,
    pub accuracy: f64,
}

impl SearchGrid {
    /// A 7 × 7 grid over the range of the paper's Table 5.
    pub fn with_paper_range() -> Self {
        Self::new(
            vec![0.01, 0.1, 1.0, 10.0, 100.0, 1000.0, 20_000.0],
            vec![0.01, 0.03, 0.1, 0.4, 1.5, 5.0, 20.0],
        )
    }

    pub fn new(costs: Vec<f64>, gammas: Vec<f64>) -> Self {
        Self {
            correct_counts: vec![vec![0; costs.len()]; gammas.len()],
            test_counts: vec![0; gammas.len()],
            costs,
            gammas,
        }
    }

    /// Adds the counts of one fold, validated at `gammas[gamma_index]`.
    pub fn record_fold(&mut self, gamma_index: usize, result: &FoldResult) {
        (self.correct_counts[gamma_index].iter_mut().zip(&result.correct_counts))
            .for_each(|(sum, count)| *sum += count);
        self.test_counts[gamma_index] += result.test_count;
    }

    /// The accuracy over the recorded folds, or `None` if there is none for `gamma_index`.
    pub fn get_accuracy(&self, cost_index: usize, gamma_index: usize) -> Option<f64> {
        let test_count = self.test_counts[gamma_index];
        (test_count > 0).then(|| {
            f64::from(self.correct_counts[gamma_index][cost_index]) / f64::from(test_count)
        })
    }

    /// The most accurate cell. Ties go to the lowest cost and then the lowest γ, which give the
    /// smoothest decision boundary.
    pub fn find_best_cell(&self) -> Option<GridCell> {
        let index_pairs = (0..self.costs.len()).flat_map(|cost_index| {
            (0..self.gammas.len()).map(move |gamma_index| (cost_index, gamma_index))
        });
        let cells = index_pairs.filter_map(|(cost_index, gamma_index)| {
            let accuracy = self.get_accuracy(cost_index, gamma_index)?;
            let (cost, gamma) = (self.costs[cost_index], self.gammas[gamma_index]);
            Some(GridCell { cost, gamma, accuracy })
        });
        cells.reduce(|best, cell| if cell.accuracy > best.accuracy { cell } else { best })
    }
}
