//! Joins the regions of all tiles, and makes faces of those that qualify.

use std::collections::BTreeMap;

use super::agglomeration::Edges;
use super::energy::Energy;
use super::evidence::RegionEvidence;
use super::merge_criteria::{ForcedMerge, PrimitiveMerge};
use super::occlusion::find_occluded_pairs;
use super::region::UNLABELED;
use super::region_graph::RegionGraph;
use super::surface_search::{Hints, fit_trimmed};
use super::type_selection::{TypeContext, select_type};
use super::validation::{
    RejectionReason, RejectionStatistics, collect_evidence, find_likely_faces, validate,
};
use super::{
    ClassPriors, FaceContact, FaceSurface, Segmentation, SegmentationOptions, TileLabels,
    TileRegions,
};
use crate::fit::{Surfel, SurfelSample};
use crate::geometry::PrimitiveType;
use crate::util::SortByNumber;

/// The faces of a scan, largest first, from the outputs of [`segment_tile`](super::segment_tile).
pub fn join_tiles(
    tiles: &[(&TileRegions, &TileLabels)],
    priors: &ClassPriors,
    options: &SegmentationOptions,
) -> Segmentation {
    let min_variance = tiles.iter().map(|(regions, _)| regions.min_variance).fold(0.0, f64::max);
    let mut energy = Energy::new(options, min_variance);
    if 2 * tiles.iter().filter(|(regions, _)| regions.is_exact).count() > tiles.len() {
        energy = energy.for_exact_data();
    }
    let (mut graph, mut first_regions) = (RegionGraph::default(), Vec::new());
    for (regions, _) in tiles {
        first_regions.push(graph.regions.len() as u32);
        graph.append(&regions.graph);
    }
    let mut merged_labels =
        merge_across_tiles(&mut graph, &count_overlaps(tiles, &first_regions), &energy);
    if !energy.is_exact {
        let candidates = find_occluded_pairs(&graph, &find_likely_faces(&graph, &energy), &energy);
        let labels = graph.merge_regions(
            &Edges { candidates: &candidates, deferred: &[], creases: &[] },
            &ForcedMerge(energy),
        );
        merged_labels.iter_mut().for_each(|label| *label = labels[*label as usize]);
    }

    let evidence = collect_evidence(&graph, &energy);
    let mut order: Vec<usize> = (0..graph.regions.len()).collect();
    order.sort_by_number(|&index| -(graph.statistics[index].point_count as f64));
    let total_area: f64 = graph.regions.iter().map(|region| region.moments.area).sum();
    let (mut faces, mut face_ids, mut rejections) =
        (Vec::new(), vec![UNLABELED; order.len()], BTreeMap::new());
    for index in order {
        match build_face(&graph, index, &evidence[index], priors, &energy) {
            Ok(face) => {
                face_ids[index] = faces.len() as u32;
                faces.push(Some(face));
            }
            Err(reason) => {
                let sums = rejections.entry(reason).or_insert(RejectionStatistics {
                    reason,
                    region_count: 0,
                    area_fraction: 0.0,
                });
                sums.region_count += 1;
                sums.area_fraction += graph.regions[index].moments.area / total_area;
            }
        }
    }
    Segmentation {
        faces,
        contacts: collect_contacts(&graph, &face_ids),
        rejections: rejections.into_values().collect(),
        first_regions,
        region_faces: merged_labels.iter().map(|&label| face_ids[label as usize]).collect(),
        label_edits: Vec::new(),
    }
}

/// For each pair of regions in different tiles, the number of points that are in both.
fn count_overlaps(
    tiles: &[(&TileRegions, &TileLabels)],
    first_regions: &[u32],
) -> Vec<([u32; 2], usize)> {
    let mut keys = Vec::new();
    for ((regions, _), first_region) in tiles.iter().zip(first_regions) {
        for &[label, owner, index] in &regions.halo_labels {
            let owner_label = tiles[owner as usize].1.labels[index as usize].get_index();
            if owner_label != UNLABELED {
                let (a, b) = (first_region + label, first_regions[owner as usize] + owner_label);
                keys.push(u64::from(a.min(b)) << 32 | u64::from(a.max(b)));
            }
        }
    }
    keys.sort_unstable();
    keys.chunk_by(|a, b| a == b)
        .map(|run| ([(run[0] >> 32) as u32, run[0] as u32], run.len()))
        .collect()
}

