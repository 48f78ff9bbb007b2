//! The open scan with its preview points, and the transform between file and view coordinates.

use std::sync::Arc;

use super::mesh::PreviewMesh;
use crate::view::Framing;
use surflet::geometry::{Point, Vec3, to_f32};
use surflet::preprocess::Preview;
use surflet::runtime::strip_extension;
use surflet::util::palette::Rgb;
use surflet::workflows::scan::{LoadedScan, ScanSource};

pub struct ScanScene {
    pub name: String,
    pub source: ScanSource,
    pub is_cropped: bool,
    pub loaded_scan: LoadedScan,
    /// The preview points, in view coordinates.
    pub points: Arc<Vec<Point>>,
    pub mesh: Option<PreviewMesh>,
    /// The preview points' colors from the file. Empty if the file has none.
    pub file_colors: Vec<Rgb>,
    pub framing: Framing,
    origin: Vec3,
    pub scale: f64,
}

impl ScanScene {
    pub fn new(
        source: ScanSource,
        is_cropped: bool,
        loaded_scan: LoadedScan,
        preview: Preview,
    ) -> Self {
        let mesh = PreviewMesh::new(&preview);
        let is_exact = mesh.is_some() && preview.centroid_count == preview.triangles.len();
        let Preview { origin, scale, points, colors: file_colors, .. } = preview;
        let framing = if is_exact {
            Framing::from_points(&points).with_all_points(&points)
        } else {
            Framing::from_points(&points).with_sensor_viewpoint(-origin / scale, &points)
        };
        Self {
            name: source.name(),
            source,
            is_cropped,
            loaded_scan,
            points: Arc::new(points),
            mesh,
            file_colors,
            framing,
            origin,
            scale,
        }
    }

    /// Converts `position` from view coordinates to file coordinates.
    pub fn to_file_coordinates(&self, position: Vec3) -> Vec3 {
        self.origin + position * self.scale
    }

    /// Converts `position` from file coordinates to view coordinates.
    pub fn to_view_coordinates(&self, position: Vec3) -> Point {
        to_f32((position - self.origin) / self.scale)
    }

    /// Returns the name of a download: the scan's name without its extension, then `suffix`.
    pub fn format_download_name(&self, suffix: &str) -> String {
        format!(
            "{}{}-{suffix}",
            strip_extension(&self.name),
            if self.is_cropped { "-cropped" } else { "" }
        )
    }
}
