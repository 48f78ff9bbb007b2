//! Replays SMO one step, and so one pair of points, at a time.

use serde::{Deserialize, Serialize};

use super::LabeledPoint;
use super::plane::list_classes;
use super::training::{TOLERANCE, TrainingSet};
use crate::ml::{DualSolution, GramMatrix, KernelRows, Smo};

/// Limits of a replay, which stores the full kernel matrix and evaluates the objectives at every
/// step.
const MAX_POINT_COUNT: usize = 400;
const MAX_STEPS: usize = 2000;

/// Whether SMO can be replayed on `points`: there are two classes and at most 400 points.
pub fn can_replay_smo(points: &[LabeledPoint]) -> bool {
    points.len() <= MAX_POINT_COUNT && list_classes(points).len() == 2
}

/// The objectives of a binary SVM. `primal` is never below `dual`, and they are equal at the
/// optimum.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SolverSnapshot {
    /// Indices of the points whose weights the last step changed.
    pub updated_pair: Option<(usize, usize)>,
    /// ‖w‖², which is Σ yα (f − b).
    pub norm_squared: f64,
    /// ½‖w‖² + C Σ slack
    pub primal: f64,
    /// Σ α − ½‖w‖²
    pub dual: f64,
}

impl SolverSnapshot {
    /// Evaluates `dual`, whose positive class is label 0.
    pub(super) fn from_dual(
        dual: &DualSolution,
        training_set: &TrainingSet,
        cost: f64,
        updated_pair: Option<(usize, usize)>,
    ) -> Self {
        let (margins, bias) = (dual.compute_margins(), dual.compute_bias());
        let (mut norm_squared, mut alpha_sum, mut slack_sum) = (0.0, 0.0, 0.0);
        for ((weight, margin), &label) in dual.weights.iter().zip(margins).zip(&training_set.labels)
        {
            norm_squared += weight * (margin - bias);
            alpha_sum += weight.abs();
            slack_sum += (1.0 - if label == 0 { margin } else { -margin }).max(0.0);
        }
        Self {
            updated_pair,
            norm_squared,
            primal: norm_squared / 2.0 + cost * slack_sum,
            dual: alpha_sum - norm_squared / 2.0,
        }
    }
}

pub(super) struct SmoReplay {
    /// The initial state, then one snapshot per step until convergence or `MAX_STEPS`.
    pub snapshots: Vec<SolverSnapshot>,
    pub is_complete: bool,
    /// The solution after the requested `step_count`.
    pub dual: DualSolution,
}

pub(super) fn replay_smo(
    training_set: &TrainingSet,
    gram: &mut GramMatrix,
    cost: f64,
    step_count: usize,
) -> SmoReplay {
    let targets: Vec<f64> =
        training_set.labels.iter().map(|&label| if label == 0 { 1.0 } else { -1.0 }).collect();
    let kernel_matrix: Vec<Vec<f32>> =
        (0..targets.len()).map(|row| gram.rows(&[row])[0].to_vec()).collect();
    let weight_bounds = targets.iter().map(|target| target * cost).collect();
    let mut smo =
        Smo::new(|i, j| kernel_matrix[i][j], weight_bounds, vec![0.0; targets.len()], &targets);
    let mut dual = training_set.create_dual(0, cost);
    let mut replay = SmoReplay {
        snapshots: vec![SolverSnapshot::from_dual(&dual, training_set, cost, None)],
        is_complete: false,
        dual: dual.clone(),
    };
    for step in 1..=MAX_STEPS {
        let Some((increased_row, decreased_row)) = smo.optimize_pair(TOLERANCE) else {
            return SmoReplay { is_complete: true, ..replay };
        };
        [increased_row, decreased_row]
            .into_iter()
            .for_each(|row| dual.set_weight(row, smo.weights()[row], &kernel_matrix[row]));
        replay.snapshots.push(SolverSnapshot::from_dual(
            &dual,
            training_set,
            cost,
            Some((increased_row, decreased_row)),
        ));
        if step <= step_count {
            replay.dual.clone_from(&dual);
        }
    }
    replay
}
