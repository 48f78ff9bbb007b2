//! Groups a mesh's adjacent coplanar triangles into facets.

use std::ops::Range;

use crate::geometry::{
    Mat3, Point, Vec3, compute_area_normal, compute_distance_squared, compute_triangle_centroid,
    to_f32, to_f64,
};
use crate::preprocess::WeldedMesh;
use crate::segment::UNLABELED;

/// A mesh's facets, by roughly descending size of their largest triangle.
pub(super) struct Facets<'a> {
    pub mesh: &'a WeldedMesh,
    pub items: Vec<Facet>,
    /// The facet of each triangle.
    pub triangle_facets: Vec<u32>,
    /// The triangles, grouped by facet.
    triangles: Vec<u32>,
}

#[derive(Clone, Copy)]
pub(super) struct Facet {
    pub normal: Point,
    pub area: f32,
    /// Its range in [`Facets::triangles`].
    start: u32,
    end: u32,
}

impl Facet {
    fn new(area_normal: Vec3, Range { start, end }: Range<u32>) -> Self {
        let normal = to_f32(area_normal.try_normalize(0.0).unwrap_or_default());
        Self { normal, area: area_normal.norm() as f32, start, end }
    }
}

/// An edge of a triangle that borders on another facet.
#[derive(Clone, Copy)]
pub(super) struct FacetEdge {
    pub triangle: u32,
    pub other_triangle: u32,
    pub other_facet: u32,
    /// The corner of `triangle` at which it starts.
    corner: usize,
    /// The cosine of the angle between the two facets' normals.
    pub cosine: f32,
}

impl<'a> Facets<'a> {
    /// Every vertex of a facet is within about `tolerance` of its plane.
    pub fn new(mesh: &'a WeldedMesh, tolerance: f32) -> Self {
        let triangle_count = mesh.triangles.len();
        // Sorting only by the power of four keeps neighbors close in memory.
        let compute_size_class = |index| {
            let area = compute_area_normal(mesh.get_corners(index)).norm() as f32;
            !((area.to_bits() >> 24) as u8)
        };
        let mut seeds: Vec<(u8, u32)> =
            (0..triangle_count as u32).map(|index| (compute_size_class(index), index)).collect();
        radsort::sort_by_key(&mut seeds, |seed| seed.0);
        let mut facets = Self {
            mesh,
            items: Vec::new(),
            triangle_facets: vec![UNLABELED; triangle_count],
            triangles: Vec::with_capacity(triangle_count),
        };
        let mut vertex_facets = vec![UNLABELED; mesh.vertices.len()];
        for (_, seed) in seeds {
            if facets.triangle_facets[seed as usize] == UNLABELED {
                facets.grow_facet(seed, &mut vertex_facets, tolerance.into());
            }
        }
        facets
    }

    /// `vertex_facets` has the last facet whose plane was fitted to each vertex.
    fn grow_facet(&mut self, seed: u32, vertex_facets: &mut [u32], tolerance: f64) {
        let (mesh, facet, start) = (self.mesh, self.items.len() as u32, self.triangles.len());
        let mut cursor = start;
        let mut plane = PlaneFit::from_triangle(mesh.get_corners(seed));
        let mut area_normal = compute_area_normal(mesh.get_corners(seed));
        mesh.triangles[seed as usize].iter().for_each(|&v| vertex_facets[v as usize] = facet);
        self.triangle_facets[seed as usize] = facet;
        self.triangles.push(seed);
        while let Some(&triangle) = self.triangles.get(cursor) {
            cursor += 1;
            for other in mesh.neighbors[triangle as usize] {
                if self.triangle_facets.get(other as usize) != Some(&UNLABELED) {
                    continue;
                }
                let corners = mesh.get_corners(other);
                let other_normal = compute_area_normal(corners);
                // A triangle of no width has no reliable normal, and cannot fold back.
                let max_noise_area = tolerance * (corners[1] - corners[0]).norm();
                let is_coplanar = other_normal.dot(&area_normal)
                    > -max_noise_area * area_normal.norm()
                    && mesh.triangles[other as usize].iter().zip(corners).all(
                        |(&vertex, corner)| {
                            let is_added = vertex_facets[vertex as usize] == facet
                                || plane.try_add_point(corner, tolerance);
                            if is_added {
                                vertex_facets[vertex as usize] = facet;
                            }
                            is_added
                        },
                    );
                if is_coplanar {
                    area_normal += other_normal;
                    self.triangle_facets[other as usize] = facet;
                    self.triangles.push(other);
                }
            }
        }
        self.items.push(Facet::new(area_normal, start as u32..self.triangles.len() as u32));
    }

