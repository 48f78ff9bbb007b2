//! Trains the lesson's SVM, and computes every number and contour that the lesson shows.

use serde::{Deserialize, Serialize};

use super::contour::{Outline, ScalarField};
use super::smo_replay::{SolverSnapshot, can_replay_smo, replay_smo};
use super::training::{TrainingSet, compute_class_advantage};
use super::{KernelFamily, LabeledPoint, LessonSettings, LessonSolution, PointDiagnostics};
use crate::ml::{DualSolution, GramMatrix, Lda, OneVsRestSvm, TerminationReason};

/// Step limit of each binary SVM.
const MAX_STEPS: usize = 1_000_000;
/// Limits of a problem that is solved within one display frame.
const MAX_INTERACTIVE_POINT_COUNT: usize = 500;
const MAX_INTERACTIVE_STEPS: usize = 10_000;

/// Spacing of the grid on which contours are traced, in plane increments.
const DEFAULT_GRID_SPACING: i16 = 100;
/// An RBF kernel with a larger γ is so narrow that it needs `FINE_GRID_SPACING`.
const MAX_DEFAULT_GRID_GAMMA: f64 = 5.0;
const FINE_GRID_SPACING: i16 = 40;
/// The boundary of two-class LDA is straight, so a coarse grid traces it exactly.
const COARSE_GRID_SPACING: i16 = 1000;

/// The part of a lesson that determines its [`LessonFit`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LessonProblem {
    pub points: Vec<LabeledPoint>,
    pub settings: LessonSettings,
    pub shows_lda: bool,
    /// Number of SMO steps whose result is shown instead of the converged solution.
    pub smo_steps: Option<usize>,
}

/// A solution with its problem, so that a stale solution can be told from a current one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LessonFit {
    pub problem: LessonProblem,
    /// `None` with fewer than two classes.
    pub solution: Option<LessonSolution>,
}

impl LessonProblem {
    /// The fit, or `None` if it cannot be computed within one display frame.
    pub fn solve_within_frame(&self) -> Option<LessonFit> {
        if self.points.len() > MAX_INTERACTIVE_POINT_COUNT
            || self.select_grid_spacing() < DEFAULT_GRID_SPACING
        {
            return None;
        }
        let fit = self.solve_with_step_limit(MAX_INTERACTIVE_STEPS);
        fit.solution
            .as_ref()
            .is_none_or(|solution| solution.is_converged || !solution.smo_history.is_empty())
            .then_some(fit)
    }

    /// Trains each binary SVM for up to a million steps; see [`LessonSolution::is_converged`].
    pub fn solve(&self) -> LessonFit {
        self.solve_with_step_limit(MAX_STEPS)
    }

    fn solve_with_step_limit(&self, max_steps: usize) -> LessonFit {
        let solution = TrainingSet::new(&self.points)
            .map(|training_set| self.compute_solution(&training_set, max_steps));
        LessonFit { problem: self.clone(), solution }
    }

    fn select_grid_spacing(&self) -> i16 {
        if self.settings.family == KernelFamily::Rbf && self.settings.gamma > MAX_DEFAULT_GRID_GAMMA
        {
            FINE_GRID_SPACING
        } else {
            DEFAULT_GRID_SPACING
        }
    }

