//! Finds each triangle's neighbors: across shared edges, and across seams that are not welded.

use crate::geometry::{Point, Vec3, to_f32, to_f64};
use crate::spatial::KdTree;

/// The neighbor across an edge of one triangle, or of more than two.
pub const NO_TRIANGLE: u32 = u32::MAX;
/// The widest seam, as a fraction of its longer edge. It is the sagitta of a 28° arc, since two faces
/// may divide a shared circle differently.
const MAX_RELATIVE_GAP: f64 = 0.06;
/// The widest seam in the frame's unit, which keeps two close sheets with long edges apart.
const MAX_GAP: f64 = 4e-3;
/// The cosine of the largest angle between the two edges of a seam.
const MIN_SEAM_COSINE: f64 = 0.85;
/// Two edges meet at a vertex on each side of a seam, and up to four faces meet at a corner.
const SEAM_CANDIDATE_COUNT: usize = 8;

/// For each of `triangles`, the neighbor across the edge from each corner to the next.
pub(super) fn find_neighbors(vertices: &[Point], triangles: &[[u32; 3]]) -> Vec<[u32; 3]> {
    // Half-edge 3t + i starts at corner i of triangle t.
    let get_ends = |half_edge: u32| {
        let (triangle, corner) = (triangles[half_edge as usize / 3], half_edge as usize % 3);
        [triangle[corner], triangle[(corner + 1) % 3]]
    };
    let get_sorted_ends = |half_edge: u32| {
        let [a, b] = get_ends(half_edge);
        [a.min(b), a.max(b)]
    };
    // A counting sort by the lower vertex.
    let half_edges = 0..3 * triangles.len() as u32;
    let mut offsets = vec![0_u32; vertices.len() + 1];
    half_edges.clone().for_each(|half_edge| offsets[get_sorted_ends(half_edge)[0] as usize] += 1);
    (1..offsets.len()).for_each(|index| offsets[index] += offsets[index - 1]);
    let mut sorted = vec![0; half_edges.len()];
    for half_edge in half_edges {
        let offset = &mut offsets[get_sorted_ends(half_edge)[0] as usize];
        *offset -= 1;
        sorted[*offset as usize] = half_edge;
    }

    let mut neighbors = vec![[NO_TRIANGLE; 3]; triangles.len()];
    let (mut boundary, mut bucket) = (Vec::new(), Vec::new());
    for &[start, end] in offsets.array_windows() {
        bucket.clear();
        let half_edges = &sorted[start as usize..end as usize];
        bucket.extend(half_edges.iter().map(|&edge| (get_sorted_ends(edge)[1], edge)));
        bucket.sort_unstable();
        for run in bucket.chunk_by(|a, b| a.0 == b.0) {
            match *run {
                [(_, half_edge)] => boundary.push(half_edge),
                [(_, a), (_, b)] => {
                    neighbors.as_flattened_mut()[a as usize] = b / 3;
                    neighbors.as_flattened_mut()[b as usize] = a / 3;
                }
                _ => {}
            }
        }
    }
    let segments: Vec<[Point; 2]> = (boundary.iter())
        .map(|&half_edge| get_ends(half_edge).map(|vertex| vertices[vertex as usize]))
        .collect();
    link_seams(&boundary, &segments, neighbors.as_flattened_mut());
    neighbors
}

/// Gives each `boundary` half-edge the triangle of the nearest one that runs along it. At a
/// T-junction several short edges share one long edge, so a link may be one-way.
fn link_seams(boundary: &[u32], segments: &[[Point; 2]], neighbors: &mut [u32]) {
    let compute_midpoint = |[a, b]: [Point; 2]| to_f32((to_f64(a) + to_f64(b)) / 2.0);
    let kd_tree = KdTree::with_ids(
        (segments.iter().zip(0..)).flat_map(|(&ends, index)| [(ends[0], index), (ends[1], index)]),
    );
    for (&half_edge, &ends) in boundary.iter().zip(segments) {
        let candidates = [ends[0], compute_midpoint(ends), ends[1]]
            .into_iter()
            .flat_map(|position| kd_tree.find_k_nearest(position, SEAM_CANDIDATE_COUNT));
        let measure_candidate = |index: u32| {
            let triangle = Some(boundary[index as usize] / 3).filter(|&t| t != half_edge / 3)?;
            Some((measure_gap([ends, segments[index as usize]].map(|s| s.map(to_f64)))?, triangle))
        };
        if let Some((_, triangle)) = (candidates.filter_map(measure_candidate))
            .min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)))
        {
            neighbors[half_edge as usize] = triangle;
        }
    }
}

/// The distance from the middle of the shorter segment to the longer one, if they form a seam.
fn measure_gap(mut segments: [[Vec3; 2]; 2]) -> Option<f64> {
    let [first_length, second_length] = segments.map(|[start, end]| (end - start).norm_squared());
    segments.rotate_left(usize::from(first_length > second_length));
    let [[short_start, short_end], [start, end]] = segments;
    let (direction, length) = ((end - start).try_normalize(0.0)?, (end - start).norm());
    let offset = (short_start + short_end) / 2.0 - start;
    let gap = offset.cross(&direction).norm();
    ((0.0..=length).contains(&offset.dot(&direction))
        && (short_end - short_start).normalize().dot(&direction).abs() > MIN_SEAM_COSINE
        && gap < MAX_GAP.min(MAX_RELATIVE_GAP * length))
    .then_some(gap)
}
