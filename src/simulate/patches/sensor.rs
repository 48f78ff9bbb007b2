//! A randomly configured sensor that scans the unit ball about the origin.

use std::f64::consts::{PI, TAU};

use rand::seq::SliceRandom;

use crate::geometry::{
    Point, Vec3, build_basis_from_z, sample_gaussian_offset, sample_unit_vector, to_f32,
};
use crate::simulate::scanner::{
    BoundingSphere, FanError, LaserProbe, PrimitiveScene, ScanPath, ScannerErrors, TrimmedPrimitive,
};
use crate::util::SortByNumber;
use crate::util::random::{RandomSampling, Rng};

const PROBE_DISTANCE: f64 = 40.0;
/// The scanned region, which contains the unit ball.
pub const SCAN_BOUNDS: BoundingSphere =
    BoundingSphere { centre: Vec3::new(0.0, 0.0, 0.0), radius: 1.3 };

pub struct Sensor {
    /// The maximum number of points in a patch.
    pub point_count: usize,
    view_count: usize,
    /// The standard deviation of all errors except the spatially correlated one.
    pub noise_sigma: f64,
    errors: ScannerErrors,
    /// The RMS height of a depth camera's spatially correlated error.
    pub correlated_sigma: f64,
    /// Whether the points are irregularly spaced, as in a sampled mesh or a subsampled cloud.
    is_irregular: bool,
}

impl Sensor {
    pub fn new_random(rng: &mut Rng) -> Self {
        let point_count = if rng.sample_bernoulli(0.55) {
            rng.sample_uniform(110.0, 130.0)
        } else {
            rng.sample_log_uniform(32.0, 400.0)
        } as usize;
        let noise_sigma =
            if rng.sample_bernoulli(0.17) { 0.0 } else { rng.sample_log_uniform(0.0005, 0.12) };
        let mut errors = ScannerErrors {
            range_sigma: noise_sigma,
            gloss: if rng.sample_bernoulli(0.15) { 0.2 } else { 0.0 },
            ..ScannerErrors::default()
        };
        let (mut view_count, mut correlated_sigma) = (1 + rng.sample_index(4), 0.0);
        match rng.sample_uniform(0.0, 1.0) {
            // A depth camera.
            ..0.25 => {
                errors.range_sigma = noise_sigma * rng.sample_uniform(0.1, 0.7);
                errors.depth_step =
                    noise_sigma * rng.sample_uniform(0.5, 2.5) / PROBE_DISTANCE.powi(2);
                (view_count, correlated_sigma) =
                    (1, noise_sigma * rng.sample_log_uniform(0.25, 1.8));
            }
            // A line scanner with an offset per fan.
            ..0.32 => {
                errors = ScannerErrors {
                    fan_sigma: 0.7 * noise_sigma,
                    fan_error: FanError::Points,
                    range_sigma: 0.5 * noise_sigma,
                    ..errors
                };
            }
            _ => {}
        }
        let is_irregular = rng.sample_bernoulli(0.55);
        Self { point_count, view_count, noise_sigma, errors, correlated_sigma, is_irregular }
    }

    /// Returns the largest RMS residual of a primitive fit that the sensor's errors explain.
    pub fn compute_max_residual(&self) -> f64 {
        if self.correlated_sigma > 0.0 {
            1.7 * self.noise_sigma.hypot(self.correlated_sigma)
        } else {
            (1.25 * self.noise_sigma).max(4e-4)
        }
    }

    /// Scans `surface` without occluders, from random directions around `normal`.
    pub fn scan_surface(
        &self,
        surface: TrimmedPrimitive,
        normal: Vec3,
        rng: &mut Rng,
    ) -> Vec<Vec3> {
        let scene = PrimitiveScene { surfaces: vec![surface] };
        let oversampling = if self.is_irregular { 5.0 } else { 1.0 };
        let mut positions = Vec::new();
        for _ in 0..self.view_count {
            let (tilt, azimuth) =
                (rng.sample_uniform(0.0, 1.0).sqrt(), rng.sample_uniform(0.0, TAU));
            let eye_direction = build_basis_from_z(normal)
                * Vec3::new(tilt.sin() * azimuth.cos(), tilt.sin() * azimuth.sin(), tilt.cos());
            let spacing_squared =
                PI * tilt.cos() * self.view_count as f64 / (oversampling * self.point_count as f64);
            let step_deg = (spacing_squared.sqrt() / PROBE_DISTANCE).to_degrees();
            let anisotropy = rng.sample_log_uniform(1.0, 1.6);
            let jitter = if rng.sample_bernoulli(0.3) { 1.0 } else { 0.0 };
            let scan_path = ScanPath {
                aperture_deg: 10.0,
                fan_step_deg: step_deg * anisotropy,
                ray_step_deg: step_deg / anisotropy,
                jitter,
            };
            let probe = LaserProbe::look_at(
                eye_direction * PROBE_DISTANCE,
                sample_gaussian_offset(rng, 0.3),
                sample_unit_vector(rng),
            );
            let hits = probe.scan_scene(&scene, &scan_path, &self.errors, Some(SCAN_BOUNDS), rng);
            positions.extend(
                hits.iter()
                    .map(|hit| hit.position)
                    .filter(|_| rng.sample_bernoulli(1.0 / oversampling)),
            );
        }
        positions
    }

    /// Adds the correlated error and occasional outliers to `positions`, and returns the
    /// `point_count` nearest to the origin in random order.
    pub fn finalize_points(&self, mut positions: Vec<Vec3>, rng: &mut Rng) -> Vec<Point> {
        add_random_waves(&mut positions, self.correlated_sigma, (0.5, 5.0), rng);
        if rng.sample_bernoulli(0.15) {
            let outlier_count = 1 + rng.sample_index(1 + self.point_count / 70);
            positions.extend(
                (0..outlier_count).map(|_| sample_unit_vector(rng) * rng.sample_uniform(0.1, 0.8)),
            );
        }
        positions.sort_by_number(|position| position.norm_squared());
        positions.truncate(self.point_count);
        positions.shuffle(rng);
        positions.into_iter().map(to_f32).collect()
    }
}

/// Displaces `positions` along z by a sum of random sinusoids with a total RMS of `rms_height`.
pub fn add_random_waves(
    positions: &mut [Vec3],
    rms_height: f64,
    (min_wavelength, max_wavelength): (f64, f64),
    rng: &mut Rng,
) {
    const WAVE_COUNT: usize = 4;
    for _ in 0..WAVE_COUNT {
        let (azimuth, phase) = (rng.sample_uniform(0.0, TAU), rng.sample_uniform(0.0, TAU));
        let wave_vector = Vec3::new(azimuth.cos(), azimuth.sin(), 0.0) * TAU
            / rng.sample_log_uniform(min_wavelength, max_wavelength);
        for position in positions.iter_mut() {
            position.z += rms_height
                * (2.0 / WAVE_COUNT as f64).sqrt()
                * (position.dot(&wave_vector) + phase).sin();
        }
    }
}
