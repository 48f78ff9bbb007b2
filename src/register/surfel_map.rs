//! A model's surface as surfels (oriented discs), with a fast nearest-surfel lookup.

use serde::{Deserialize, Serialize};
use wide::f32x4;

use super::lattice::Lattice;
use super::packed::PackedPoints;
use crate::geometry::{
    Moments, Point, Pose, Vec3x4, compute_distance_squared, compute_quantile, to_f32,
};
use crate::spatial::{BucketTree, KnnGraph};

/// A position and its unit normal. The normal's sign is arbitrary.
pub type OrientedPoint = [Point; 2];

/// A model's surface as one surfel per point, in normalized coordinates.
#[derive(Clone, Serialize, Deserialize)]
pub struct SurfelMap {
    #[serde(with = "crate::util::bytes")]
    points: Vec<Point>,
    /// Center and radius, then the normal.
    #[serde(with = "crate::util::bytes")]
    surfels: Vec<[[f32; 4]; 2]>,
    lattice: Lattice,
    /// For each lattice node, the index of the nearest surfel or of one almost as near.
    #[serde(with = "crate::util::bytes")]
    nearest_surfels: Vec<u16>,
    /// Refines the lattice's result to the exact nearest surfel. `None` in an approximate map.
    graph: Option<KnnGraph>,
}

/// The nearest surfel and the residual of each of four points.
pub struct Correspondences {
    pub surfel_indices: [usize; 4],
    /// The unit direction of each residual: the normal, except beyond the surfel's rim.
    pub direction: Vec3x4,
    /// Signed, along `direction`.
    pub signed_distance: f32x4,
}

impl SurfelMap {
    /// A model with more points is downsampled.
    pub const MAX_SURFEL_COUNT: usize = 30_000;
    /// Lookups are accurate up to this distance. Larger distances are only known to be large.
    pub const MAX_CORRESPONDENCE_DISTANCE: f32 = 0.32;

    /// Estimates each point's normal from the plane through its `neighbor_count` nearest neighbors.
    pub fn estimate_normals(mut points: Vec<Point>, neighbor_count: usize) -> Vec<OrientedPoint> {
        BucketTree::sort_into_buckets(&mut points, |point| *point);
        let graph = KnnGraph::from_points(&points);
        let attach_normal = |(index, &point): (u32, &Point)| {
            let neighborhood = graph.get_neighbors(index).iter().take(neighbor_count);
            let neighborhood = neighborhood.map(|&other| points[other as usize]).chain([point]);
            [point, to_f32(Moments::from_points(neighborhood).get_normal())]
        };
        (0..).zip(&points).map(attach_normal).collect()
    }

    /// A map whose lookups return the exact nearest surfel.
    pub fn new_exact(oriented_points: Vec<OrientedPoint>) -> Self {
        Self::new(oriented_points, 0.04, true)
    }

    /// A map whose lookups use only the lattice, which is several times faster.
    pub fn new_approximate(oriented_points: Vec<OrientedPoint>) -> Self {
        Self::new(oriented_points, 0.045, false)
    }

    fn new(mut oriented_points: Vec<OrientedPoint>, grid_step: f32, is_exact: bool) -> Self {
        BucketTree::sort_into_buckets(&mut oriented_points, |[point, _]| *point);
        let points: Vec<_> = oriented_points.iter().map(|[point, _]| *point).collect();
        let graph = KnnGraph::from_points(&points);
        let mut spacings: Vec<_> =
            (0..points.len() as u32).map(|i| graph.estimate_spacing(i)).collect();
        // The cap keeps an isolated outlier from covering a large area.
        let max_radius = 2.5 * compute_quantile(&mut spacings, 0.5);
        let make_surfel = |(index, &[[x, y, z], [u, v, w]]): (u32, &OrientedPoint)| {
            [[x, y, z, graph.estimate_spacing(index).min(max_radius)], [u, v, w, 0.0]]
        };
        let surfels = (0..).zip(&oriented_points).map(make_surfel).collect();
        let lattice = Lattice::enclosing(&points, Self::MAX_CORRESPONDENCE_DISTANCE, grid_step);
        let nearest_surfels = compute_nearest_surfels(&points, &lattice);
        Self { points, surfels, lattice, nearest_surfels, graph: is_exact.then_some(graph) }
    }

    /// The surfels' centers by surfel index, which is not the input order.
    pub fn points(&self) -> &[Point] {
        &self.points
    }

    /// One surfel's center and normal.
    pub fn oriented_point(&self, surfel_index: usize) -> OrientedPoint {
        self.surfels[surfel_index].map(|[x, y, z, _]| [x, y, z])
    }

    /// Every surfel's center and normal, by surfel index.
    pub fn oriented_points(&self) -> impl Iterator<Item = OrientedPoint> {
        (0..self.points.len()).map(|surfel_index| self.oriented_point(surfel_index))
    }

