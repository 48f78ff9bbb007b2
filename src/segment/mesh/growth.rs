//! Fits a surface to some facets' vertices, and grows it over all the connected facets that lie on it.

use std::collections::VecDeque;

use super::facets::Facets;
use super::membership::MembershipTest;
use super::support::{Support, assess_support};
use crate::fit::{FitResult, PointSample, Surface, Surfel, SurfelSample};
use crate::geometry::{Point, PrimitiveType, sample_evenly, to_f32};
use crate::segment::MeshOptions;
use crate::segment::surface_search::{Effort, Hints, fit_kind, is_plausible};
use crate::util::SortByNumber;
use crate::util::VisitedSet;
use crate::util::random::hash_key;

/// The vertices to which a growing surface is fitted. The final fit takes all of them.
const MAX_SAMPLE_SIZE: usize = 256;
/// Each refit extends the range in which a surface is accurate by an order of magnitude.
const MAX_ROUND_COUNT: usize = 10;
const MAX_STEP_COUNT: usize = 12;
/// While a surface grows, its extrapolation may be off by this many tolerances.
const GROWTH_TOLERANCE_FACTOR: f32 = 4.0;
/// In breadth-first order, this many facets include an interior vertex if the region has one.
const MAX_INTERIOR_SEARCH_SIZE: usize = 4096;
/// Uniform rounding has an rms of 0.58 of its largest error, and arithmetic adds to that.
const MAX_RMS_PER_ERROR: f32 = 0.8;
/// A flat also spans this multiple of the largest angle of any other facet on the surface.
const MIN_GLOBAL_FLAT_RATIO: f32 = 1.4;

/// Connected facets on one surface.
#[derive(Clone)]
pub(super) struct MeshRegion {
    pub fit: FitResult,
    pub facets: Vec<u32>,
    pub support: Support,
    /// The number of sampled vertices beyond the surface's parameters.
    pub redundancy: usize,
    /// Whether the rounding of the vertices explains its residual, or that of the region it grew from.
    pub fits_to_rounding: bool,
    /// The tolerance with which it grew.
    pub tolerance: f32,
}

/// The state of a breadth-first search over the facets of one surface.
#[derive(Default)]
struct Flood {
    /// 1 if the facets' normals are along the surface's, and -1 if they are opposite.
    sign: f64,
    members: Vec<u32>,
    /// The angle that each member spans.
    spans: Vec<f32>,
    /// The adjacent facets that are not members.
    frontier: Vec<u32>,
}

pub(super) struct RegionGrower<'a> {
    pub facets: &'a Facets<'a>,
    pub options: &'a MeshOptions,
    /// The largest distance of a vertex from its surface.
    pub tolerance: f32,
    /// Whether a region must end where a wider tolerance would end it too.
    pub requires_contrast: bool,
    /// For each facet, whether a region may take it although it is irregular. Empty if none may.
    pub is_available: Vec<bool>,
    visited_facets: VisitedSet,
    visited_vertices: VisitedSet,
}

impl<'a> RegionGrower<'a> {
    pub fn new(facets: &'a Facets<'a>, options: &'a MeshOptions, tolerance: f32) -> Self {
        Self {
            facets,
            options,
            tolerance,
            requires_contrast: false,
            is_available: Vec::new(),
            visited_facets: VisitedSet::new(facets.items.len()),
            visited_vertices: VisitedSet::new(facets.mesh.vertices.len()),
        }
    }

    /// A sample of the distinct vertices of `members`, each with the normal of one of its facets.
    pub fn sample_vertices(&mut self, members: &[u32]) -> Vec<Surfel> {
        let (mesh, mut surfels) = (self.facets.mesh, Vec::new());
        self.visited_vertices.clear();
        for facet in sample_evenly(members, MAX_SAMPLE_SIZE) {
            let normal = self.facets.items[facet as usize].normal;
            for triangle in sample_evenly(self.facets.get_triangles(facet), MAX_SAMPLE_SIZE) {
                let corners = mesh.triangles[triangle as usize].into_iter();
                surfels.extend(corners.filter(|&v| self.visited_vertices.insert(v)).map(
                    |vertex| {
                        let hash = hash_key(vertex.into()) as u32;
                        Surfel { position: mesh.vertices[vertex as usize], normal, hash }
                    },
                ));
            }
        }
        surfels.sort_by_number(|surfel| surfel.hash);
        surfels.truncate(MAX_SAMPLE_SIZE);
        surfels
    }

