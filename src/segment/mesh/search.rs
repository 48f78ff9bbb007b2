//! Chooses the patches from which curved regions grow, and resolves their overlaps.

use std::collections::BTreeSet;

use super::facets::{FacetEdge, Facets};
use super::growth::{MeshRegion, RegionGrower};
use super::membership::MembershipTest;
use super::patches::{PatchSelector, PatchShape};
use super::support::Support;
use crate::fit::{FitResult, Surface};
use crate::geometry::PrimitiveType::{self, Cone, Cylinder, Plane, Sphere, Torus};
use crate::geometry::sample_evenly;
use crate::segment::surface_search::Hints;
use crate::segment::{MeshOptions, UNLABELED};
use crate::util::SortByNumber;
use crate::util::VisitedSet;

/// By ascending generality. A strip between two coaxial circles is a cone before it is a sphere.
const SEED_KINDS: [PrimitiveType; 4] = [Cylinder, Cone, Sphere, Torus];
/// A facet with more triangles is a plane, or a facet of a cylinder that other faces subdivide. It is
/// reached by growth, but starts none.
const MAX_SEED_TRIANGLE_COUNT: usize = 6;
/// The patches that are tried at each seed: an area that shows a torus, and then ever shorter strips.
const PATCHES: [(PatchShape, usize); 5] = [
    (PatchShape::Disc, 16),
    (PatchShape::Strip, 9),
    (PatchShape::Disc, 7),
    (PatchShape::Strip, 4),
    (PatchShape::Disc, 3),
];
/// The patches for arcs of two steps.
const SHORT_PATCHES: [(PatchShape, usize); 3] =
    [(PatchShape::Disc, 12), (PatchShape::Strip, 4), (PatchShape::Strip, 2)];
/// A short arc is sought only among at most this many unclaimed, smoothly joined facets.
const MAX_SHORT_ARC_COMPONENT_SIZE: usize = 64;
/// A success cancels this many failures. A smooth scan gives a success in fewer than one in four seeds.
const FAILURES_PER_SUCCESS: i32 = 3;
/// The search ends when a failure would skip this many facets. Only a noisy scan, whose smooth components
/// are small, gets there with facets left.
const MAX_SKIPPED_COUNT: usize = 500_000;
/// With fewer redundant vertices, a small residual is often chance.
const MIN_PRECISE_REDUNDANCY: usize = 5;
/// A region with fewer facets may be a chance fit among irregular triangles.
const MIN_ESTABLISHED_SIZE: usize = 12;
/// The cosine of the largest angle between two facets of one plane.
const MIN_COPLANAR_COSINE: f32 = 0.999;

pub(super) struct RegionSearch<'a> {
    pub grower: RegionGrower<'a>,
    /// The index in `regions` of each facet's region, or [`UNLABELED`].
    pub labels: Vec<u32>,
    /// A region that was absorbed has no facets.
    pub regions: Vec<MeshRegion>,
    facets: &'a Facets<'a>,
    min_smooth_cosine: f32,
    visited: VisitedSet,
}

impl<'a> RegionSearch<'a> {
    /// Continues from `regions`, which do not overlap.
    pub fn new(
        facets: &'a Facets<'a>,
        regions: Vec<MeshRegion>,
        options: &'a MeshOptions,
        tolerance: f32,
    ) -> Self {
        let mut labels = vec![UNLABELED; facets.items.len()];
        for (label, region) in (0..).zip(&regions) {
            region.facets.iter().for_each(|&facet| labels[facet as usize] = label);
        }
        Self {
            grower: RegionGrower::new(facets, options, tolerance),
            labels,
            regions,
            facets,
            min_smooth_cosine: options.max_facet_angle.cos(),
            visited: VisitedSet::new(facets.items.len()),
        }
    }

    fn is_seed(&self, facet: u32) -> bool {
        self.labels[facet as usize] == UNLABELED
            && self.facets.get_triangles(facet).len() <= MAX_SEED_TRIANGLE_COUNT
    }

