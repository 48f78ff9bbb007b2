//! The rigid motions that map a model onto itself, exactly or approximately. Each maps a true pose
//! to another pose that fits well, so verification tests every result against them.

use serde::{Deserialize, Serialize};

use super::icp_refinement::run_icp_schedule;
use super::motion::{
    Rotation, generate_cube_rotations, generate_icosahedron_rotations, make_translation,
    sample_uniform_rotation,
};
use super::packed::PackedPoints;
use super::pose_metric::{PoseMetric, SAME_POSE_DISTANCE};
use super::surfel_map::SurfelMap;
use crate::geometry::{Moments, Pose};
use crate::util::SortByNumber;
use crate::util::random::create_stream;

/// Maximum length of each list in [`Symmetries`].
const MAX_SYMMETRY_COUNT: usize = 96;
/// ICP's correspondence distance at each iteration of the self-registration.
const CORRESPONDENCE_DISTANCES: [f32; 12] =
    [0.32, 0.32, 0.32, 0.3, 0.25, 0.2, 0.15, 0.1, 0.1, 0.07, 0.05, 0.05];
/// An approximate symmetry keeps over half of the points within this distance of the surface.
const APPROXIMATE_TOLERANCE: f32 = 0.04;
/// An exact symmetry keeps all but one point in 500 within this distance of the surface.
const EXACT_TOLERANCE: f32 = 0.03;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Symmetries {
    /// Motions that no scan could distinguish from the identity.
    pub exact: Vec<Pose>,
    /// Motions that map over half of the surface onto itself, by decreasing overlap.
    pub approximate: Vec<Pose>,
}

impl Symmetries {
    /// Registers the model to itself from many initial rotations. `fine` and `coarse` are its
    /// surface at two resolutions.
    pub fn detect(fine: &SurfelMap, coarse: &SurfelMap, metric: &PoseMetric) -> Self {
        let points = coarse.points();
        let icp_points = PackedPoints::from_even_sample(points, 200);
        let scoring_points = PackedPoints::from_even_sample(points, 800);
        let Moments { mean, axes, .. } = Moments::from_points(points.iter().copied());
        // Manufactured parts are symmetric about their principal axes or their file's axes, so
        // those rotations come first.
        let principal = Rotation::from_basis_unchecked(&[0, 1, 2].map(|i| axes.column(i).into()));
        let mut rotations = generate_cube_rotations();
        let conjugate_rotation = |rotation: Rotation| principal * rotation * principal.inverse();
        rotations.extend(generate_cube_rotations().into_iter().map(conjugate_rotation));
        for round in 0..5 {
            let offset = sample_uniform_rotation(&mut create_stream(0, "symmetry starts", round));
            rotations
                .extend(generate_icosahedron_rotations().iter().map(|rotation| rotation * offset));
        }
        let mut candidates = Vec::new();
        for rotation in rotations {
            let start = make_translation(mean) * rotation * make_translation(-mean);
            let pose = run_icp_schedule(coarse, &icp_points, start, &CORRESPONDENCE_DISTANCES);
            let distances = coarse.compute_distances(&scoring_points, &pose, APPROXIMATE_TOLERANCE);
            let inlier_count =
                distances.iter().filter(|distance| distance.abs() < APPROXIMATE_TOLERANCE).count();
            candidates.extend((2 * inlier_count > distances.len()).then_some((inlier_count, pose)));
        }
        candidates.sort_by_number(|(inlier_count, _)| -(*inlier_count as f64));
        let (mut symmetries, mut visited) = (Self::default(), vec![Pose::identity()]);
        for (_, pose) in candidates {
            if visited.iter().all(|known| metric.distance(known, &pose) > SAME_POSE_DISTANCE) {
                let pose = run_icp_schedule(fine, &scoring_points, pose, &[0.05, 0.03, 0.03]);
                let is_exact = is_exact_symmetry(fine, &pose);
                let list =
                    if is_exact { &mut symmetries.exact } else { &mut symmetries.approximate };
                list.extend((list.len() < MAX_SYMMETRY_COUNT).then_some(pose));
                visited.push(pose);
            }
        }
        let identity = Pose::identity();
        symmetries.exact.retain(|pose| metric.distance(pose, &identity) > SAME_POSE_DISTANCE);
        symmetries
    }
}

fn is_exact_symmetry(surface: &SurfelMap, motion: &Pose) -> bool {
    let points = PackedPoints::from_even_sample(surface.points(), 2000);
    let distances = surface.compute_distances(&points, motion, EXACT_TOLERANCE);
    let outlier_count =
        distances.iter().filter(|distance| distance.abs() > EXACT_TOLERANCE).count();
    500 * outlier_count <= distances.len()
}

/// Whether `motion` is within [`SAME_POSE_DISTANCE`] of an exact symmetry of `surface`.
pub fn is_near_exact_symmetry(surface: &SurfelMap, metric: &PoseMetric, motion: &Pose) -> bool {
    let points = PackedPoints::from_even_sample(surface.points(), 400);
    let refined = run_icp_schedule(surface, &points, *motion, &[0.15, 0.1, 0.05, 0.03]);
    metric.distance(motion, &refined) < SAME_POSE_DISTANCE && is_exact_symmetry(surface, &refined)
}
