//! Line visibility (hidden-line removal).
//!
//! A curve is clipped to the view, and then cut wherever a triangle hides it, by the `exact` test.
//! That is all for a curve that lies on the polygons, such as a crease. A smooth contour does not,
//! so the exact test leaves out its own surface, and `rays` test it against that surface instead.

mod beam;
mod binned;
mod contact;
mod exact;
mod rays;

use glam::{Vec2, Vec3};

pub use exact::Sharing;

use super::curve::{FoldKind, MeshCurve};
use super::id_image::IdImage;
use super::intervals::{Interval, Intervals};
use super::join::Piece;
use super::path::{Path, PathPoint};
use crate::engine::camera::{Eye, ObjectView};
use crate::engine::look::LineKind;
use crate::engine::mesh::{MeshPrimitive, OccluderCache};
use crate::engine::occlusion::{Occlusion, SeenFaces};
use crate::engine::scene::{Occluders, PosedMesh};
use exact::{Blockers, ExactRules, ExactTester};
use rays::RAY_SPACING;

/// The short segments of a smooth curve are tested together, as chords of up to this many points.
const MAX_CHORD_POINTS: f32 = 4.0;
/// A visible remnant of a segment that is shorter than this, in points, is what the tolerances
/// leave of a hidden edge at a visible corner.
const MIN_REMNANT_POINTS: f32 = 0.9;
/// A segment up to this long, in points, is dropped whole if its middle is hidden. No more than half
/// of it could have been visible, which is too little to draw.
const MAX_SINGLE_RAY_POINTS: f32 = 3.0;
/// A point that is this far behind a face's plane, in points, is hidden whatever touches it.
const MIN_CLEAR_DEPTH_POINTS: f32 = 1.0;
/// A component whose radius is under this many points is small: a short contour on it is a good
/// part of its outline, and no speck.
const SMALL_COMPONENT_POINTS: f32 = 60.0;

/// Tests which parts of one object's curves one eye can see.
pub struct VisibilityTester<'a> {
    object: usize,
    posed: &'a PosedMesh,
    view: ObjectView,
    exact: ExactTester<'a>,
    sharing: Sharing,
    id_image: Option<&'a IdImage>,
    occlusion: Option<&'a Occlusion>,
    /// The object's faces that the eye may see.
    pub seen_faces: SeenFaces<'a>,
}

impl<'a> VisibilityTester<'a> {
    /// A tester for the occluder with the index `object`. `view` is how `eye` sees that object.
    pub fn new(occluders: &'a Occluders, object: usize, eye: &Eye, view: ObjectView) -> Self {
        Self {
            object,
            posed: &occluders.objects[object],
            view,
            exact: ExactTester::new(occluders, object, eye, view),
            sharing: Sharing::Never,
            id_image: None,
            occlusion: None,
            seen_faces: SeenFaces::ALL,
        }
    }

    /// Makes the tester use what is known of the view, which is quicker than searching the scene.
    pub fn with_occlusion(self, occlusion: Option<&'a Occlusion>, kind: LineKind) -> Self {
        let Some(occlusion) = occlusion else {
            return self;
        };
        // A cut shows even where its faces do not: a plan sees them edge on, or from behind.
        let seen_faces = match kind {
            LineKind::Section => SeenFaces::ALL,
            _ => occlusion.seen_faces(self.object),
        };
        Self {
            exact: self.exact.with_occlusion(occlusion, seen_faces),
            occlusion: Some(occlusion),
            seen_faces,
            ..self
        }
    }

    /// Makes the tester read an ID image, if there is one, in place of testing triangles.
    pub fn with_id_image(self, id_image: Option<&'a IdImage>) -> Self {
        Self { id_image, ..self }
    }

    pub fn with_sharing(self, sharing: Sharing) -> Self {
        Self { sharing, ..self }
    }

    /// A quick test, which finds most of the segments that are hidden from end to end.
    pub fn is_clearly_hidden(&self, [start, end]: [Vec3; 2]) -> bool {
        let start = self.view.project(start);
        let end = self.view.project(end);
        start.depth.min(end.depth) > 0.0
            && self
                .occlusion
                .is_some_and(|it| it.hides_segment(start, end, 0.0))
    }

    pub fn visible_pieces(&self, curve: &MeshCurve, cache: &OccluderCache) -> Vec<Piece> {
        let mut pieces = Vec::new();
        self.add_visible_pieces(curve, cache, &mut pieces);
        pieces
    }