    /// The local point spacing, capped so that an outlier's surfel stays small.
    pub fn radius(&self, surfel_index: usize) -> f32 {
        self.surfels[surfel_index][0][3]
    }

    /// The center of the surfel nearest to `point`, or of one almost as near, at any distance.
    #[inline]
    pub(super) fn find_nearest_point(&self, point: Point) -> Point {
        let initial_index =
            self.nearest_surfels[self.lattice.find_nearest_nodes(Vec3x4::splat(point))[0]].into();
        let search_graph =
            |graph: &KnnGraph| graph.find_nearest_greedily(&self.points, initial_index, point);
        self.points[self.graph.as_ref().map_or(initial_index, search_graph) as usize]
    }

    /// Finds the surfel nearest to each of `points`. Beyond `max_distance` it may be only
    /// approximately the nearest.
    #[inline(always)]
    pub fn find_correspondences(&self, points: Vec3x4, max_distance: f32) -> Correspondences {
        // Plain loops: `array::map` is not inlined here, which doubles the time.
        let mut surfel_indices = self.lattice.find_nearest_nodes(points);
        for surfel_index in &mut surfel_indices {
            *surfel_index = self.nearest_surfels[*surfel_index].into();
        }
        if let Some(graph) = &self.graph {
            for (lane, surfel_index) in surfel_indices.iter_mut().enumerate() {
                let point = points.get_lane(lane);
                if compute_distance_squared(point, self.points[*surfel_index])
                    < (max_distance + 0.08).powi(2)
                {
                    *surfel_index =
                        graph.find_nearest_greedily(&self.points, *surfel_index as u32, point)
                            as usize;
                }
            }
        }
        let (mut centers, mut normals) = ([f32x4::ZERO; 4], [f32x4::ZERO; 4]);
        for lane in 0..4 {
            let [center, normal] = self.surfels[surfel_indices[lane]];
            (centers[lane], normals[lane]) = (center.into(), normal.into());
        }
        let ([x, y, z, radius], [u, v, w, _]) =
            (f32x4::transpose(centers), f32x4::transpose(normals));
        let (center, normal) = (Vec3x4 { x, y, z }, Vec3x4 { x: u, y: v, z: w });
        let offset = points - center;
        let height = offset.dot(normal);
        let tangential = offset - normal * height;
        let tangential_distance = tangential.norm_squared().sqrt().fast_max(radius) + 1e-12;
        let rim_distance = tangential_distance - radius;
        // The epsilon makes the normal the direction for a point that lies exactly on its surfel.
        let normal_distance = height.abs() + 1e-7;
        let distance = (normal_distance * normal_distance + rim_distance * rim_distance).sqrt();
        let inverse_distance = f32x4::ONE / distance;
        let sign = f32x4::ONE.copysign(height);
        let direction = normal * (normal_distance * inverse_distance)
            + tangential * (sign * rim_distance * inverse_distance / tangential_distance);
        Correspondences { surfel_indices, direction, signed_distance: distance * sign }
    }

    /// The signed distance from the surface of each of `points` after `pose`.
    pub fn compute_distances(
        &self,
        points: &PackedPoints,
        pose: &Pose,
        max_distance: f32,
    ) -> Vec<f32> {
        let distances = points.iterate_transformed(pose).flat_map(|packet| {
            self.find_correspondences(packet, max_distance).signed_distance.to_array()
        });
        distances.take(points.get_point_count()).collect()
    }
}

/// The index of the nearest of `points` for each node of `lattice`, propagated by sweeps along the
/// axes (Danielsson's distance transform).
fn compute_nearest_surfels(points: &[Point], lattice: &Lattice) -> Vec<u16> {
    let nodes: Vec<_> = lattice.node_positions().collect();
    let mut nearest = vec![(f32::INFINITY, 0_u16); nodes.len()];
    let update_nearest = |nearest: &mut [(f32, u16)], node_index: usize, index: u16| {
        let squared_distance =
            compute_distance_squared(nodes[node_index], points[usize::from(index)]);
        if squared_distance < nearest[node_index].0 {
            nearest[node_index] = (squared_distance, index);
        }
    };
    for (index, &point) in (0..=u16::MAX).zip(points) {
        update_nearest(&mut nearest, lattice.find_nearest_nodes(Vec3x4::splat(point))[0], index);
    }
    let [x_count, y_count, _] = lattice.dimensions;
    for stride in [1, x_count, x_count * y_count, 1, x_count] {
        for node_index in stride..nodes.len() {
            let index = nearest[node_index - stride].1;
            update_nearest(&mut nearest, node_index, index);
        }
        for node_index in (stride..nodes.len()).rev() {
            let index = nearest[node_index].1;
            update_nearest(&mut nearest, node_index - stride, index);
        }
    }
    nearest.into_iter().map(|(_, index)| index).collect()
}
