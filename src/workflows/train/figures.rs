//! The paper's Figure 3 (the simulated scanner) and Figure 4 (feature space).

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::FeatureSet;
use crate::classify::{FeatureSpace, TrainingSet};
use crate::geometry::{Point, PrimitiveType, Vec3, sample_evenly, to_f32};
use crate::runtime::{JobError, Task};
use crate::simulate::patches::{PaperSetup, PrimitiveScan, encode_ground_truth_ply};

const MAX_DRAWN_HIT_COUNT: usize = 150_000;
/// In radians.
const DRAWN_FAN_ANGLES: [f64; 3] = [-0.15, 0.0, 0.15];
const MIN_DRAWN_RAY_STEP_DEG: f64 = 1.0;

/// Scans one whole primitive for display.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct DrawScanner {
    pub setup: PaperSetup,
    pub primitive_type: PrimitiveType,
    pub seed: u64,
}

/// The paper's Figure 3, as points and line segments.
#[derive(Clone, Serialize, Deserialize)]
pub struct ScannerFigure {
    /// A subsample of the hits outside the patch's cube.
    #[serde(with = "crate::util::bytes")]
    pub outside_points: Vec<Point>,
    /// The hits inside the cube.
    #[serde(with = "crate::util::bytes")]
    pub patch_points: Vec<Point>,
    pub total_hit_count: usize,
    pub patch_center: Vec3,
    #[serde(with = "crate::util::bytes")]
    pub probe_positions: Vec<Point>,
    /// Pairs of endpoints of the rays of a few fans, from the probe with the most hits in the cube.
    #[serde(with = "crate::util::bytes")]
    pub ray_endpoints: Vec<Point>,
}

impl Task for DrawScanner {
    type Output = ScannerFigure;

    fn run(self) -> Result<ScannerFigure, JobError> {
        let PrimitiveScan { scene, probes, views, patch_center } =
            self.setup.scan_primitive(self.primitive_type, self.seed);
        let is_in_cube =
            |position: &Vec3| (position - patch_center).amax() < self.setup.cube_edge_length / 2.0;
        let count_patch_hits =
            |view: &usize| views[*view].iter().filter(|hit| is_in_cube(&hit.position)).count();
        let probe = probes[(0..probes.len()).max_by_key(count_patch_hits).unwrap_or(0)];
        let path = self.setup.scan_path;
        let half_aperture = path.aperture_deg.to_radians() / 2.0;
        let ray_step_deg = path.ray_step_deg.max(MIN_DRAWN_RAY_STEP_DEG);
        let ray_angles = (0..=(path.aperture_deg / ray_step_deg) as usize)
            .map(|index| (index as f64 * ray_step_deg).to_radians() - half_aperture);
        let directions = DRAWN_FAN_ANGLES.into_iter().flat_map(|fan_angle| {
            ray_angles
                .clone()
                .map(move |ray_angle| probe.compute_ray_direction(fan_angle, ray_angle))
        });
        let segments = directions.filter_map(|direction| {
            let (range, _) = scene.cast_ray(probe.eye, direction)?;
            Some([probe.eye, probe.eye + direction * range])
        });
        let (inside, outside): (Vec<Vec3>, Vec<Vec3>) =
            views.iter().flatten().map(|hit| hit.position).partition(is_in_cube);
        Ok(ScannerFigure {
            total_hit_count: outside.len() + inside.len(),
            outside_points: sample_evenly(&outside, MAX_DRAWN_HIT_COUNT).map(to_f32).collect(),
            patch_points: inside.into_iter().map(to_f32).collect(),
            patch_center,
            probe_positions: probes.iter().map(|probe| to_f32(probe.eye)).collect(),
            ray_endpoints: segments.flatten().map(to_f32).collect(),
        })
    }
}

/// Encodes the scan of a [`DrawScanner`] as PLY.
#[derive(Serialize, Deserialize)]
pub struct WriteScan(pub DrawScanner);

impl Task for WriteScan {
    type Output = ByteBuf;

    fn run(self) -> Result<ByteBuf, JobError> {
        let scan = self.0.setup.scan_primitive(self.0.primitive_type, self.0.seed);
        Ok(encode_ground_truth_ply(&scan.scene, &scan.views.concat()).into())
    }
}

/// Computes the paper's Figure 4 from a feature set.
#[derive(Serialize, Deserialize)]
pub struct DrawFeatureSpace(pub FeatureSet);

impl Task for DrawFeatureSpace {
    type Output = FeatureSpace;

    fn run(self) -> Result<FeatureSpace, JobError> {
        let TrainingSet { rows, labels } = self.0.select_scaled_features(&self.0.feature_config);
        Ok(FeatureSpace::new(&rows, &labels))
    }
}
