//! What the thread that draws has found out, for the console's inspectors.

use super::tape::RewindBuffer;
use crate::engine::inspect::{Event, PathDetails, Pop, Steadiness};
use crate::engine::pipeline::Timings;

/// The charts reach back this many seconds.
pub const CHART_SECONDS: f32 = 5.0;
const MOST_HISTORY: usize = 24;

/// One frame in the charts.
pub struct Moment {
    /// Seconds before the frame that is shown.
    pub age: f32,
    pub steadiness: Option<Steadiness>,
    pub timings: Timings,
}

pub struct Picked {
    pub id: u64,
    /// `None` if it is not in this frame.
    pub dossier: Option<PathDetails>,
    /// The latest first, each with its time.
    pub history: Vec<(f64, String)>,
}

pub struct Findings {
    /// The oldest first.
    pub moments: Vec<Moment>,
    pub picked: Option<Picked>,
}

impl Findings {
    pub(super) fn new(tape: &RewindBuffer, picked: Option<u64>) -> Self {
        let mut age = 0.0;
        let moment = |number: usize| {
            let entry = tape.entry(number);
            let moment = Moment {
                steadiness: entry.reading.as_ref().map(|it| it.steadiness),
                timings: entry.timings,
                age,
            };
            age += entry.request.step;
            moment
        };
        let mut moments: Vec<Moment> = (tape.earlier(CHART_SECONDS)..=tape.cursor())
            .rev()
            .map(moment)
            .collect();
        moments.reverse();
        Self {
            moments,
            picked: picked.map(|id| Picked {
                dossier: tape.shot.panes[0].dossier(id),
                history: history(tape, id),
                id,
            }),
        }
    }
}

fn history(tape: &RewindBuffer, id: u64) -> Vec<(f64, String)> {
    let mut history = Vec::new();
    for entry in (tape.frames().start..=tape.cursor())
        .rev()
        .map(|number| tape.entry(number))
    {
        let Some(reading) = entry
            .reading
            .as_ref()
            .filter(|_| history.len() < MOST_HISTORY)
        else {
            continue;
        };
        let pops = reading
            .pops
            .iter()
            .filter(|pop| pop.can_be_seen && pop.paths.contains(&id));
        let pops = pops.map(
            |Pop {
                 length,
                 jump,
                 cause,
                 ..
             }| { format!("{length} px popped by {jump:.0} px: {}", cause.words()[0]) },
        );
        let events = reading
            .events
            .iter()
            .filter_map(|&(own, event)| match event {
                _ if own == id => Some(event.to_string()),
                Event::Absorbed(other) if other == id => Some(format!("healed into path {own}")),
                _ => None,
            });
        history.extend(pops.chain(events).map(|words| (entry.request.time, words)));
    }
    history
}
