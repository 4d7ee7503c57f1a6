//! Lays a pen's stations along a visible path, and has them drawn.

use std::borrow::Cow;

use glam::{Affine3A, FloatExt, Vec2, Vec3};

use super::figure::Guide;
use super::hand::Hand;
use super::spline::{Spline, Stop};
use super::station::{Row, STATION_STEP, StrokeSample, taper_shape};
use super::{Pen, StrokePoint};
use crate::engine::camera::{Eye, ObjectView};
use crate::engine::coherence::{BrushPath, Strand, Tapers};
use crate::engine::lighting::Lighting;
use crate::engine::lines::PathPoint;
use crate::engine::mesh::Site;
use crate::engine::scene::PosedMesh;

/// Where two brush paths meet, their wiggles fade into each other over this many points on each side.
const SEAM_BLEND: f32 = 16.0;
/// Where a line passes from one patch to another, their brushes do so over this many stations.
const PATCH_BLEND: isize = 8;

/// The object that a line lies on, in one view.
pub struct LineOwner<'a> {
    pub posed: &'a PosedMesh,
    pub view: ObjectView,
    pub eye: &'a Eye,
    pub lighting: &'a Lighting,
    pub tapers: Option<Tapers>,
}

impl LineOwner<'_> {
    fn brightness(&self, point: &PathPoint) -> f32 {
        let PosedMesh {
            mesh,
            scene_from_mesh,
        } = self.posed;
        let normal = point.site.map_or(Vec3::ZERO, |site| {
            mesh.normal_at(mesh.locate(site, point.position))
        });
        self.lighting.brightness(
            scene_from_mesh.transform_point3(point.position),
            (self.posed.scene_from_normal() * normal).normalize_or_zero(),
        )
    }
}

/// Gives the farness of a depth.
pub(super) fn farness_for(eye: &Eye) -> impl Fn(f32) -> f32 + use<> {
    let centre = eye.seeing(Affine3A::IDENTITY).project(Vec3::ZERO).depth;
    move |depth| (depth - centre + 1.0) / 2.0
}

impl Pen {
    /// The alpha of a line of this length.
    pub(super) fn keeping(&self, length: f32) -> f32 {
        if self.brush.shortest > 0.0 {
            (2.0 * length / self.brush.shortest - 1.0).clamp(0.0, 1.0)
        } else {
            1.0
        }
    }

    /// Draws the figures on each brush path, or else one stroke over them all.
    pub(super) fn draw(
        &self,
        guide: &Guide,
        patterns: &[(&BrushPath, &Hand)],
        taper: f32,
        strokes: &mut Vec<StrokePoint>,
    ) {
        let (length, extent) = patterns.iter().fold((0.0, 0.0), |sums, (pattern, _)| {
            (sums.0 + pattern.length(), sums.1 + pattern.extent().abs())
        });
        let room = length * (guide.period / extent) as f32 / guide.thrift;
        let presence = patterns
            .iter()
            .map(|(_, hand)| hand.figure.as_ref().map_or(0.0, |it| it.presence(room)))
            .fold(1.0, f32::min);
        if presence == 0.0 {
            return self.stroke(guide.row.stations, guide.row.closed, taper, strokes);
        }
        for (index, (pattern, hand)) in patterns.iter().enumerate() {
            let (Some(figure), wraps) = (&hand.figure, guide.row.closed && !pattern.is_loop) else {
                continue;
            };
            let (rows, closed) = figure.trace(
                guide,
                pattern,
                [index > 0 || wraps, index + 1 < patterns.len() || wraps],
                presence,
            );
            rows.iter()
                .for_each(|stations| self.stroke(stations, closed, taper, strokes));
        }
    }

    fn stroke(
        &self,
        stations: &[StrokeSample],
        closed: bool,
        taper: f32,
        strokes: &mut Vec<StrokePoint>,
    ) {
        let stations = if closed {
            started_where_straightest(stations).into()
        } else {
            Cow::from(stations)
        };
        self.construct(
            Row {
                stations: &stations,
                closed,
            },
            taper,
            strokes,
        );
    }
}

/// Overlaps are not seen across the start of a closed stroke, so it should not start in a corner.
fn started_where_straightest(stations: &[StrokeSample]) -> Vec<StrokeSample> {
    const REACH: isize = 12;
    let (row, last) = (
        Row {
            stations,
            closed: true,
        },
        stations.len() - 1,
    );
    let chord = |i: usize| row.chord(i, -REACH, REACH).length_squared();
    let straightest = (0..last)
        .max_by(|&a, &b| chord(a).total_cmp(&chord(b)))
        .unwrap_or_default();
    let mut turned = stations[..last].to_vec();
    turned[0].phases[0] = stations[last].phases[0];
    turned.rotate_left(straightest);
    turned.push(turned[0]);
    turned
}

