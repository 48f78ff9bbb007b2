//! The result of registering one scene.

use serde::{Deserialize, Serialize};

use super::{RegistrationMetrics, RegistrationStatus};
use crate::geometry::Pose;

/// One method's result for one scene, in normalized coordinates.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Alignment {
    /// Transforms the scene onto the model. If the model is not found, this is the best candidate.
    pub pose: Pose,
    /// The initial pose, then the pose after each iteration.
    pub path: Vec<Pose>,
    pub status: RegistrationStatus,
    pub metrics: RegistrationMetrics,
}

impl Alignment {
    pub(super) fn not_found(pose: Pose) -> Self {
        Self {
            pose,
            path: vec![pose],
            status: RegistrationStatus::NotFound,
            metrics: RegistrationMetrics::default(),
        }
    }
}
