//! Segments one tile.

use serde::{Deserialize, Serialize};

use super::SegmentationOptions;
use super::agglomeration::{Edges, agglomerate_regions};
use super::energy::Energy;
use super::exactness::{is_exact, may_be_exact};
use super::layers::split_layered_regions;
use super::merge_criteria::{PlanarMerge, PrimitiveMerge};
use super::partition::{Partition, SAMPLE_CAPACITY};
use super::point_labels::{TileLabels, label_points};
use super::profile_split::split_by_profile;
use super::proposals::propose_regions;
use super::redundancy::remove_redundant_regions;
use super::region::UNLABELED;
use super::region_graph::{FINAL_SAMPLE_CAPACITY, RegionGraph};
use super::relabel::{refit_components, relabel_surfels};
use super::shared_rims::complete_exact_regions;
use super::superpoints::add_superpoints;
use super::validation::find_likely_faces;
use crate::preprocess::{OrientationSource, Resolution, SurfelCloud, Tile};

/// The error of 32-bit arithmetic and of text with six digits, in the frame's unit.
const ARITHMETIC_NOISE: f32 = 3e-6;

/// A cloud this small may have no face that is wide enough for superpoints to show its exactness.
const MAX_SPARSE_POINT_COUNT: usize = 4000;

/// The summaries of one tile's regions.
#[derive(Default, Serialize, Deserialize)]
pub struct TileRegions {
    pub(super) graph: RegionGraph,
    /// For each labelled halo point: its region here, its owner tile, and its index there.
    #[serde(with = "crate::util::bytes")]
    pub(super) halo_labels: Vec<[u32; 3]>,
    pub(super) min_variance: f64,
    pub(super) is_exact: bool,
}

/// Partitions `tile` into connected regions, and labels its core points with them.
pub fn segment_tile(tile: &Tile, options: &SegmentationOptions) -> (TileRegions, TileLabels) {
    let Some(cloud) = SurfelCloud::new(tile, Resolution::Adaptive) else {
        return (TileRegions::default(), TileLabels::new_unlabeled(tile.rows.len()));
    };
    let min_variance = f64::from(tile.min_noise.max(ARITHMETIC_NOISE)).powi(2);
    let energy = Energy::new(options, min_variance);
    let mut partition = Partition::new(&cloud);
    grow_regions(&mut partition, &energy.with_size_reward(options.energy.initial_size_reward));
    if tile.points.len() <= MAX_SPARSE_POINT_COUNT || may_be_exact(&partition, &energy) {
        let cloud = SurfelCloud::new(tile, Resolution::Exact).expect("the tile has points");
        let partition = partition_exact_cloud(&cloud, &energy.for_exact_data());
        if is_exact(&partition, &energy) {
            return summarize_tile(tile, partition, &energy.for_exact_data());
        }
    }
    if propose_regions(&mut partition, &energy) > 0 {
        relabel_surfels(&mut partition, &energy);
    }
    grow_regions(&mut partition, &energy);
    merge_regions(&mut partition, &energy);
    merge_tangent_regions(&mut partition, &energy);
    relabel_surfels(&mut partition, &energy);
    // Meshing rounds every edge, and a rounded edge would pass for a chamfer.
    if tile.orientation_source != OrientationSource::Winding
        && split_by_profile(&mut partition, &energy) > 0
    {
        // Normals are smoothed across narrow faces, and would favour the merged surface again.
        refit_components(&mut partition, &energy.without_normals());
        remove_redundant_regions(&mut partition, &energy);
        relabel_surfels(&mut partition, &energy.without_normals());
    }
    summarize_tile(tile, partition, &energy)
}

/// Without noise and form error, proposals can prove faces of a few points, and tolerant merges
/// would only do harm.
fn partition_exact_cloud<'a>(cloud: &'a SurfelCloud, energy: &Energy) -> Partition<'a> {
    /// Each round's faces lend their axes to the next round's.
    const MAX_ROUND_COUNT: usize = 4;
    let mut partition = Partition::new(cloud);
    grow_regions(&mut partition, energy);
    for _ in 0..MAX_ROUND_COUNT {
        if propose_regions(&mut partition, energy) == 0 {
            break;
        }
        relabel_surfels(&mut partition, energy);
    }
    merge_regions(&mut partition, energy);
    complete_exact_regions(&mut partition, energy);
    partition
}

