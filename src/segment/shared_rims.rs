//! In exact data a point on an edge lies on both faces, but has one label. A narrow face may consist
//! mostly of such rim points, so it needs them to be connected and to determine its type.

use super::energy::{Energy, get_rank};
use super::graph_search::GraphSearch;
use super::partition::Partition;
use super::region::{Region, UNLABELED};
use super::surface_search::{CURVED_KINDS, Effort, Hints, fit_kind};
use crate::fit::{Surface, Surfel, SurfelSample};
use crate::geometry::{PrimitiveType, sample_evenly};
use crate::util::SortByNumber;

/// A larger region determines its type without its rim.
const MAX_SAMPLE_SIZE: usize = 400;
/// A region with this fraction of its surfels on another's surface is part of that face.
const MIN_SHARED_FRACTION: f64 = 0.85;

/// Gives each exact region the simplest surface that its members and rim allow, and the regions
/// that it reaches along that surface. Regions may end up empty or out of date.
pub(super) fn complete_exact_regions(partition: &mut Partition, energy: &Energy) {
    let cloud = partition.cloud;
    let (mut search, adjacency) =
        (GraphSearch::new(&cloud.graph, cloud.surfels.len()), partition.find_adjacency_lists());
    let mut members = partition.collect_members();
    let count_interior =
        |members: &[u32]| members.iter().filter(|&&index| partition.is_interior(index)).count();
    let is_narrow: Vec<bool> =
        members.iter().map(|members| 4 * count_interior(members) <= members.len()).collect();
    let mut order: Vec<usize> = (0..members.len()).collect();
    order.sort_by_number(|&label| -(members[label].len() as f64));
    for label in order {
        let Region { moments, fit, .. } = partition.regions[label];
        let floor_variance = energy.compute_total_variance(&moments, 0.0);
        if members[label].is_empty() || fit.variance > floor_variance {
            continue;
        }
        let member_indices = &members[label];
        let mut find_support = |surface: &Surface| {
            let evaluator = surface.to_evaluator();
            let is_inlier = |index: u32| {
                f64::from(evaluator.compute_distance(cloud.get_position(index))).powi(2)
                    < 4.0 * floor_variance
            };
            let inlier_count = member_indices.iter().filter(|&&index| is_inlier(index)).count();
            (inlier_count + member_indices.len() / 50 >= member_indices.len())
                .then(|| search.flood(member_indices, usize::MAX, |_, to| is_inlier(to)))
        };
        let Some(mut support) = find_support(&fit.surface) else { continue };

        let mut neighbors: Vec<&Region> =
            adjacency[label].iter().map(|&other| &partition.regions[other as usize]).collect();
        neighbors.sort_by_number(|region| -region.moments.count);
        let mut hints = Hints::from_surfaces([fit.surface]);
        hints.add_neighbor_axes(
            &neighbors.iter().map(|region| region.fit.surface).collect::<Vec<_>>(),
        );
        let gather = |indices: &[u32]| {
            sample_evenly(indices, MAX_SAMPLE_SIZE)
                .map(|index| cloud.surfels[index as usize])
                .collect::<Vec<Surfel>>()
        };
        let (samples, mut surface) = ([gather(&support), gather(member_indices)], fit.surface);
        // Each unit of rank must bring two more points onto the surface.
        let compute_score = |kind: PrimitiveType, support: &[u32]| {
            support.len() as f64 * 1.0 - (2.0 + support.len() as f64 / 200.0) * get_rank(kind)
        };
        for kind in [PrimitiveType::Plane]
            .into_iter()
            .chain(CURVED_KINDS)
            .filter(|&kind| kind != PrimitiveType::Ellipsoid)
        {
            let is_candidate = get_rank(kind) < get_rank(fit.surface.kind)
                || member_indices.len() < MAX_SAMPLE_SIZE;
            for surfels in samples.iter().filter(|surfels| is_candidate && surfels.len() >= 3) {
                if let Some(fitted) = fit_kind(
                    &SurfelSample::new(surfels),
                    kind,
                    &hints,
                    floor_variance,
                    Effort::Exhaustive,
                ) && let Some(candidate_support) = find_support(&fitted.surface)
                    && compute_score(kind, &candidate_support)
                        > compute_score(surface.kind, &support)
                {
                    (surface, support) = (fitted.surface, candidate_support);
                }
            }
        }
        partition.regions[label].fit.surface = surface;

        support.sort_by_number(|&index| partition.get_label(index));
        let runs: Vec<(u32, Vec<u32>)> = (support
            .chunk_by(|&a, &b| partition.get_label(a) == partition.get_label(b)))
        .map(|run| (partition.get_label(run[0]), run.to_vec()))
        .collect();
        for (other, run) in runs.into_iter().filter(|(other, _)| *other as usize != label) {
            let absorbed = match members.get_mut(other as usize) {
                Some(others)
                    if (is_narrow[other as usize]
                        || partition.regions[other as usize].fit.variance > floor_variance)
                        && run.len() as f64 >= MIN_SHARED_FRACTION * others.len() as f64 =>
                {
                    std::mem::take(others)
                }
                None if other == UNLABELED => run,
                _ => continue,
            };
            absorbed.iter().for_each(|&index| partition.labels[index as usize] = label as u32);
            members[label].extend(absorbed);
        }
    }
    partition
        .retain_regions(&members.iter().map(|members| !members.is_empty()).collect::<Vec<_>>());
}
