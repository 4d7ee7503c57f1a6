//! How far the pattern slid since the last frame, and how far it is stretched.
//!
//! Each pixel of the last frame's lines goes with its surface, and is matched to the nearest line of its kind.

use std::fmt;

use glam::Vec2;
use rayon::prelude::*;
use rstar::RTree;
use rstar::primitives::GeomWithData;
use serde::Serialize;

use super::Address;
use crate::engine::coherence::{BrushPath, Track};
use crate::engine::lines::Path;
use crate::engine::look::LineKind;
use crate::engine::pipeline::{Lines, View};

/// In pixels: a place with no line this near has vanished, and a slide of over that much is a pop.
const REACH: f32 = 2.0;
pub const POP: f32 = 3.0;
/// A pattern that is drawn out more than this would make any change look like a long slide.
const LEAST_SLOPE: f64 = 0.25;

/// One pixel of the last frame's lines.
#[derive(Clone, Copy)]
pub struct Probe {
    /// The index of its lines, the id of its brush path, and its s there.
    pub from: (usize, u64, f32),
    /// Where it was matched.
    pub to: Address,
    pub s: f32,
    pub screen: Vec2,
    /// The cosine between the directions of the two lines.
    pub agreement: f32,
    /// In pixels.
    pub slide: f32,
}

/// Of the visible silhouettes, in one frame or several.
#[derive(Clone, Copy, Debug, Default)]
pub struct Steadiness {
    frames: u32,
    places: u64,
    slide: f64,
    pops: u64,
    paths: usize,
    /// The 95th percentile of dt/ds over the 5th, in the worst frame.
    pub stretch: f64,
}

/// As the trace has it.
#[derive(Serialize)]
pub struct Figures {
    slide: f64,
    pops: f64,
    stretch: f64,
}

/// Places about `step` apart, from end to end. A speck has none.
pub fn stations(brush_path: &BrushPath, step: f32) -> impl Iterator<Item = f32> + Clone {
    let last = (brush_path.length() / step) as usize;
    (0..=last)
        .filter(move |_| last > 1)
        .map(move |i| brush_path.from + brush_path.length() * i as f32 / last as f32)
}

fn is_counted(lines: &Lines) -> bool {
    lines.kind == LineKind::Silhouette && !lines.is_hidden
}

/// dt/ds over a pixel to each side.
fn slope(pattern: &BrushPath, s: f32, pixel: f32) -> f64 {
    let (from, to) = ((s - pixel).max(pattern.from), (s + pixel).min(pattern.to));
    (pattern.at(to).0 - pattern.at(from).0) / f64::from(to - from)
}

/// Each pixel of all objects' lines of one kind.
struct Targets<'a> {
    view: &'a View,
    places: RTree<GeomWithData<[f32; 2], (Address, f32)>>,
    pixel: f32,
}

impl<'a> Targets<'a> {
    fn new(view: &'a View, members: &[usize], pixel: f32) -> Self {
        let places = Address::all(view)
            .filter(|address| members.contains(&address.lines))
            .flat_map(|address| {
                let (_, strand, pattern) = address.within(view);
                stations(pattern, pixel)
                    .map(move |s| GeomWithData::new(strand.path.at(s).screen.into(), (address, s)))
            });
        Self {
            places: RTree::bulk_load(places.collect()),
            view,
            pixel,
        }
    }

    fn probe(
        &self,
        lines: usize,
        before: &Track,
        (path, pattern): (&Path, &BrushPath),
        s: f32,
    ) -> Option<Probe> {
        let (now, place, pixel) = (&self.view.lines[lines].track, path.at(s), self.pixel);
        let carried = place.site.filter(|_| {
            before.mesh.id == now.mesh.id && (before.mesh.is_deformed() || now.mesh.is_deformed())
        });
        let position = carried.map_or(place.position, |site| {
            now.mesh.position(before.mesh.locate(site, place.position))
        });
        let moved = Some(now.view.project(position).screen).filter(|moved| moved.is_finite())?;
        let nearest = self.places.nearest_neighbor(moved.into())?;
        let (screen, (to, there)) = (
            Some(Vec2::from(*nearest.geom())).filter(|it| it.distance(moved) < REACH * pixel)?,
            nearest.data,
        );
        let (target, strand, new) = to.within(self.view);
        let (period, slope, direction) = (
            f64::from(target.period),
            slope(new, there, pixel),
            strand.path.heading(there, pixel),
        );
        let repeats = (new.at(there).0 + slope * f64::from(direction.dot(moved - screen))) / period
            - pattern.at(s).0 / before.settings.period;
        Some(Probe {
            from: (lines, pattern.id, s),
            slide: ((repeats - repeats.round()).abs() * period / slope.abs().max(LEAST_SLOPE))
                as f32
                / pixel,
            agreement: direction.dot(path.heading(s, pixel)),
            s: there,
            to,
            screen,
        })
    }
}