/// Returns each former region's new index. Pairs within a tile were evaluated there, so they are deferred.
fn merge_across_tiles(
    graph: &mut RegionGraph,
    overlaps: &[([u32; 2], usize)],
    energy: &Energy,
) -> Vec<u32> {
    let mut overlap_totals = vec![0; graph.regions.len()];
    overlaps.iter().for_each(|(pair, count)| {
        pair.iter().for_each(|&index| overlap_totals[index as usize] += count)
    });
    let candidates: Vec<[u32; 2]> = overlaps.iter().map(|overlap| overlap.0).collect();
    let edges = Edges {
        candidates: &candidates,
        deferred: &graph.find_pairs(|_, _| true),
        creases: &graph.measure_creases(energy),
    };
    let labels = graph.merge_regions(&edges, &PrimitiveMerge(*energy));

    if energy.is_exact {
        return labels;
    }
    let mut part_counts = vec![0; graph.regions.len()];
    labels.iter().for_each(|&label| part_counts[label as usize] += 1);
    let (mut candidates, deferred): (Vec<_>, Vec<_>) =
        (graph.find_tangent_pairs(energy).into_iter())
            .partition(|pair| pair.iter().any(|&index| part_counts[index as usize] > 1));
    // Regions that share a good part of their overlap are the same surface there.
    candidates.extend(
        (overlaps.iter())
            .filter(|(pair, count)| {
                pair.iter().any(|&index| 4 * count > overlap_totals[index as usize])
            })
            .map(|(pair, _)| pair.map(|index| labels[index as usize]))
            .filter(|[a, b]| a != b),
    );
    let tangent_labels = graph.merge_tangent_regions(
        &Edges { candidates: &candidates, deferred: &deferred, creases: &[] },
        energy,
    );
    labels.into_iter().map(|label| tangent_labels[label as usize]).collect()
}

fn build_face(
    graph: &RegionGraph,
    index: usize,
    evidence: &RegionEvidence,
    priors: &ClassPriors,
    energy: &Energy,
) -> Result<FaceSurface, RejectionReason> {
    let (region, statistics, options) =
        (&graph.regions[index], &graph.statistics[index], energy.options);
    validate(evidence, PrimitiveType::Plane, options)?;
    if !evidence.is_exact && region.is_few_clusters() {
        return Err(RejectionReason::TooSmall);
    }
    let interior: Vec<Surfel> =
        region.sample.iter().copied().filter(|surfel| surfel.hash & 1 == 1).collect();
    let surfels = if is_interior_sufficient(interior.len(), region.sample.len()) {
        &interior
    } else {
        &region.sample
    };
    let (mut surface, floor_variance) =
        (region.fit.surface, energy.compute_min_variance(&region.moments));
    if !evidence.is_exact {
        let context = TypeContext {
            max_kind: surface.kind,
            floor_variance,
            uncorrelated_variance: statistics.get_uncorrelated_variance(),
            prior_scores: priors.compute_mean_scores(surfels),
        };
        let selected = select_type(surfels, Hints::from_surfaces([surface]), &context, options)
            .ok_or(RejectionReason::TooSmall)?;
        let excess_variance =
            selected.mse - SurfelSample::new(surfels).points.evaluate_fit(surface).mse;
        validate(evidence, surface.kind, options).or_else(|_| {
            validate(
                &evidence.with_excess_variance(excess_variance),
                selected.surface.kind,
                options,
            )
        })?;
        surface = selected.surface;
    }
    let trimmed = fit_trimmed(surfels, surface, options.typing.trim_sigmas, floor_variance);
    let point_variance = trimmed.mse + floor_variance + statistics.get_cluster_variance();
    Ok(FaceSurface {
        surface: trimmed.surface,
        max_fitted_distance: options.typing.final_fit_sigmas * point_variance.sqrt() as f32,
        spacing: region.moments.get_mean_area().sqrt(),
        area: region.moments.area,
    })
}

/// Whether a face's interior points determine its surface. Those of its boundary were assigned by
/// their residuals and may be on a rounded edge, so they are used only where they are needed.
pub fn is_interior_sufficient(interior_count: usize, total_count: usize) -> bool {
    const MIN_COUNT: usize = 50;
    const MIN_FRACTION: f64 = 0.3;
    interior_count >= MIN_COUNT.max((MIN_FRACTION * total_count as f64) as usize)
}

fn collect_contacts(graph: &RegionGraph, face_ids: &[u32]) -> Vec<FaceContact> {
    let mut contacts = Vec::new();
    for (list, &face_id) in graph.contacts.iter().zip(face_ids) {
        for (other, contact) in list {
            let faces = [face_id, face_ids[*other as usize]];
            let weight = contact.length / contact.sample.len() as f32;
            let points = contact.sample.iter().filter(|_| !faces.contains(&UNLABELED));
            contacts.extend(points.map(|point| FaceContact {
                faces,
                positions: point.positions,
                weight,
            }));
        }
    }
    contacts
}
