//! The schema of version 1 links, and its conversions to and from the live types.
//!
//! The names and order of the fields and the names of the variants are the stored format, and must
//! not change. A new field needs a default, so that existing links still decode.

use serde::{Deserialize, Serialize};

use super::{
    Axis, GuideStep, KernelFamily, LabeledPoint, LessonData, LessonSettings, PatchSelection,
    SvmLesson,
};

#[derive(Serialize, Deserialize)]
pub(super) struct LessonV1 {
    data: DataV1,
    settings: SettingsV1,
    selected: Option<usize>,
    shows_lda: bool,
    is_lifted: bool,
    smo_steps: Option<usize>,
    step: Option<GuideStepV1>,
    /// In degrees.
    angle: f64,
    /// Class index and sample index.
    patch: (usize, u32),
}

#[derive(Serialize, Deserialize)]
struct DataV1 {
    /// x, y and class of each point. Coordinates are in thousandths of an SVM input unit.
    dots: Vec<(i16, i16, u8)>,
    axes: Option<[AxisV1; 2]>,
    class_names: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct AxisV1 {
    name: String,
    centre: f64,
    scale: f64,
}

#[derive(Serialize, Deserialize)]
struct SettingsV1 {
    family: KernelFamilyV1,
    cost: f64,
    gamma: f64,
    degree: u8,
    open: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum KernelFamilyV1 {
    Linear,
    Polynomial,
    Rbf,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum GuideStepV1 {
    WidestGap,
    SupportVectors,
    Cost,
    Slack,
    Lda,
    Kernel,
    Lift,
    ManyClasses,
    Patch,
}

impl From<&SvmLesson> for LessonV1 {
    fn from(lesson: &SvmLesson) -> Self {
        Self {
            data: (&lesson.data).into(),
            settings: lesson.settings.into(),
            selected: lesson.selected,
            shows_lda: lesson.shows_lda,
            is_lifted: lesson.is_lifted,
            smo_steps: lesson.smo_steps,
            step: lesson.step.map(GuideStepV1::from),
            angle: lesson.angle_degrees,
            patch: (lesson.patch.class_index, lesson.patch.sample_index),
        }
    }
}

impl From<LessonV1> for SvmLesson {
    fn from(stored: LessonV1) -> Self {
        let (class_index, sample_index) = stored.patch;
        Self {
            data: stored.data.into(),
            settings: stored.settings.into(),
            selected: stored.selected,
            shows_lda: stored.shows_lda,
            is_lifted: stored.is_lifted,
            smo_steps: stored.smo_steps,
            step: stored.step.map(GuideStep::from),
            angle_degrees: stored.angle,
            patch: PatchSelection { class_index, sample_index },
        }
    }
}

impl From<&LessonData> for DataV1 {
    fn from(data: &LessonData) -> Self {
        let encode_point = |&LabeledPoint { position: [x, y], class }: &LabeledPoint| (x, y, class);
        Self {
            dots: data.points.iter().map(encode_point).collect(),
            axes: data.axes.clone().map(|axes| axes.map(AxisV1::from)),
            class_names: data.class_names.clone(),
        }
    }
}

impl From<DataV1> for LessonData {
    fn from(stored: DataV1) -> Self {
        let decode_point = |(x, y, class)| LabeledPoint { position: [x, y], class };
        let points = stored.dots.into_iter().map(decode_point).collect();
        Self {
            points,
            axes: stored.axes.map(|axes| axes.map(Axis::from)),
            class_names: stored.class_names,
        }
    }
}

impl From<Axis> for AxisV1 {
    fn from(axis: Axis) -> Self {
        Self { name: axis.name, centre: axis.centre, scale: axis.scale }
    }
}

impl From<AxisV1> for Axis {
    fn from(stored: AxisV1) -> Self {
        Self { name: stored.name, centre: stored.centre, scale: stored.scale }
    }
}

impl From<LessonSettings> for SettingsV1 {
    fn from(settings: LessonSettings) -> Self {
        let LessonSettings { family, cost, gamma, degree, is_open_set } = settings;
        Self { family: family.into(), cost, gamma, degree, open: is_open_set }
    }
}

impl From<SettingsV1> for LessonSettings {
    fn from(stored: SettingsV1) -> Self {
        let SettingsV1 { family, cost, gamma, degree, open } = stored;
        Self { family: family.into(), cost, gamma, degree, is_open_set: open }
    }
}

impl From<KernelFamily> for KernelFamilyV1 {
    fn from(family: KernelFamily) -> Self {
        match family {
            KernelFamily::Linear => Self::Linear,
            KernelFamily::Polynomial => Self::Polynomial,
            KernelFamily::Rbf => Self::Rbf,
        }
    }
}

impl From<KernelFamilyV1> for KernelFamily {
    fn from(family: KernelFamilyV1) -> Self {
        match family {
            KernelFamilyV1::Linear => Self::Linear,
            KernelFamilyV1::Polynomial => Self::Polynomial,
            KernelFamilyV1::Rbf => Self::Rbf,
        }
    }
}

impl From<GuideStep> for GuideStepV1 {
    fn from(step: GuideStep) -> Self {
        match step {
            GuideStep::WidestGap => Self::WidestGap,
            GuideStep::SupportVectors => Self::SupportVectors,
            GuideStep::Cost => Self::Cost,
            GuideStep::Slack => Self::Slack,
            GuideStep::Lda => Self::Lda,
            GuideStep::Kernel => Self::Kernel,
            GuideStep::Lift => Self::Lift,
            GuideStep::ManyClasses => Self::ManyClasses,
            GuideStep::Patch => Self::Patch,
        }
    }
}

impl From<GuideStepV1> for GuideStep {
    fn from(step: GuideStepV1) -> Self {
        match step {
            GuideStepV1::WidestGap => Self::WidestGap,
            GuideStepV1::SupportVectors => Self::SupportVectors,
            GuideStepV1::Cost => Self::Cost,
            GuideStepV1::Slack => Self::Slack,
            GuideStepV1::Lda => Self::Lda,
            GuideStepV1::Kernel => Self::Kernel,
            GuideStepV1::Lift => Self::Lift,
            GuideStepV1::ManyClasses => Self::ManyClasses,
            GuideStepV1::Patch => Self::Patch,
        }
    }
}