    /// The best-supported region that grows from the simplest of `kinds` that fit `patch`, if it has
    /// `min_support`.
    pub fn grow_from_patch(
        &mut self,
        patch: &[u32],
        kinds: &[PrimitiveType],
        mut hints: Hints,
        min_support: Support,
    ) -> Option<MeshRegion> {
        let surfels = self.sample_vertices(patch);
        let sample = SurfelSample::new(&surfels);
        // A facet's normal is that of the surface near its centroid, and not at its vertices.
        let facet_surfels: Vec<Surfel> = sample_evenly(patch, 32)
            .map(|facet| Surfel {
                position: to_f32(self.facets.compute_centroid(facet)),
                normal: self.facets.items[facet as usize].normal,
                hash: 0,
            })
            .collect();
        let cones = SurfelSample::new(&facet_surfels).estimate_surfaces(PrimitiveType::Cone);
        hints.axes.extend(cones.iter().filter_map(Surface::get_revolution_axis));
        let max_mse = f64::from(self.tolerance).powi(2);
        for &kind in kinds.iter().filter(|kind| kind.get_degrees_of_freedom() < surfels.len()) {
            let Some(fit) = fit_kind(&sample, kind, &hints, max_mse, Effort::Exhaustive) else {
                continue;
            };
            hints.surfaces.push(fit.surface);
            let region = (fit.mse < max_mse / 4.0).then(|| self.grow_region(patch, fit.surface));
            if let Some(region) = region.flatten().filter(|region| region.support >= min_support) {
                return Some(self.simplify_region(region));
            }
        }
        None
    }

    /// The region around the first facet of `patch` that lies on `surface`, which it refits.
    pub fn grow_region(&mut self, patch: &[u32], mut surface: Surface) -> Option<MeshRegion> {
        let (facets, options, tolerance) = (self.facets, self.options, self.tolerance);
        let create_test =
            |surface: &Surface, tolerance| MembershipTest::new(facets, surface, tolerance, options);
        let (mut flood, mut growth_size) = (Flood::default(), 0);
        for _ in 0..MAX_ROUND_COUNT {
            let test = create_test(&surface, GROWTH_TOLERANCE_FACTOR * tolerance);
            if growth_size == 0 {
                flood = self.start_flood(patch, &test, &[])?;
            }
            self.extend_flood(&mut flood, &test);
            if flood.members.len() == std::mem::replace(&mut growth_size, flood.members.len()) {
                break;
            }
            surface = self.refit_surface(&flood.members, surface)?.0.surface;
        }
        let test = create_test(&surface, tolerance);
        flood = self.start_flood(patch, &test, &[])?;
        self.extend_flood(&mut flood, &test);
        if self.requires_contrast && flood.members.len() < growth_size {
            return None;
        }
        let flats = self.find_flats(&flood.members, &flood.spans);
        if !flats.is_empty() {
            flood = self.start_flood(patch, &test, &flats)?;
            self.extend_flood(&mut flood, &test);
        }
        let members = flood.members;
        let (fit, vertices) = self.refit_surface(&members, surface)?;
        let has_interior_vertex =
            || self.has_interior_vertex(&members[..members.len().min(MAX_INTERIOR_SEARCH_SIZE)]);
        let shape = fit.surface.to_shape()?;
        let support = assess_support(&shape, &vertices, has_interior_vertex, tolerance, options);
        let redundancy = vertices.len().saturating_sub(fit.surface.kind.get_degrees_of_freedom());
        let fits_to_rounding =
            (fit.mse.sqrt() as f32) < MAX_RMS_PER_ERROR * facets.mesh.precision.max_error;
        Some(MeshRegion { fit, facets: members, support, redundancy, fits_to_rounding, tolerance })
    }

    /// The fit to a sample of the vertices of `members`, and that sample.
    fn refit_surface(
        &mut self,
        members: &[u32],
        surface: Surface,
    ) -> Option<(FitResult, Vec<Point>)> {
        let vertices: Vec<Point> =
            self.sample_vertices(members).iter().map(|surfel| surfel.position).collect();
        let fit = (!vertices.is_empty()).then(|| {
            PointSample::from_items(&vertices, |point| point).fit(surface, MAX_STEP_COUNT)
        });
        Some((fit.filter(is_plausible)?, vertices))
    }

    /// Replaces a cone or torus by a simpler surface that fits it too, which the patch did not reveal.
    pub fn simplify_region(&mut self, region: MeshRegion) -> MeshRegion {
        let simpler_kinds: &[PrimitiveType] = match region.fit.surface.kind {
            PrimitiveType::Cone => &[PrimitiveType::Cylinder],
            PrimitiveType::Torus | PrimitiveType::Ellipsoid => {
                &[PrimitiveType::Cylinder, PrimitiveType::Cone, PrimitiveType::Sphere]
            }
            _ => return region,
        };
        let mut hints = Hints::default();
        hints.add_neighbor_axes(&[region.fit.surface]);
        (self.grow_from_patch(&region.facets, simpler_kinds, hints, region.support))
            .filter(|simpler| simpler.facets.len() >= region.facets.len())
            .unwrap_or(region)
    }

