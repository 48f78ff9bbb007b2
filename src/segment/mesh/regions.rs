//! The steps from a mesh to its exact faces.

use std::collections::{BTreeMap, BTreeSet};

use super::facets::Facets;
use super::freeform::Units;
use super::search::RegionSearch;
use super::support::Support;
use crate::fit::Surface;
use crate::geometry::{PrimitiveType, compute_quantile, compute_triangle_centroid, to_f32};
use crate::preprocess::WeldedMesh;
use crate::segment::surface_search::Hints;
use crate::segment::{FaceContact, MeshOptions, RejectionReason, RejectionStatistics, UNLABELED};
use crate::util::SortByNumber;

/// With it, a search gives up on a scan after about 140 seeds.
const QUICK_SKIP_FACTOR: f64 = 1.1;
/// With it, a search also reaches most faces that blend into a free-form surface.
const THOROUGH_SKIP_FACTOR: f64 = 1.025;
/// If the first search explains less of a large mesh, it is a scan, and no more searches are spent on it.
const MIN_EXPLAINED_FRACTION: f64 = 0.1;
/// In triangles. On a smaller mesh, all searches together take little time.
const MAX_SMALL_MESH_SIZE: usize = 4000;
/// A scan has at least this many triangles. Fewer are the facets of a design.
const MIN_SCANNED_TRIANGLE_COUNT: usize = 300;
/// A scan covers at least this fraction of the area. Finely tessellated blends cover less.
const MIN_SCANNED_AREA_FRACTION: f64 = 0.15;
/// With this fraction of the triangles, a scan may lie on a base of any size.
const DOMINANT_FRACTION: f64 = 0.95;
/// Beside a scan, a curved region with fewer facets could be exact by chance.
const MIN_SCANNED_REGION_SIZE: usize = 24;
/// The number of largest facets that are regrown as planes with the loose tolerance.
const MAX_PLANE_SEED_COUNT: u32 = 4000;

/// The exact faces of a mesh.
#[derive(Default)]
pub struct MeshRegions {
    /// For each triangle, an index in `surfaces` or [`UNLABELED`].
    pub labels: Vec<u32>,
    /// By descending area.
    pub surfaces: Vec<Surface>,
    /// One for each pair of faces that share an edge. They have no weight, since the winding orients them.
    pub contacts: Vec<FaceContact>,
    /// The free-form surfaces, if they are not a scan.
    pub rejection: Option<RejectionStatistics>,
    /// Whether the unlabeled triangles are measurements, whose faces the point segmenter should find.
    pub is_remainder_scanned: bool,
}

/// Finds the faces on which the vertices of `mesh` lie to within their rounding.
pub fn segment_mesh(mesh: &WeldedMesh, options: &MeshOptions) -> MeshRegions {
    let create_scan_regions = || MeshRegions {
        labels: vec![UNLABELED; mesh.triangles.len()],
        is_remainder_scanned: true,
        ..MeshRegions::default()
    };
    if mesh.precision.is_quantized {
        return create_scan_regions();
    }
    let tolerance = options.tolerance_factor * mesh.precision.max_error;
    let mut facets = Facets::new(mesh, tolerance);
    let mut search = RegionSearch::new(&facets, Vec::new(), options, tolerance);
    search.grow_from_seeds(QUICK_SKIP_FACTOR);
    if search.compute_explained_fraction() < MIN_EXPLAINED_FRACTION
        && mesh.triangles.len() > MAX_SMALL_MESH_SIZE
    {
        if !has_cap_candidate(&search, options) {
            return create_scan_regions();
        }
        let freeform_labels =
            Units::new(&facets, &search.labels, &search.regions, options).find_freeform_surfaces();
        return collect_faces(&search, &freeform_labels, options);
    }
    search.merge_adjacent_regions(Support::Full);
    // Seeds that failed may succeed now that their neighbors are claimed, and suggest axes.
    search.grow_from_seeds(THOROUGH_SKIP_FACTOR);
    let (straddling, regions) = (search.find_straddling_facets(), search.regions);
    straddling.iter().for_each(|&facet| facets.split_facet(facet));
    let mut search = RegionSearch::new(&facets, regions, options, tolerance);
    search.regrow_regions();
    search.regrow_planes(straddling);
    if options.loose_tolerance > tolerance {
        (search.grower.tolerance, search.grower.requires_contrast) =
            (options.loose_tolerance, true);
        search.regrow_regions();
        search.regrow_planes(0..MAX_PLANE_SEED_COUNT.min(facets.items.len() as u32));
        search.grow_from_seeds(QUICK_SKIP_FACTOR);
        (search.grower.tolerance, search.grower.requires_contrast) = (tolerance, false);
    }
    search.grow_short_arcs();
    search.merge_adjacent_regions(Support::TwoSteps);
    let mut freeform_labels =
        Units::new(&facets, &search.labels, &search.regions, options).find_freeform_surfaces();
    fit_freeform_surfaces(&mut search, &mut freeform_labels);
    collect_faces(&search, &freeform_labels, options)
}

/// Whether a scan has a facet or a region that is large enough to be an exact face beside it.
fn has_cap_candidate(search: &RegionSearch, options: &MeshOptions) -> bool {
    let mut areas: Vec<f32> = search.grower.facets.items.iter().map(|facet| facet.area).collect();
    compute_quantile(&mut areas, 1.0) > options.min_cap_size * compute_quantile(&mut areas, 0.5)
        || search.regions.iter().any(|region| region.facets.len() >= MIN_SCANNED_REGION_SIZE)
}