    /// Grows fully supported regions from the unclaimed facets, largest first.
    ///
    /// After each further failure, `skip_factor` times more facets around the seed are skipped. A free-form
    /// surface or a scan then costs a number of fits that is logarithmic in its size.
    pub fn grow_from_seeds(&mut self, skip_factor: f64) {
        let (mut is_skipped, mut failure_count) = (vec![false; self.labels.len()], 0);
        for seed in 0..self.labels.len() as u32 {
            if is_skipped[seed as usize] || !self.is_seed(seed) {
                continue;
            }
            let neighborhood = self.collect_component(seed, MAX_SHORT_ARC_COMPONENT_SIZE);
            if neighborhood.len() < 3 {
                continue;
            }
            let region = self.try_patches(seed, &PATCHES, Support::Full);
            let is_isolated = neighborhood.len() < MAX_SHORT_ARC_COMPONENT_SIZE;
            if region.is_some_and(|region| is_isolated || self.is_precise(region)) {
                failure_count = (failure_count - FAILURES_PER_SUCCESS).max(0);
                continue;
            }
            failure_count += 1;
            let skipped_count = skip_factor.powi(failure_count) as usize;
            if skipped_count > MAX_SKIPPED_COUNT {
                break;
            }
            let skipped = self.collect_component(seed, skipped_count);
            skipped.into_iter().for_each(|facet| is_skipped[facet as usize] = true);
        }
    }

    /// Whether the region with this `index` fits to within rounding, as few chance fits do.
    fn is_precise(&self, index: usize) -> bool {
        let region = &self.regions[index];
        region.redundancy >= MIN_PRECISE_REDUNDANCY && region.fits_to_rounding
    }

    /// The fraction of the triangles that are in precise regions, or in large facets with a sharp edge.
    pub fn compute_explained_fraction(&self) -> f64 {
        let is_explained = |&facet: &u32| match self.labels[facet as usize] {
            UNLABELED => {
                !self.is_seed(facet)
                    && self
                        .facets
                        .iterate_edges(facet)
                        .any(|edge| edge.cosine < self.min_smooth_cosine)
            }
            label => self.is_precise(label as usize),
        };
        let explained = (0..self.labels.len() as u32).filter(is_explained);
        let count: usize = explained.map(|facet| self.facets.get_triangles(facet).len()).sum();
        count as f64 / self.facets.triangle_facets.len() as f64
    }

    /// The small unclaimed facets of which only some triangles lie on an adjacent region. Where two faces
    /// are tangent, their narrow triangles may be coplanar to within the tolerance.
    pub fn find_straddling_facets(&self) -> BTreeSet<u32> {
        let (facets, mut straddling) = (self.facets, BTreeSet::new());
        for region in
            self.regions.iter().filter(|region| region.facets.len() >= MIN_ESTABLISHED_SIZE)
        {
            let test = MembershipTest::new(
                facets,
                &region.fit.surface,
                self.grower.tolerance,
                self.grower.options,
            );
            let edges = region.facets.iter().flat_map(|&facet| facets.iterate_edges(facet));
            let is_straddling = |edge: &FacetEdge| {
                edge.cosine > self.min_smooth_cosine
                    && self.is_seed(edge.other_facet)
                    && test.contains_corners(edge.other_triangle)
                    && !facets
                        .get_triangles(edge.other_facet)
                        .iter()
                        .all(|&t| test.contains_corners(t))
            };
            straddling.extend(edges.filter(is_straddling).map(|edge| edge.other_facet));
        }
        straddling
    }

    /// Finds the arcs of two steps among the few facets that other regions have left.
    pub fn grow_short_arcs(&mut self) {
        let mut is_skipped = vec![false; self.labels.len()];
        for seed in 0..self.labels.len() as u32 {
            if is_skipped[seed as usize] || !self.is_seed(seed) {
                continue;
            }
            match self.collect_component(seed, MAX_SHORT_ARC_COMPONENT_SIZE).len() {
                1 => {}
                MAX_SHORT_ARC_COMPONENT_SIZE.. => (self.collect_component(seed, usize::MAX).iter())
                    .for_each(|&facet| is_skipped[facet as usize] = true),
                _ => _ = self.try_patches(seed, &SHORT_PATCHES, Support::TwoSteps),
            }
        }
    }

