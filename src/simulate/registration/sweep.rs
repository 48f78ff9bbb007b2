//! The poster's experiments: one perturbation increases while the others keep their defaults.

use serde::{Deserialize, Serialize};

use super::depth_scenes::generate_table_scene;
use crate::geometry::sample_in_cube;
use crate::geometry::{Pose, to_f32, to_f64};
use crate::register::LabeledScene;
use crate::register::RegistrationTarget;
use crate::register::motion::{sample_rotation_with_angle, transform_point};
use crate::simulate::registration::perturb::Perturbation;
use crate::util::random::{RandomSampling, Rng};

/// The perturbation that one experiment varies.
///
/// The serialized variant names are values in the JSON output of `surflet sweep`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PerturbationSweep {
    Points,
    Noise,
    Angle,
    Outliers,
    Incomplete,
    /// The range-scan experiment, whose outliers are other objects.
    Clutter,
}

impl PerturbationSweep {
    pub const ALL: [Self; 6] =
        [Self::Points, Self::Noise, Self::Angle, Self::Outliers, Self::Incomplete, Self::Clutter];

    pub fn name(self) -> &'static str {
        ["points", "noise", "angle", "outliers", "incomplete", "clutter"][self as usize]
    }

    /// The quantity and unit of the levels.
    pub fn title(self) -> &'static str {
        [
            "Number of points",
            "Noise (half model lengths)",
            "Starting angle (degrees)",
            "Number of outliers",
            "Share missing",
            "Angle among clutter (degrees)",
        ][self as usize]
    }

    /// The tested values in increasing order, in the unit that [`Self::title`] names.
    pub fn levels(self) -> &'static [f64] {
        match self {
            Self::Points => &[100.0, 400.0, 1000.0, 2000.0, 4000.0],
            Self::Noise => &[0.02, 0.04, 0.06, 0.08, 0.1],
            Self::Angle => &[0.0, 30.0, 60.0, 90.0, 120.0, 150.0, 180.0],
            Self::Outliers => &[100.0, 200.0, 300.0, 450.0, 600.0],
            Self::Incomplete => &[0.2, 0.4, 0.5, 0.6, 0.7],
            Self::Clutter => &[0.0, 15.0, 30.0, 45.0, 60.0, 75.0],
        }
    }

    /// Generates a random scene at `level`, which is in the unit of [`Self::levels`].
    pub fn generate_scene(
        self,
        target: &RegistrationTarget,
        level: f64,
        rng: &mut Rng,
    ) -> LabeledScene {
        let defaults = Perturbation {
            point_count: 200 + rng.sample_index(401),
            noise_sigma: 0.0,
            rotation_degrees: rng.sample_uniform(0.0, 60.0),
            outlier_count: 0,
            missing_fraction: 0.0,
        };
        let perturbation = match self {
            Self::Points => Perturbation { point_count: level as usize, ..defaults },
            Self::Noise => Perturbation { noise_sigma: level, ..defaults },
            Self::Angle => Perturbation { rotation_degrees: level, ..defaults },
            Self::Outliers => Perturbation { outlier_count: level as usize, ..defaults },
            Self::Incomplete => Perturbation { missing_fraction: level, ..defaults },
            Self::Clutter => return generate_range_scan(target, level, rng),
        };
        perturbation.generate_scene(target.fine.points(), Perturbation::MAX_TRANSLATION, rng)
    }
}

/// Up to 1,000 points near the model in a cluttered depth image, rotated by `degrees` and
/// translated.
fn generate_range_scan(target: &RegistrationTarget, degrees: f64, rng: &mut Rng) -> LabeledScene {
    let LabeledScene { points, true_pose } = generate_table_scene(target, true, rng);
    let nearby_points: Vec<_> = points
        .iter()
        .map(|&point| transform_point(&true_pose, to_f64(point)))
        .filter(|point| point.norm() < 2.0)
        .collect();
    let offset =
        Pose::from_parts(sample_in_cube(0.4, rng).into(), sample_rotation_with_angle(degrees, rng));
    let points = crate::geometry::sample_evenly(&nearby_points, 1000)
        .map(|point| to_f32(transform_point(&offset, point)));
    LabeledScene { points: points.collect(), true_pose: offset.inverse() }
}
