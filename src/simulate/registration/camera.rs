//! A simulated depth camera. It ray-traces a background of solids once, and renders the model over
//! it.

use serde::{Deserialize, Serialize};

use crate::geometry::{Point, Pose, Vec3, to_f32, to_f64};
use crate::register::SurfelMap;
use crate::register::motion::transform_point;
use crate::simulate::scanner::{LaserProbe, PrimitiveScene};
use crate::util::palette::{Rgb, blend_colors, from_hex};
use crate::util::random::{RandomSampling, Rng};

/// A pinhole depth camera with a horizontal field of view of 60°.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct DepthCamera {
    probe: LaserProbe,
}

impl DepthCamera {
    /// In pixels.
    pub const WIDTH: usize = 240;
    /// In pixels.
    pub const HEIGHT: usize = 180;
    /// In pixels, for the 60° field of view.
    const FOCAL_LENGTH: f64 = 208.0;

    /// A camera at `eye` that faces `target`, with z up.
    pub fn look_at(eye: Vec3, target: Vec3) -> Self {
        Self { probe: LaserProbe::look_at(eye, target, (target - eye).cross(&Vec3::z())) }
    }

    /// The camera's position in the scene.
    pub fn eye(&self) -> Vec3 {
        self.probe.eye
    }

    fn compute_ray(&self, pixel_index: usize) -> Vec3 {
        let (column, row) =
            ((pixel_index % Self::WIDTH) as f64, (pixel_index / Self::WIDTH) as f64);
        let [right, down] = [column - Self::WIDTH as f64 / 2.0, row - Self::HEIGHT as f64 / 2.0];
        self.probe.axes * Vec3::new(right, down, Self::FOCAL_LENGTH).normalize()
    }

    /// The indices of the pixels that the sphere of `radius` about `center` may cover.
    pub fn project_sphere(&self, center: Vec3, radius: f64) -> impl Iterator<Item = usize> + use<> {
        let center_in_camera = self.probe.axes.tr_mul(&(center - self.probe.eye));
        let scale = Self::FOCAL_LENGTH / center_in_camera.z.max(1e-3);
        let compute_span = |coordinate: f64, pixel_count: usize| {
            let (center_pixel, pixel_radius) =
                (coordinate * scale + pixel_count as f64 / 2.0, (radius * scale).max(0.5));
            (center_pixel - pixel_radius).ceil() as usize
                ..((center_pixel + pixel_radius + 1.0) as usize).min(pixel_count)
        };
        let (columns, rows) = (
            compute_span(center_in_camera.x, Self::WIDTH),
            compute_span(center_in_camera.y, Self::HEIGHT),
        );
        rows.flat_map(move |row| columns.clone().map(move |column| row * Self::WIDTH + column))
    }
}

/// A range and a color for each pixel, in row-major order.
#[derive(Clone, Serialize, Deserialize)]
pub struct DepthImage {
    pub camera: DepthCamera,
    #[serde(with = "crate::util::bytes")]
    ranges: Vec<f32>,
    #[serde(with = "crate::util::bytes")]
    pub colors: Vec<Rgb>,
}

fn shade_color(color: Rgb, normal: Vec3, ray: Vec3) -> Rgb {
    let front_normal = normal * -normal.dot(&ray).signum();
    blend_colors(
        [0; 3],
        color,
        (0.5 + 0.3 * front_normal.z - 0.3 * front_normal.dot(&ray)).min(1.0) as f32,
    )
}

impl DepthImage {
    /// Traces one ray per pixel. A ray that hits nothing has an infinite range.
    pub fn render(camera: DepthCamera, background: &PrimitiveScene) -> Self {
        let trace_pixel = |pixel_index| {
            let ray = camera.compute_ray(pixel_index);
            background.cast_ray(camera.eye(), ray).map_or(
                (f32::INFINITY, from_hex(0x23272E)),
                |(range, piece_index)| {
                    let normal = background.surfaces[piece_index]
                        .shape
                        .compute_normal(camera.eye() + ray * range);
                    (range as f32, shade_color(from_hex(0xB9BEC6), normal, ray))
                },
            )
        };
        let (ranges, colors) =
            (0..DepthCamera::WIDTH * DepthCamera::HEIGHT).map(trace_pixel).unzip();
        Self { camera, ranges, colors }
    }

    /// Renders the surfels of `model` into the image, with a depth test.
    pub fn with_model(mut self, model: &SurfelMap, scene_from_model: &Pose) -> Self {
        let eye = self.camera.eye();
        for (surfel_index, [center, normal]) in model.oriented_points().enumerate() {
            let (center, normal) = (
                transform_point(scene_from_model, to_f64(center)),
                scene_from_model * to_f64(normal),
            );
            let radius = f64::from(model.radius(surfel_index));
            for pixel_index in self.camera.project_sphere(center, radius) {
                let ray = self.camera.compute_ray(pixel_index);
                let range = (center - eye).dot(&normal) / ray.dot(&normal);
                if (range as f32) < self.ranges[pixel_index]
                    && (eye + ray * range - center).norm() <= radius
                {
                    self.ranges[pixel_index] = range as f32;
                    self.colors[pixel_index] = shade_color(from_hex(0xF4EBD0), normal, ray);
                }
            }
        }
        self
    }

    /// The measured points, with Gaussian noise along each ray.
    pub fn sample_points(&self, rng: &mut Rng) -> Vec<Point> {
        const RANGE_NOISE_SIGMA: f64 = 0.008;
        let hits = self.ranges.iter().enumerate().filter(|(_, range)| range.is_finite());
        let sample_point = |(pixel_index, &range)| {
            to_f32(
                self.camera.eye()
                    + self.camera.compute_ray(pixel_index)
                        * (f64::from(range) + rng.sample_normal(RANGE_NOISE_SIGMA)),
            )
        };
        hits.map(sample_point).collect()
    }
}