    /// Makes each triangle of `facet` a facet of its own. The first keeps the index.
    pub fn split_facet(&mut self, facet: u32) {
        let Facet { start, end, .. } = self.items[facet as usize];
        for index in start..end {
            let triangle = self.triangles[index as usize];
            let part =
                Facet::new(compute_area_normal(self.mesh.get_corners(triangle)), index..index + 1);
            if index == start {
                self.items[facet as usize] = part;
            } else {
                self.triangle_facets[triangle as usize] = self.items.len() as u32;
                self.items.push(part);
            }
        }
    }

    #[inline]
    pub fn get_triangles(&self, facet: u32) -> &[u32] {
        let Facet { start, end, .. } = self.items[facet as usize];
        &self.triangles[start as usize..end as usize]
    }

    #[inline]
    pub fn get_normal(&self, facet: u32) -> Vec3 {
        to_f64(self.items[facet as usize].normal)
    }

    pub fn compute_centroid(&self, facet: u32) -> Vec3 {
        let (mut sum, mut total_area) = (Vec3::zeros(), 0.0);
        for &triangle in self.get_triangles(facet) {
            let corners = self.mesh.get_corners(triangle);
            let area = compute_area_normal(corners).norm().max(f64::MIN_POSITIVE.sqrt());
            sum += compute_triangle_centroid(corners) * area;
            total_area += area;
        }
        sum / total_area
    }

    pub fn compute_edge_length(&self, edge: &FacetEdge) -> f32 {
        let corners = self.mesh.triangles[edge.triangle as usize];
        let get_end =
            |offset: usize| self.mesh.vertices[corners[(edge.corner + offset) % 3] as usize];
        compute_distance_squared(get_end(0), get_end(1)).sqrt()
    }

    /// The edges that `facet` shares with other facets.
    #[inline]
    pub fn iterate_edges(&self, facet: u32) -> impl Iterator<Item = FacetEdge> {
        let (triangles, [x, y, z]) = (self.get_triangles(facet), self.items[facet as usize].normal);
        (0..3 * triangles.len()).filter_map(move |index| {
            let (triangle, corner) = (triangles[index / 3], index % 3);
            let other_triangle = self.mesh.neighbors[triangle as usize][corner];
            // A missing neighbor is out of range.
            let other_facet = *self
                .triangle_facets
                .get(other_triangle as usize)
                .filter(|&&other| other != facet)?;
            let normal = self.items[other_facet as usize].normal;
            let cosine = x * normal[0] + y * normal[1] + z * normal[2];
            Some(FacetEdge { triangle, corner, other_triangle, other_facet, cosine })
        })
    }
}

/// A least-squares plane to which points are added one at a time.
struct PlaneFit {
    count: f64,
    mean: Vec3,
    scatter: Mat3,
    normal: Vec3,
}

impl PlaneFit {
    /// In tolerances. No leverage excuses a larger distance from the plane.
    const MAX_DISTANCE: f64 = 100.0;

    fn from_triangle(corners: [Vec3; 3]) -> Self {
        let mean = compute_triangle_centroid(corners);
        let scatter = corners.iter().map(|c| (c - mean) * (c - mean).transpose()).sum();
        let normal = compute_area_normal(corners).try_normalize(0.0).unwrap_or_default();
        Self { count: 3.0, mean, scatter, normal }
    }

    /// Adds `point` if it is near the plane, by recursive least squares. The limit widens with its
    /// leverage, which allows for the tilt that a narrow triangle leaves undetermined.
    fn try_add_point(&mut self, point: Vec3, tolerance: f64) -> bool {
        let offset = point - self.mean;
        let distance = offset.dot(&self.normal);
        if distance.abs() > Self::MAX_DISTANCE * tolerance {
            return false;
        }
        // The normal's term makes the scatter matrix invertible, and leaves its in-plane part as it is.
        let regularized =
            self.scatter + self.normal * self.normal.transpose() * self.scatter.trace();
        let Some(inverse) = regularized.try_inverse() else { return false };
        let gain = inverse * (offset - self.normal * distance);
        let variance_factor = 1.0 + self.count.recip() + offset.dot(&gain).max(0.0);
        if distance.powi(2) > (tolerance / 2.0).powi(2) * variance_factor {
            return false;
        }
        self.normal = (self.normal - gain * distance / variance_factor).normalize();
        self.scatter += offset * offset.transpose() * self.count / (self.count + 1.0);
        self.count += 1.0;
        self.mean += offset / self.count;
        true
    }
}
