//! Turns what was drawn against lines into the offset lists of a brush (Kalnins §4.2.2 and §4.3.2).

use glam::{DVec3, dvec3};

use crate::engine::look::{LARGEST_OFFSET, Lists, MAX_LISTS, MAX_POINTS};
use crate::engine::scene::sketches::{Line, Part, Sketch, SketchKind, SketchPoint};

/// In points.
const PERIODS: [f64; 2] = [8.0, 10_000.0];
/// One stroke is an unbroken line if its ends are this share of its extent apart.
const ADVANCING: f64 = 0.6;
/// Over this share of it, at its end, it is then eased towards its own start.
const SEAM: f64 = 0.15;

/// Along and to the right, in points of the pattern, and the pressure.
type Run = Vec<DVec3>;

/// The mean length of the examples, which is the brush's period, and the last few of them.
pub fn examples(sketch: &Sketch) -> Option<(f64, Lists)> {
    let places = |part: &Part| part.line.as_ref().map(|line| line.places.clone());
    let takes = sketch
        .parts
        .chunk_by(|a, b| sketch.kind == SketchKind::Lines && places(a) == places(b));
    let takes: Vec<(f64, Vec<Vec<f64>>)> = takes
        .filter_map(|parts| Some(example(runs(parts)?)))
        .collect();
    let (lengths, lists): (Vec<f64>, Vec<_>) = takes[takes.len().saturating_sub(MAX_LISTS)..]
        .iter()
        .cloned()
        .unzip();
    let period = lengths.iter().sum::<f64>() / lengths.len() as f64;
    period
        .is_finite()
        .then(|| ((period * 10.0).round() / 10.0, Lists(lists.into())))
}

/// All running forwards, and in order.
fn runs(parts: &[Part]) -> Option<Vec<Run>> {
    let Line {
        places,
        length,
        pace,
        lod,
        kind,
    } = parts[0].line.as_ref()?;
    let is_loop = places.len() > 1 && places.first() == places.last();
    let (start, lap) = (
        parts[0].strokes[0][0][0],
        if kind.is_static() && places.len() > 2 {
            1.0
        } else {
            *length
        },
    );
    let strokes = parts
        .iter()
        .flat_map(|part| &part.strokes)
        .take(MAX_POINTS / 8);
    let run = |stroke: &Vec<SketchPoint>| {
        // Strokes on a loop are brought into one lap.
        let shift = if is_loop {
            lap * ((start - stroke[stroke.len() / 2][0]) / lap).round()
        } else {
            0.0
        };
        let point = |&[along, right, ahead, pressure]: &SketchPoint| {
            dvec3(
                ((along + shift) * pace + ahead) / lod[0],
                (right / lod[1]).clamp(-LARGEST_OFFSET, LARGEST_OFFSET),
                pressure,
            )
        };
        let mut run: Run = stroke.iter().map(point).collect();
        if run[0].x > run[run.len() - 1].x {
            run.reverse();
        }
        run
    };
    let mut runs: Vec<Run> = strokes.map(run).collect();
    runs.sort_by(|a, b| extent(a)[0].total_cmp(&extent(b)[0]));
    Some(runs)
}

fn extent(run: &Run) -> [f64; 2] {
    run.iter().fold([f64::MAX, f64::MIN], |[low, high], point| {
        [low.min(point.x), high.max(point.x)]
    })
}

/// Its length, and its list. The gap to its next repeat is the mean of those between its strokes.
fn example(mut runs: Vec<Run>) -> (f64, Vec<Vec<f64>>) {
    let extents: Vec<[f64; 2]> = runs.iter().map(extent).collect();
    let (start, end) = (
        extents[0][0],
        extents
            .iter()
            .map(|[_, high]| *high)
            .fold(f64::MIN, f64::max),
    );
    let (advance, whole) = (runs[0][runs[0].len() - 1].x - runs[0][0].x, end - start);
    let is_unbroken = runs.len() == 1 && advance >= (ADVANCING * whole).max(PERIODS[0]);
    let gaps = extents.windows(2).map(|pair| pair[1][0] - pair[0][1]);
    let gap = if runs.len() > 1 {
        gaps.sum::<f64>() / (runs.len() - 1) as f64
    } else {
        whole.max(PERIODS[0])
    };
    let length = if is_unbroken {
        advance
    } else {
        (whole + gap).max(whole / 2.0).max(PERIODS[0])
    };
    if is_unbroken {
        close_seam(&mut runs[0]);
    }
    let stride = runs
        .iter()
        .map(Vec::len)
        .sum::<usize>()
        .div_ceil(MAX_POINTS - 3 * runs.len());
    let mut list = Vec::new();
    for run in &runs {
        let kept = run[..run.len() - 1]
            .iter()
            .step_by(stride)
            .chain(run.last());
        let rounded = |value: f64, unit: f64| (value * unit).round() / unit;
        list.extend(kept.map(|point| {
            vec![
                rounded((point.x - start) / length, 1e4),
                rounded(point.y, 100.0),
                rounded(point.z, 100.0),
            ]
        }));
        list.extend((!is_unbroken).then(Vec::new));
    }
    (length.min(PERIODS[1]), list)
}

/// Makes the offset and the pressure at the end those of the start.
fn close_seam(run: &mut Run) {
    let (mismatch, last) = (
        (run[0] - run[run.len() - 1]).with_x(0.0),
        (run.len() - 1) as f64,
    );
    for (index, point) in run.iter_mut().enumerate() {
        let share = ((index as f64 / last - 1.0) / SEAM + 1.0).max(0.0);
        *point += mismatch * share * share * (3.0 - 2.0 * share);
        point.z = point.z.clamp(0.0, 10.0);
    }
}
