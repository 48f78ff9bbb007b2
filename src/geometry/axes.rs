//! Construction of orthonormal bases.

use super::{Mat3, Vec3};

/// A right-handed orthonormal basis, as columns, whose third axis is along `z` and whose first axis
/// is as close to `x` as possible.
#[inline]
pub fn build_basis(z: Vec3, x: Vec3) -> Mat3 {
    let z = z.try_normalize(0.0).unwrap_or_else(Vec3::z);
    let y = (z.cross(&x).try_normalize(1e-9 * x.norm()))
        .unwrap_or_else(|| z.cross(&Vec3::ith(z.iamin(), 1.0)).normalize());
    Mat3::from_columns(&[y.cross(&z), y, z])
}

/// A right-handed orthonormal basis whose third axis is along `z`. The other two are arbitrary.
#[inline]
pub fn build_basis_from_z(z: Vec3) -> Mat3 {
    build_basis(z, Vec3::x())
}
