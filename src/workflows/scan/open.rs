//! Reads a scan and prepares it for drawing, classification and segmentation.

use serde::{Deserialize, Serialize};

use super::mesh_parts::MeshParts;
use crate::cloud::{CloudError, CloudSummary, PointCloud, RowBlock, RowLayout};
use crate::geometry::{Frame, Vec3};
use crate::io;
use crate::preprocess::{MissingValueFilter, Orientation, Preview, Subsample, Tile, TileInput};
use crate::runtime::{FileHandle, JobError, Shared, Task, measure_duration};
use crate::segment::ExactMesh;
use crate::simulate::scanner::SampleScene;

/// Where a scan comes from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ScanSource {
    File(FileHandle),
    Sample(SampleScene),
}

impl ScanSource {
    pub fn name(&self) -> String {
        match self {
            Self::File(file) => file.name(),
            Self::Sample(scene) => format!("{}.ply", scene.name()),
        }
    }

    /// Reads the whole file, or scans the sample scene with seed 0. An error names the source.
    pub fn read(&self) -> Result<PointCloud, JobError> {
        let scan = match self {
            Self::File(file) => file
                .open()
                .map_err(Into::into)
                .and_then(|bytes| io::read_point_cloud(bytes, &file.name())),
            Self::Sample(scene) => PointCloud::from_positions(
                scene.simulate_scan(0).into_iter().map(|hit| hit.position),
            )
            .map_err(Into::into),
        };
        scan.map_err(|error| JobError::invalid_file(&self.name(), error))
    }
}

