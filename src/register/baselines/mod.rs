//! The four methods that the poster compares DO with. Each is a local optimization from one initial
//! pose.

mod cpd;
mod gmmreg;
mod icp;

pub use cpd::run_cpd;
pub use gmmreg::run_gmmreg;
pub use icp::{run_icp, run_irls};