    pub fn add_visible_pieces(
        &self,
        curve: &MeshCurve,
        cache: &OccluderCache,
        pieces: &mut Vec<Piece>,
    ) {
        self.visit_in_view(curve, |curve| {
            let unblocked = self.unblocked_spans(curve, self.sharing);
            curve.visit_parts(&unblocked, |part, is_cut| {
                let Some(path) = self.project(part) else {
                    return;
                };
                let is_certain = part.fold == FoldKind::Sharp || self.is_on_small_component(&path);
                let piece = Piece {
                    path,
                    is_cut,
                    is_certain,
                };
                if self.needs_samples(part.fold) {
                    let is_visible =
                        |path: &Path, s: f32| self.is_visible_at(path, s, part.fold, cache);
                    pieces.extend(piece.parts_where(RAY_SPACING, is_visible));
                } else {
                    pieces.push(piece);
                }
            });
        });
    }

    /// The pieces of a curve that only see-through objects hide (Kalnins §4.4.6).
    pub fn hidden_pieces(&self, curve: &MeshCurve, cache: &OccluderCache) -> Vec<Path> {
        let mut pieces = Vec::new();
        let mut add_hidden_parts = |curve: &MeshCurve, _: [bool; 2]| {
            let unblocked = self.unblocked_spans(curve, Sharing::Never);
            let blocked = unblocked.complement(curve.whole_span());
            curve.visit_parts(&blocked, |part, _| pieces.extend(self.project(part)));
            if self.needs_samples(curve.fold) {
                let is_hidden =
                    |path: &Path, s: f32| !self.is_visible_at(path, s, curve.fold, cache);
                curve.visit_parts(&unblocked, |part, _| {
                    if let Some(path) = self.project(part) {
                        pieces.extend(path.parts_where(RAY_SPACING, is_hidden));
                    }
                });
            }
        };
        self.visit_in_view(curve, |curve| {
            let rules = ExactRules {
                blockers: Blockers::SolidObjects,
                sharing: Sharing::Never,
                is_on_faces: curve.fold == FoldKind::Sharp,
            };
            curve.visit_parts(&self.exact_spans(curve, rules), &mut add_hidden_parts);
        });
        pieces
    }

    /// Projects a curve to the screen, and cuts it where it leaves the view.
    pub fn project_and_clip(&self, curve: &MeshCurve) -> Vec<Path> {
        let mut paths = Vec::new();
        self.visit_in_view(curve, |part| paths.extend(self.project(part)));
        paths
    }

    /// Calls `visit` with each part of `curve` that is in view.
    fn visit_in_view(&self, curve: &MeshCurve, mut visit: impl FnMut(&MeshCurve)) {
        if curve
            .points
            .iter()
            .all(|&(position, _)| self.view.is_in_frustum(position))
        {
            return visit(curve);
        }
        let subdivided = self
            .view
            .bends_lines()
            .then(|| curve.subdivided_for(&self.view));
        let curve = subdivided.as_ref().unwrap_or(curve);
        let mut in_view = Intervals::default();
        for (index, &[(start, _), (end, _)]) in curve.points.array_windows().enumerate() {
            if let Some(fractions) = self.view.clip_segment(start, end) {
                in_view.push(fractions.map(|fraction| index as f64 + f64::from(fraction)));
            }
        }
        curve.visit_parts(&in_view, |part, _| visit(part));
    }

    /// The path of a curve that is in view. `None` if it is a single point on screen.
    fn project(&self, curve: &MeshCurve) -> Option<Path> {
        let path_point = |(index, &(position, site)): (usize, &(Vec3, MeshPrimitive))| {
            let projected = self.view.project(position);
            PathPoint {
                screen: projected.screen,
                point_size: projected.point_size,
                position,
                site: Some(site),
                strength: curve.strength(index),
            }
        };
        Path::new(
            curve.points.iter().enumerate().map(path_point),
            curve.closed,
        )
    }

    fn is_on_small_component(&self, path: &Path) -> bool {
        let PathPoint { site, position, .. } = path.points[0];
        site.and_then(MeshPrimitive::face).is_some_and(|face| {
            let radius = self.posed.mesh.components.radius_at(face);
            radius < SMALL_COMPONENT_POINTS * self.view.point_size(position)
        })
    }

    /// The ID image, if that decides for a curve of this fold. It cannot tell an inner fold from the
    /// surface just in front of it.
    fn image_for(&self, fold: FoldKind) -> Option<&IdImage> {
        if fold == FoldKind::Inner {
            None
        } else {
            self.id_image
        }
    }

    /// Whether what the exact test leaves of a curve must still be tested point by point.
    fn needs_samples(&self, fold: FoldKind) -> bool {
        fold != FoldKind::Sharp || self.id_image.is_some()
    }

