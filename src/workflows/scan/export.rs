//! A scan's faces as JSON and as meshes.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use serde_json::{Map, Value, json};

use super::{ScanAnalysis, SegmentationResult};
use crate::cloud::TriangleMesh;
use crate::geometry::PrimitiveType;
use crate::io::MeshFormat;
use crate::measure::FaceMesh;
use crate::runtime::{JobError, Shared, Task};
use crate::surface_model::FittedModel;

impl ScanAnalysis {
    /// The faces and what else was found, for the scan of this name. `unit` is empty unless the
    /// user has named one. With `uses_predictions`, classes are counted by the classifier's predictions.
    pub fn to_json(
        &self,
        result: &SegmentationResult,
        file: &str,
        unit: &str,
        uses_predictions: bool,
    ) -> Value {
        let counts =
            if uses_predictions { self.predicted_class_counts } else { result.count_classes() };
        let names = PrimitiveType::iterate_classes()
            .map(|class| PrimitiveType::get_class_name(class).to_owned());
        json!({
            "file": file,
            "unit": (!unit.is_empty()).then_some(unit),
            "points": self.scan.summary.point_count,
            "non_finite": self.scan.summary.non_finite_count,
            "noise": self.noise,
            "classes": names.zip(counts.map(Value::from)).collect::<Map<_, _>>(),
            "remark": result.diagnostic.map(|diagnostic| diagnostic.to_string()),
            "rejected": result.rejections,
            "faces": result.faces,
        })
    }

    /// The task that meshes this result's faces.
    pub fn create_tessellation_task(&self, result: &SegmentationResult) -> Tessellate {
        Tessellate(result.model.clone())
    }
}

/// Meshes the fitted surfaces.
#[derive(Serialize, Deserialize)]
pub struct Tessellate(Shared<FittedModel>);

impl Task for Tessellate {
    type Output = Vec<FaceMesh>;

    fn run(self) -> Result<Self::Output, JobError> {
        Ok(FaceMesh::tessellate_model(&self.0))
    }
}

/// The fitted surfaces as a file.
#[derive(Serialize, Deserialize)]
pub struct WriteSurfaces(pub Tessellate, pub MeshFormat);

impl Task for WriteSurfaces {
    type Output = ByteBuf;

    fn run(self) -> Result<ByteBuf, JobError> {
        let to_named_mesh = |FaceMesh { face_id, kind, vertices, triangles }| TriangleMesh {
            name: format!("face_{face_id}_{}", kind.get_name()),
            vertices,
            triangles,
        };
        Ok(self
            .1
            .encode_meshes(&self.0.run()?.into_iter().map(to_named_mesh).collect::<Vec<_>>())
            .into())
    }
}
