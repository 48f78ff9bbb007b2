//! A trained lesson SVM, and the quantities derived from it.

use serde::{Deserialize, Serialize};

use super::contour::{Outline, ScalarField};
use super::plane::{PLANE_HALF_SIZE, PlaneVector, dequantize_position, quantize_coordinates};
use super::{LabeledPoint, PlanePosition, SolverSnapshot};
use crate::ml::{Kernel, OneVsRestSvm};

/// A point whose margin is within this tolerance of 1 is on the edge of the margin band.
const EDGE_TOLERANCE: f64 = 5e-3;
/// At or below this ‖w‖², the SVM has no direction and its margin width is undefined.
const MIN_NORM_SQUARED: f64 = 1e-9;
/// In SVM input units. It exceeds the plane's diagonal, so the truncation is never visible.
const MAX_SLACK_LINE_LENGTH: f64 = 12.0;

/// The trained SVM, and everything that is drawn or reported about it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LessonSolution {
    /// The classes that have points. `classes[k]` is the positive class of binary SVM k.
    pub classes: Vec<u8>,
    pub svm: OneVsRestSvm,
    pub is_converged: bool,
    pub point_diagnostics: Vec<PointDiagnostics>,
    /// The fraction of training points that are classified correctly.
    pub training_accuracy: f64,
    /// The objectives, if there is a single binary SVM.
    pub snapshot: Option<SolverSnapshot>,
    /// A snapshot per SMO step, if the problem sets `smo_steps`.
    pub smo_history: Vec<SolverSnapshot>,
    /// The margin of each binary SVM, sampled over the plane.
    pub margin_field: ScalarField,
    /// For each class, the outlines of the region where it is predicted and of the region where its
    /// margin exceeds 1.
    pub regions: Vec<[Outline; 2]>,
    /// Segments from each point with slack to its class's edge of the margin band.
    pub(super) slack_lines: Vec<[PlanePosition; 2]>,
    /// LDA's training accuracy and decision boundaries.
    pub lda: Option<(f64, Outline)>,
}

/// One point's values in the binary SVM that gives it the largest α. Ties go to the SVM of its
/// class.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PointDiagnostics {
    pub machine_index: usize,
    pub alpha: f64,
    /// The decision value f(x).
    pub decision_value: f64,
    /// Whether the point is a positive example for that SVM.
    pub is_positive: bool,
}

/// A point's location relative to the margin band.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MarginStatus {
    OutsideBand,
    OnEdge,
    InsideBand,
    Misclassified,
}

impl PointDiagnostics {
    /// The functional margin y f(x).
    pub fn compute_margin(&self) -> f64 {
        if self.is_positive { self.decision_value } else { -self.decision_value }
    }

    /// The slack ξ = max(0, 1 − y f(x)).
    pub fn compute_slack(&self) -> f64 {
        (1.0 - self.compute_margin()).max(0.0)
    }

    /// Whether α is positive.
    pub fn is_support_vector(&self) -> bool {
        self.alpha > 0.0
    }

    /// Classifies the functional margin, with `EDGE_TOLERANCE` around 1.
    pub fn get_margin_status(&self) -> MarginStatus {
        match self.compute_margin() {
            margin if margin > 1.0 + EDGE_TOLERANCE => MarginStatus::OutsideBand,
            margin if margin >= 1.0 - EDGE_TOLERANCE => MarginStatus::OnEdge,
            margin if margin >= 0.0 => MarginStatus::InsideBand,
            _ => MarginStatus::Misclassified,
        }
    }

    /// Whether the point is inside the band or misclassified. A point on the edge has no slack.
    pub fn has_slack(&self) -> bool {
        matches!(self.get_margin_status(), MarginStatus::InsideBand | MarginStatus::Misclassified)
    }
}

impl LessonSolution {
    /// Number of points that are a support vector of at least one binary SVM.
    pub fn count_support_vectors(&self) -> usize {
        self.svm.support_vectors.len()
    }

    /// 2 / ‖w‖ in the kernel's feature space. `None` unless there is a single binary SVM, with a
    /// nonzero w.
    pub fn compute_margin_width(&self) -> Option<f64> {
        self.snapshot
            .filter(|snapshot| snapshot.norm_squared > MIN_NORM_SQUARED)
            .map(|snapshot| 2.0 / snapshot.norm_squared.sqrt())
    }

    /// The weight vector w and bias b, if there is a single linear SVM.
    pub(super) fn compute_hyperplane(&self) -> Option<(PlaneVector, f64)> {
        self.compute_margin_width().filter(|_| self.svm.kernel == Kernel::Linear)?;
        let machine = &self.svm.machines[0];
        let rows = machine
            .support_indices
            .iter()
            .map(|&index| self.svm.support_vectors.get_row(index as usize));
        let terms = rows
            .zip(&machine.weights)
            .map(|(row, &weight)| weight * PlaneVector::new(row[0].into(), row[1].into()));
        Some((terms.sum(), machine.bias))
    }

    pub(super) fn trace_slack_lines(&self, points: &[LabeledPoint]) -> Vec<[PlanePosition; 2]> {
        if self.classes.len() > 2 {
            return Vec::new();
        }
        let is_on_plane = |position: &&PlanePosition| {
            position[0].abs() <= PLANE_HALF_SIZE[0] && position[1].abs() <= PLANE_HALF_SIZE[1]
        };
        let band_edges = [0, 1].map(|label| {
            self.regions[label][1]
                .iter()
                .flatten()
                .filter(is_on_plane)
                .map(|&position| dequantize_position(position))
                .collect::<Vec<_>>()
        });
        let hyperplane = self.compute_hyperplane();
        let trace_line = |(point, diagnostics): (&LabeledPoint, &PointDiagnostics)| {
            let start = point.to_vector();
            let end = match hyperplane {
                Some((weight_vector, _)) => {
                    let signed_slack = if diagnostics.is_positive {
                        diagnostics.compute_slack()
                    } else {
                        -diagnostics.compute_slack()
                    };
                    start
                        + (weight_vector * signed_slack / weight_vector.norm_squared())
                            .cap_magnitude(MAX_SLACK_LINE_LENGTH)
                }
                None => {
                    let candidates = band_edges[usize::from(!diagnostics.is_positive)]
                        .iter()
                        .map(|&position| ((position - start).norm_squared(), position));
                    candidates.min_by(|a, b| a.0.total_cmp(&b.0))?.1
                }
            };
            Some([point.position, quantize_coordinates(end)])
        };
        points
            .iter()
            .zip(&self.point_diagnostics)
            .filter(|(_, diagnostics)| diagnostics.has_slack())
            .filter_map(trace_line)
            .collect()
    }
}
