//! An orbiting camera.

use nalgebra::{Isometry3, Matrix4, Perspective3, Rotation3, Unit};
use surflet::geometry::{
    Bounds, Mat3, Moments, Point, Vec3, build_basis, build_basis_from_z, compute_quantile,
    sample_evenly, to_f64,
};

/// The field of view across the shorter side of the viewport, in radians.
const FIELD_OF_VIEW: f64 = 0.55;
/// Maximum number of points from which a framing is estimated.
const FRAMING_SAMPLE_COUNT: usize = 4000;
const ORBIT_RADIANS_PER_PIXEL: f64 = 0.007;
/// Limits of the distance to the target, as multiples of the framing's radius.
const MIN_RELATIVE_DISTANCE: f64 = 1e-3;
const MAX_RELATIVE_DISTANCE: f64 = 200.0;

/// A bounding sphere that fills the viewport, and the direction from which it is viewed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Framing {
    pub centre: Vec3,
    pub radius: f64,
    pub up: Vec3,
    /// The direction from the center to the eye.
    pub eye_direction: Vec3,
}

impl Framing {
    /// Views the sphere obliquely from above, with z up.
    pub fn from_sphere(centre: Vec3, radius: f64) -> Self {
        Self { centre, radius, up: Vec3::z(), eye_direction: Vec3::new(0.62, -1.0, 0.62) }
    }

    /// Frames `points`, ignoring outliers. A flat cloud that is not horizontal gets its normal as
    /// `up`, signed so that the heights have positive skewness, which puts its features on top.
    pub fn from_points(points: &[Point]) -> Self {
        let samples: Vec<Point> = sample_evenly(points, FRAMING_SAMPLE_COUNT).collect();
        let compute_axis_quantiles = |fraction: f32| {
            Vec3::from_fn(|axis, _| {
                compute_quantile(
                    &mut samples.iter().map(|point| point[axis]).collect::<Vec<_>>(),
                    fraction,
                )
                .into()
            })
        };
        let centre = (compute_axis_quantiles(0.005) + compute_axis_quantiles(0.995)) / 2.0;
        let radius = compute_quantile(
            &mut samples
                .iter()
                .map(|&point| (to_f64(point) - centre).norm() as f32)
                .collect::<Vec<_>>(),
            0.985,
        );
        let framing = Self::from_sphere(centre, if radius > 0.0 { radius.into() } else { 1.0 });
        let moments = Moments::from_points(samples.iter().copied());
        let is_thick = moments.variances.z > 0.25 * moments.variances.y;
        let is_horizontal = moments.get_normal().z.abs() > 0.9;
        if is_thick || is_horizontal {
            return framing;
        }
        let skewness: f64 = samples
            .iter()
            .map(|&point| (to_f64(point) - moments.mean).dot(&moments.get_normal()).powi(3))
            .sum();
        let up = moments.get_normal() * skewness.signum();
        Self { up, eye_direction: build_basis_from_z(up) * Vec3::new(0.62, -1.0, 1.0), ..framing }
    }

    /// Includes all of `points`, for data without outliers.
    pub fn with_all_points(self, points: &[Point]) -> Self {
        let centre = to_f64(Bounds::from_points(points.iter().copied()).get_center());
        let radius =
            points.iter().map(|&point| (to_f64(point) - centre).norm()).fold(0.0, f64::max);
        Self { centre, radius, ..self }
    }

