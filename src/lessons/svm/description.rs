//! Text that describes a fit.

use super::plane::list_classes;
use super::{KernelFamily, LessonData, LessonFit, LessonSolution, MarginStatus, PointDiagnostics};

/// Lowest γ at which an RBF SVM whose points are nearly all support vectors is described as overfit.
const MIN_OVERFIT_GAMMA: f64 = 5.0;
/// A linear SVM with a lower training accuracy is described as a bad fit.
const MIN_LINEAR_ACCURACY: f64 = 0.75;

impl LessonFit {
    /// One sentence that describes the picture or explains its appearance.
    pub fn describe_result(&self) -> String {
        let (points, settings) = (&self.problem.points, self.problem.settings);
        let Some(solution) = &self.solution else {
            return match list_classes(points).len() {
                0 => "There are no points yet: click the plane to add some, or choose a preset.",
                _ => "There is only one class, so there is nothing to separate: add a point of another class.",
            }
            .into();
        };
        let mut sorted_points = points.clone();
        sorted_points.sort_unstable_by_key(|point| (point.position, point.class));
        let has_conflicting_duplicates = sorted_points
            .windows(2)
            .any(|pair| pair[0].position == pair[1].position && pair[0].class != pair[1].class);
        let is_mostly_support_vectors =
            points.len() >= 10 && 10 * solution.count_support_vectors() >= 9 * points.len();
        let error_count =
            ((1.0 - solution.training_accuracy) * points.len() as f64).round() as usize;
        match () {
            () if !solution.is_converged && !solution.smo_history.is_empty() => {
                "The solver is not finished: this is its answer so far."
            }
            () if !solution.is_converged => {
                "The solver ran out of steps on so stiff a problem, so this boundary is rough: lower C or γ."
            }
            () if has_conflicting_duplicates => {
                "Points of different classes share one spot, so no boundary can get them all right, however high C is."
            }
            () if is_mostly_support_vectors && settings.family == KernelFamily::Rbf && settings.gamma >= MIN_OVERFIT_GAMMA => {
                "With γ this high, each point reaches only its own spot: the SVM memorises the points and can say little between them."
            }
            () if settings.family == KernelFamily::Linear && solution.training_accuracy < MIN_LINEAR_ACCURACY => {
                "This straight street fits the points badly: try another kernel, or a higher C."
            }
            () if is_mostly_support_vectors => {
                "The street is so wide that it holds nearly every point: raise C, or γ, to narrow it."
            }
            () if solution.classes.len() > 2 => {
                return format!("{} machines each separate one class from the rest, and the largest answer wins.", solution.classes.len());
            }
            () if !solution.point_diagnostics.iter().any(PointDiagnostics::has_slack) => {
                "The street between the dashed lines is empty, and as wide as it can be; only the ringed points hold it there."
            }
            () => {
                let error_phrase = match error_count {
                    0 => "none is".into(),
                    1 => "one is".into(),
                    _ => format!("{error_count} are"),
                };
                return format!("To keep the street between the dashed lines wide, the SVM lets some points into it; {error_phrase} on the wrong side.");
            }
        }
        .into()
    }
}

impl LessonSolution {
    /// Describes how the point at `index` affects the decision boundary.
    pub fn describe_point(&self, index: usize, data: &LessonData) -> Option<String> {
        let diagnostics = self.point_diagnostics.get(index)?;
        let location = match diagnostics.get_margin_status() {
            MarginStatus::OutsideBand => "is safely outside the street",
            MarginStatus::OnEdge => "sits on the edge of the street",
            MarginStatus::InsideBand => "is inside the street, though on its own side",
            MarginStatus::Misclassified => "is on the wrong side of the boundary",
        };
        let effect = match (diagnostics.is_support_vector(), diagnostics.has_slack()) {
            (false, false) => "It is not a support vector: delete it, and nothing changes.",
            (false, true) => "The solver has not given it any weight yet.",
            (true, false) => "It is a support vector: move it, and the boundary moves.",
            (true, true) => "It is a support vector, and costs C times its slack.",
        };
        let subject = match self.classes.len() {
            2 => "This point".into(),
            _ => format!(
                "For the machine “{} against the rest”, this point",
                data.get_class_name(self.classes[diagnostics.machine_index])
            ),
        };
        Some(format!("{subject} {location}. {effect}"))
    }
}