/// Reads a scan. It is the first step of the scan workflow.
#[derive(Serialize, Deserialize)]
pub struct OpenScan {
    pub source: ScanSource,
    /// About how many points the preview may hold.
    pub max_preview_size: usize,
    /// The low and high corners of a box; only the points in it are kept.
    pub crop: Option<[Vec3; 2]>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Triangles(#[serde(with = "crate::util::bytes")] pub(super) Vec<[u32; 3]>);

/// A scan that has been read, ready for an [`ScanAnalysis`](super::ScanAnalysis).
#[derive(Clone, Serialize, Deserialize)]
pub struct LoadedScan {
    pub summary: CloudSummary,
    /// How long it took to turn the file's bytes into points.
    pub read_seconds: f64,
    /// The number of points in the preview.
    pub preview_size: usize,
    pub(super) layout: RowLayout,
    pub(super) frame: Frame,
    /// The finite rows that are no measurements, and so are in no tile.
    pub(super) missing_count: u64,
    /// The file's own rows, each block with its row count.
    pub(super) blocks: Vec<(Shared<RowBlock>, usize)>,
    pub(super) triangles: Vec<Shared<Triangles>>,
    pub(super) subsample: Shared<Subsample>,
    pub(super) tiles: Vec<Shared<Tile>>,
    /// If there is one, the last of `tiles` holds the centroids of its triangles.
    pub(super) exact_mesh: Option<Shared<ExactMesh>>,
    /// For a mesh that is all exact: the rms rounding of its coordinates in the file's unit, and the
    /// fraction of its area that is free-form.
    pub(super) exact_statistics: Option<(f64, f64)>,
}

/// The fewest points that are sampled on a coarse scanner mesh: several for each triangle of a typical one.
const MIN_SCANNED_SAMPLE_COUNT: usize = 50_000;
/// The points that are sampled on a mesh's exact part. Only the classifier sees them.
const EXACT_SAMPLE_COUNT: usize = 12_000;
const TRIANGLES_PER_PART: usize = 1 << 19;

impl OpenScan {
    /// The cloud within the crop box, with its parts if it is a mesh, and the time that reading took.
    fn read_cropped(&self) -> Result<(PointCloud, MeshParts, f64), JobError> {
        let (cloud, read_seconds) = measure_duration(|| self.source.read());
        let crop_cloud =
            |mut cloud: PointCloud| match (MeshParts::new(&mut cloud, self.crop)?, self.crop) {
                (None, Some(bounds)) => {
                    Ok((cloud.crop_points(bounds)?, MeshParts::default(), read_seconds))
                }
                (parts, _) => Ok((cloud, parts.unwrap_or_default(), read_seconds)),
            };
        crop_cloud(cloud?).map_err(|error| match error {
            CloudError::NoPoints => {
                JobError::invalid_file(&self.source.name(), "there are no points in the crop box")
            }
            _ => JobError::invalid_file(&self.source.name(), error),
        })
    }
}

impl Task for OpenScan {
    type Output = (LoadedScan, Preview);

    fn run(self) -> Result<Self::Output, JobError> {
        let (cloud, parts, read_seconds) = self.read_cropped()?;
        let MeshParts {
            frame: mesh_frame,
            is_oriented,
            exact_mesh,
            exact_triangles,
            scanned_triangles,
            is_row_excluded,
        } = parts;
        let sample_count = MIN_SCANNED_SAMPLE_COUNT.max(cloud.summary.point_count as usize);
        let scanned_samples = cloud.sample_triangles(&scanned_triangles, sample_count);
        let exact_samples = cloud.sample_triangles(&exact_triangles, EXACT_SAMPLE_COUNT);
        let is_sampled = scanned_samples.is_some();
        let chord_error =
            if is_sampled { cloud.estimate_chord_error(&scanned_triangles) } else { 0.0 };

        // The file's blocks, then those that are segmented too, then those that are only classified.
        let PointCloud { mut blocks, triangles, summary, viewpoints } = cloud;
        let count_rows = |blocks: &[RowBlock]| blocks.iter().map(RowBlock::len).sum::<usize>();
        let (file_block_count, file_row_count) = (blocks.len(), count_rows(&blocks));
        blocks.extend(scanned_samples.into_iter().flatten());
        let (tiled_block_count, sample_count) =
            (blocks.len(), count_rows(&blocks) - file_row_count);
        blocks.extend(exact_samples.into_iter().flatten());

        let filter = MissingValueFilter::new(&blocks, &summary);
        let frame = mesh_frame.unwrap_or_else(|| {
            Frame::from_positions(|| {
                blocks.iter().flat_map(|block| filter.iterate_positions(block).flatten())
            })
        });
        let (subsample, mut preview, preview_indices) =
            Subsample::new(&blocks, &filter, frame, self.max_preview_size);
        let oriented_triangles = if is_oriented { &scanned_triangles[..] } else { &[] };
        let tiled_blocks = &blocks[..tiled_block_count];
        let input = TileInput {
            blocks: tiled_blocks,
            filter: &filter,
            frame: &frame,
            orientation: &Orientation::new(
                tiled_blocks,
                oriented_triangles,
                is_sampled && is_oriented,
                &viewpoints,
                &frame,
            ),
            preview_indices: &preview_indices,
            is_row_excluded: &is_row_excluded,
            first_fitted_row: if is_sampled { file_row_count as u32 } else { 0 },
            chord_error,
        };
        let mut tiles = input.partition_into_tiles();
        let tiled_count: usize = tiles.iter().map(|tile| tile.rows.len()).sum();
        let first_centroid = (self.max_preview_size > 0)
            .then(|| {
                preview.add_triangles([&exact_triangles, &scanned_triangles], &preview_indices)
            })
            .flatten();
        tiles.extend(
            exact_mesh
                .iter()
                .map(|mesh| Tile::from_points(mesh.compute_centroids(), first_centroid)),
        );
        blocks.truncate(file_block_count);
        let loaded_scan = LoadedScan {
            missing_count: match exact_mesh {
                Some(_) => 0,
                None => summary.point_count + sample_count as u64 - tiled_count as u64,
            },
            exact_statistics: exact_mesh.as_ref().filter(|_| tiled_count == 0).map(|mesh| {
                let freeform_fraction =
                    mesh.rejection.map_or(0.0, |rejection| rejection.area_fraction);
                (f64::from(mesh.max_error) * frame.scale / 3_f64.sqrt(), freeform_fraction)
            }),
            summary,
            read_seconds,
            preview_size: preview.points.len(),
            layout: blocks[0].layout.clone(),
            frame,
            blocks: blocks
                .into_iter()
                .map(|block| (block.len(), block))
                .map(|(row_count, block)| (Shared::new(block), row_count))
                .collect(),
            tiles: tiles.into_iter().map(Shared::new).collect(),
            exact_mesh: exact_mesh.map(Shared::new),
            triangles: triangles
                .chunks(TRIANGLES_PER_PART)
                .map(|part| Shared::new(Triangles(part.to_vec())))
                .collect(),
            subsample: Shared::new(subsample),
        };
        Ok((loaded_scan, preview))
    }
}
