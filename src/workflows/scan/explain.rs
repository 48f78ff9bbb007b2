//! Explains a point's predicted class by the patch that it came from.

use serde::{Deserialize, Serialize};

use super::ScanAnalysis;
use crate::classify::features::FeatureConfig;
use crate::classify::{ClassScores, PatchPredictions};
use crate::geometry::{Class, Vec3, compute_distance_squared};
use crate::preprocess::IndexedCloud;
use crate::runtime::{JobError, Shared, Task};
use crate::workflows::train::ModelChoice;

/// Finds the patch whose prediction applies at a position.
#[derive(Serialize, Deserialize)]
pub struct ExplainPrediction {
    cloud: Shared<IndexedCloud>,
    predictions: Shared<PatchPredictions>,
    model: ModelChoice,
    position: Vec3,
    noise: f64,
}

/// A patch, its features and its margins.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Explanation {
    /// The preview indices of the patch's points.
    pub preview_indices: Vec<u32>,
    /// In the file's unit, as is `noise`.
    pub radius: f64,
    pub noise: f64,
    pub feature_config: FeatureConfig,
    /// The patch's scaled feature vector.
    pub features: Vec<f32>,
    pub scores: ClassScores,
    pub class: Class,
}

impl ScanAnalysis {
    /// The task that explains the prediction at a position in the file's coordinates.
    pub fn create_explanation_task(&self, position: Vec3) -> ExplainPrediction {
        ExplainPrediction {
            cloud: self.cloud.clone(),
            predictions: self.predictions.clone(),
            model: self.model.clone(),
            position,
            noise: self.noise,
        }
    }
}

impl Task for ExplainPrediction {
    /// `None` where no patch covers the position, as at an outlier.
    type Output = Option<Explanation>;

    fn run(self) -> Result<Self::Output, JobError> {
        let (cloud, classifier) = (&*self.cloud, &self.model.get_model().classifier);
        let index = cloud.find_nearest(cloud.frame.to_local(self.position));
        Ok(self.predictions.get_patch(index).map(|patch| {
            let members = patch.spec.find_member_indices(cloud);
            let points = cloud.gather_points(members.iter().copied());
            let radius = compute_distance_squared(
                cloud.get_point(patch.spec.center_index),
                points[points.len() - 1],
            )
            .sqrt();
            Explanation {
                preview_indices: members
                    .iter()
                    .map(|&member| cloud.preview_indices[member as usize])
                    .collect(),
                radius: f64::from(radius) * cloud.frame.scale,
                noise: self.noise,
                feature_config: classifier.feature_config.clone(),
                features: classifier.scaling.scale_row(
                    &classifier
                        .feature_config
                        .extract_features(&classifier.feature_config.normalize_patch(points)),
                ),
                scores: patch.scores,
                class: patch.class,
            }
        }))
    }
}
