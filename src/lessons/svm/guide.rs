//! The initial state and the completion condition of each guide step.

use super::{
    GuideStep, KernelFamily, LessonFit, LessonPreset, LessonSettings, LessonSolution, MarginBand,
    PatchSelection, SvmLesson,
};

/// The student's progress on a step.
#[derive(Clone, Debug, PartialEq)]
pub enum StepResult {
    Pending,
    Hint(String),
    Completed(&'static str),
}

/// [`GuideStep::WidestGap`] is completed by a band of at least this fraction of the maximum width.
const MIN_WIDTH_FRACTION: f64 = 0.97;
/// [`GuideStep::Cost`] is completed by a margin wider than this, in SVM input units.
const MIN_SOFT_MARGIN_WIDTH: f64 = 1.5;
/// The boundary counts as moved when ‖Δw‖ + |Δb| exceeds this.
const MIN_HYPERPLANE_CHANGE: f64 = 0.02;

impl GuideStep {
    /// The initial lesson state of this step.
    pub fn create_lesson(self) -> SvmLesson {
        let (preset, family, cost) = match self {
            Self::WidestGap | Self::SupportVectors => {
                (LessonPreset::Separable, KernelFamily::Linear, 1000.0)
            }
            Self::Cost => (LessonPreset::Outlier, KernelFamily::Linear, 1000.0),
            Self::Slack => (LessonPreset::Overlapping, KernelFamily::Linear, 1.0),
            Self::Lda => (LessonPreset::FarGroup, KernelFamily::Linear, 10.0),
            Self::Kernel => (LessonPreset::Rings, KernelFamily::Linear, 10.0),
            Self::Lift => (LessonPreset::Rings, KernelFamily::Rbf, 10.0),
            Self::ManyClasses | Self::Patch => {
                (LessonPreset::ThreeClasses, KernelFamily::Linear, 1.0)
            }
        };
        SvmLesson { step: Some(self), ..SvmLesson::new(preset, LessonSettings::new(family, cost)) }
    }

    /// Checks whether the student has completed this step. `fit` is the fit of `lesson`.
    pub fn evaluate_progress(self, lesson: &SvmLesson, fit: &LessonFit) -> StepResult {
        let Some(solution) = &fit.solution else { return StepResult::Pending };
        let make_hint = |text: &str| StepResult::Hint(text.into());
        let selected = lesson.selected.and_then(|index| solution.point_diagnostics.get(index));
        let is_completed = match self {
            Self::WidestGap => {
                match MarginBand::from_angle(lesson.angle_degrees, &lesson.data.points)
                    .zip(solution.compute_margin_width())
                {
                    Some((band, _)) if band.width <= 0.0 => {
                        return make_hint("At this angle no line separates the classes.");
                    }
                    Some((band, max_width)) if band.width < MIN_WIDTH_FRACTION * max_width => {
                        return make_hint(&format!(
                            "Your street is {:.2} wide. There is a wider one.",
                            band.width
                        ));
                    }
                    _ => true,
                }
            }
            Self::SupportVectors => {
                let initial = self.create_lesson().to_problem();
                let is_moved = has_boundary_moved(solution, &initial.solve());
                if !is_moved && initial.points != lesson.data.points {
                    return make_hint("The street has not moved. Now drag a ringed point.");
                }
                is_moved
            }
            Self::Cost => {
                solution.compute_margin_width().is_some_and(|width| width > MIN_SOFT_MARGIN_WIDTH)
            }
            Self::Slack if selected.is_some_and(|diagnostics| !diagnostics.has_slack()) => {
                return make_hint("That one has no tail. Try one inside the street.");
            }
            Self::Slack => selected.is_some(),
            Self::Lda => lesson.shows_lda,
            Self::Kernel if lesson.settings.family == KernelFamily::Polynomial => {
                return make_hint("A polynomial bends it too. Now try RBF.");
            }
            Self::Kernel => lesson.settings.family == KernelFamily::Rbf,
            Self::Lift => lesson.is_lifted,
            Self::ManyClasses => lesson.settings.is_open_set,
            Self::Patch => lesson.patch != PatchSelection::default(),
        };
        if is_completed { StepResult::Completed(self.get_finding()) } else { StepResult::Pending }
    }
}

fn has_boundary_moved(current: &LessonSolution, initial: &LessonFit) -> bool {
    let hyperplanes = current
        .compute_hyperplane()
        .zip(initial.solution.as_ref().and_then(LessonSolution::compute_hyperplane));
    hyperplanes.is_none_or(|((weights, bias), (initial_weights, initial_bias))| {
        (weights - initial_weights).norm() + (bias - initial_bias).abs() > MIN_HYPERPLANE_CHANGE
    })
}
