//! Finds and measures planes, cylinders, cones, spheres, ellipsoids and tori in 3D scans.
//!
//! This is the engine behind the page, its workers and the `surflet` command. [`workflows`] holds
//! each whole workflow; the other modules are its steps, and `docs/architecture.md` maps them.
//!
//! ```
//! use surflet::geometry::Shape;
//! use surflet::runtime::{JobError, ThreadPool};
//! use surflet::simulate::scanner::SampleScene;
//! use surflet::workflows::scan::{ScanSource, analyze_scan};
//!
//! // For a file, use `ScanSource::File(FileHandle(path))`.
//! let source = ScanSource::Sample(SampleScene::Flange);
//! let pool = ThreadPool::new(None);
//! let (_analysis, result) = futures::executor::block_on(analyze_scan(&pool, source))?;
//!
//! for face in &result.faces {
//!     println!("{}: {}", face.title(), face.brief());
//! }
//! let is_bore = |shape| matches!(shape, Shape::Cylinder { radius, .. } if (radius - 10.0).abs() < 0.01);
//! assert!(result.faces.iter().any(|face| is_bore(face.shape)));
//! # Ok::<(), JobError>(())
//! ```

#[cfg(all(target_arch = "wasm32", not(target_feature = "simd128")))]
compile_error!("simd128 is off: setting RUSTFLAGS replaces the flags in .cargo/config.toml");

pub mod classify;
pub mod cloud;
pub mod fit;
pub mod geometry;
pub mod io;
pub mod lessons;
pub mod measure;
pub mod ml;
pub mod preprocess;
pub mod register;
pub mod runtime;
pub mod segment;
pub mod simulate;
pub mod spatial;
pub mod surface_model;
pub mod util;
pub mod workflows;
