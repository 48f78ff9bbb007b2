//! A distance between poses, measured by how far they displace a model's points.

use serde::{Deserialize, Serialize};

use super::motion::transform_point;
use crate::geometry::{Mat3, Moments, Pose, Vec3};

/// Two poses closer than this, by [`PoseMetric::distance`], count as the same solution.
pub const SAME_POSE_DISTANCE: f64 = 0.09;

/// The first and second moments of a model's points, which determine their RMS displacement under
/// any rigid motion.
#[derive(Clone, Serialize, Deserialize)]
pub struct PoseMetric {
    centroid: Vec3,
    /// Principal axes, each scaled by the standard deviation along it.
    scaled_axes: Mat3,
}

impl PoseMetric {
    pub fn new(moments: &Moments) -> Self {
        Self {
            centroid: moments.mean,
            scaled_axes: moments.axes * Mat3::from_diagonal(&moments.variances.map(f64::sqrt)),
        }
    }

    /// The RMS distance between the model's points under `first` and under `second`.
    pub fn distance(&self, first: &Pose, second: &Pose) -> f64 {
        let relative = first * second.inverse();
        let axes_change =
            relative.rotation.to_rotation_matrix() * self.scaled_axes - self.scaled_axes;
        let centroid_change = transform_point(&relative, self.centroid) - self.centroid;
        (axes_change.norm_squared() + centroid_change.norm_squared()).sqrt()
    }

    /// The RMS distance of the model's points from their centroid.
    pub fn rms_radius(&self) -> f64 {
        self.scaled_axes.norm()
    }
}