    /// A flood from the first facet of `patch` that passes `test`. It never enters `excluded`.
    fn start_flood(
        &mut self,
        patch: &[u32],
        test: &MembershipTest,
        excluded: &[u32],
    ) -> Option<Flood> {
        let try_seed = |&facet: &u32| {
            let sign =
                [1.0, -1.0].into_iter().find(|&sign| test.measure_span(facet, sign).is_some())?;
            Some((facet, sign))
        };
        let (seed, sign) =
            patch.iter().filter(|facet| !excluded.contains(facet)).find_map(try_seed)?;
        self.visited_facets.clear();
        excluded.iter().chain([&seed]).for_each(|&facet| _ = self.visited_facets.insert(facet));
        Some(Flood { sign, frontier: vec![seed], ..Flood::default() })
    }

    /// Adds the facets of the frontier that now pass `test`, and all that connect to them and pass it.
    fn extend_flood(&mut self, flood: &mut Flood, test: &MembershipTest) {
        let mut queue = VecDeque::from(std::mem::take(&mut flood.frontier));
        while let Some(facet) = queue.pop_front() {
            let is_irregular_member = || {
                self.is_available.get(facet as usize) == Some(&true)
                    && test.contains_triangle(facet)
            };
            let span = test
                .measure_span(facet, flood.sign)
                .or_else(|| is_irregular_member().then_some(0.0));
            let Some(span) = span else {
                flood.frontier.push(facet);
                continue;
            };
            flood.members.push(facet);
            flood.spans.push(span);
            let neighbors = self.facets.iterate_edges(facet).map(|edge| edge.other_facet);
            queue.extend(neighbors.filter(|&other| self.visited_facets.insert(other)));
        }
    }

    /// The facets that are far coarser than the others. A flat on a shaft has its vertices on the shaft.
    fn find_flats(&self, members: &[u32], spans: &[f32]) -> Vec<u32> {
        /// A shaft has few flats, and a spline has narrow lands that are no tessellation of it.
        const MAX_FLAT_COUNT: usize = 16;
        let mut order: Vec<usize> = (0..members.len()).collect();
        let count = order.len().min(MAX_FLAT_COUNT + 1);
        if count < order.len() {
            order.select_nth_unstable_by(count, |&a, &b| spans[b].total_cmp(&spans[a]));
        }
        order[..count].sort_by_number(|&index| -spans[index]);
        let has_gap =
            |&rank: &usize| spans[order[rank - 1]] > MIN_GLOBAL_FLAT_RATIO * spans[order[rank]];
        let coarse = &order[..(1..count).rfind(has_gap).unwrap_or(0)];
        let is_flat = |&index: &usize| {
            let neighbors: Vec<u32> =
                self.facets.iterate_edges(members[index]).map(|edge| edge.other_facet).collect();
            self.facets.get_triangles(members[index]).len() > 1
                && (members.iter().zip(spans))
                    .filter(|(facet, _)| neighbors.contains(facet))
                    .all(|(_, span)| spans[index] > self.options.min_flat_ratio * span)
        };
        coarse.iter().copied().filter(is_flat).map(|index| members[index]).collect()
    }

    /// Whether some vertex is surrounded by `members`, so that they are more than a strip.
    fn has_interior_vertex(&mut self, members: &[u32]) -> bool {
        let (facets, mesh) = (self.facets, self.facets.mesh);
        self.visited_facets.clear();
        members.iter().for_each(|&facet| _ = self.visited_facets.insert(facet));
        let triangles = members.iter().flat_map(|&facet| facets.get_triangles(facet));
        self.visited_vertices.clear();
        for &triangle in triangles.clone() {
            let corners = mesh.triangles[triangle as usize];
            for (corner, other) in mesh.neighbors[triangle as usize].into_iter().enumerate() {
                let other_facet = facets.triangle_facets.get(other as usize);
                if !other_facet.is_some_and(|&facet| self.visited_facets.contains(facet)) {
                    self.visited_vertices.insert(corners[corner]);
                    self.visited_vertices.insert(corners[(corner + 1) % 3]);
                }
            }
        }
        (triangles.flat_map(|&triangle| mesh.triangles[triangle as usize]))
            .any(|vertex| !self.visited_vertices.contains(vertex))
    }
}
