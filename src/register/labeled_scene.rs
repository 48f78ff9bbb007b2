//! A scene with its true pose, for training and for experiments.

use serde::{Deserialize, Serialize};

use crate::geometry::{Point, Pose, Vec3, sample_gaussian_offset, to_f32};
use crate::util::random::Rng;

/// A scene whose pose is known.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LabeledScene {
    #[serde(with = "crate::util::bytes")]
    pub points: Vec<Point>,
    /// Transforms `points` onto the model.
    pub true_pose: Pose,
}

impl LabeledScene {
    /// Adds `count` normally distributed points, which simulate another object.
    pub fn add_cluster(&mut self, count: usize, center: Vec3, sigma: f64, rng: &mut Rng) {
        self.points.extend((0..count).map(|_| to_f32(center + sample_gaussian_offset(rng, sigma))));
    }
}