    /// Uses the viewpoint of a depth camera at `eye`, if `points` resemble its range image: all in
    /// front of it along z. Otherwise returns `self`.
    pub fn with_sensor_viewpoint(self, eye: Vec3, points: &[Point]) -> Self {
        let center_offset = self.centre - eye;
        if center_offset.z.abs() < 2.0 * center_offset.xy().norm()
            || !(1.0..8.0).contains(&(center_offset.z.abs() / self.radius))
        {
            return self;
        }
        let rays: Vec<Vec3> =
            sample_evenly(points, FRAMING_SAMPLE_COUNT).map(|point| to_f64(point) - eye).collect();
        let compute_ray_quantile = |fraction: f32, value: &dyn Fn(&Vec3) -> f64| {
            f64::from(compute_quantile(
                &mut rays.iter().map(|ray| value(ray) as f32).collect::<Vec<_>>(),
                fraction,
            ))
        };
        let towards =
            -rays.iter().filter_map(|ray| ray.try_normalize(0.0)).sum::<Vec3>().normalize();
        let (median_range, half_angle) = (
            compute_ray_quantile(0.5, &Vec3::norm),
            compute_ray_quantile(0.99, &|ray| ray.angle(&-towards)),
        );
        Self {
            centre: eye - towards * median_range,
            radius: (1.1 * median_range * half_angle.sin()).max(0.05 * self.radius),
            up: -Vec3::y() * center_offset.z.signum(),
            eye_direction: towards,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Camera {
    framing: Framing,
    target: Vec3,
    /// The camera's axes as columns: right, up, and backward (from the target to the eye).
    axes: Mat3,
    distance: f64,
    /// The viewport's width and height in CSS pixels.
    pub viewport_size: [f64; 2],
}

impl Camera {
    pub fn new(framing: Framing, viewport_size: [f64; 2]) -> Self {
        let axes = build_basis(framing.eye_direction, framing.up.cross(&framing.eye_direction));
        Self {
            framing,
            target: framing.centre,
            axes,
            distance: 1.04 * framing.radius / (FIELD_OF_VIEW / 2.0).sin(),
            viewport_size,
        }
    }

    pub fn reset(&mut self) {
        *self = Self::new(self.framing, self.viewport_size);
    }

    pub fn eye(&self) -> Vec3 {
        self.target + self.axes.column(2) * self.distance
    }

    /// The focal length in CSS pixels.
    pub fn focal_length(&self) -> f64 {
        self.viewport_size[0].min(self.viewport_size[1]).max(1.0)
            / (2.0 * (FIELD_OF_VIEW / 2.0).tan())
    }

    /// The length that one CSS pixel spans at the target's depth.
    pub fn pixel_size(&self) -> f64 {
        self.distance / self.focal_length()
    }

    pub fn orbit(&mut self, [right, down]: [f64; 2]) {
        let up_sign = self.axes.column(1).dot(&self.framing.up).signum();
        let yaw = Rotation3::from_axis_angle(
            &Unit::new_normalize(self.framing.up),
            -right * up_sign * ORBIT_RADIANS_PER_PIXEL,
        );
        self.axes = yaw * self.axes * Rotation3::new(Vec3::x() * -down * ORBIT_RADIANS_PER_PIXEL);
    }

    pub fn pan(&mut self, [right, down]: [f64; 2]) {
        self.target += self.axes * Vec3::new(-right, down, 0.0) * self.pixel_size();
    }

    /// Multiplies the distance to the target by `factor`, keeping the point under `anchor_pixel`
    /// fixed.
    pub fn zoom(&mut self, factor: f64, anchor_pixel: [f64; 2]) {
        let center_offset = [
            anchor_pixel[0] - self.viewport_size[0] / 2.0,
            anchor_pixel[1] - self.viewport_size[1] / 2.0,
        ];
        self.pan(center_offset.map(|offset| -offset));
        self.distance = (self.distance * factor).clamp(
            MIN_RELATIVE_DISTANCE * self.framing.radius,
            MAX_RELATIVE_DISTANCE * self.framing.radius,
        );
        self.pan(center_offset);
    }

    /// Makes `position` the orbit's target, and moves closer to it.
    pub fn focus_on(&mut self, position: Vec3) {
        (self.distance, self.target) = (0.7 * (position - self.eye()).norm(), position);
    }

    pub fn view_matrix(&self) -> Matrix4<f32> {
        Isometry3::look_at_rh(&self.eye().into(), &self.target.into(), &self.axes.column(1).into())
            .to_homogeneous()
            .cast()
    }

    /// The distances of the near and far clipping planes.
    pub fn depth_range(&self) -> [f64; 2] {
        [0.02 * self.distance, 2.0 * self.distance + 60.0 * self.framing.radius]
    }

    pub fn projection_matrix(&self) -> Matrix4<f32> {
        let ([width, height], [near, far]) =
            (self.viewport_size.map(|side| side.max(1.0)), self.depth_range());
        Perspective3::new(
            width / height,
            2.0 * (height / 2.0 / self.focal_length()).atan(),
            near,
            far,
        )
        .to_homogeneous()
        .cast()
    }
}
