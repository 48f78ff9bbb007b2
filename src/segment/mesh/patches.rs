//! Selects the few facets around a seed to which a surface is first fitted.

use super::facets::Facets;
use super::growth::MeshRegion;
use crate::fit::Surface;
use crate::segment::UNLABELED;
use crate::segment::surface_search::Hints;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum PatchShape {
    /// The nearest facets.
    Disc,
    /// Facets of a similar size that share long edges, as those of a cylinder or cone do.
    Strip,
}

/// A view of a search in progress.
pub(super) struct PatchSelector<'a, F> {
    pub facets: &'a Facets<'a>,
    /// The index in `regions` of each facet's region, or [`UNLABELED`].
    pub labels: &'a [u32],
    pub regions: &'a [MeshRegion],
    pub min_smooth_cosine: f32,
    /// Whether a facet may be part of a patch.
    pub is_seed: F,
}

impl<F: Fn(u32) -> bool> PatchSelector<'_, F> {
    /// Up to `size` unclaimed facets that join `seed` smoothly, added in the order that `shape` prefers.
    pub fn collect_patch(&self, seed: u32, shape: PatchShape, size: usize) -> Vec<u32> {
        let (center, seed_area) =
            (self.facets.compute_centroid(seed), self.facets.items[seed as usize].area);
        let (mut patch, mut frontier) = (vec![seed], Vec::<(f32, u32)>::new());
        while patch.len() < size {
            for edge in self.facets.iterate_edges(patch[patch.len() - 1]) {
                let other = edge.other_facet;
                if edge.cosine > self.min_smooth_cosine && (self.is_seed)(other) {
                    let area = self.facets.items[other as usize].area;
                    let similarity = area.min(seed_area) / area.max(seed_area);
                    let score = match shape {
                        PatchShape::Strip => {
                            self.facets.compute_edge_length(&edge) * similarity.sqrt()
                        }
                        PatchShape::Disc => {
                            similarity.sqrt()
                                / (self.facets.compute_centroid(other) - center).norm() as f32
                        }
                    };
                    frontier.push((score, other));
                }
            }
            frontier.retain(|(_, facet)| !patch.contains(facet));
            let Some(best) = frontier.iter().max_by(|a, b| a.0.total_cmp(&b.0)) else { break };
            patch.push(best.1);
        }
        patch
    }

    /// The axes that the regions and planes around `patch` suggest.
    pub fn collect_hints(&self, patch: &[u32]) -> Hints {
        let (mut labels, mut planes) = (Vec::new(), Vec::new());
        for edge in patch.iter().flat_map(|&facet| self.facets.iterate_edges(facet)) {
            let (other, label) = (edge.other_facet, self.labels[edge.other_facet as usize]);
            if label != UNLABELED && !labels.contains(&label) {
                labels.push(label);
            } else if label == UNLABELED && !(self.is_seed)(other) && !planes.contains(&other) {
                planes.push(other);
            }
        }
        let create_plane = |&facet: &u32| {
            let corner = self.facets.mesh.get_corners(self.facets.get_triangles(facet)[0])[0];
            Surface::new_plane(corner, self.facets.get_normal(facet))
        };
        let curved = labels.iter().map(|&label| self.regions[label as usize].fit.surface);
        let mut hints = Hints::default();
        hints.add_neighbor_axes(&curved.chain(planes.iter().map(create_plane)).collect::<Vec<_>>());
        hints
    }
}
