//! Global registration: runs a local method from many initial poses, then verifies the best
//! candidates. Each round widens the search, and the first conclusive result ends it.

use super::gmm_refiner::GmmRefiner;
use super::icp_refinement::{IcpState, run_icp_schedule};
use super::maps::MapTables;
use super::motion::{
    Rotation, generate_cube_rotations, generate_icosahedron_rotations, make_translation,
    sample_uniform_rotation,
};
use super::packed::PackedPoints;
use super::pose_metric::SAME_POSE_DISTANCE;
use super::search_points::SearchPoints;
use super::verification::{CROP_MARGIN, PoseVerifier, ScoredPose, compute_coarse_score};
use super::{
    Alignment, RegistrationMetrics, RegistrationScene, RegistrationStatus, RegistrationTarget,
};
use crate::geometry::{Pose, sample_in_cube};
use crate::util::SortByNumber;
use crate::util::random::create_stream;

/// Enough rounds for a model that is small, half occluded and anywhere in the scene.
pub const MAX_ROUND_COUNT: u64 = 8;
/// The number of candidates that are kept from one round to the next.
const MAX_CANDIDATE_COUNT: usize = 40;
/// The correspondence distance of each iteration when ICP replaces DO. Both methods run the same
/// number of iterations.
const ICP_SEARCH_DISTANCES: [f32; 14] =
    [0.5, 0.5, 0.5, 0.5, 0.4, 0.4, 0.3, 0.3, 0.3, 0.3, 0.25, 0.25, 0.2, 0.2];
/// The correspondence distance of each iteration of a candidate's ICP refinement.
const REFINEMENT_DISTANCES: [f32; 8] = [0.25, 0.2, 0.2, 0.15, 0.15, 0.1, 0.1, 0.08];

pub struct GlobalSearch<'a> {
    pub target: &'a RegistrationTarget,
    /// With `None` the local method is ICP, as a control that shows what the maps contribute.
    pub tables: Option<&'a MapTables>,
    pub scene: &'a RegistrationScene,
}

struct Candidate {
    path: Vec<Pose>,
    coarse_score: f32,
}

impl Candidate {
    fn pose(&self) -> Pose {
        self.path[self.path.len() - 1]
    }
}

