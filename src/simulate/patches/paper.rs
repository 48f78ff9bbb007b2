//! The paper's training data (§2.3): a cube cropped from many views of one whole primitive.

use std::ops::RangeInclusive;

use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use crate::geometry::{
    Mat3, Point, PrimitiveType, Shape, Vec3, sample_rotation_matrix, sample_unit_vector, to_f32,
};
use crate::simulate::scanner::{
    BoundingSphere, FanError, LaserProbe, PrimitiveScene, RayHit, ScanPath, ScannerErrors, Solid,
    TrimmedPrimitive,
};
use crate::util::random::{RandomSampling, Rng, create_stream};

/// The radius of the sphere on which the probes are positioned.
const PROBE_RADIUS: f64 = 8.0;
/// The radius of the sphere on which their look-at targets lie.
const TARGET_RADIUS: f64 = 0.02;
/// Minimum signed distance from a probe to a torus. A large torus can enclose a probe's position.
const MIN_TORUS_CLEARANCE: f64 = 0.5;
/// Patches with fewer points are regenerated, and those with more are subsampled.
const POINT_COUNT_RANGE: RangeInclusive<usize> = 100..=1000;
/// Sparse scanner settings may never reach the minimum point count. After this many attempts, the
/// largest patch is used.
const MAX_PATCH_ATTEMPTS: usize = 50;
const MAX_RAY_ATTEMPTS: usize = 1000;

/// The scanner's settings and the patch size. [`Self::new`] gives the paper's values.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PaperSetup {
    pub view_count: u32,
    pub scan_path: ScanPath,
    pub errors: ScannerErrors,
    pub cube_edge_length: f64,
    /// Whether each patch is rotated randomly. The paper apparently did not rotate them, which lets
    /// pose-dependent features learn the pose.
    pub randomize_rotation: bool,
}

/// One primitive with all its views.
pub struct PrimitiveScan {
    pub scene: PrimitiveScene,
    pub probes: Vec<LaserProbe>,
    /// Each probe's hits.
    pub views: Vec<Vec<RayHit>>,
    /// A random surface point, about which a patch would be cropped.
    pub patch_center: Vec3,
}

impl PaperSetup {
    pub fn new(fan_error: FanError) -> Self {
        Self {
            view_count: 32,
            scan_path: ScanPath::PAPER,
            errors: ScannerErrors::from_paper(fan_error),
            cube_edge_length: 0.7,
            randomize_rotation: true,
        }
    }

    /// Samples a primitive at the origin with the size distribution of Table 1. It has no end caps,
    /// which would be planes.
    fn sample_primitive(primitive_type: PrimitiveType, rng: &mut Rng) -> PrimitiveScene {
        let mut sample_size =
            |mean: f64, sigma: f64| (mean + rng.sample_normal(sigma)).max(mean / 4.0);
        let solid = match primitive_type {
            PrimitiveType::Plane => {
                let bounds =
                    BoundingSphere { centre: Vec3::zeros(), radius: sample_size(3.0, 0.5) };
                let plane = Shape::Plane { point: Vec3::zeros(), axis: Vec3::z() };
                return PrimitiveScene { surfaces: vec![TrimmedPrimitive::new(plane, bounds)] };
            }
            PrimitiveType::Cylinder => {
                let (radius, height) = (sample_size(2.0, 0.4), sample_size(3.0, 0.5));
                Solid::new_frustum([0.0, 0.0, -height / 2.0], [0.0, 0.0, height / 2.0], [radius; 2])
            }
            PrimitiveType::Cone => {
                let (radius, height) = (sample_size(2.0, 0.3), sample_size(3.0, 0.5));
                Solid::new_frustum(
                    [0.0, 0.0, -height / 4.0],
                    [0.0, 0.0, 0.75 * height],
                    [radius, 0.0],
                )
            }
            PrimitiveType::Sphere => Solid::new_sphere([0.0; 3], sample_size(2.0, 0.4)),
            PrimitiveType::Ellipsoid => {
                Solid::new_ellipsoid([0.0; 3], [(); 3].map(|()| sample_size(2.0, 0.4)))
            }
            PrimitiveType::Torus => Solid::new_torus(
                [0.0; 3],
                [0.0, 0.0, 1.0],
                [sample_size(5.0, 0.6), sample_size(2.0, 0.4)],
            ),
        };
        PrimitiveScene::from_iter([solid.without_caps()])
    }

