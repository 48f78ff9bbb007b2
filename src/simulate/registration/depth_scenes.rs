//! Scenes for the simulated camera: the model among clutter, and the model in motion.

use std::f64::consts::TAU;

use serde::{Deserialize, Serialize};

use super::camera::{DepthCamera, DepthImage};
use crate::geometry::{Pose, Vec3, to_f64};
use crate::register::LabeledScene;
use crate::register::RegistrationTarget;
use crate::register::motion::{Rotation, sample_uniform_rotation};
use crate::simulate::scanner::Solid;
use crate::util::random::{RandomSampling, Rng, create_stream};

fn make_table() -> Solid {
    Solid::new_cuboid([-5.0, -4.0, -0.3], [5.0, 4.0, 0.0])
}

/// A random sphere, cylinder, cone or box that stands at `[x, y]`.
fn generate_clutter_object([x, y]: [f64; 2], rng: &mut Rng) -> Solid {
    let (radius, height) = (rng.sample_uniform(0.35, 0.7), rng.sample_uniform(0.7, 1.9));
    match rng.sample_index(4) {
        0 => Solid::new_sphere([x, y, radius], radius),
        1 => Solid::new_frustum([x, y, 0.0], [x, y, height], [radius, radius]),
        2 => Solid::new_frustum([x, y, 0.0], [x, y, height], [radius, radius / 3.0]),
        _ => Solid::new_cuboid(
            [x - radius, y - 0.7 * radius, 0.0],
            [x + radius, y + 0.7 * radius, height],
        ),
    }
}

/// One depth image of a table with seven objects around the model, which has a random orientation.
/// If `contains_model` is false, the model is left out.
pub fn generate_table_scene(
    target: &RegistrationTarget,
    contains_model: bool,
    rng: &mut Rng,
) -> LabeledScene {
    let (rotation, position) = (
        sample_uniform_rotation(rng),
        Vec3::new(rng.sample_uniform(-1.5, 1.5), rng.sample_uniform(-0.8, 0.8), 0.0),
    );
    let min_z =
        target.fine.points().iter().map(|&point| (rotation * to_f64(point)).z).fold(0.0, f64::min);
    let scene_from_model = Pose::from_parts((position - Vec3::z() * min_z).into(), rotation);
    let generate_neighbor = |index: i32| {
        let (sin, cos) = (TAU * (f64::from(index) + rng.sample_uniform(0.0, 0.6)) / 7.0).sin_cos();
        let distance = f64::from(target.radius) + rng.sample_uniform(0.6, 1.5);
        generate_clutter_object([position.x + distance * cos, position.y + distance * sin], rng)
    };
    let background = (0..7).map(generate_neighbor).chain([make_table()]).collect();
    let camera =
        DepthCamera::look_at(Vec3::new(rng.sample_uniform(-2.0, 2.0), -6.0, 6.0), Vec3::z() * 0.5);
    let image = DepthImage::render(camera, &background);
    let image =
        if contains_model { image.with_model(&target.fine, &scene_from_model) } else { image };
    LabeledScene { points: image.sample_points(rng), true_pose: scene_from_model.inverse() }
}

/// The model rotates and oscillates above a table. Between frames it rotates by up to 10° and
/// translates by up to 5% of its length.
#[derive(Clone, Serialize, Deserialize)]
pub struct DepthVideo {
    background: DepthImage,
    height: f64,
    seed: u64,
}

impl DepthVideo {
    /// The model returns to its initial position after this many frames.
    pub const PERIOD_FRAME_COUNT: usize = 160;

    /// With `has_occluder`, the model passes behind a wall that hides it for some frames.
    pub fn new(target: &RegistrationTarget, has_occluder: bool, seed: u64) -> Self {
        let rng = &mut create_stream(seed, "video backdrop", 0);
        let objects = [-3.6, -1.4, 1.0, 3.4].map(|x| generate_clutter_object([x, 2.8], rng));
        let height = f64::from(target.radius) + 0.3;
        let occluder =
            has_occluder.then(|| Solid::new_cuboid([0.7, -2.1, 0.0], [3.0, -2.0, height + 2.1]));
        let background = objects.into_iter().chain([make_table()]).chain(occluder).collect();
        let camera = DepthCamera::look_at(Vec3::new(0.0, -7.5, height + 2.5), Vec3::z() * height);
        Self { background: DepthImage::render(camera, &background), height, seed }
    }

    /// The camera, which is static.
    pub fn camera(&self) -> DepthCamera {
        self.background.camera
    }

    /// The model's true pose at `frame_index`, in normalized coordinates.
    pub fn scene_from_model(&self, frame_index: usize) -> Pose {
        let (time, phase) =
            (frame_index as f64, TAU * frame_index as f64 / Self::PERIOD_FRAME_COUNT as f64);
        let position = Vec3::new(
            -2.4 * phase.cos(),
            0.3 * (2.0 * phase).sin(),
            self.height + 0.1 * (3.0 * phase).sin(),
        );
        let (yaw, roll) =
            (Vec3::z() * 8_f64.to_radians() * time, Vec3::x() * 0.66 * (4.0 * phase).sin());
        Pose::from_parts(
            position.into(),
            Rotation::from_scaled_axis(yaw) * Rotation::from_scaled_axis(roll),
        )
    }

    /// The depth image at `frame_index`, and the noisy points measured from it.
    pub fn render_frame(
        &self,
        target: &RegistrationTarget,
        frame_index: usize,
    ) -> (DepthImage, LabeledScene) {
        let scene_from_model = self.scene_from_model(frame_index);
        let image = self.background.clone().with_model(&target.fine, &scene_from_model);
        let points =
            image.sample_points(&mut create_stream(self.seed, "video frame", frame_index as u64));
        (image, LabeledScene { points, true_pose: scene_from_model.inverse() })
    }
}