impl GlobalSearch<'_> {
    pub fn run(&self, max_round_count: u64) -> Alignment {
        let primary_location = self.select_primary_location();
        let primary_points = SearchPoints::new(self.target, self.scene, &primary_location);
        let mut best = None::<(ScoredPose, Vec<Pose>)>;
        let (mut candidates, mut locations) = (Vec::new(), None);
        for round in 0..max_round_count {
            let rng = &mut create_stream(0, "search round", round);
            let jitter = make_translation(sample_in_cube(0.25, rng));
            // After two rounds at the primary location, rounds over the whole scene alternate with
            // further rounds there.
            if round == 0 {
                candidates = self.generate_candidates(
                    &primary_points,
                    &primary_location,
                    &generate_icosahedron_rotations(),
                    Rotation::identity(),
                    6,
                );
            } else if matches!(round, 1 | 3 | 5) {
                candidates.extend(self.generate_candidates(
                    &primary_points,
                    &(jitter * primary_location),
                    &generate_icosahedron_rotations(),
                    sample_uniform_rotation(rng),
                    10,
                ));
            } else {
                let rotations = generate_cube_rotations();
                let locations = locations.get_or_insert_with(|| self.scene.find_search_locations());
                for location in locations.iter() {
                    let points = SearchPoints::new(self.target, self.scene, location);
                    candidates.extend(self.generate_candidates(
                        &points,
                        &(jitter * location),
                        &rotations,
                        sample_uniform_rotation(rng),
                        3,
                    ));
                }
            }
            self.retain_best_distinct(&mut candidates, MAX_CANDIDATE_COUNT);
            let round_best = self.verify_candidates(&candidates, if round == 0 { 1 } else { 5 });
            // Of two results that fit, the later one was compared with more alternatives.
            best = best
                .into_iter()
                .chain(round_best)
                .max_by_key(|(scored, _)| scored.status > RegistrationStatus::NotFound);
            if best
                .as_ref()
                .is_some_and(|(scored, _)| self.is_conclusive(scored, &primary_points, round))
            {
                break;
            }
        }
        match best {
            Some((scored, path)) => self.finalize_alignment(scored, path),
            None => Alignment::not_found(primary_location),
        }
    }

    /// Whether the rounds after `round` are unlikely to improve on `scored`.
    fn is_conclusive(
        &self,
        scored: &ScoredPose,
        primary_points: &SearchPoints,
        round: u64,
    ) -> bool {
        let metrics = &scored.metrics;
        let max_distance = metrics.correspondence_distance;
        let distances = self.target.coarse.compute_distances(
            &primary_points.planar,
            &scored.pose,
            max_distance,
        );
        let outlier_count =
            distances.iter().filter(|distance| distance.abs() > max_distance.max(0.05)).count();
        let explains_surfaces = 20 * outlier_count < primary_points.dense.get_point_count()
            && metrics.inlier_fraction > 0.2;
        // With a large correspondence distance, a small part of the scene fits at many poses.
        let is_noisy = max_distance > GmmRefiner::MIN_CORRESPONDENCE_DISTANCE;
        let is_strong_match = (explains_surfaces && !is_noisy || metrics.overlap > 0.8)
            && metrics.compute_mismatch() < 0.5;
        match scored.status {
            RegistrationStatus::NotFound => false,
            RegistrationStatus::Undecided => round >= if is_strong_match { 2 } else { 5 },
            RegistrationStatus::Symmetric | RegistrationStatus::Found => {
                round >= if is_strong_match { u64::from(is_noisy) } else { 4 }
            }
        }
    }

    /// The scene's initial pose if that leaves many of its points near the model, and otherwise the
    /// pose that centers the scene.
    fn select_primary_location(&self) -> Pose {
        let count_near_model =
            |pose: &Pose| self.scene.sample_within(pose, self.target.radius + 0.3, 0).1;
        let (initial, centered) = (self.scene.initial_pose, Pose::identity());
        let is_near = initial.translation.vector.norm() < 1.0
            || 2 * count_near_model(&initial) > self.scene.points().len();
        if is_near && 2 * count_near_model(&initial) >= count_near_model(&centered) {
            initial
        } else {
            centered
        }
    }

    /// Runs the local method from `rotation * rotation_offset * location` for each of `rotations`,
    /// and refines the best `max_count` results by ICP.
    fn generate_candidates(
        &self,
        points: &SearchPoints,
        location: &Pose,
        rotations: &[Rotation],
        rotation_offset: Rotation,
        max_count: usize,
    ) -> Vec<Candidate> {
        let target = self.target;
        let SearchPoints { sparse, dense, .. } = points;
        let mut paths: Vec<_> =
            rotations.iter().map(|rotation| vec![rotation * rotation_offset * location]).collect();
        let run_icp = |path: &mut Vec<Pose>, correspondence_distances: &[f32]| {
            for &distance in correspondence_distances {
                path.push(run_icp_schedule(
                    &target.coarse,
                    sparse,
                    path[path.len() - 1],
                    &[distance],
                ));
            }
        };
        match self.tables {
            Some(tables) => tables.extend_paths(sparse, &mut paths, 0..tables.map_count() + 2),
            None => paths.iter_mut().for_each(|path| run_icp(path, &ICP_SEARCH_DISTANCES)),
        }
        let refine_and_score = |mut path: Vec<Pose>,
                                scoring_points: &PackedPoints,
                                distances: &[f32]| {
            run_icp(&mut path, distances);
            let coarse_score = compute_coarse_score(target, scoring_points, &path[path.len() - 1]);
            Candidate { path, coarse_score }
        };
        let mut candidates =
            paths.into_iter().map(|path| refine_and_score(path, sparse, &[0.25])).collect();
        self.retain_best_distinct(&mut candidates, max_count);
        candidates
            .into_iter()
            .map(|candidate| refine_and_score(candidate.path, dense, &REFINEMENT_DISTANCES))
            .collect()
    }

    /// Keeps up to `max_count` mutually distinct `candidates`, by decreasing score.
    fn retain_best_distinct(&self, candidates: &mut Vec<Candidate>, max_count: usize) {
        candidates.sort_by_number(|candidate| -candidate.coarse_score);
        for candidate in std::mem::take(candidates) {
            let is_distinct = |kept: &Candidate| {
                self.target.pose_distance(&kept.pose(), &candidate.pose()) > SAME_POSE_DISTANCE
            };
            if candidates.len() < max_count && candidates.iter().all(is_distinct) {
                candidates.push(candidate);
            }
        }
    }

    /// Verifies up to `max_count` of `candidates` in order. Returns the first result that fits, or
    /// else the first result, with the path of the candidate nearest to it.
    fn verify_candidates(
        &self,
        candidates: &[Candidate],
        max_count: usize,
    ) -> Option<(ScoredPose, Vec<Pose>)> {
        let poses: Vec<_> = candidates.iter().map(Candidate::pose).collect();
        let mut first_result = None;
        for &pose in poses.iter().take(max_count) {
            let scored =
                PoseVerifier::new(self.target, self.scene, &pose).verify_pose(pose, &poses);
            let compute_distance =
                |candidate: &Candidate| self.target.pose_distance(&candidate.pose(), &scored.pose);
            let nearest = candidates
                .iter()
                .min_by(|a, b| compute_distance(a).total_cmp(&compute_distance(b)))?;
            if scored.status > RegistrationStatus::NotFound {
                return Some((scored, nearest.path.clone()));
            }
            first_result.get_or_insert((scored, nearest.path.clone()));
        }
        first_result
    }

    /// Selects the symmetry-equivalent pose with the smallest rotation angle, and refines it by ICP
    /// on more points.
    fn finalize_alignment(&self, scored: ScoredPose, mut path: Vec<Pose>) -> Alignment {
        const MAX_POINT_COUNT: usize = 6000;
        let ScoredPose { mut metrics, status, .. } = scored;
        let target = self.target;
        let equivalents = target.symmetries.exact.iter().map(|motion| motion * scored.pose);
        let select_smaller_rotation = |best: Pose, other: Pose| {
            if other.rotation.angle() < best.rotation.angle() { other } else { best }
        };
        let mut pose = equivalents.fold(scored.pose, select_smaller_rotation);
        let (sample, total_count) =
            self.scene.sample_within(&pose, target.radius + CROP_MARGIN, MAX_POINT_COUNT);
        let points = PackedPoints::new(&sample);
        let mut fit =
            IcpState { pose, max_correspondence_distance: metrics.correspondence_distance };
        if fit.max_correspondence_distance <= GmmRefiner::MIN_CORRESPONDENCE_DISTANCE {
            fit = fit.refine_until_converged(&target.fine, &points, 8);
            // A larger correspondence distance is statistically more efficient for Gaussian noise,
            // and admits few outliers after convergence.
            pose = run_icp_schedule(
                &target.fine,
                &points,
                fit.pose,
                &[1.5 * fit.max_correspondence_distance; 2],
            );
        }
        if sample.len() > PoseVerifier::MAX_POINT_COUNT {
            let scene_fraction = total_count as f32 / self.scene.points().len() as f32;
            metrics = RegistrationMetrics::compute(
                target,
                &points,
                scene_fraction,
                &IcpState { pose, ..fit },
            );
        }
        path.insert(0, self.scene.initial_pose);
        path.push(pose);
        Alignment { pose, path, status, metrics }
    }
}
