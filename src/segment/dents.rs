//! Recognizes regions that are part of a dent or a bump in a much larger face.
//!
//! The middle of a dent fits a shallow sphere or torus to within the noise. What gives it away is
//! that it has no edge, and stays close and nearly parallel to the face around it.

use super::region::Region;
use super::region_graph::{RegionGraph, measure_junction};
use crate::fit::SurfelSample;
use crate::util::SortByNumber;

const MIN_SIZE_RATIO: f64 = 8.0;
/// In radians: the most that a dent's normals differ from its host's, and the least angle of an edge.
const MAX_SLOPE: f64 = 0.25;
/// Over the square root of the dent's area.
const MAX_RELATIVE_DEPTH: f64 = 0.3;
/// A plane must fit this many times worse. Otherwise the region may be a low pad or a shallow pocket.
const MIN_PLANE_VARIANCE_RATIO: f64 = 2.5;
/// A face that shares more of its boundary with another than the host is a blend between the two.
const MAX_EDGE_FRACTION: f64 = 0.15;
const SAMPLE_SIZE: usize = 32;

/// For each region, whether it is part of a dent in a region for which `is_face` is true.
pub(super) fn find_dents(graph: &RegionGraph, is_face: &[bool]) -> Vec<bool> {
    let mut hosts: Vec<usize> = (0..is_face.len()).filter(|&index| is_face[index]).collect();
    hosts.sort_by_number(|&index| -graph.regions[index].moments.count);
    let is_dent = |(index, region): (usize, &Region)| {
        let mut larger = hosts.iter().take_while(|&&host| {
            graph.regions[host].moments.count > MIN_SIZE_RATIO * region.moments.count
        });
        region.moments.fit_plane().variance > MIN_PLANE_VARIANCE_RATIO * region.fit.variance
            && larger
                .any(|&host| lies_in(region, &graph.regions[host]) && !has_edge(graph, index, host))
    };
    graph.regions.iter().enumerate().map(is_dent).collect()
}

/// Whether `region` is over `host`, off its surface but shallow and nearly parallel to it.
fn lies_in(region: &Region, host: &Region) -> bool {
    let (host_centre, host_radius) = host.moments.compute_bounding_sphere();
    if (region.moments.compute_bounding_sphere().0 - host_centre).norm() > host_radius {
        return false;
    }
    let sample = SurfelSample::new(region.get_sample(SAMPLE_SIZE));
    let depths = 4.0 * host.fit.variance.min(region.fit.variance)
        ..MAX_RELATIVE_DEPTH.powi(2) * region.moments.area;
    depths.contains(&sample.points.evaluate_fit(host.fit.surface).mse)
        && sample.compute_normal_difference(&region.fit.surface, &host.fit.surface)
            < MAX_SLOPE.sin().powi(2)
}

/// Whether a region meets any other at an angle, or meets a second large region besides `host`.
fn has_edge(graph: &RegionGraph, index: usize, host: usize) -> bool {
    let (region, mut edge_length) = (&graph.regions[index], 0.0);
    for (other_index, contact) in &graph.contacts[index] {
        let other = &graph.regions[*other_index as usize];
        let evaluators = [region, other].map(|region| region.fit.surface.to_evaluator());
        let creases = contact.sample.iter().filter(|point| {
            measure_junction(evaluators.each_ref(), point.positions).1.abs() < MAX_SLOPE.cos()
        });
        let is_second_host = *other_index as usize != host
            && other.moments.count > MIN_SIZE_RATIO * region.moments.count;
        edge_length += f64::from(contact.length)
            * if is_second_host {
                1.0
            } else {
                creases.count() as f64 / contact.sample.len() as f64
            };
    }
    edge_length > MAX_EDGE_FRACTION * graph.get_perimeter(index)
}
