//! Sources of labeled patches: a simulation, files, or the faces of a scan.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::fit::MIN_PATCH_POINT_COUNT;
use crate::geometry::{Class, sample_evenly, to_f32};
use crate::runtime::{FileHandle, JobError, Shared, Task};
use crate::simulate::patches::{Patch, PatchSimulation};
use crate::workflows::scan::ScanSource;

/// Maximum number of patches in one feature set. The paper trains on 7,680.
pub const MAX_PATCH_COUNT: usize = 100_000;
/// A patch file with more points is subsampled evenly.
const MAX_FILE_POINT_COUNT: usize = 20_000;
/// A patch file is rejected if a point is this far from its center along an axis.
const MAX_COORDINATE: f32 = 1e9;

/// Labeled patches, which are generated or read lazily.
#[derive(Clone, Serialize, Deserialize)]
pub enum PatchSource {
    Simulated {
        simulation: PatchSimulation,
        seed: u64,
        indices: Range<u32>,
    },
    /// Each file is one patch.
    Files(Vec<(Class, FileHandle)>),
    /// Patches extracted from a face of a scan.
    Extracted {
        patches: Shared<Vec<Patch>>,
        range: Range<usize>,
    },
}

impl PatchSource {
    pub fn len(&self) -> usize {
        match self {
            Self::Simulated { indices, .. } => indices.len(),
            Self::Files(files) => files.len(),
            Self::Extracted { range, .. } => range.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Returns the patches at the indices `start..end`.
    pub fn slice(&self, Range { start, end }: Range<usize>) -> Self {
        match self {
            &Self::Simulated { simulation, seed, ref indices } => Self::Simulated {
                simulation,
                seed,
                indices: indices.start + start as u32..indices.start + end as u32,
            },
            Self::Files(files) => Self::Files(files[start..end].to_vec()),
            Self::Extracted { patches, range } => Self::Extracted {
                patches: patches.clone(),
                range: range.start + start..range.start + end,
            },
        }
    }

    /// Generates or reads the patch at `index`. Fails if it has too few points.
    pub fn load_patch(&self, index: usize) -> Result<Patch, JobError> {
        let (source_name, patch) = match self {
            Self::Simulated { simulation, seed, indices } => (
                "the scanner's settings".into(),
                simulation.generate_patch(*seed, indices.start + index as u32),
            ),
            Self::Files(files) => {
                (files[index].1.name(), read_patch(files[index].0, &files[index].1)?)
            }
            Self::Extracted { patches, range } => {
                ("a face".into(), patches[range.start + index].clone())
            }
        };
        if patch.points.len() < MIN_PATCH_POINT_COUNT {
            return Err(JobError::invalid_file(
                &source_name,
                format!(
                    "a patch needs {MIN_PATCH_POINT_COUNT} points, and one has {}",
                    patch.points.len()
                ),
            ));
        }
        Ok(patch)
    }
}

impl std::fmt::Display for PatchSource {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Simulated { simulation, .. } => simulation.fmt(formatter),
            Self::Files(_) => formatter.write_str("patch files"),
            Self::Extracted { .. } => formatter.write_str("patches from confirmed faces"),
        }
    }
}

fn read_patch(class: Class, file: &FileHandle) -> Result<Patch, JobError> {
    let scan = ScanSource::File(file.clone()).read()?;
    let center = (scan.summary.min + scan.summary.max) / 2.0;
    let blocks = scan.into_surface_points();
    let positions = blocks.iter().flat_map(|block| block.positions().flatten());
    let points: Vec<_> = positions.map(|position| to_f32(position - center)).collect();
    if !points.iter().flatten().all(|value| value.abs() < MAX_COORDINATE) {
        return Err(JobError::invalid_file(
            &file.name(),
            "it is over a billion units across, which no patch is",
        ));
    }
    Ok(Patch { class, points: sample_evenly(&points, MAX_FILE_POINT_COUNT).collect() })
}

/// Loads the first patch of a source.
#[derive(Serialize, Deserialize)]
pub struct GetPatch(pub PatchSource);

impl Task for GetPatch {
    type Output = Patch;

    fn run(self) -> Result<Patch, JobError> {
        self.0.load_patch(0)
    }
}
