//! A face's material side (hole or boss) is either correct or absent.

use surflet::geometry::{PrimitiveType, Vec3};
use surflet::measure::{Face, Side};
use surflet::runtime::ThreadPool;
use tempfile::NamedTempFile;

use crate::faces::filter_by_type;
use crate::scenes::{TestScene, generate_drilled_block};
use crate::support::{analyze_file, analyze_positions};

fn get_cylinder_sides(faces: &[Face]) -> Vec<Option<Side>> {
    filter_by_type(faces, PrimitiveType::Cylinder).iter().map(|face| face.side).collect()
}

/// A room of 60 × 40 × 28 with a column of radius 2.5.
fn generate_room() -> TestScene {
    let (mut scene, base) = (TestScene::new(0), Vec3::new(20.0, 15.0, 0.0));
    scene.add_box(Vec3::zeros(), Vec3::new(60.0, 40.0, 28.0), 3.0);
    scene.remove_points(|position| (position - base).xy().norm() < 2.5);
    scene.add_cylinder(base, 2.5, 28.0, 3.0);
    scene.add_noise(0.02);
    scene
}

#[test]
fn closed_part_has_sides() {
    let mut scene = generate_drilled_block(0, 3.0);
    scene.add_noise(0.02);
    assert_eq!(
        get_cylinder_sides(&analyze_positions(&scene.positions).1.faces),
        [Some(Side::Hole)]
    );
}

#[test]
fn ambiguous_scans_have_no_side() {
    let mut from_above = generate_drilled_block(0, 3.0);
    from_above.remove_points(|position| {
        position.z < 20.0 && (position - Vec3::new(15.0, 20.0, 0.0)).xy().norm() > 6.001
    });
    from_above.add_noise(0.02);
    for scene in [from_above, generate_room()] {
        assert_eq!(get_cylinder_sides(&analyze_positions(&scene.positions).1.faces), [None]);
    }
}

#[test]
fn sensor_position_determines_the_side() {
    let mut scene = generate_room();
    // Only the half of the column that faces +x is scanned.
    scene.remove_points(|position| {
        position.x < 20.5 && (position - Vec3::new(20.0, 15.0, 0.0)).xy().norm() < 2.7
    });
    let rows: String = scene
        .positions
        .iter()
        .map(|position| format!("{} {} {}\n", position.x, position.y, position.z))
        .collect();
    for (viewpoint, expected) in [("50 15 10", Side::Boss), ("5 15 10", Side::Hole)] {
        let point_count = scene.positions.len();
        let header = format!(
            "# .PCD v0.7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nWIDTH {point_count}\nHEIGHT 1\nVIEWPOINT {viewpoint} 1 0 0 0\nPOINTS {point_count}\nDATA ascii\n"
        );
        let file = NamedTempFile::with_suffix(".pcd").unwrap();
        std::fs::write(&file, header + &rows).unwrap();
        assert_eq!(
            get_cylinder_sides(&analyze_file(&ThreadPool::new(Some(1)), &file).1.faces),
            [Some(expected)]
        );
    }
}
