//! A patch's points with their lazily estimated normals and curvatures (Caputo et al., §2.1).

use std::cell::OnceCell;

use super::histogram::{BinRange, Histogram};
use super::neighbors::NeighborSearch;
use crate::fit::Jet;
use crate::geometry::{
    Mat3, Moments, PaddedPoints, Point, Vec3, Vec3x4, build_basis_from_z, compute_scatter_matrix,
    compute_sorted_eigenpairs, to_f32, to_f64,
};

/// The parameters of a [`FeatureConfig`](super::FeatureConfig) that the extractors read.
#[derive(Clone, Copy)]
pub struct SurfletOptions {
    pub tuple_count: usize,
    pub neighbor_count: usize,
    pub use_patch_ranges: bool,
}

pub struct Surflets<'a> {
    pub points: &'a [Point],
    pub padded_points: PaddedPoints,
    pub options: SurfletOptions,
    normals: OnceCell<Vec<Point>>,
    curvatures: OnceCell<Curvatures>,
}

pub struct Curvatures {
    /// κ₁ ≥ κ₂ at each point.
    pub values: Vec<[f32; 2]>,
    /// The direction of κ₁ at each point, and of κ₂.
    pub directions: [Vec<Point>; 2],
}

impl<'a> Surflets<'a> {
    pub fn new(points: &'a [Point], options: SurfletOptions) -> Self {
        Self {
            points,
            padded_points: PaddedPoints::new(points),
            options,
            normals: OnceCell::new(),
            curvatures: OnceCell::new(),
        }
    }

    /// Creates a histogram from `min` to `max`, or over its values if `use_patch_ranges` is set.
    pub fn create_histogram(&self, bin_count: usize, min: f32, max: f32) -> Histogram {
        let range = if self.options.use_patch_ranges {
            BinRange::Trimmed(0.0)
        } else {
            BinRange::Fixed(min, max)
        };
        Histogram::new(bin_count, range)
    }

    /// Estimated from an osculating jet of degree two over each point's tangent plane.
    pub fn curvatures(&self) -> &Curvatures {
        self.curvatures.get_or_init(|| {
            let mut search = NeighborSearch::new(self.points, self.options.neighbor_count);
            let fit_jet = |(&point, &normal): (&Point, &Point)| {
                let axes = build_basis_from_z(to_f64(normal));
                let radius_squared = search.find_radius_squared(Vec3x4::splat(point));
                let radius = f64::from(radius_squared.sqrt()).max(1e-30);
                let neighbors = (self.points.iter().zip(search.distances_squared()))
                    .filter(|(_, distance_squared)| **distance_squared <= radius_squared);
                let local_points: Vec<_> = neighbors
                    .map(|(&neighbor, _)| {
                        to_f32(axes.tr_mul(&(to_f64(neighbor) - to_f64(point))) / radius)
                    })
                    .collect();
                let (values, directions) =
                    Jet::<6>::fit(&local_points).compute_principal_curvatures();
                (values.map(|value| (value / radius) as f32), axes * directions)
            };
            let (values, frames): (Vec<_>, Vec<Mat3>) =
                self.points.iter().zip(self.normals()).map(fit_jet).unzip();
            // Principal directions have no sign, so each is oriented along the patch's dominant one.
            let orient_directions = |column: usize| {
                let directions = frames.iter().map(|frame| Vec3::from(frame.column(column)));
                let dominant = Vec3::from(
                    compute_sorted_eigenpairs(compute_scatter_matrix(directions.clone()))
                        .1
                        .column(0),
                );
                directions
                    .map(|direction| {
                        to_f32(
                            direction
                                * direction.dot(&dominant).signum()
                                * dominant[dominant.iamax()].signum(),
                        )
                    })
                    .collect()
            };
            Curvatures { values, directions: [orient_directions(0), orient_directions(1)] }
        })
    }

    /// PCA normals have no sign. These are oriented consistently, towards the patch's convex side.
    pub fn normals(&self) -> &[Point] {
        self.normals.get_or_init(|| {
            let moments = Moments::from_points(self.points.iter().copied());
            let mut search = NeighborSearch::new(self.points, self.options.neighbor_count);
            let orient_normal = |normal: Vec3| normal * normal.dot(&moments.get_normal()).signum();
            let normals: Vec<_> = self
                .points
                .iter()
                .map(|&point| orient_normal(search.estimate_normal(point)))
                .collect();
            let convexity: f64 = (self.points.iter().zip(&normals))
                .map(|(&point, normal)| (to_f64(point) - moments.mean).dot(normal))
                .sum();
            normals.into_iter().map(|normal| to_f32(normal * convexity.signum())).collect()
        })
    }
}
