//! Scenes sampled from the model, with the five perturbations of the poster's experiments.

use serde::{Deserialize, Serialize};

use crate::geometry::sample_in_cube;
use crate::geometry::{Point, Pose, sample_gaussian_offset, sample_unit_vector, to_f32, to_f64};
use crate::register::LabeledScene;
use crate::register::motion::sample_rotation_with_angle;
use crate::util::random::{RandomSampling, Rng};

/// How a scene is generated from the model's points.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Perturbation {
    /// The number of points sampled from the model, with replacement.
    pub point_count: usize,
    /// Standard deviation per axis, in half the model's longest side.
    pub noise_sigma: f64,
    /// The angle of the rotation, about a random axis.
    pub rotation_degrees: f64,
    /// The number of points distributed uniformly in a cube around the model.
    pub outlier_count: usize,
    /// The fraction of the points that is cut off along a random direction.
    pub missing_fraction: f64,
}

impl Perturbation {
    /// The maximum translation along each axis in the published experiments.
    pub const MAX_TRANSLATION: f64 = 0.3;

    /// Generates a random scene, translated by up to `max_translation` along each axis. Panics if
    /// `model` is empty.
    pub fn generate_scene(
        &self,
        model: &[Point],
        max_translation: f64,
        rng: &mut Rng,
    ) -> LabeledScene {
        let scene_from_model = Pose::from_parts(
            sample_in_cube(max_translation, rng).into(),
            sample_rotation_with_angle(self.rotation_degrees, rng),
        );
        let mut samples: Vec<_> =
            (0..self.point_count).map(|_| to_f64(model[rng.sample_index(model.len())])).collect();
        let (cut_direction, kept_count) = (
            sample_unit_vector(rng),
            ((1.0 - self.missing_fraction) * self.point_count as f64).round(),
        );
        if (kept_count as usize) < samples.len() {
            samples.select_nth_unstable_by(kept_count as usize, |a, b| {
                a.dot(&cut_direction).total_cmp(&b.dot(&cut_direction))
            });
            samples.truncate(kept_count as usize);
        }
        let (rotation, translation) =
            (scene_from_model.rotation.to_rotation_matrix(), scene_from_model.translation.vector);
        let mut points: Vec<_> = samples
            .iter()
            .map(|point| {
                to_f32(
                    rotation * point + translation + sample_gaussian_offset(rng, self.noise_sigma),
                )
            })
            .collect();
        points.extend((0..self.outlier_count).map(|_| to_f32(sample_in_cube(1.5, rng))));
        LabeledScene { points, true_pose: scene_from_model.inverse() }
    }
}
