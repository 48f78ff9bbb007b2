//! The built-in sample models, scanned from all sides by the simulator.

use serde::{Deserialize, Serialize};

use crate::geometry::Vec3;
use crate::register::OffsetCloud;
use crate::register::motion::{Rotation, generate_cube_rotations};
use crate::simulate::scanner::{
    LaserProbe, PrimitiveScene, SampleScene, ScanPath, ScannerErrors, Solid,
};
use crate::util::random::create_stream;

/// A built-in model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SampleModel {
    Duck,
    FireTruck,
    /// Its four bolt holes make it symmetric.
    Flange,
}

impl SampleModel {
    pub const ALL: [Self; 3] = [Self::Duck, Self::FireTruck, Self::Flange];

    pub fn name(self) -> &'static str {
        ["duck", "fire-truck", "flange"][self as usize]
    }

    pub fn title(self) -> &'static str {
        ["Duck", "Fire truck", "Flange"][self as usize]
    }

    /// Scans the model from 24 directions, without noise. The result is deterministic.
    pub fn generate_cloud(self) -> OffsetCloud {
        let (scene, height, radius) = match self {
            Self::Duck => (build_duck(), 50.0, 90.0),
            Self::FireTruck => (SampleScene::FireTruck.build_scene(), 60.0, 120.0),
            Self::Flange => (SampleScene::Flange.build_scene(), 20.0, 70.0),
        };
        let (target, rng) = (Vec3::z() * height, &mut create_stream(0, "sample model", 0));
        let scan_view = |rotation: Rotation| {
            let eye = target + rotation * Vec3::new(0.3, 0.5, 0.8) * 4.0 * radius;
            let probe = LaserProbe::look_at(eye, target, Vec3::z());
            probe.scan_scene(
                &scene,
                &ScanPath::new_uniform(30.0, 0.3),
                &ScannerErrors::default(),
                None,
                rng,
            )
        };
        let hits = generate_cube_rotations().into_iter().flat_map(scan_view);
        OffsetCloud::from_positions(&hits.map(|hit| hit.position).collect::<Vec<_>>())
    }
}

/// A rubber duck whose head is rotated to one side.
fn build_duck() -> PrimitiveScene {
    let solids = [
        Solid::new_ellipsoid([0.0, 0.0, 32.0], [58.0, 40.0, 32.0]),
        Solid::new_frustum([30.0, 0.0, 45.0], [38.0, 0.0, 80.0], [19.0, 13.0]),
        Solid::new_sphere([40.0, 0.0, 88.0], 24.0),
        Solid::new_frustum([52.0, -10.0, 86.0], [73.0, -28.0, 81.0], [12.0, 5.0]),
        Solid::new_frustum([-35.0, 0.0, 38.0], [-72.0, 0.0, 68.0], [22.0, 3.0]),
        Solid::new_ellipsoid([-6.0, 36.0, 38.0], [34.0, 11.0, 18.0]),
        Solid::new_ellipsoid([-6.0, -36.0, 38.0], [34.0, 11.0, 18.0]),
    ];
    solids.into_iter().collect()
}
