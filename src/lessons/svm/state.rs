//! The user-editable state of the lesson.

use super::{GuideStep, KernelFamily, LessonData, LessonPreset, LessonProblem, LessonSettings};

/// Everything that a user can set. A link stores all of it.
#[derive(Clone, Debug, PartialEq)]
pub struct SvmLesson {
    pub data: LessonData,
    pub settings: LessonSettings,
    /// Index of the selected point in `data`.
    pub selected: Option<usize>,
    pub shows_lda: bool,
    pub is_lifted: bool,
    /// Number of SMO steps whose result is shown instead of the converged solution.
    pub smo_steps: Option<usize>,
    /// The current step of the guide; `None` in free play.
    pub step: Option<GuideStep>,
    /// Angle of the student's line from the x axis, in degrees.
    pub angle_degrees: f64,
    pub patch: PatchSelection,
}

/// The simulated patch that [`GuideStep::Patch`] shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PatchSelection {
    /// Index of the surface's class: a primitive type, or one past the last for no primitive.
    pub class_index: usize,
    /// Selects one of the random patches of that class.
    pub sample_index: u32,
}

impl Default for SvmLesson {
    fn default() -> Self {
        Self::new(LessonPreset::Overlapping, LessonSettings::new(KernelFamily::Linear, 1.0))
    }
}

impl SvmLesson {
    pub fn new(preset: LessonPreset, settings: LessonSettings) -> Self {
        Self {
            data: preset.generate_data(preset.get_default_point_count()),
            settings,
            selected: None,
            shows_lda: false,
            is_lifted: false,
            smo_steps: None,
            step: None,
            angle_degrees: 90.0,
            patch: PatchSelection::default(),
        }
    }

    /// Copies the fields that determine the fit.
    pub fn to_problem(&self) -> LessonProblem {
        let Self { settings, shows_lda, smo_steps, .. } = *self;
        LessonProblem { points: self.data.points.clone(), settings, shows_lda, smo_steps }
    }

    /// Replaces the points and clears the selection.
    pub fn set_data(&mut self, data: LessonData) {
        (self.data, self.selected) = (data, None);
    }

    /// Removes the selected point, if any. The indices of later points decrease by one.
    pub fn delete_selected(&mut self) {
        if let Some(index) = self.selected.take() {
            self.data.points.remove(index);
        }
    }
}
