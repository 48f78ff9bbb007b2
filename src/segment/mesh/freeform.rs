//! Tells the steps of a free-form surface from faces.
//!
//! Each triangle of a free-form surface is an exact plane, and each ring of a revolved one an exact
//! cone. Unlike faces, they do not stand out from their neighbors, and they come in numbers.

use super::facets::{FacetEdge, Facets};
use super::growth::MeshRegion;
use super::support::Support;
use crate::geometry::{PrimitiveType, compute_area_normal, compute_quantile};
use crate::segment::{MeshOptions, UNLABELED};
use crate::util::DisjointSets;

/// A fit to few vertices may have a residual far below their error, so it counts as at least this
/// fraction of the tolerance.
const MIN_RELATIVE_RMS: f32 = 0.05;
/// This many redundant vertices that fit to within rounding establish a surface, even if it is so
/// finely tessellated that its tangent neighbors depart from it gradually.
const MIN_CONCLUSIVE_REDUNDANCY: usize = 40;
/// A chance fit departs gradually along part of its boundary, and may be cut off along the rest.
const DEPARTURE_QUANTILE: f32 = 0.25;
/// A unit is a step if this fraction of its smooth boundary is shared with steps.
const MIN_STEP_BOUNDARY_FRACTION: f32 = 0.3;

/// The regions and the facets that are in none. A unit is identified by its first facet.
pub(super) struct Units<'a> {
    facets: &'a Facets<'a>,
    labels: &'a [u32],
    regions: &'a [MeshRegion],
    region_areas: Vec<f32>,
    options: &'a MeshOptions,
}

impl<'a> Units<'a> {
    /// `labels` has each facet's index in `regions`.
    pub fn new(
        facets: &'a Facets<'a>,
        labels: &'a [u32],
        regions: &'a [MeshRegion],
        options: &'a MeshOptions,
    ) -> Self {
        let get_area = |facet: &u32| facets.items[*facet as usize].area;
        Self {
            facets,
            labels,
            regions,
            region_areas: regions.iter().map(|r| r.facets.iter().map(get_area).sum()).collect(),
            options,
        }
    }

    pub fn get_unit(&self, facet: u32) -> u32 {
        self.get_region(facet).map_or(facet, |region| region.facets[0])
    }

