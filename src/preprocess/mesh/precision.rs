//! Estimates how far rounding may have moved a mesh's vertices off their surfaces.

use super::adjacency::NO_TRIANGLE;
use crate::geometry::{Frame, Point, Vec3, compute_area_normal, sample_evenly, to_f64};
use crate::preprocess::quantization::estimate_rounding_noise;
use crate::util::SortByNumber;

/// The largest relative error of rounding to 32 bits.
const SINGLE_PRECISION_ERROR: f64 = f32::EPSILON as f64 / 2.0;
/// In the frame's unit. A coarser decimal step comes from round dimensions, not from rounding.
const MAX_DECIMAL_STEP: f64 = 1e-3;
/// The decimal step is read from the coordinates in the top decade, which a fixed number of significant
/// digits rounds most, but from at least this many distinct ones.
const MIN_DECIMAL_SAMPLE_SIZE: usize = 48;
/// The vertices or triangles that are examined, which bounds the time.
const MAX_SAMPLE_SIZE: usize = 8192;
/// A mesh with fewer vertices that lie on a coarse lattice is a design with round dimensions.
const MIN_QUANTIZED_VERTEX_COUNT: usize = 1000;
/// The edges of a quantized scan are at most this many standard deviations of its rounding.
const MAX_QUANTIZED_EDGE_SIGMAS: f64 = 150.0;

/// The precision of a mesh's vertices.
#[derive(Clone, Copy, Debug)]
pub struct Precision {
    /// The largest error of one coordinate, in the frame's unit.
    pub max_error: f32,
    /// Whether rounding is comparable to the edges, so that it makes exact terraces.
    pub is_quantized: bool,
}

/// `positions` are in the file's coordinates, and `vertices` are the same in `frame`.
pub(super) fn estimate_precision(
    positions: &[Vec3],
    frame: &Frame,
    vertices: &[Point],
    triangles: &[[u32; 3]],
    neighbors: &[[u32; 3]],
) -> Precision {
    let mut magnitudes: Vec<f64> = sample_evenly(positions, MAX_SAMPLE_SIZE)
        .flat_map(|position| <[f64; 3]>::from(position.abs()))
        .collect();
    magnitudes.sort_by_number(|magnitude| -magnitude);
    magnitudes.dedup();
    let top_decade = 10_f64.powf(magnitudes[0].log10().floor());
    let top_count = magnitudes.partition_point(|&value| value >= top_decade);
    magnitudes.truncate(top_count.max(MIN_DECIMAL_SAMPLE_SIZE));
    let is_single_precision = magnitudes.iter().all(|&value| f64::from(value as f32) == value);
    let binary_error =
        if is_single_precision { SINGLE_PRECISION_ERROR * magnitudes[0] } else { 0.0 };
    let frame_error = SINGLE_PRECISION_ERROR
        * vertices.iter().map(|&vertex| to_f64(vertex).norm()).fold(0.0, f64::max);
    let decimal_step = find_decimal_step(&magnitudes, binary_error, frame.scale);
    let format_error = ((binary_error + decimal_step / 2.0) / frame.scale).hypot(frame_error);

    let get_corners = |index: usize| triangles[index].map(|v| to_f64(vertices[v as usize]));
    let sample = (0..triangles.len()).step_by(triangles.len().div_ceil(MAX_SAMPLE_SIZE));
    let heights = sample.clone().flat_map(|index| {
        let others = neighbors[index].into_iter().filter(|&other| other != NO_TRIANGLE);
        others.map(move |other| measure_fold_height([index, other as usize].map(get_corners)))
    });
    let max_error = find_coplanarity_error(heights.collect(), format_error);

    let is_quantized = positions.len() >= MIN_QUANTIZED_VERTEX_COUNT && {
        let sigma = estimate_rounding_noise(positions.iter().copied(), positions.len());
        let max_area = (MAX_QUANTIZED_EDGE_SIGMAS * sigma / frame.scale).powi(2) / 2.0;
        let is_small = |&index: &usize| compute_area_normal(get_corners(index)).norm() < max_area;
        2 * sample.clone().filter(is_small).count() > sample.count()
    };
    Precision { max_error: max_error as f32, is_quantized }
}

/// The largest power of ten of which all `magnitudes` are multiples, to within `binary_error`; or zero.
fn find_decimal_step(magnitudes: &[f64], binary_error: f64, scale: f64) -> f64 {
    let tolerance = binary_error + 4.0 * f64::EPSILON * magnitudes[0];
    let is_common_step = |step: &f64| {
        magnitudes.iter().all(|value| (value - step * (value / step).round()).abs() <= tolerance)
    };
    std::iter::successors(Some(scale.log10().ceil() as i32), |exponent| Some(exponent - 1))
        .map(|exponent| 10_f64.powi(exponent))
        .take_while(|&step| step > 4.0 * tolerance)
        .find(is_common_step)
        .filter(|&step| step < MAX_DECIMAL_STEP * scale && magnitudes.len() >= 8)
        .unwrap_or(0.0)
}

/// The largest distance of the smaller triangle's corners from the plane of the larger one.
fn measure_fold_height(triangles: [[Vec3; 3]; 2]) -> f64 {
    let normals = triangles.map(compute_area_normal);
    let larger = usize::from(normals[1].norm_squared() > normals[0].norm_squared());
    let normal = normals[larger].try_normalize(0.0).unwrap_or_default();
    (triangles[1 - larger].iter())
        .map(|corner| (corner - triangles[larger][0]).dot(&normal).abs())
        .fold(0.0, f64::max)
}

/// The error of a mesh that was rounded and then transformed, which its digits no longer show. The
/// `heights` of coplanar triangles then form a cluster, well below those of real folds.
fn find_coplanarity_error(mut heights: Vec<f64>, format_error: f64) -> f64 {
    /// In the frame's unit. A larger error is a scanner's noise.
    const MAX_ERROR: f64 = 3e-5;
    /// A fold height sums the errors of four vertices, and rarely exceeds this multiple of one.
    const HEIGHT_PER_ERROR: f64 = 4.0;
    /// A grid of planar quadrilaterals has a third of coplanar edges, and other surfaces dilute that.
    const MIN_CLUSTER_FRACTION: f64 = 0.15;
    /// The cluster is distinct if the next two octaves hold at most this fraction of its size.
    const MAX_TAIL_FRACTION: f64 = 0.03;
    /// Without this fraction of real folds above it, the cluster is a smooth scan.
    const MIN_FOLD_FRACTION: f64 = 0.1;
    heights.sort_unstable_by(f64::total_cmp);
    let get_fraction_below = |error: f64| {
        heights.partition_point(|&height| height <= HEIGHT_PER_ERROR * error) as f64
            / heights.len() as f64
    };
    let is_above_cluster = |error: &f64| {
        let [cluster, with_tail] = [*error, 4.0 * error].map(get_fraction_below);
        cluster > MIN_CLUSTER_FRACTION
            && with_tail - cluster <= MAX_TAIL_FRACTION * cluster
            && with_tail < 1.0 - MIN_FOLD_FRACTION
    };
    std::iter::successors(Some(format_error).filter(|error| error.is_normal()), |e| Some(2.0 * e))
        .take_while(|&error| error < MAX_ERROR)
        .find(is_above_cluster)
        .unwrap_or(format_error)
}
