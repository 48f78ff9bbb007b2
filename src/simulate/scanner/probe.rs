//! A laser line probe, and the fans of rays that it sweeps (the paper's Figure 3).

use serde::{Deserialize, Serialize};

use super::{BoundingSphere, FanError, PrimitiveScene, ScannerErrors};
use crate::geometry::{Mat3, Vec3, build_basis, sample_gaussian_offset};
use crate::util::random::{RandomSampling, Rng};

/// The pattern of rays from one position.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScanPath {
    /// A fan's opening angle (the paper's φ₁), and also the angle through which fans are swept.
    pub aperture_deg: f64,
    /// The angle between fans (φ₂).
    pub fan_step_deg: f64,
    /// The angle between the rays of a fan (φ₃).
    pub ray_step_deg: f64,
    /// From 0, a uniform sweep, to 1, a handheld one with varying speed and roll.
    pub jitter: f64,
}

impl ScanPath {
    /// The paper gives no angles; these reproduce its patch sizes and accuracies.
    pub const PAPER: Self = Self::new_uniform(60.0, 1.0);

    /// A sweep without jitter, with `step_deg` both between fans and between rays.
    pub const fn new_uniform(aperture_deg: f64, step_deg: f64) -> Self {
        Self { aperture_deg, fan_step_deg: step_deg, ray_step_deg: step_deg, jitter: 0.0 }
    }
}

/// A scanner's position and orientation.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LaserProbe {
    pub eye: Vec3,
    /// Columns: the sweep direction, the direction along a fan, and the view direction.
    pub axes: Mat3,
}

/// One measured point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RayHit {
    pub position: Vec3,
    /// The index of the scene's surface that the ray hit.
    pub surface_index: usize,
}

impl LaserProbe {
    /// Looks from `eye` at `target`, with the sweep direction as close to `up` as possible.
    pub fn look_at(eye: Vec3, target: Vec3, up: Vec3) -> Self {
        Self { eye, axes: build_basis(target - eye, up) }
    }

    /// Returns the unit direction at `ray_angle` within the fan at `fan_angle`, both in radians.
    pub fn compute_ray_direction(&self, fan_angle: f64, ray_angle: f64) -> Vec3 {
        let (x, z) = (fan_angle.sin() * ray_angle.cos(), fan_angle.cos() * ray_angle.cos());
        self.axes * Vec3::new(x, ray_angle.sin(), z)
    }

    /// Sweeps `scene` once. With a `region`, only the rays that pass near it are cast.
    pub fn scan_scene(
        &self,
        scene: &PrimitiveScene,
        path: &ScanPath,
        errors: &ScannerErrors,
        region: Option<BoundingSphere>,
        rng: &mut Rng,
    ) -> Vec<RayHit> {
        let (fan_step, ray_step) = (path.fan_step_deg.to_radians(), path.ray_step_deg.to_radians());
        let [fan_angles, ray_angles] =
            self.compute_angle_ranges(path.aperture_deg.to_radians() / 2.0, region);
        let to_index_range = |(min_angle, max_angle): (f64, f64), step: f64| {
            (min_angle / step - 1e-9).ceil() as i32..=(max_angle / step + 1e-9).floor() as i32
        };
        let ray_sin_cos: Vec<_> = to_index_range(ray_angles, ray_step)
            .map(|ray_index| (f64::from(ray_index) * ray_step).sin_cos())
            .collect();
        let mut jitter = HandheldJitter::new(path.jitter, rng);
        let mut hits = Vec::new();
        for fan_index in to_index_range(fan_angles, fan_step) {
            let (step_offset, roll) = jitter.sample_next(rng);
            let (sin, cos) = ((f64::from(fan_index) + step_offset) * fan_step).sin_cos();
            let forward = self.axes * Vec3::new(sin, 0.0, cos);
            let lateral = self.axes * Vec3::new(cos * roll.sin(), roll.cos(), -sin * roll.sin());
            let displaced_eye = self.eye + sample_gaussian_offset(rng, errors.fan_sigma);
            let origin =
                if errors.fan_error == FanError::Origin { displaced_eye } else { self.eye };
            hits.extend(ray_sin_cos.iter().filter_map(|&(sin, cos)| {
                let direction = forward * cos + lateral * sin;
                let (true_range, surface_index) = scene.cast_ray(origin, direction)?;
                let compute_incidence_cosine = || {
                    let shape = &scene.surfaces[surface_index].shape;
                    shape.compute_normal(origin + direction * true_range).dot(&direction).abs()
                };
                let view_cosine = direction.dot(&self.axes.column(2));
                let range =
                    errors.measure_range(true_range, compute_incidence_cosine, view_cosine, rng)?;
                Some(RayHit { position: displaced_eye + direction * range, surface_index })
            }));
        }
        hits
    }

    /// Returns the intervals of fan angles and of ray angles that can hit `region`.
    fn compute_angle_ranges(
        &self,
        half_aperture: f64,
        region: Option<BoundingSphere>,
    ) -> [(f64, f64); 2] {
        let full_range = (-half_aperture, half_aperture);
        let Some(region) =
            region.filter(|region| (region.centre - self.eye).norm() > 2.0 * region.radius)
        else {
            return [full_range; 2];
        };
        let local_center = self.axes.tr_mul(&(region.centre - self.eye));
        let compute_interval = |center_angle: f64, distance: f64| {
            let half_angle = (region.radius / distance).min(1.0).asin();
            (
                (center_angle - half_angle).max(full_range.0),
                (center_angle + half_angle).min(full_range.1),
            )
        };
        [
            compute_interval(local_center.x.atan2(local_center.z), local_center.xz().norm()),
            compute_interval((local_center.y / local_center.norm()).asin(), local_center.norm()),
        ]
    }
}

/// The irregular motion of a handheld probe, as two first-order autoregressive processes.
struct HandheldJitter {
    amplitude: f64,
    step_offset: f64,
    roll: f64,
}

impl HandheldJitter {
    fn new(amplitude: f64, rng: &mut Rng) -> Self {
        Self { amplitude, step_offset: rng.sample_normal(1.0), roll: rng.sample_normal(1.0) }
    }

    /// Returns the next fan's offset from a uniform sweep in fan steps, and its roll in radians.
    fn sample_next(&mut self, rng: &mut Rng) -> (f64, f64) {
        if self.amplitude > 0.0 {
            self.step_offset = 0.9 * self.step_offset + rng.sample_normal(0.45);
            self.roll = 0.97 * self.roll + rng.sample_normal(0.25);
        }
        (self.amplitude * self.step_offset, 0.03 * self.amplitude * self.roll)
    }
}
