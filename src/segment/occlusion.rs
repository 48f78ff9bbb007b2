//! Finds the parts of one face that an unscanned gap separates, such as the two ends of a hole whose
//! middle the scanner could not see.

use super::energy::Energy;
use super::merge_criteria::fit_union;
use super::partition::SAMPLE_CAPACITY;
use super::region::Region;
use super::region_graph::{Contact, RegionGraph};
use crate::fit::{Surfel, SurfelSample};
use crate::geometry::Point;
use crate::spatial::KdTree;

/// In spacings. Flat faces across a wider gap are more likely separate.
const MAX_PLANAR_GAP: f64 = 8.0;
/// For a curved face, in multiples of its size or, if that is less, of its diameter.
const MAX_CURVED_GAP: f64 = 3.0;
/// The common surface may raise the parts' variance by this factor.
const MAX_VARIANCE_RATIO: f64 = 2.0;
/// And the smaller part's mean squared sine of the normal error by this much, which is 10°.
const MAX_NORMAL_ERROR_INCREASE: f64 = 0.03;
/// In spacings: the depth of the strip along a gap in which an edge would show.
const STRIP_WIDTH: f32 = 3.0;
/// A face ends at the gap if it meets other regions along this fraction of that strip.
const MIN_EDGE_FRACTION: f32 = 0.6;

/// Pairs of regions that lie on one surface, with neither an edge nor a wide gap between them.
/// `is_face` says which regions are trusted to extend their surface.
pub(super) fn find_occluded_pairs(
    graph: &RegionGraph,
    is_face: &[bool],
    energy: &Energy,
) -> Vec<[u32; 2]> {
    let spheres: Vec<_> =
        graph.regions.iter().map(|region| region.moments.compute_bounding_sphere()).collect();
    let fragments: Vec<usize> = (0..spheres.len())
        .filter(|&index| {
            graph.regions[index].moments.count >= energy.options.validation.min_face_size
        })
        .collect();
    let mut pairs = Vec::new();
    for (index, host) in graph.regions.iter().enumerate().filter(|&(index, _)| is_face[index]) {
        let (evaluator, (centre, radius), mut kd_tree) =
            (host.fit.surface.to_evaluator(), spheres[index], None);
        let max_gap = match host.is_nearly_flat() {
            true => MAX_PLANAR_GAP * host.moments.get_mean_area().sqrt(),
            false => {
                MAX_CURVED_GAP * radius.min(2.0 / host.fit.surface.compute_curvatures()[0].abs())
            }
        };
        let sigma = energy.compute_region_variance(host).sqrt();
        for &other_index in &fragments {
            let (other, distance) =
                (&graph.regions[other_index], (spheres[other_index].0 - centre).norm());
            // The error of a surface grows as it is extended.
            let is_near = |surfel: &Surfel| {
                f64::from(evaluator.compute_distance(surfel.position).abs())
                    < 3.0 * sigma * (1.0 + distance / radius).powi(2)
            };
            let build_kd_tree = || {
                KdTree::new(&host.sample.iter().map(|surfel| surfel.position).collect::<Vec<_>>())
            };
            if distance < radius + spheres[other_index].1 + max_gap
                && (other.moments.count, other_index) < (host.moments.count, index)
                && other.get_sample(8).iter().all(is_near)
                && share_surface(host, other, energy)
                && is_open_towards(
                    graph,
                    other_index,
                    kd_tree.get_or_insert_with(build_kd_tree),
                    max_gap,
                )
            {
                pairs.push([index as u32, other_index as u32]);
            }
        }
    }
    pairs
}

fn share_surface(larger: &Region, smaller: &Region, energy: &Energy) -> bool {
    let (fit, sample) = (
        fit_union(energy, larger, smaller, SAMPLE_CAPACITY),
        SurfelSample::new(smaller.get_sample(64)),
    );
    let max_variance = MAX_VARIANCE_RATIO
        * energy
            .compute_total_variance(&larger.moments, larger.fit.variance.max(smaller.fit.variance));
    fit.variance < max_variance
        && sample.points.evaluate_fit(fit.surface).mse < MAX_VARIANCE_RATIO * max_variance
        && sample.compute_normal_error(&fit.surface)
            < smaller.fit.normal_error + MAX_NORMAL_ERROR_INCREASE
}

/// Whether a region is within `max_gap` of the points of `host`, and does not end at an edge there.
fn is_open_towards(graph: &RegionGraph, index: usize, host: &KdTree, max_gap: f64) -> bool {
    let region = &graph.regions[index];
    let measure_distance =
        |position: Point| host.find_nearest(position).map_or(f32::INFINITY, |found| found.1.sqrt());
    let distances: Vec<f32> = region
        .get_sample(SAMPLE_CAPACITY)
        .iter()
        .map(|surfel| measure_distance(surfel.position))
        .collect();
    let gap = distances.iter().copied().fold(f32::INFINITY, f32::min);
    let max_distance = gap + STRIP_WIDTH * region.moments.get_mean_area().sqrt() as f32;
    let strip_count = distances.iter().filter(|&&distance| distance < max_distance).count();
    let strip_length =
        strip_count as f32 / distances.len() as f32 * region.moments.count as f32 / STRIP_WIDTH;
    let measure_edge = |(_, contact): &(u32, Contact)| {
        let near = contact
            .sample
            .iter()
            .filter(|point| measure_distance(point.positions[0]) < max_distance);
        contact.length * near.count() as f32 / contact.sample.len() as f32
    };
    f64::from(gap) < max_gap
        && graph.contacts[index].iter().map(measure_edge).sum::<f32>()
            < MIN_EDGE_FRACTION * strip_length
}
