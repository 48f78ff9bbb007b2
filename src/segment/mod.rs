//! Points to regions, each with the simplest primitive that fits it.
//!
//! [`segment_tile`] partitions each tile independently, by lowering the energy in `energy.rs`.
//! [`join_tiles`] merges regions across tiles from their summaries, decides which regions are faces,
//! and selects their types. The resulting [`Segmentation`] can be edited.
//!
//! [`segment_mesh`] first takes from a mesh the faces that its vertices lie on exactly.

mod agglomeration;
mod dents;
mod edit;
mod energy;
mod evidence;
mod exactness;
mod face_contact;
mod graph_search;
mod hypotheses;
mod join;
mod layers;
mod merge_criteria;
mod mesh;
mod occlusion;
mod options;
mod partition;
mod point_labels;
mod priors;
mod profile_split;
mod proposals;
mod redundancy;
mod region;
mod region_graph;
mod relabel;
mod segmentation;
mod shared_rims;
mod superpoints;
mod surface_search;
mod tile;
mod type_selection;
mod validation;

pub use edit::{Edit, EditError};
pub use face_contact::FaceContact;
pub use join::{is_interior_sufficient, join_tiles};
pub use mesh::{ExactMesh, MeshRegions, segment_mesh};
pub use options::{
    EnergyOptions, LabelingOptions, MergingOptions, MeshOptions, SegmentationOptions,
    TypingOptions, ValidationOptions,
};
pub use point_labels::{PointLabel, TileLabels};
pub use priors::ClassPriors;
pub use region::UNLABELED;
pub use region_graph::measure_junction;
pub use segmentation::{FaceSurface, Segmentation};
pub use tile::{TileRegions, segment_tile};
pub use validation::{RejectionReason, RejectionStatistics};
