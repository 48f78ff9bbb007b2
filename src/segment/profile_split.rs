//! Splits a curved region that has merged a few narrow faces, such as a chamfer and its lands.
//!
//! Merging cannot find faces narrower than a neighborhood, and one torus or cylinder fits several
//! of them tolerably. In the region's profile, though, they are straight segments.

use nalgebra::{Matrix2, Vector2};

use super::energy::Energy;
use super::partition::Partition;
use super::region::Region;
use crate::geometry::{Line, Point, PrimitiveType, Vec3, build_basis_from_z, to_f64};
use crate::util::SortByNumber;

type Point2 = Vector2<f64>;

/// The candidate breakpoints divide the sample into this many equal parts.
const PART_COUNT: usize = 16;
const MIN_SAMPLE_SIZE: usize = 128;
/// The segments must lower the variance to this fraction.
const MAX_VARIANCE_FRACTION: f64 = 0.95;
/// The segments must fit to this multiple of the noise variance. Form error would leave more.
const MAX_NOISE_VARIANCE_RATIO: f64 = 3.0;
/// In radians. A smaller angle between two segments may be form error.
const MIN_KINK_ANGLE: f64 = 0.26;

/// Maps positions to a plane in which a region is a curve.
#[derive(Clone, Copy)]
enum Projection {
    /// To the distance from an axis and the height along it.
    Meridian(Line),
    /// To the coordinates along two directions, across a cylinder's axis.
    CrossSection([Vec3; 2]),
}

impl Projection {
    fn project_point(&self, position: Point) -> Point2 {
        let position = to_f64(position);
        match self {
            Self::Meridian(axis) => Point2::new(
                axis.compute_radial_offset(position).norm(),
                axis.compute_axial_coordinate(position),
            ),
            Self::CrossSection(directions) => {
                directions.map(|direction| direction.dot(&position)).into()
            }
        }
    }
}

/// A profile as two or three straight segments.
struct Split {
    projection: Projection,
    /// The profile's principal direction.
    direction: Point2,
    /// Along `direction`, ascending.
    breakpoints: Vec<f64>,
    variance: f64,
}

/// Relabels the parts of each region whose profile is a polyline, and returns the number of new
/// regions. They have their parent's summary until they are refitted.
pub(super) fn split_by_profile(partition: &mut Partition, energy: &Energy) -> usize {
    let former_count = partition.regions.len();
    let splits: Vec<Option<(Split, u32)>> = (0..former_count)
        .map(|label| {
            let split = find_split(&partition.regions[label], energy)?;
            let first_label = partition.regions.len() as u32;
            partition
                .regions
                .extend(vec![partition.regions[label].clone(); split.breakpoints.len()]);
            Some((split, first_label))
        })
        .collect();
    for (label, surfel) in partition.labels.iter_mut().zip(&partition.cloud.surfels) {
        if let Some(Some((split, first_label))) = splits.get(*label as usize) {
            let coordinate = split.projection.project_point(surfel.position).dot(&split.direction);
            let segment =
                split.breakpoints.partition_point(|&breakpoint| breakpoint <= coordinate) as u32;
            *label = segment.checked_sub(1).map_or(*label, |offset| first_label + offset);
        }
    }
    partition.regions.len() - former_count
}

fn find_split(region: &Region, energy: &Energy) -> Option<Split> {
    let axis = region
        .fit
        .surface
        .get_revolution_axis()
        .filter(|_| region.sample.len() >= MIN_SAMPLE_SIZE)?;
    let frame = build_basis_from_z(axis.direction);
    let cross_section = (region.fit.surface.kind == PrimitiveType::Cylinder)
        .then(|| Projection::CrossSection([0, 1].map(|column| frame.column(column).into())));
    let noise_variance =
        region.moments.get_noise_variance() + energy.compute_min_variance(&region.moments);
    let max_variance = (MAX_VARIANCE_FRACTION * region.fit.variance)
        .min(MAX_NOISE_VARIANCE_RATIO * noise_variance);
    if MAX_VARIANCE_FRACTION * region.fit.variance < 0.5 * noise_variance {
        return None;
    }
    ([Projection::Meridian(axis)].into_iter().chain(cross_section))
        .filter_map(|projection| fit_polyline(region, projection))
        .filter(|split| split.variance < max_variance)
        .min_by(|a, b| a.variance.total_cmp(&b.variance))
}

/// The best polyline of two or three segments with real kinks.
fn fit_polyline(region: &Region, projection: Projection) -> Option<Split> {
    /// A third segment must lower the variance by this factor.
    const THIRD_SEGMENT_PENALTY: f64 = 1.04;
    let mut points: Vec<Point2> =
        region.sample.iter().map(|surfel| projection.project_point(surfel.position)).collect();
    let direction = fit_line(&points).0;
    points.sort_by_number(|point| point.dot(&direction));
    let get_start = |part: usize| part * points.len() / PART_COUNT;
    let lines: Vec<Vec<(Point2, f64)>> = (0..PART_COUNT)
        .map(|start| {
            (start + 1..=PART_COUNT)
                .map(|end| fit_line(&points[get_start(start)..get_start(end)]))
                .collect()
        })
        .collect();
    let evaluate_breaks = |breaks: Vec<usize>| {
        let bounds = [&[0], &breaks[..], &[PART_COUNT]].concat();
        let segments: Vec<(Point2, f64)> =
            bounds.array_windows().map(|&[start, end]| lines[start][end - start - 1]).collect();
        let has_kinks =
            segments.array_windows().all(|[a, b]| a.0.perp(&b.0).abs() > MIN_KINK_ANGLE.sin());
        let variance = segments.iter().map(|segment| segment.1).sum::<f64>() / points.len() as f64;
        has_kinks.then(|| (variance * THIRD_SEGMENT_PENALTY.powi(breaks.len() as i32 - 1), breaks))
    };
    let pairs = (2..PART_COUNT - 1)
        .flat_map(|first| (first + 2..PART_COUNT - 1).map(move |second| vec![first, second]));
    let (variance, breaks) = ((2..PART_COUNT - 1).map(|first| vec![first]).chain(pairs))
        .filter_map(evaluate_breaks)
        .min_by(|a, b| a.0.total_cmp(&b.0))?;
    let breakpoints =
        breaks.into_iter().map(|part| points[get_start(part)].dot(&direction)).collect();
    Some(Split { projection, direction, breakpoints, variance })
}

/// The direction of the least-squares line, and the sum of squared distances from it.
fn fit_line(points: &[Point2]) -> (Point2, f64) {
    let mean = points.iter().sum::<Point2>() / points.len() as f64;
    let scatter: Matrix2<f64> =
        points.iter().map(|point| (point - mean) * (point - mean).transpose()).sum();
    let half_difference = (scatter.m11 - scatter.m22) / 2.0;
    let (sin, cos) = (scatter.m12.atan2(half_difference) / 2.0).sin_cos();
    (Point2::new(cos, sin), scatter.trace() / 2.0 - half_difference.hypot(scatter.m12))
}
