//! The measurements that the render loop hands to the console's line and chart panels.

use crate::engine::inspect::{PathDetails, Steadiness};
use crate::engine::pipeline::Timings;

/// The charts reach back this many seconds.
pub const CHART_SECONDS: f32 = 5.0;

/// What the line and chart panels show.
pub struct InspectorData {
    /// The frames of the charts, oldest first.
    pub samples: Vec<ChartSample>,
    pub picked: Option<PickedPath>,
}

/// One frame in the charts.
pub struct ChartSample {
    /// Seconds before the frame that is shown.
    pub age: f32,
    /// `None` if the frame has not been measured.
    pub steadiness: Option<Steadiness>,
    pub timings: Timings,
}

/// The brush path that the user has picked.
pub struct PickedPath {
    pub id: u64,
    /// `None` if the path is not in this frame.
    pub details: Option<PathDetails>,
    /// What has happened to the path and at what time, latest first.
    pub history: Vec<(f64, String)>,
}