    /// Claims the first region that grows from one of the patches at `seed`, and returns its index.
    fn try_patches(
        &mut self,
        seed: u32,
        shapes: &[(PatchShape, usize)],
        min_support: Support,
    ) -> Option<usize> {
        let mut tried_patches = Vec::new();
        for &(shape, size) in shapes {
            let Self { facets, min_smooth_cosine, ref labels, ref regions, .. } = *self;
            let is_seed = |facet| self.is_seed(facet);
            let selector = PatchSelector { facets, labels, regions, min_smooth_cosine, is_seed };
            let patch = selector.collect_patch(seed, shape, size);
            let mut key = patch.clone();
            key.sort_unstable();
            if tried_patches.contains(&key) {
                continue;
            }
            tried_patches.push(key);
            let hints = selector.collect_hints(&patch);
            if let Some(region) =
                self.grower.grow_from_patch(&patch, &SEED_KINDS, hints, min_support)
                && self.claim_facets(region)
            {
                return Some(self.regions.len() - 1);
            }
        }
        None
    }

    /// Tries one surface on each pair of regions that join smoothly. That turns the rings of a torus or
    /// sphere, each of which is an exact cone, into the whole.
    pub fn merge_adjacent_regions(&mut self, min_support: Support) {
        let mut index = 0;
        while index < self.regions.len() {
            let edges =
                self.regions[index].facets.iter().flat_map(|&f| self.facets.iterate_edges(f));
            let others: BTreeSet<u32> = (edges.filter(|edge| edge.cosine > self.min_smooth_cosine))
                .map(|edge| self.labels[edge.other_facet as usize])
                .filter(|&other| (other as usize) < index)
                .collect();
            for other in others {
                let pair = [index, other as usize].map(|index| &self.regions[index]);
                if pair.iter().any(|region| region.facets.is_empty()) {
                    continue;
                }
                let surfaces = pair.map(|region| region.fit.surface);
                let mut hints = Hints::from_surfaces(surfaces);
                hints.add_neighbor_axes(&surfaces);
                let patch: Vec<u32> =
                    (pair.iter()).flat_map(|region| sample_evenly(&region.facets, 24)).collect();
                let min_size = pair.iter().map(|region| region.facets.len()).sum();
                if let Some(region) = (self.grower)
                    .grow_from_patch(&patch, &SEED_KINDS, hints, min_support)
                    .filter(|region| region.facets.len() >= min_size)
                {
                    self.claim_facets(region);
                }
            }
            index += 1;
        }
    }

    /// Regrows each region with the grower's present tolerance, and over irregular
    /// triangles. Tessellators that work in parameter space leave some long or folded ones.
    pub fn regrow_regions(&mut self) {
        let is_established = |region: &MeshRegion| region.facets.len() >= MIN_ESTABLISHED_SIZE;
        // A bore through a ball has all its vertices on the ball, so its triangles must stay its own.
        self.grower.is_available = (self.labels.iter())
            .map(|&label| !self.regions.get(label as usize).is_some_and(is_established))
            .collect();
        let mut order: Vec<usize> = (0..self.regions.len()).collect();
        order.sort_by_number(|&index| -(self.regions[index].facets.len() as f64));
        for index in order {
            let former = self.regions[index].clone();
            if former.support == Support::Full
                && self.has_neighbor_on_surface(index)
                && let Some(region) = self.grower.grow_region(&former.facets, former.fit.surface)
                && region.facets.len() > former.facets.len()
            {
                let mut region = self.grower.simplify_region(region);
                region.fits_to_rounding |=
                    former.fits_to_rounding && 2 * former.facets.len() > region.facets.len();
                self.claim_facets(region);
            }
        }
        self.grower.is_available.clear();
    }