    /// Samples probe poses around `scene`, which holds one primitive.
    fn sample_probes(&self, scene: &PrimitiveScene, rng: &mut Rng) -> Vec<LaserProbe> {
        let shape = scene.surfaces[0].shape;
        let has_clearance = |probe: &LaserProbe| {
            shape.get_primitive_type() != PrimitiveType::Torus
                || shape.compute_distance(probe.eye) > MIN_TORUS_CLEARANCE
        };
        let sample_probe = || {
            let [eye, target, up] =
                [PROBE_RADIUS, TARGET_RADIUS, 1.0].map(|radius| sample_unit_vector(rng) * radius);
            LaserProbe::look_at(eye, target, up)
        };
        std::iter::repeat_with(sample_probe)
            .filter(has_clearance)
            .take(self.view_count.max(1) as usize)
            .collect()
    }

    /// Intersects `scene` with a random ray of a random probe.
    fn sample_surface_point(
        &self,
        scene: &PrimitiveScene,
        probes: &[LaserProbe],
        rng: &mut Rng,
    ) -> Vec3 {
        let half_aperture = self.scan_path.aperture_deg.to_radians() / 2.0;
        let cast_random_ray = |_| {
            let probe = probes[rng.sample_index(probes.len())];
            let [fan_angle, ray_angle] =
                [(); 2].map(|()| rng.sample_uniform(-half_aperture, half_aperture));
            let direction = probe.compute_ray_direction(fan_angle, ray_angle);
            scene.cast_ray(probe.eye, direction).map(|(range, _)| probe.eye + direction * range)
        };
        (0..MAX_RAY_ATTEMPTS).find_map(cast_random_ray).unwrap_or_default()
    }

    /// Scans a random primitive from every probe, without cropping.
    pub fn scan_primitive(&self, primitive_type: PrimitiveType, seed: u64) -> PrimitiveScan {
        let rng = &mut create_stream(seed, "whole scan", primitive_type as u64);
        let scene = Self::sample_primitive(primitive_type, rng);
        let probes = self.sample_probes(&scene, rng);
        let patch_center = self.sample_surface_point(&scene, &probes, rng);
        let views = probes
            .iter()
            .map(|probe| probe.scan_scene(&scene, &self.scan_path, &self.errors, None, rng))
            .collect();
        PrimitiveScan { scene, probes, views, patch_center }
    }

    /// Returns the shuffled points of a cube about a random surface point of a random primitive.
    pub(super) fn generate_patch(
        &self,
        primitive_type: PrimitiveType,
        rng: &mut Rng,
    ) -> Vec<Point> {
        let mut offsets = Vec::new();
        for _ in 0..MAX_PATCH_ATTEMPTS {
            offsets = std::cmp::max_by_key(offsets, self.scan_cube(primitive_type, rng), Vec::len);
            if offsets.len() >= *POINT_COUNT_RANGE.start() {
                break;
            }
        }
        offsets.shuffle(rng);
        let rotation =
            if self.randomize_rotation { sample_rotation_matrix(rng) } else { Mat3::identity() };
        offsets
            .iter()
            .take(*POINT_COUNT_RANGE.end())
            .map(|offset| to_f32(rotation * offset))
            .collect()
    }

    /// Returns the hits inside one cube, relative to its center.
    fn scan_cube(&self, primitive_type: PrimitiveType, rng: &mut Rng) -> Vec<Vec3> {
        let scene = Self::sample_primitive(primitive_type, rng);
        let probes = self.sample_probes(&scene, rng);
        let center = self.sample_surface_point(&scene, &probes, rng);
        let half_edge = self.cube_edge_length / 2.0;
        let radius = 3f64.sqrt() * half_edge + 4.0 * self.errors.fan_sigma;
        let region = BoundingSphere { centre: center, radius };
        let hits = probes.iter().flat_map(|probe| {
            probe.scan_scene(&scene, &self.scan_path, &self.errors, Some(region), rng)
        });
        hits.map(|hit| hit.position - center).filter(|offset| offset.amax() < half_edge).collect()
    }
}