    pub fn get_region(&self, facet: u32) -> Option<&'a MeshRegion> {
        self.regions.get(self.labels[facet as usize] as usize)
    }

    /// The area of the unit that `facet` is in.
    pub fn get_area(&self, facet: u32) -> f32 {
        let region_area = self.region_areas.get(self.labels[facet as usize] as usize);
        region_area.copied().unwrap_or(self.facets.items[facet as usize].area)
    }

    /// For each facet, the first facet of its free-form surface, or [`UNLABELED`].
    pub fn find_freeform_surfaces(&self) -> Vec<u32> {
        let facet_count = self.labels.len() as u32;
        let min_cosine = self.options.max_facet_angle.cos();
        let iterate_smooth_edges = || {
            (0..facet_count).flat_map(move |facet| {
                (self.facets.iterate_edges(facet))
                    .filter(move |edge| {
                        edge.cosine > min_cosine
                            && self.get_unit(edge.other_facet) != self.get_unit(facet)
                    })
                    .map(move |edge| (facet, edge))
            })
        };
        let mut smooth_lengths = vec![0.0; facet_count as usize];
        for (facet, edge) in iterate_smooth_edges() {
            smooth_lengths[self.get_unit(facet) as usize] += self.facets.compute_edge_length(&edge);
        }
        let is_significant: Vec<bool> =
            (0..).zip(self.regions).map(|(label, r)| self.is_significant(label, r)).collect();
        let (mut step_lengths, mut links) = (vec![0.0; facet_count as usize], Vec::new());
        for (facet, edge) in
            iterate_smooth_edges().filter(|(facet, edge)| *facet < edge.other_facet)
        {
            let length = self.facets.compute_edge_length(&edge);
            let sides = [(facet, edge.other_triangle), (edge.other_facet, edge.triangle)];
            let is_step = |(facet, next_triangle): (u32, u32)| {
                let unit = self.get_unit(facet);
                // A strip has two smooth sides.
                let width = 2.0 * self.get_area(facet) / smooth_lengths[unit as usize];
                let next_area =
                    compute_area_normal(self.facets.mesh.get_corners(next_triangle)).norm();
                let is_narrow =
                    width * length < self.options.min_width_ratio * 2.0 * next_area as f32;
                match self.get_region(facet) {
                    None => is_narrow,
                    Some(_) if !is_significant[self.labels[facet as usize] as usize] => true,
                    Some(_) => is_narrow && self.are_coaxial_strips(sides.map(|side| side.0)),
                }
            };
            if sides.into_iter().all(is_step) && !self.is_regular_polygon(facet, &edge) {
                let units = sides.map(|side| self.get_unit(side.0));
                units.iter().for_each(|&unit| step_lengths[unit as usize] += length);
                links.push(units);
            }
        }
        let is_step_unit = |unit: u32| {
            step_lengths[unit as usize] > MIN_STEP_BOUNDARY_FRACTION * smooth_lengths[unit as usize]
        };
        let mut sets = DisjointSets::new(facet_count as usize);
        for units in links.into_iter().filter(|units| units.iter().copied().all(is_step_unit)) {
            let [a, b] = units.map(|unit| sets.find_root(unit));
            sets.merge_sets(a.min(b), a.max(b));
        }
        let mut unit_counts = vec![0; facet_count as usize];
        for unit in (0..facet_count).filter(|&facet| self.get_unit(facet) == facet) {
            unit_counts[sets.find_root(unit) as usize] += 1_u32;
        }
        (0..facet_count)
            .map(|facet| sets.find_root(self.get_unit(facet)))
            .map(|root| {
                let is_freeform =
                    unit_counts[root as usize] as usize >= self.options.min_freeform_size;
                if is_freeform { root } else { UNLABELED }
            })
            .collect()
    }

    /// Whether `region` fits too well to be a chance fit to a smooth surface. Each redundant vertex
    /// counts by how much nearer it is to the surface than the vertices beyond the region are.
    fn is_significant(&self, label: u32, region: &MeshRegion) -> bool {
        let (evaluator, min_cosine) =
            (region.fit.surface.to_evaluator(), self.options.max_facet_angle.cos());
        let measure_departure = |edge: FacetEdge| {
            let corners = &self.facets.mesh.triangles[edge.other_triangle as usize];
            let distances = evaluator.compute_distances(&self.facets.mesh.vertices, corners);
            distances.into_iter().map(f32::abs).fold(0.0, f32::max)
        };
        let mut departures: Vec<f32> = (region.facets.iter())
            .flat_map(|&facet| self.facets.iterate_edges(facet))
            .filter(|edge| {
                edge.cosine > min_cosine && self.labels[edge.other_facet as usize] != label
            })
            .map(measure_departure)
            .collect();
        let rms = (region.fit.mse.sqrt() as f32).max(MIN_RELATIVE_RMS * region.tolerance);
        let contrast = compute_quantile(&mut departures, DEPARTURE_QUANTILE) / rms;
        let evidence = region.redundancy as f32 * (contrast / self.options.min_contrast).log10();
        region.support == Support::Full
            && (evidence > self.options.min_evidence
                || (region.redundancy >= MIN_CONCLUSIVE_REDUNDANCY && region.fits_to_rounding))
    }

    /// Whether `edge` is a distinct fold between two equal polygons, as on a chamfered hexagon.
    fn is_regular_polygon(&self, facet: u32, edge: &FacetEdge) -> bool {
        /// The cosine of 15°. Equal steps that are finer belong to a curve.
        const MAX_COSINE: f32 = 0.966;
        const MAX_RELATIVE_DIFFERENCE: f32 = 1e-3;
        let [area, other_area] = [facet, edge.other_facet].map(|facet| self.get_area(facet));
        self.get_region(facet).is_none()
            && self.facets.get_triangles(facet).len() > 1
            && edge.cosine < MAX_COSINE
            && (area - other_area).abs() < MAX_RELATIVE_DIFFERENCE * area
    }

    /// Whether two adjacent facets are on a cone and on a coaxial cone or cylinder.
    fn are_coaxial_strips(&self, facets: [u32; 2]) -> bool {
        const MAX_SINE: f64 = 1e-3;
        let [Some(first), Some(second)] =
            facets.map(|facet| Some(self.get_region(facet)?.fit.surface))
        else {
            return false;
        };
        let kinds = [first.kind, second.kind];
        kinds.contains(&PrimitiveType::Cone)
            && !kinds.contains(&PrimitiveType::Torus)
            && (first.get_revolution_axis().zip(second.get_revolution_axis()))
                .is_some_and(|(a, b)| a.direction.cross(&b.direction).norm() < MAX_SINE)
    }
}
