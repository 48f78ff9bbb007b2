//! Points with unoriented normals, and initial estimates of the primitives through them.

use bytemuck::{Pod, Zeroable};
use wide::f32x4;

use super::algebraic::{fit_sphere, fit_with_axis, fit_with_direction};
use super::{OrientedSample, PointSample, Surface};
use crate::geometry::{
    LanePadding, Line, Mat3, Point, PrimitiveType, Vec3, compute_eigenvalues, compute_eigenvector,
    compute_scatter_matrix, compute_smallest_eigenpair, pack_points, to_f64,
};

/// A point on a surface with a unit normal of arbitrary sign.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Surfel {
    pub position: Point,
    pub normal: Point,
    /// A hash of the position. The surfels with the lowest hashes are a uniform random sample.
    pub hash: u32,
}

/// Surfels packed for fitting. Initial estimates use a prefix, so any prefix must be representative.
pub struct SurfelSample<'a> {
    surfels: &'a [Surfel],
    pub points: PointSample,
    /// The positions of the prefix.
    positions: Vec<Vec3>,
    centroid: Vec3,
}

/// Closed-form estimates gain little from more surfels, since least squares refines them.
const MIN_PREFIX_LENGTH: usize = 32;
/// Above this ratio of its two largest variances, a region's long axis is a candidate cylinder axis.
const MIN_ELONGATION: f64 = 6.0;

impl<'a> SurfelSample<'a> {
    /// Panics if `surfels` is empty.
    pub fn new(surfels: &'a [Surfel]) -> Self {
        assert!(!surfels.is_empty(), "surfels is empty");
        let prefix = surfels.iter().take(MIN_PREFIX_LENGTH.max(surfels.len() / 4));
        let positions: Vec<Vec3> = prefix.map(|surfel| to_f64(surfel.position)).collect();
        Self {
            surfels,
            points: PointSample::from_items(surfels, |surfel| surfel.position),
            centroid: positions.iter().sum::<Vec3>() / positions.len() as f64,
            positions,
        }
    }

    /// The mean squared sine of the angle between the surfels' normals and those of `surface`.
    pub fn compute_normal_error(&self, surface: &Surface) -> f64 {
        let (evaluator, mut sum) = (surface.to_evaluator(), f32x4::ZERO);
        let normal_packs =
            pack_points(self.surfels, |surfel| surfel.normal, LanePadding::RepeatLast);
        for (&(positions, weights), (normals, _)) in
            self.points.get_packs().iter().zip(normal_packs)
        {
            sum += evaluator.evaluate_lanes(positions).1.cross(normals).norm_squared() * weights;
        }
        f64::from(sum.reduce_add()) / self.surfels.len() as f64
    }

    /// The mean squared sine of the angle between the normals of two surfaces at the surfels.
    pub fn compute_normal_difference(&self, first: &Surface, second: &Surface) -> f64 {
        let (evaluators, mut sum) = ([first.to_evaluator(), second.to_evaluator()], f32x4::ZERO);
        for &(positions, weights) in self.points.get_packs() {
            let [a, b] =
                evaluators.each_ref().map(|evaluator| evaluator.evaluate_lanes(positions).1);
            sum += a.cross(b).norm_squared() * weights;
        }
        (f64::from(sum.reduce_add()) / self.surfels.len() as f64).min(1.0)
    }

    /// Initial estimates of a surface of `kind`. There are several where the axis is ambiguous.
    pub fn estimate_surfaces(&self, kind: PrimitiveType) -> Vec<Surface> {
        match kind {
            PrimitiveType::Plane => {
                let normal = compute_smallest_eigenpair(&self.compute_position_scatter()).1;
                vec![Surface::new_plane(self.centroid, normal)]
            }
            PrimitiveType::Sphere => fit_sphere(&self.positions).into_iter().collect(),
            PrimitiveType::Cylinder => (self.estimate_directions())
                .filter_map(|direction| fit_with_direction(direction, &self.positions))
                .collect(),
            PrimitiveType::Cone | PrimitiveType::Torus => (self.estimate_axes().into_iter())
                .filter_map(|axis| fit_with_axis(kind, axis, &self.positions))
                .collect(),
            PrimitiveType::Ellipsoid => {
                let prefix = self.surfels.iter().take(2 * self.positions.len());
                let pairs = prefix.map(|surfel| (surfel.position, to_f64(surfel.normal)));
                OrientedSample::new(pairs).estimate_quadric().into_iter().collect()
            }
        }
    }

    /// The cylinder parallel to `axis`, or the cone or torus about it. `None` for other kinds.
    pub fn estimate_surface_with_axis(&self, kind: PrimitiveType, axis: Line) -> Option<Surface> {
        match kind {
            PrimitiveType::Cylinder => fit_with_direction(axis.direction, &self.positions),
            PrimitiveType::Cone | PrimitiveType::Torus => {
                fit_with_axis(kind, axis, &self.positions)
            }
            _ => None,
        }
    }

    fn compute_position_scatter(&self) -> Mat3 {
        compute_scatter_matrix(self.positions.iter().map(|position| position - self.centroid))
    }

    fn iterate_normals(&self) -> impl Iterator<Item = Vec3> {
        self.surfels[..self.positions.len()].iter().map(|surfel| to_f64(surfel.normal))
    }

    /// A cylinder's axis is perpendicular to its normals. On a thin rod those are unreliable.
    fn estimate_directions(&self) -> impl Iterator<Item = Vec3> {
        let position_scatter = self.compute_position_scatter();
        let [_, middle, largest] = compute_eigenvalues(&position_scatter);
        let long_axis = (largest > MIN_ELONGATION * middle)
            .then(|| compute_eigenvector(&position_scatter, largest));
        long_axis
            .into_iter()
            .chain([compute_smallest_eigenpair(&compute_scatter_matrix(self.iterate_normals())).1])
    }

    /// The two lines that best intersect all normal lines (Pottmann and Randrup's linear complex),
    /// and, for a narrow ring, the axis of the circle through the positions.
    fn estimate_axes(&self) -> Vec<Line> {
        let (mut moments, mut mixed, mut normals) = (Mat3::zeros(), Mat3::zeros(), Mat3::zeros());
        for (position, normal) in self.positions.iter().zip(self.iterate_normals()) {
            let moment = (position - self.centroid).cross(&normal);
            moments += moment * moment.transpose();
            mixed += normal * moment.transpose();
            normals += normal * normal.transpose();
        }
        let ring_normal = compute_smallest_eigenpair(&self.compute_position_scatter()).1;
        let ring = fit_with_direction(ring_normal, &self.positions);
        let mut axes: Vec<Line> =
            ring.and_then(|ring| ring.get_revolution_axis()).into_iter().collect();
        if let Some(inverse) = (normals + Mat3::identity() * 1e-9 * normals.trace()).try_inverse() {
            let reduced = moments - mixed.transpose() * inverse * mixed;
            axes.extend(compute_eigenvalues(&reduced)[..2].iter().map(|&eigenvalue| {
                let direction = compute_eigenvector(&reduced, eigenvalue);
                let point = self.centroid + direction.cross(&(-inverse * mixed * direction));
                Line { point, direction }
            }));
        }
        axes
    }
}
