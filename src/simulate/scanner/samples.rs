//! The built-in sample scenes and their scanner settings.

use serde::{Deserialize, Serialize};

use super::{LaserProbe, PrimitiveScene, RayHit, ScanPath, ScannerErrors, Solid};
use crate::geometry::{Shape, Vec3};
use crate::util::random::create_stream;

/// A built-in scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SampleScene {
    FireTruck,
    Flange,
    Tabletop,
    SixShapes,
}

impl SampleScene {
    pub const ALL: [Self; 4] = [Self::FireTruck, Self::Flange, Self::Tabletop, Self::SixShapes];

    /// The name in files and on the command line.
    pub fn name(self) -> &'static str {
        ["fire-truck", "flange", "tabletop", "six-shapes"][self as usize]
    }

    pub fn title(self) -> &'static str {
        ["Fire truck", "Flange", "Tabletop", "Six shapes"][self as usize]
    }

    /// Builds the ground-truth surfaces that [`Self::simulate_scan`] scans.
    pub fn build_scene(self) -> PrimitiveScene {
        match self {
            Self::FireTruck => build_fire_truck(),
            Self::Flange => build_flange(),
            Self::Tabletop => build_tabletop(),
            Self::SixShapes => build_six_shapes(),
        }
    }

    /// Scans the scene, which rests on z = 0, from its fixed viewpoints.
    pub fn simulate_scan(self, seed: u64) -> Vec<RayHit> {
        let with_range_sigma =
            |range_sigma| ScannerErrors { range_sigma, ..ScannerErrors::default() };
        let (viewpoints, distance, target_height, path, errors): (&[[f64; 2]], _, _, _, _) =
            match self {
                Self::FireTruck => {
                    let path = ScanPath { jitter: 0.4, ..ScanPath::new_uniform(32.0, 0.155) };
                    (
                        SURROUNDING_VIEWPOINTS,
                        420.0,
                        45.0,
                        path,
                        ScannerErrors { gloss: 0.05, ..with_range_sigma(0.06) },
                    )
                }
                Self::Flange => (
                    SURROUNDING_VIEWPOINTS,
                    300.0,
                    15.0,
                    ScanPath::new_uniform(28.0, 0.16),
                    with_range_sigma(0.02),
                ),
                Self::Tabletop => {
                    let errors = ScannerErrors { depth_step: 1.2e-6, ..with_range_sigma(0.35) };
                    (&[[-65.0, 35.0]], 800.0, 40.0, ScanPath::new_uniform(44.0, 0.085), errors)
                }
                Self::SixShapes => (
                    SURROUNDING_VIEWPOINTS,
                    30.0,
                    1.0,
                    ScanPath::new_uniform(30.0, 0.13),
                    with_range_sigma(0.004),
                ),
            };
        let (scene, target) = (self.build_scene(), Vec3::z() * target_height);
        let scan_view = |(index, [azimuth, elevation]): (u64, &[f64; 2])| {
            let (azimuth, elevation) = (azimuth.to_radians(), elevation.to_radians());
            let eye_direction = Vec3::new(
                azimuth.cos() * elevation.cos(),
                azimuth.sin() * elevation.cos(),
                elevation.sin(),
            );
            let probe = LaserProbe::look_at(target + eye_direction * distance, target, Vec3::z());
            probe.scan_scene(
                &scene,
                &path,
                &errors,
                None,
                &mut create_stream(seed, "sample view", index),
            )
        };
        (0..).zip(viewpoints).flat_map(scan_view).collect()
    }
}

/// Azimuth and elevation of each viewpoint, in degrees.
const SURROUNDING_VIEWPOINTS: &[[f64; 2]] = &[
    [-130.0, 20.0],
    [-50.0, 25.0],
    [45.0, 20.0],
    [135.0, 25.0],
    [-90.0, 60.0],
    [90.0, 60.0],
    [0.0, 50.0],
    [180.0, 50.0],
];