/// Tries one surface on the whole of each free-form one. An ellipsoid shows only at that scale.
fn fit_freeform_surfaces(search: &mut RegionSearch, freeform_labels: &mut [u32]) {
    let mut groups: BTreeMap<u32, Vec<u32>> = BTreeMap::new();
    for (facet, &label) in (0..).zip(&*freeform_labels).filter(|entry| *entry.1 != UNLABELED) {
        groups.entry(label).or_default().push(facet);
    }
    let kinds = [PrimitiveType::Sphere, PrimitiveType::Torus, PrimitiveType::Ellipsoid];
    for patch in groups.into_values() {
        let region = search.grower.grow_from_patch(&patch, &kinds, Hints::default(), Support::Full);
        if let Some(region) = region.filter(|region| 2 * region.facets.len() > patch.len())
            && search.claim_facets(region.clone())
        {
            region.facets.iter().for_each(|&facet| freeform_labels[facet as usize] = UNLABELED);
        }
    }
}

fn collect_faces(
    search: &RegionSearch,
    freeform_labels: &[u32],
    options: &MeshOptions,
) -> MeshRegions {
    let facets = search.grower.facets;
    let units = Units::new(facets, &search.labels, &search.regions, options);
    let is_freeform = |facet: u32| freeform_labels[facet as usize] != UNLABELED;
    let iterate_facets = || 0..facets.items.len() as u32;
    let get_area = |facet: u32| f64::from(facets.items[facet as usize].area);
    let total_area: f64 = iterate_facets().map(get_area).sum();

    // Any triangle is a plane, so a single one is no evidence of an exact mesh.
    let unexplained = iterate_facets().filter(|&facet| {
        is_freeform(facet)
            || (units.get_region(facet).is_none() && facets.get_triangles(facet).len() == 1)
    });
    let count: usize = unexplained.clone().map(|facet| facets.get_triangles(facet).len()).sum();
    let fraction = count as f64 / facets.triangle_facets.len() as f64;
    let area_fraction = unexplained.clone().map(get_area).sum::<f64>() / total_area;
    let is_remainder_scanned = count >= MIN_SCANNED_TRIANGLE_COUNT
        && fraction > options.min_scanned_fraction
        && (area_fraction > MIN_SCANNED_AREA_FRACTION || fraction > DOMINANT_FRACTION);
    let mut areas: Vec<f32> = unexplained.map(|facet| get_area(facet) as f32).collect();
    let min_area = if is_remainder_scanned {
        options.min_cap_size * compute_quantile(&mut areas, 0.5)
    } else {
        0.0
    };

    let is_face = |&unit: &u32| {
        let is_large = units.get_area(unit) > min_area
            || units.get_region(unit).is_some_and(|r| r.facets.len() >= MIN_SCANNED_REGION_SIZE);
        units.get_unit(unit) == unit && !is_freeform(unit) && is_large
    };
    let mut face_units: Vec<u32> = iterate_facets().filter(is_face).collect();
    face_units.sort_by_number(|&index| -units.get_area(index));
    let mut unit_labels = vec![UNLABELED; facets.items.len()];
    (0..).zip(&face_units).for_each(|(label, &unit)| unit_labels[unit as usize] = label);
    let get_label = |facet: u32| unit_labels[units.get_unit(facet) as usize];
    let get_fit =
        |unit| units.get_region(unit).map_or_else(|| search.create_plane(unit), |r| r.fit);

    let freeform_roots: BTreeSet<u32> =
        freeform_labels.iter().copied().filter(|&root| root != UNLABELED).collect();
    let rejection =
        (!is_remainder_scanned && !freeform_roots.is_empty()).then(|| RejectionStatistics {
            reason: RejectionReason::FreeForm,
            region_count: freeform_roots.len() as u32,
            area_fraction: iterate_facets().filter(|&f| is_freeform(f)).map(get_area).sum::<f64>()
                / total_area,
        });
    MeshRegions {
        labels: facets.triangle_facets.iter().map(|&facet| get_label(facet)).collect(),
        surfaces: face_units.iter().map(|&unit| get_fit(unit).surface).collect(),
        contacts: collect_contacts(facets, get_label),
        rejection,
        is_remainder_scanned,
    }
}

fn collect_contacts(facets: &Facets, get_label: impl Fn(u32) -> u32) -> Vec<FaceContact> {
    let mut contacts = BTreeMap::new();
    for facet in (0..facets.items.len() as u32).filter(|&facet| get_label(facet) != UNLABELED) {
        for edge in facets.iterate_edges(facet) {
            let faces = [facet, edge.other_facet].map(&get_label);
            if faces[0] != faces[1] && faces[1] != UNLABELED {
                contacts.entry(faces).or_insert_with(|| {
                    let positions = [edge.triangle, edge.other_triangle].map(|triangle| {
                        to_f32(compute_triangle_centroid(facets.mesh.get_corners(triangle)))
                    });
                    FaceContact { faces, positions, weight: 0.0 }
                });
            }
        }
    }
    contacts.into_values().collect()
}
