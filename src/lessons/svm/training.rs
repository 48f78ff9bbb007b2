//! Training and cross-validation. Two classes need one binary SVM; more need one per class.

use super::plane::list_classes;
use super::{LabeledPoint, LessonSettings};
use crate::ml::{
    DualSolution, FeatureMatrix, FoldSolver, GramMatrix, Lda, TerminationReason, assign_folds,
    cross_validate,
};

/// Solver tolerance. It is a tenth of the default, so that margins are correct to two decimals.
pub(super) const TOLERANCE: f64 = 1e-4;
/// Step limit of each SVM in cross-validation. It bounds the time of an ill-conditioned problem.
const MAX_FOLD_STEPS: usize = 100_000;
const FOLD_SEED: u64 = 0;

pub(super) struct TrainingSet {
    pub features: FeatureMatrix,
    pub classes: Vec<u8>,
    /// For each row of `features`, an index into `classes`.
    pub labels: Vec<u8>,
}

impl TrainingSet {
    /// `None` if `points` has fewer than two classes.
    pub fn new(points: &[LabeledPoint]) -> Option<Self> {
        let classes = list_classes(points);
        let find_label =
            |point: &LabeledPoint| classes.partition_point(|&class| class < point.class) as u8;
        let labels = points.iter().map(find_label).collect();
        (classes.len() > 1).then(|| Self {
            features: FeatureMatrix::new(2, points.iter().map(LabeledPoint::to_features)),
            classes,
            labels,
        })
    }

    fn count_machines(&self) -> usize {
        if self.classes.len() == 2 { 1 } else { self.classes.len() }
    }

    /// The unsolved dual problem of SVM `machine_index`.
    pub fn create_dual(&self, machine_index: usize, cost: f64) -> DualSolution {
        let targets = self.labels.iter().map(|&label| Some(usize::from(label) == machine_index));
        DualSolution::new(targets, cost)
    }

    /// Trains every binary SVM on all rows, for at most `max_steps` each.
    pub fn solve_duals(
        &self,
        gram: &mut GramMatrix,
        cost: f64,
        max_steps: usize,
    ) -> Vec<(DualSolution, TerminationReason)> {
        let solve_dual = |machine_index| {
            let mut dual = self.create_dual(machine_index, cost);
            let termination = dual.solve(gram, TOLERANCE, max_steps);
            (dual, termination)
        };
        (0..self.count_machines()).map(solve_dual).collect()
    }

    /// Whether `margins`, one per binary SVM, predict the label of `row`.
    pub fn is_correct(&self, row: usize, margins: &[f32], is_open_set: bool) -> bool {
        let label = usize::from(self.labels[row]);
        // With a single SVM, a margin of exactly zero predicts the first class.
        compute_class_advantage(margins, label, is_open_set) > 0.0
            || (margins == [0.0] && label == 0)
    }

    /// The fraction of rows that satisfy `is_correct`.
    pub fn compute_accuracy(&self, is_correct: impl Fn(usize) -> bool) -> f64 {
        (0..self.labels.len()).filter(|&row| is_correct(row)).count() as f64
            / self.labels.len() as f64
    }
}

/// The margin of class `label` minus the largest other margin, which is at least zero if
/// `is_open_set`. The result is positive exactly where `label` is predicted.
pub(super) fn compute_class_advantage(margins: &[f32], label: usize, is_open_set: bool) -> f32 {
    if let [margin] = margins {
        return if label == 0 { *margin } else { -margin };
    }
    let other_margins =
        margins.iter().enumerate().filter(|(other, _)| *other != label).map(|(_, margin)| *margin);
    margins[label] - other_margins.fold(if is_open_set { 0.0 } else { f32::NEG_INFINITY }, f32::max)
}

/// The SVM's cross-validated accuracy at each of `costs`. `None` with fewer than two classes.
pub fn cross_validate_svm(
    points: &[LabeledPoint],
    settings: LessonSettings,
    costs: &[f64],
) -> Option<Vec<f64>> {
    let training_set = TrainingSet::new(points)?;
    let fold_indices = assign_folds(&training_set.labels, FOLD_SEED);
    let mut solver = FoldSolver::new(
        &training_set.features,
        &training_set.labels,
        training_set.count_machines(),
        settings.to_kernel(),
    )
    .with_max_steps(MAX_FOLD_STEPS);
    let is_correct = |row: usize, margins: &[f64]| {
        let margins: Vec<f32> = margins.iter().map(|&margin| margin as f32).collect();
        training_set.is_correct(row, &margins, settings.is_open_set)
    };
    // No warm start: an accuracy must not depend on which other costs were requested.
    let validate_cost = |&cost: &f64| {
        cross_validate(&fold_indices, |held_out| {
            solver.validate_fold(held_out, &[cost], is_correct).correct_counts[0]
        })
    };
    Some(costs.iter().map(validate_cost).collect())
}

/// LDA's cross-validated accuracy, on the same folds as [`cross_validate_svm`].
pub fn cross_validate_lda(points: &[LabeledPoint]) -> Option<f64> {
    let training_set = TrainingSet::new(points)?;
    let TrainingSet { features, classes, labels } = &training_set;
    Some(cross_validate(&assign_folds(labels, FOLD_SEED), |held_out| {
        // `Lda::train` ignores rows whose label is out of range.
        let mask_label =
            |(&label, &is_held_out): (&u8, &bool)| if is_held_out { u8::MAX } else { label };
        let masked_labels: Vec<u8> = labels.iter().zip(held_out).map(mask_label).collect();
        let lda = Lda::train(features, &masked_labels, classes.len());
        let is_correct =
            |row| training_set.is_correct(row, &lda.compute_margins(features.get_row(row)), false);
        (0..labels.len()).filter(|&row| held_out[row] && is_correct(row)).count() as u32
    }))
}