pub fn draw_strand(strand: &Strand, bearer: &LineOwner, pen: &Pen, strokes: &mut Vec<StrokePoint>) {
    if let Some(layers) = strand.untangled() {
        return layers
            .iter()
            .for_each(|layer| draw_strand(layer, bearer, pen, strokes));
    }
    let hands: Vec<Cow<Hand>> = strand
        .brush_paths
        .iter()
        .map(|pattern| pen.hand(pattern.prototype))
        .collect();
    let patterns: Vec<(&BrushPath, &Hand)> = strand
        .brush_paths
        .iter()
        .zip(hands.iter().map(|hand| &**hand))
        .collect();
    let (spline, mut places, mut stations) = (
        Spline::through(&strand.path),
        Vec::new(),
        Vec::<StrokeSample>::new(),
    );
    let course = Course {
        strand,
        bearer,
        pen,
        patterns: &patterns,
        farness: &farness_for(bearer.eye),
    };
    for (index, pattern) in strand.brush_paths.iter().enumerate() {
        // The station at a seam serves both sides: it ends one pattern and starts the next.
        let arriving = places
            .pop()
            .and(stations.pop())
            .map(|station| station.phases[0]);
        let first = stations.len();
        for stop in spline.stops(pattern.from, pattern.to, STATION_STEP) {
            places.push(stop.s);
            stations.push(course.station(index, stop));
        }
        stations[first].phases[0] = arriving.unwrap_or(stations[first].phases[0]);
    }
    if let Some(patches) = &pen.patches {
        course.keep_to_patches(patches, &places, &mut stations);
    }
    let row = Row {
        stations: &stations,
        closed: strand.path.closed,
    };
    let taper = bearer.tapers.map_or(0.0, |tapers| tapers.longest);
    pen.draw(
        &Guide {
            row,
            places: &places,
            period: pen.brush.period.into(),
            thrift: 1.0,
        },
        &patterns,
        taper,
        strokes,
    );
}

/// It goes by the place on the mesh, since the ends of lines come and go. It bends, so that no straight edge is level in it.
fn drawing_order(place: Vec3) -> f32 {
    place.dot(Vec3::new(0.6, -0.9, 0.4)) + 0.2 * (3.0 * place.x - 2.0 * place.z).sin()
}

/// One pen's way along one strand.
struct Course<'a> {
    strand: &'a Strand,
    bearer: &'a LineOwner<'a>,
    pen: &'a Pen,
    patterns: &'a [(&'a BrushPath, &'a Hand)],
    farness: &'a dyn Fn(f32) -> f32,
}

impl Course<'_> {
    fn station(&self, index: usize, Stop { s, screen, corner }: Stop) -> StrokeSample {
        let Self {
            strand,
            bearer,
            pen,
            ..
        } = self;
        let (point, (t, slope)) = (strand.path.at(s), self.patterns[index].0.at(s));
        let (detail, hand) = (pen.levels.at(point.point_size), self.blended_hand(index, s));
        // A pattern that is squeezed onto a small loop would otherwise turn into spikes.
        let room = (1.5 / (slope.abs() as f32 * detail.period).max(0.5)).min(1.0);
        let (gain, standing) = (
            detail.offset * room * bearer.view.handedness,
            strand.standing(s, bearer.tapers),
        );

        StrokeSample {
            phases: [t / f64::from(pen.brush.period); 2],
            offset: hand.x * gain,
            pressure: hand.y,
            width: detail.width
                * taper_shape(point.strength)
                * pen.revealed(|| drawing_order(point.position)),
            alpha: detail.alpha * pen.keeping(standing.length),
            farness: (self.farness)(bearer.view.project(point.position).depth),
            brightness: if pen.is_lit() {
                bearer.brightness(&point)
            } else {
                0.0
            },
            corner: if corner > 0.0 && self.is_on_an_edge(s) {
                corner
            } else {
                0.0
            },
            screen,
            gain,
            standing,
            ..StrokeSample::default()
        }
    }

    /// Only there is a corner the model's own. Those of a smooth contour come and go from frame to frame.
    fn is_on_an_edge(&self, s: f32) -> bool {
        let has_edge = |site: Site| match site {
            Site::Face(face) => face
                .edges()
                .into_iter()
                .any(|edge| self.bearer.posed.mesh.smooth_twin(edge).is_none()),
            Site::Wire(_) => true,
        };
        [s - 1.0, s + 1.0]
            .into_iter()
            .any(|s| self.strand.path.at(s).site.is_some_and(has_edge))
    }

    /// The offset and the pressure at `s`, on brush path `index`.
    fn blended_hand(&self, index: usize, s: f32) -> Vec2 {
        let (all, own) = (self.patterns, self.patterns[index].0);
        let hand = |index: usize, s: f32| {
            all[index]
                .1
                .at(all[index].0.at(s).0 / f64::from(self.pen.brush.period))
        };
        let (from_start, to_end) = (s - own.from, own.to - s);
        let blend = 0.5 * (1.0 - from_start.min(to_end) / SEAM_BLEND.min(own.length() / 2.0));
        let wraps = self.strand.path.closed && !own.is_loop;
        let (before, after) = ((index + all.len() - 1) % all.len(), (index + 1) % all.len());
        let neighbour = match from_start < to_end {
            _ if blend <= 0.0 => None,
            true if index > 0 || wraps => Some(hand(before, all[before].0.to + from_start)),
            false if after > 0 || wraps => Some(hand(after, all[after].0.from - to_end)),
            _ => None,
        };
        neighbour.map_or(hand(index, s), |other| hand(index, s).lerp(other, blend))
    }

    /// Fades the stations out where the line leaves the pen's patches (Kalnins §4.5).
    fn keep_to_patches(&self, patches: &[bool], places: &[f32], stations: &mut [StrokeSample]) {
        let (path, mesh) = (&self.strand.path, &self.bearer.posed.mesh);
        let is_ours = |&s: &f32| {
            // A bridged gap counts as what comes before it.
            let site = path.points[..=path.segment_at(s).0]
                .iter()
                .rev()
                .find_map(|point| point.site);
            f32::from(site.and_then(|site| patches.get(mesh.patch_at(site)?)) == Some(&true))
        };
        let shares = Row {
            stations,
            closed: path.closed,
        }
        .blurred(&places.iter().map(is_ours).collect::<Vec<_>>(), PATCH_BLEND);
        for (station, share) in stations.iter_mut().zip(shares) {
            station.alpha *= (2.0 * share).min(1.0);
            station.width *= 0.5.lerp(1.0, taper_shape(share));
        }
    }
}
