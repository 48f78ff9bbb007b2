//! The parameters that Discriminative Optimization shares between training and inference.

use serde::{Deserialize, Serialize};

use super::motion::{Twist, exp, log};
use crate::geometry::Pose;

/// How the feature is computed and how an update is applied.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct MapSettings {
    /// σ² of the feature's Gaussian, in normalized coordinates.
    pub sigma_squared: f32,
    /// Distance between adjacent nodes of the feature grid.
    pub grid_step: f32,
    /// Gaussian weights below this value are dropped.
    pub cutoff: f32,
    /// Whether an update is composed with the pose. The poster subtracts it from the twist, which
    /// makes its effect depend on how far the scene has already rotated.
    pub composes_updates: bool,
}

impl MapSettings {
    /// The distance from a landmark at which a point's weight falls to `cutoff`.
    pub fn support_radius(&self) -> f32 {
        (-self.sigma_squared * self.cutoff.ln()).sqrt()
    }

    pub(super) fn apply_update(&self, pose: &Pose, update: &Twist) -> Pose {
        if self.composes_updates { exp(&-update) * pose } else { exp(&(log(pose) - update)) }
    }

    /// The update that would take `pose` to `true_pose`.
    pub(super) fn compute_ideal_update(&self, pose: &Pose, true_pose: &Pose) -> Twist {
        if self.composes_updates {
            log(&(pose * true_pose.inverse()))
        } else {
            log(pose) - log(true_pose)
        }
    }
}