/// In order along each of the last frame's brush paths.
pub fn probes(view: &View, pixel: f32) -> Vec<Probe> {
    let kind = |&index: &usize| (view.lines[index].kind, view.lines[index].is_hidden);
    let mut indices: Vec<usize> = (0..view.lines.len()).collect();
    indices.sort_by_key(kind);
    let mut probes = Vec::new();
    for members in indices.chunk_by(|a, b| kind(a) == kind(b)) {
        let targets = &Targets::new(view, members, pixel);
        let tracks = members
            .iter()
            .filter_map(|&lines| Some((lines, &**view.lines[lines].previous.as_ref()?)));
        let strands: Vec<_> = tracks
            .flat_map(|(lines, track)| {
                track
                    .strands
                    .iter()
                    .map(move |strand| (lines, track, strand))
            })
            .collect();
        probes.par_extend(
            strands
                .into_par_iter()
                .flat_map_iter(|(lines, track, strand)| {
                    strand.brush_paths.iter().flat_map(move |it| {
                        stations(it, pixel)
                            .filter_map(move |s| targets.probe(lines, track, (&strand.path, it), s))
                    })
                }),
        );
    }
    probes
}

impl Steadiness {
    pub(super) fn new(view: &View, probes: &[Probe], pixel: f32) -> Self {
        let slides = probes
            .iter()
            .filter(|probe| is_counted(&view.lines[probe.from.0]))
            .map(|probe| probe.slide);
        let patterns = view
            .lines
            .iter()
            .filter(|lines| is_counted(lines))
            .flat_map(|lines| &lines.track.strands)
            .flat_map(|strand| &strand.brush_paths);
        let mut slopes: Vec<f64> = patterns
            .clone()
            .flat_map(|it| stations(it, pixel).map(|s| slope(it, s, pixel).abs()))
            .collect();
        slopes.sort_by(f64::total_cmp);
        let percentile = |percent: usize| {
            slopes
                .get(slopes.len() * percent / 100)
                .map_or(1.0, |slope| slope.max(1e-9))
        };
        Self {
            frames: 1,
            places: slides.clone().count() as u64,
            pops: slides.clone().filter(|&slide| slide > POP).count() as u64,
            slide: slides.fold(0.0, |sum, slide| sum + f64::from(slide)),
            paths: patterns.count(),
            stretch: percentile(95) / percentile(5),
        }
    }

    /// The mean, in pixels a frame.
    pub fn slide(&self) -> f64 {
        self.slide / self.places.max(1) as f64
    }

    pub fn pop_percent(&self) -> f64 {
        100.0 * self.pops as f64 / self.places.max(1) as f64
    }

    /// Brush paths a frame.
    pub fn paths(&self) -> f64 {
        self.paths as f64 / f64::from(self.frames.max(1))
    }

    pub fn figures(&self) -> Figures {
        Figures {
            slide: self.slide(),
            pops: self.pop_percent(),
            stretch: self.stretch,
        }
    }
}

impl std::iter::Sum for Steadiness {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |sum, it| Self {
            frames: sum.frames + it.frames,
            places: sum.places + it.places,
            slide: sum.slide + it.slide,
            pops: sum.pops + it.pops,
            paths: sum.paths + it.paths,
            stretch: sum.stretch.max(it.stretch),
        })
    }
}

impl fmt::Display for Steadiness {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(
            out,
            "slide {:.3} px, pops {:.3}%, stretch {:.2}, {:.1} paths",
            self.slide(),
            self.pop_percent(),
            self.stretch,
            self.paths()
        )
    }
}
