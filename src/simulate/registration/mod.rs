//! Models and scenes whose true pose is known: for training, the sweeps and the page's samples.

mod camera;
mod depth_scenes;
mod perturb;
mod samples;
mod sweep;
mod training_scenes;

pub use camera::{DepthCamera, DepthImage};
pub use depth_scenes::{DepthVideo, generate_table_scene};
pub use perturb::Perturbation;
pub use samples::SampleModel;
pub use sweep::PerturbationSweep;
pub use training_scenes::generate_training_scene;
