//! The lesson's worker tasks, which take longer than one display frame.

use serde::{Deserialize, Serialize};

use super::train::ModelChoice;
use crate::classify::ClassScores;
use crate::fit::PatchFits;
use crate::geometry::{Class, Moments, PrimitiveType};
use crate::lessons::svm::{
    CsvTable, LabeledPoint, LessonFit, LessonProblem, LessonSettings, cross_validate_lda,
    cross_validate_svm,
};
use crate::runtime::{FileHandle, JobError, Task};
use crate::simulate::patches::{Patch, PatchSimulation};

super::registry::tasks![LessonProblem, CrossValidateLesson, ClassifySamplePatch, ReadCsvTable];

/// Minimum point count of a recognizable patch.
const MIN_PATCH_POINT_COUNT: usize = 250;
/// Minimum standard deviation of a non-planar patch along its normal, so that it looks curved.
const MIN_PATCH_DEPTH: f64 = 0.06;
/// Maximum fit residual of a primitive's patch, so that noise does not hide its shape.
const MAX_PATCH_RESIDUAL: f64 = 0.006;

impl Task for LessonProblem {
    type Output = LessonFit;

    fn run(self) -> Result<LessonFit, JobError> {
        Ok(self.solve())
    }
}

/// Cross-validates one kernel at several costs.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct CrossValidateLesson {
    pub points: Vec<LabeledPoint>,
    pub settings: LessonSettings,
    pub costs: Vec<f64>,
}

impl Task for CrossValidateLesson {
    /// The SVM's accuracy at each cost, and LDA's accuracy. `None` with fewer than two classes.
    type Output = Option<(Vec<f64>, f64)>;

    fn run(self) -> Result<Self::Output, JobError> {
        Ok(cross_validate_svm(&self.points, self.settings, &self.costs)
            .zip(cross_validate_lda(&self.points)))
    }
}

/// Simulates a scanned patch of `class`, and classifies it with the shipped model.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct ClassifySamplePatch {
    pub class: Class,
    pub sample_index: u32,
}

impl Task for ClassifySamplePatch {
    type Output = (Patch, ClassScores, Class);

    fn run(self) -> Result<Self::Output, JobError> {
        // These seeds are disjoint from the training seeds.
        let patch = (0..)
            .map(|index| {
                PatchSimulation::Varied
                    .generate_patch(u64::MAX - u64::from(self.sample_index), index)
            })
            .find(|patch| patch.class == self.class && is_recognizable(patch))
            .expect("every class is simulated");
        let classifier = &ModelChoice::Shipped.get_model().classifier;
        let scores = classifier
            .predict_scores(&classifier.feature_config.normalize_patch(patch.points.clone()));
        Ok((patch, scores, scores.predict_class(classifier.rule)))
    }
}

/// Whether a person could identify the patch's class: it is dense, and its curvature is well above
/// its noise. The classifier's prediction is not considered.
fn is_recognizable(Patch { class, points }: &Patch) -> bool {
    let compute_depth = || Moments::from_points(points.iter().copied()).variances.z.sqrt();
    points.len() >= MIN_PATCH_POINT_COUNT
        && (*class == Some(PrimitiveType::Plane) || compute_depth() > MIN_PATCH_DEPTH)
        && (class.is_none()
            || PatchFits::from_patch(points).compute_best_fit_sigma() < MAX_PATCH_RESIDUAL)
}

/// Reads and parses a CSV file.
#[derive(Serialize, Deserialize)]
pub struct ReadCsvTable(pub FileHandle);

impl Task for ReadCsvTable {
    type Output = CsvTable;

    fn run(self) -> Result<CsvTable, JobError> {
        let (bytes, name) = (self.0.read_prefix(CsvTable::MAX_FILE_BYTES + 1)?, self.0.name());
        CsvTable::read(&bytes).map_err(|error| JobError::invalid_file(&name, error))
    }
}