    /// Whether the region with this `index` borders on a triangle that has its corners on its surface.
    fn has_neighbor_on_surface(&self, index: usize) -> bool {
        let (region, grower) = (&self.regions[index], &self.grower);
        let test =
            MembershipTest::new(self.facets, &region.fit.surface, grower.tolerance, grower.options);
        (region.facets.iter().flat_map(|&facet| self.facets.iterate_edges(facet))).any(|edge| {
            self.labels[edge.other_facet as usize] as usize != index
                && test.contains_corners(edge.other_triangle)
        })
    }

    /// Regrows each unclaimed facet of `seeds` as a plane, with the grower's present tolerance.
    pub fn regrow_planes(&mut self, seeds: impl IntoIterator<Item = u32>) {
        for facet in seeds {
            if self.labels[facet as usize] == UNLABELED
                && self.facets.iterate_edges(facet).any(|edge| edge.cosine > MIN_COPLANAR_COSINE)
                && let Some(region) =
                    self.grower.grow_region(&[facet], self.create_plane(facet).surface)
                && region.facets.len() > 1
            {
                self.claim_facets(region);
            }
        }
    }

    /// The plane of one facet, without a residual.
    pub fn create_plane(&self, facet: u32) -> FitResult {
        let point = self.facets.compute_centroid(facet);
        FitResult { surface: Surface::new_plane(point, self.facets.get_normal(facet)), mse: 0.0 }
    }

    /// Adds `region`. A facet that lies on two surfaces goes to the larger region, and a region that
    /// loses half of its facets is removed. Returns whether `region` remains.
    pub fn claim_facets(&mut self, mut region: MeshRegion) -> bool {
        let is_blend =
            || self.iterate_boundary_cosines(&region).any(|cosine| cosine > self.min_smooth_cosine);
        if region.support == Support::TwoSteps && !is_blend() {
            return false;
        }
        let size = region.facets.len();
        let get_owner = |facet: &u32| self.regions.get(self.labels[*facet as usize] as usize);
        region
            .facets
            .retain(|facet| get_owner(facet).is_none_or(|owner| owner.facets.len() < size));
        // It must outgrow each region that it takes from, so that no two regions alternate forever.
        let sizes = region.facets.iter().filter_map(get_owner).map(|owner| owner.facets.len());
        let max_rejected_size = if region.fit.surface.kind == Plane { 1 } else { size / 2 };
        if region.facets.len() <= sizes.fold(max_rejected_size, usize::max) {
            return false;
        }
        let labels = region.facets.iter().map(|&facet| self.labels[facet as usize]);
        let owners: BTreeSet<u32> = labels.filter(|&label| label != UNLABELED).collect();
        let label = self.regions.len() as u32;
        region.facets.iter().for_each(|&facet| self.labels[facet as usize] = label);
        for owner in owners {
            let facets = &mut self.regions[owner as usize].facets;
            let former_size = facets.len();
            facets.retain(|&facet| self.labels[facet as usize] == owner);
            if 2 * facets.len() <= former_size {
                facets.drain(..).for_each(|facet| self.labels[facet as usize] = UNLABELED);
            }
        }
        self.regions.push(region);
        true
    }

    /// The cosine at each edge of the boundary of `region`.
    fn iterate_boundary_cosines(&self, region: &MeshRegion) -> impl Iterator<Item = f32> {
        let members: BTreeSet<u32> = region.facets.iter().copied().collect();
        (region.facets.iter().flat_map(|&facet| self.facets.iterate_edges(facet)))
            .filter(move |edge| !members.contains(&edge.other_facet))
            .map(|edge| edge.cosine)
    }

    /// Up to about `max_size` unclaimed facets that join `seed` smoothly, in breadth-first order.
    fn collect_component(&mut self, seed: u32, max_size: usize) -> Vec<u32> {
        let (mut members, mut cursor) = (vec![seed], 0);
        self.visited.clear();
        self.visited.insert(seed);
        while let Some(&facet) = members.get(cursor).filter(|_| members.len() < max_size) {
            cursor += 1;
            for edge in self.facets.iterate_edges(facet) {
                if edge.cosine > self.min_smooth_cosine
                    && self.is_seed(edge.other_facet)
                    && self.visited.insert(edge.other_facet)
                {
                    members.push(edge.other_facet);
                }
            }
        }
        members
    }
}