/// A wooden toy, after the paper's Figure 5.
fn build_fire_truck() -> PrimitiveScene {
    let mut solids = vec![
        Solid::new_cuboid([-90.0, -30.0, 18.0], [90.0, 30.0, 42.0]),
        Solid::new_cuboid([30.0, -26.0, 42.0], [78.0, 26.0, 88.0]).with_hole(
            [54.0, 0.0, 67.0],
            [0.0, 1.0, 0.0],
            13.0,
        ),
        Solid::new_frustum([54.0, 0.0, 88.0], [54.0, 0.0, 108.0], [15.0, 6.0]),
        Solid::new_sphere([54.0, 0.0, 114.0], 10.0),
        Solid::new_ellipsoid([-32.0, 0.0, 56.0], [52.0, 27.0, 33.0]),
        Solid::new_frustum([-32.0, 0.0, 80.0], [-32.0, 0.0, 104.0], [11.0, 11.0]),
        Solid::new_frustum([-20.0, 0.0, 106.0], [-62.0, 0.0, 120.0], [11.0, 5.0]),
    ];
    for side in [-1.0, 1.0] {
        solids.push(Solid::new_sphere([90.0, 17.0 * side, 30.0], 8.5));
        for x in [-55.0, 55.0] {
            solids.push(Solid::new_torus([x, 40.0 * side, 25.0], [0.0, 1.0, 0.0], [17.0, 8.0]));
            solids.push(Solid::new_frustum(
                [x, 30.0 * side, 25.0],
                [x, 46.0 * side, 25.0],
                [11.0, 11.0],
            ));
        }
    }
    solids.into_iter().collect()
}

/// A turned part with a fillet, a chamfer, a bore and four bolt holes.
fn build_flange() -> PrimitiveScene {
    let z_axis = [0.0, 0.0, 1.0];
    let build_section = |min_z: f64, max_z: f64, radii| {
        Solid::new_frustum([0.0, 0.0, min_z], [0.0, 0.0, max_z], radii)
            .with_hole([0.0; 3], z_axis, 10.0)
    };
    let hole_centers = [[44.0, 0.0, 0.0], [0.0, 44.0, 0.0], [-44.0, 0.0, 0.0], [0.0, -44.0, 0.0]];
    let plate =
        hole_centers.into_iter().fold(build_section(0.0, 12.0, [60.0, 60.0]), |plate, center| {
            plate.with_hole(center, z_axis, 6.0)
        });
    let fillet = Solid::new_torus([0.0, 0.0, 18.0], z_axis, [30.0, 6.0])
        .trim_to_shape(Shape::Cylinder { point: Vec3::zeros(), axis: z_axis.into(), radius: 30.0 })
        .trim_to_shape(Shape::Plane { point: Vec3::z() * 18.0, axis: z_axis.into() });
    [
        plate,
        fillet,
        build_section(12.0, 36.0, [24.0, 24.0]),
        build_section(36.0, 42.0, [24.0, 18.0]),
    ]
    .into_iter()
    .collect()
}

/// Objects on a table, scanned from one side as by a robot's depth camera.
fn build_tabletop() -> PrimitiveScene {
    let solids = [
        Solid::new_cuboid([-230.0, -170.0, -10.0], [230.0, 170.0, 0.0]),
        Solid::new_frustum([-110.0, 40.0, 0.0], [-110.0, 40.0, 150.0], [45.0, 45.0]),
        Solid::new_frustum([120.0, -70.0, 0.0], [120.0, -70.0, 105.0], [52.0, 24.0]),
        Solid::new_sphere([-30.0, -85.0, 45.0], 45.0),
        Solid::new_cuboid([10.0, 40.0, 0.0], [130.0, 120.0, 90.0]),
    ];
    solids.into_iter().collect()
}

fn build_six_shapes() -> PrimitiveScene {
    let solids = [
        Solid::new_cuboid([-5.0, -3.0, 0.0], [-3.0, -1.0, 2.0]),
        Solid::new_frustum([0.0, -2.0, 0.0], [0.0, -2.0, 2.4], [1.1, 1.1]),
        Solid::new_frustum([4.0, -2.0, 0.0], [4.0, -2.0, 2.5], [1.4, 0.3]),
        Solid::new_sphere([-4.0, 2.0, 1.3], 1.3),
        Solid::new_ellipsoid([0.0, 2.0, 1.2], [1.8, 0.9, 1.2]),
        Solid::new_torus([4.0, 2.0, 1.2], [0.0, -0.6, 0.8], [1.2, 0.45]),
    ];
    solids.into_iter().collect()
}