    fn compute_solution(&self, training_set: &TrainingSet, max_steps: usize) -> LessonSolution {
        let LessonSettings { cost, is_open_set, .. } = self.settings;
        let kernel = self.settings.to_kernel();
        let mut gram = GramMatrix::new(&training_set.features, kernel);
        let (duals, smo_history) = match self.smo_steps.filter(|_| can_replay_smo(&self.points)) {
            Some(step_count) => {
                let replay = replay_smo(training_set, &mut gram, cost, step_count);
                let termination = if replay.is_complete && step_count >= replay.snapshots.len() - 1
                {
                    TerminationReason::Converged
                } else {
                    TerminationReason::MaxSteps { gap: f64::MAX }
                };
                (vec![(replay.dual, termination)], replay.snapshots)
            }
            None => (training_set.solve_duals(&mut gram, cost, max_steps), Vec::new()),
        };
        let svm = OneVsRestSvm::from_duals(&training_set.features, kernel, &duals);
        let machine_margins: Vec<Vec<f64>> =
            duals.iter().map(|(dual, _)| dual.compute_margins()).collect();
        let get_row_margins = |row: usize| {
            machine_margins.iter().map(|margins| margins[row] as f32).collect::<Vec<_>>()
        };
        let margin_field = ScalarField::sample(self.select_grid_spacing(), |features| {
            svm.compute_margins(features)
        });
        let trace_regions = |label: usize| {
            let compute_advantage =
                |margins: &[f32]| compute_class_advantage(margins, label, is_open_set);
            let get_class_margin = |margins: &[f32]| {
                if margins.len() == 1 { compute_advantage(margins) } else { margins[label] }
            };
            [
                margin_field.trace_outline(compute_advantage),
                margin_field.trace_outline(|margins| get_class_margin(margins) - 1.0),
            ]
        };
        let replayed_snapshot = self
            .smo_steps
            .and_then(|step_count| smo_history.get(step_count).or(smo_history.last()).copied());
        let mut solution = LessonSolution {
            classes: training_set.classes.clone(),
            is_converged: duals
                .iter()
                .all(|(_, termination)| *termination == TerminationReason::Converged),
            point_diagnostics: (0..self.points.len())
                .map(|row| compute_point_diagnostics(row, training_set, &duals, &machine_margins))
                .collect(),
            training_accuracy: training_set.compute_accuracy(|row| {
                training_set.is_correct(row, &get_row_margins(row), is_open_set)
            }),
            snapshot: replayed_snapshot.or_else(|| {
                (duals.len() == 1)
                    .then(|| SolverSnapshot::from_dual(&duals[0].0, training_set, cost, None))
            }),
            regions: (0..training_set.classes.len()).map(trace_regions).collect(),
            slack_lines: Vec::new(),
            lda: self.shows_lda.then(|| fit_lda(training_set)),
            svm,
            smo_history,
            margin_field,
        };
        solution.slack_lines = solution.trace_slack_lines(&self.points);
        solution
    }
}

fn compute_point_diagnostics(
    row: usize,
    training_set: &TrainingSet,
    duals: &[(DualSolution, TerminationReason)],
    machine_margins: &[Vec<f64>],
) -> PointDiagnostics {
    let label = usize::from(training_set.labels[row]);
    let get_alpha = |machine_index: usize| duals[machine_index].0.weights[row].abs();
    let class_machine_index = label.min(duals.len() - 1);
    let machine_index = (0..duals.len()).fold(class_machine_index, |best, other| {
        if get_alpha(other) > get_alpha(best) { other } else { best }
    });
    PointDiagnostics {
        machine_index,
        alpha: get_alpha(machine_index),
        decision_value: machine_margins[machine_index][row],
        is_positive: machine_index == label,
    }
}

/// LDA's training accuracy and decision boundaries.
fn fit_lda(training_set: &TrainingSet) -> (f64, Outline) {
    let class_count = training_set.classes.len();
    let lda = Lda::train(&training_set.features, &training_set.labels, class_count);
    let spacing = if class_count == 2 { COARSE_GRID_SPACING } else { DEFAULT_GRID_SPACING };
    let field = ScalarField::sample(spacing, |features| lda.compute_margins(features));
    // The boundaries of the last class coincide with those of its neighbors.
    let boundaries = (0..class_count - 1)
        .flat_map(|label| field.trace_outline(|margins| margins[label]))
        .collect();
    let accuracy = training_set.compute_accuracy(|row| {
        training_set.is_correct(
            row,
            &lda.compute_margins(training_set.features.get_row(row)),
            false,
        )
    });
    (accuracy, boundaries)
}
