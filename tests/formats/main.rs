//! Tests the file readers against files from independent writers.

mod edge_cases;
mod round_trip;
mod tables;
mod writers;

use std::io::Cursor;

use surflet::cloud::PointCloud;
use surflet::geometry::Vec3;
use surflet::io::{self, ReadError};

fn read_bytes(name: &str, bytes: impl AsRef<[u8]>) -> Result<PointCloud, ReadError> {
    io::read_point_cloud(Cursor::new(bytes.as_ref()), name)
}

fn get_finite_positions(cloud: &PointCloud) -> Vec<Vec3> {
    cloud.positions().flatten().collect()
}

/// Every point's value of the property `name`.
fn get_property_values(cloud: &PointCloud, name: &str) -> Vec<f64> {
    let names = &cloud.summary.properties;
    let index = names
        .iter()
        .position(|candidate| candidate == name)
        .unwrap_or_else(|| panic!("property {name} is not in {names:?}"));
    let blocks = cloud.blocks.iter();
    blocks
        .flat_map(|block| block.rows().filter_map(|row| block.layout.decode(row).nth(index)))
        .collect()
}

#[track_caller]
fn assert_rejected(name: &str, bytes: impl AsRef<[u8]>, expected_message: &str) {
    let input_text = String::from_utf8_lossy(bytes.as_ref()).into_owned();
    let message =
        read_bytes(name, bytes).map(|cloud| cloud.summary).expect_err(&input_text).to_string();
    assert!(
        message.contains(expected_message),
        "input = {input_text:?}, actual message = {message:?}, expected substring = {expected_message:?}"
    );
}