/// Adds regions on the unlabelled surfels, merges all regions, and adjusts their boundaries.
fn grow_regions(partition: &mut Partition, energy: &Energy) {
    add_planar_regions(partition, energy);
    merge_regions(partition, energy);
    relabel_surfels(partition, energy);
    if split_layered_regions(partition) > 0 {
        relabel_surfels(partition, energy);
    }
    if remove_redundant_regions(partition, energy) > 0 {
        relabel_surfels(partition, energy);
    }
}

/// Covers the unlabelled surfels with superpoints, and merges those into planar regions.
fn add_planar_regions(partition: &mut Partition, energy: &Energy) {
    let first_label = partition.regions.len() as u32;
    add_superpoints(partition, energy);
    let mut candidates = partition.find_adjacent_pairs();
    candidates.retain(|pair| pair[0] >= first_label);
    let criterion = PlanarMerge(energy.with_size_reward(energy.options.energy.initial_size_reward));
    let edges = Edges { candidates: &candidates, deferred: &[], creases: &[] };
    let (mut regions, new_labels) =
        agglomerate_regions(std::mem::take(&mut partition.regions), &edges, &criterion, 0);
    partition.replace_regions(Vec::new(), &new_labels);
    partition.fill_samples(&mut regions, SAMPLE_CAPACITY, |_| true);
    partition.regions = regions;
}

fn merge_regions(partition: &mut Partition, energy: &Energy) {
    // Creases limit only the part of the size reward that is above the initial one.
    let junctions = match energy.size_reward > energy.options.energy.initial_size_reward {
        true => RegionGraph::new(partition, 0, |_| true).measure_creases(energy),
        false => Vec::new(),
    };
    let edges =
        Edges { candidates: &partition.find_adjacent_pairs(), deferred: &[], creases: &junctions };
    let (regions, new_labels) = agglomerate_regions(
        std::mem::take(&mut partition.regions),
        &edges,
        &PrimitiveMerge(*energy),
        SAMPLE_CAPACITY,
    );
    partition.replace_regions(regions, &new_labels);
}

fn merge_tangent_regions(partition: &mut Partition, energy: &Energy) {
    let mut graph = RegionGraph::new(partition, SAMPLE_CAPACITY, |_| true);
    let edges =
        Edges { candidates: &graph.find_tangent_pairs(energy), deferred: &[], creases: &[] };
    let new_labels = graph.merge_tangent_regions(&edges, energy);
    partition.replace_regions(graph.regions, &new_labels);
}

fn summarize_tile(
    tile: &Tile,
    mut partition: Partition,
    energy: &Energy,
) -> (TileRegions, TileLabels) {
    let cloud = partition.cloud;
    let mut has_core_surfel = vec![false; partition.regions.len()];
    for (&label, _) in partition
        .labels
        .iter()
        .zip(&cloud.is_core)
        .filter(|&(&label, &is_core)| is_core && label != UNLABELED)
    {
        has_core_surfel[label as usize] = true;
    }
    partition.retain_regions(&has_core_surfel);
    let mut graph =
        RegionGraph::new(&partition, FINAL_SAMPLE_CAPACITY, |index| cloud.is_core[index]);
    let is_likely_face = find_likely_faces(&graph, energy);
    let labels = label_points(tile, &partition, &mut graph.statistics, &is_likely_face, energy);
    let halo_labels = (cloud.assignments[tile.rows.len()..].iter().zip(&tile.halo_owners))
        .map(|(&(surfel, _), &[owner, index])| [partition.get_label(surfel), owner, index])
        .filter(|entry| entry[0] != UNLABELED)
        .collect();
    (
        TileRegions {
            graph,
            halo_labels,
            min_variance: energy.min_variance,
            is_exact: energy.is_exact,
        },
        labels,
    )
}