    fn is_visible_at(&self, path: &Path, s: f32, fold: FoldKind, cache: &OccluderCache) -> bool {
        let Some(image) = self.image_for(fold) else {
            return rays::clears_own_surface(self.posed, &self.view, path, s, fold, cache);
        };
        let point = path.at(s);
        image.is_visible(self.object, point.site, self.view.project(point.position))
    }

    /// The spans of a curve that pass the exact test against all that its samples do not test.
    fn unblocked_spans(&self, curve: &MeshCurve, sharing: Sharing) -> Intervals {
        if self.image_for(curve.fold).is_some() {
            return Intervals::single(curve.whole_span());
        }
        let rules = if curve.fold == FoldKind::Sharp {
            ExactRules {
                blockers: Blockers::All,
                sharing,
                is_on_faces: true,
            }
        } else {
            ExactRules {
                blockers: Blockers::OtherComponents,
                sharing: Sharing::Never,
                is_on_faces: false,
            }
        };
        self.exact_spans(curve, rules)
    }

    /// The spans of a curve's parameter that pass the exact test.
    fn exact_spans(&self, curve: &MeshCurve, rules: ExactRules) -> Intervals {
        if self.exact.has_no(rules.blockers) {
            return Intervals::single(curve.whole_span());
        }
        let test = |from: usize, to: usize| {
            let (start, site) = curve.points[from];
            let (end, _) = curve.points[to];
            self.exact.visible_spans([start, end], site.face(), rules)
        };
        let mut visible = Intervals::default();
        let mut from = 0;
        while from + 1 < curve.points.len() {
            let to = if rules.is_on_faces {
                from + 1
            } else {
                self.chord_end(curve, from)
            };
            let tries_one_ray = rules.blockers == Blockers::All && !self.seen_faces.are_known();
            if tries_one_ray && self.is_short_and_hidden(curve, from) {
                from = to;
                continue;
            }
            let on_chord = test(from, to);
            if on_chord.as_slice() == [[0.0, 1.0]] {
                visible.push([from as f64, to as f64]);
            } else if to == from + 1 {
                self.push_remnants(curve, from, &on_chord, &mut visible);
            } else if !on_chord.is_empty() {
                // The chord is partly hidden, and its segments tell exactly where.
                for index in from..to {
                    for span in test(index, index + 1).as_slice() {
                        visible.push(span.map(|fraction| index as f64 + fraction));
                    }
                }
            }
            from = to;
        }
        visible
    }

    /// Whether the segment at `index` is so short that one ray decides it, and its own mesh clearly
    /// hides it. That is true of about half of the edges of a distant object.
    fn is_short_and_hidden(&self, curve: &MeshCurve, index: usize) -> bool {
        let (start, _) = curve.points[index];
        let (end, _) = curve.points[index + 1];
        let projected = self.view.project(start);
        if projected.screen.distance(self.view.project(end).screen) > MAX_SINGLE_RAY_POINTS {
            return false;
        }
        let middle = start.midpoint(end);
        let (direction, max_t) = self.view.ray_to_near_plane(middle);
        let scene_per_t = self
            .posed
            .scene_from_mesh
            .transform_vector3(direction)
            .length();
        let min_depth = MIN_CLEAR_DEPTH_POINTS * projected.point_size / scene_per_t;
        let mesh = &self.posed.mesh;
        mesh.any_hit(middle, direction, max_t, |face, t| {
            let depth_behind_plane = || t * mesh.topology.normal(face).dot(direction).abs();
            t > min_depth && depth_behind_plane() > min_depth && self.posed.hides(face, direction)
        })
    }

    /// The last point of the chord that starts at the point `from`.
    fn chord_end(&self, curve: &MeshCurve, from: usize) -> usize {
        let screen = |&(position, _): &(Vec3, MeshPrimitive)| self.view.project(position).screen;
        let start = screen(&curve.points[from]);
        let is_near = |point: &Vec2| point.distance_squared(start) < MAX_CHORD_POINTS.powi(2);
        let near_count = curve.points[from + 1..]
            .iter()
            .map(screen)
            .take_while(is_near)
            .count();
        from + near_count.max(1)
    }

    /// Adds to `visible` the `remnants` of the segment at `index` that are long enough to draw.
    fn push_remnants(
        &self,
        curve: &MeshCurve,
        index: usize,
        remnants: &Intervals,
        visible: &mut Intervals,
    ) {
        let (start, _) = curve.points[index];
        let (end, _) = curve.points[index + 1];
        let screen_length = |span: Interval| {
            let [from, to] =
                span.map(|fraction| self.view.project(start.lerp(end, fraction as f32)));
            from.screen.distance(to.screen)
        };
        for &span in remnants.as_slice() {
            if screen_length(span) >= MIN_REMNANT_POINTS {
                visible.push(span.map(|fraction| index as f64 + fraction));
            }
        }
    }
}
