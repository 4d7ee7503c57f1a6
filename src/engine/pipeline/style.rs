//! Reads each object's style for one frame, patch by patch: its lines, hatching, sketches and
//! paint.

use std::sync::Arc;

use super::Show;
use super::context::FrameContext;
use super::materials::{MaterialBuilder, ObjectContext, PatchMask};
use super::object_settings::ObjectSettings;
use super::state::TrackKey;
use crate::engine::camera::Eye;
use crate::engine::coherence::{self, PatternRate};
use crate::engine::drawing::Surface;
use crate::engine::drawing::media::PaperPin;
use crate::engine::drawing::media::PictureUse;
use crate::engine::lighting::UnlitPatches;
use crate::engine::look::{
    self, ArcLength, Hatching, LineKind, Look, Moment, Name, SketchStyle, Transparency,
};
use crate::engine::marks::{PlacedSketch, SpreadHatching};
use crate::engine::scene::asset::Patch;
use crate::engine::scene::asset::PatchTexture;
use crate::engine::scene::sketches::SketchKind;
use crate::engine::scene::{PosedMesh, SceneObject, max_scale_factor};
use crate::engine::stroke::{Pen, StrokeLayer};

/// A posed object, with all the settings that the later stages need to draw it.
pub struct StyledObject<'a> {
    pub object: &'a SceneObject,
    /// Its place among the occluders of this frame.
    pub index: usize,
    pub surface: Surface,
    /// Lowers the thresholds of the lines that curvature and colour give.
    pub detail: f32,
    /// The object's `emphasis`.
    pub emphasis: f32,
    /// Whether a visible crease between a front and a back face counts as a silhouette.
    pub whole_outline: bool,
    /// In the order of drawing. The hidden lines of a kind come just before its visible ones.
    pub lines: Vec<LineStyle>,
    pub hatchings: Vec<HatchStyle>,
    pub sketches: Vec<StyledSketch<'a>>,
}

impl StyledObject<'_> {
    pub fn track_key(&self, eye_index: usize, style: &LineStyle) -> TrackKey {
        let name = self.object.name.clone();
        (eye_index, name, style.kind, style.is_hidden)
    }
}

/// How the visible or the hidden lines of one kind are drawn on one object.
pub struct LineStyle {
    pub kind: LineKind,
    pub is_hidden: bool,
    /// The brush whose coherence settings apply.
    pub brush: Name,
    pub settings: coherence::CoherenceSettings,
    pub pens: Vec<Pen>,
}

/// How one scripted hatching is drawn on one object.
pub struct HatchStyle {
    pub name: Name,
    pub hatching: Hatching,
    /// The spacing at time 0, in points.
    pub initial_spacing: f32,
    /// The picture that gives the tone.
    pub picture: Option<PatchTexture>,
    pub patches: PatchMask,
    pub pens: Vec<Pen>,
}

/// How one sketch is drawn on one object.
pub struct StyledSketch<'a> {
    pub placed: &'a PlacedSketch,
    pub style: SketchStyle,
    pub pens: Vec<Pen>,
    /// The hatching that is drawn in the sketch's place, if it is structured hatching that is
    /// spread.
    pub spread: Option<SpreadHatching>,
}

/// Picks the setting of an object's style that names a brush or a hatching.
pub type NameSetting = fn(&look::Object) -> &Option<Name>;

/// Each kind of line with the setting that names its brush, in the order of drawing.
pub const LINE_KINDS: [(LineKind, NameSetting); 15] = [
    (LineKind::Shadow, |style| &style.shadow_outline),
    (LineKind::Valley, |style| &style.valley),
    (LineKind::Ridge, |style| &style.ridge),
    (LineKind::ApparentRidge, |style| &style.apparent_ridge),
    (LineKind::Suggestive, |style| &style.suggestive),
    (LineKind::ColorEdge, |style| &style.color_edge),
    (LineKind::Patch, |style| &style.patch_border),
    (LineKind::Marked, |style| &style.marked),
    (LineKind::Intersection, |style| &style.intersection),
    (LineKind::Polyline, |style| &style.polyline),
    (LineKind::Crease, |style| &style.crease),
    (LineKind::Border, |style| &style.border),
    (LineKind::Silhouette, |style| &style.silhouette),
    (LineKind::Section, |style| &style.section),
    (LineKind::Outline, |style| &style.outline),
];

/// Builds the pens and the paints of one object. Sizes on screen are measured from `eye`.
pub fn style_object<'a>(
    context: &FrameContext<'a>,
    index: usize,
    settings: &ObjectSettings<'a>,
    posed: &PosedMesh,
    eye: &Eye,
    materials: &mut MaterialBuilder,
) -> StyledObject<'a> {
    let show = context.show;
    let object = settings.object;
    let style = ObjectStyle::new(context, settings, posed, eye);
    let lines = style.lines(materials);
    let hatchings = style.hatchings(context.request.hatch_spacing_scale(), materials);
    let mut sketches = Vec::new();
    for placed in sketches_on(show, object, posed) {
        sketches.extend(style.sketch(placed, materials));
    }
    StyledObject {
        object,
        index,
        surface: style.surface(object, materials),
        detail: style.base.detail,
        emphasis: style.base.emphasis,
        whole_outline: style.base.whole_outline,
        lines,
        hatchings,
        sketches,
    }
}

/// Builds only the paints of one object.
pub fn paint_object<'a>(
    context: &FrameContext<'a>,
    settings: &ObjectSettings<'a>,
    posed: &PosedMesh,
    eye: &Eye,
    materials: &mut MaterialBuilder,
) -> Surface {
    ObjectStyle::new(context, settings, posed, eye).surface(settings.object, materials)
}

/// The sketches that were drawn on an object.
pub fn sketches_on<'a>(
    show: &'a Show,
    object: &SceneObject,
    posed: &PosedMesh,
) -> impl Iterator<Item = &'a PlacedSketch> {
    let sketches = show.sketches.iter().map(Arc::as_ref);
    sketches.filter(|it| it.mesh_id == posed.mesh.id && *it.sketch.on == *object.settings_name)
}

/// Whether a mesh can have lines of a kind. It spares the work for the kinds that most meshes lack.
pub fn may_have_lines(posed: &PosedMesh, kind: LineKind) -> bool {
    let mesh = &posed.mesh;
    match kind {
        LineKind::Polyline => !mesh.features.polylines.is_empty(),
        LineKind::Border => {
            let has_material_borders =
                !posed.materials.are_all_solid() && !mesh.features.patch_borders.is_empty();
            has_material_borders || !mesh.features.borders.is_empty()
        }
        LineKind::Patch => !mesh.features.patch_borders.is_empty(),
        LineKind::ColorEdge => !mesh.paint.is_empty(),
        LineKind::Marked => !mesh.features.marked.is_empty(),
        LineKind::Section => !mesh.features.sections.is_empty(),
        _ => true,
    }
}

/// The settings of one object and of its patches, from which its pens and paints are built.
struct ObjectStyle<'a> {
    settings: &'a ObjectSettings<'a>,
    base: &'a look::Object,
    object: ObjectContext<'a>,
    posed: &'a PosedMesh,
    look: &'a Look,
    sketches: &'a [Arc<PlacedSketch>],
    eye: &'a Eye,
}

impl<'a> ObjectStyle<'a> {
    fn new<'show: 'a>(
        context: &FrameContext<'show>,
        settings: &'a ObjectSettings<'show>,
        posed: &'a PosedMesh,
        eye: &'a Eye,
    ) -> Self {
        let object = settings.object;
        let moment = settings.moment(context);
        let point_length = posed.rest_radius() / max_scale_factor(object.opening.view_from_mesh);
        let world_radius = context.request.bounds.sphere.radius as f32;
        let distance_at_size_1 = world_radius * point_length / eye.point_size(1.0);
        Self {
            settings,
            base: &settings.base,
            object: ObjectContext {
                name: &object.name,
                moment,
                pin: PaperPin::new(eye, posed.scene_from_mesh.translation.into(), moment.size),
                point_length,
                distance_at_size_1: (!eye.is_orthographic()).then_some(distance_at_size_1),
            },
            posed,
            look: &context.show.look,
            sketches: &context.show.sketches,
            eye,
        }
    }

    /// Each name that the object or one of its patches gives `setting`, with the patches that use
    /// it.
    fn names_in_use(&self, setting: NameSetting) -> Vec<(&Name, PatchMask)> {
        let mesh = &self.posed.mesh;
        let has_patch_styles = !self.settings.patches.is_empty();
        let styles = std::iter::once(self.base).chain(self.settings.patches.values());
        let mut in_use: Vec<(&Name, PatchMask)> = Vec::new();
        for name in styles.filter_map(|style| setting(style).as_ref()) {
            if in_use.iter().any(|(known, _)| *known == name) {
                continue;
            }
            let uses_name = |patch| setting(self.settings.of_patch(patch)).as_ref() == Some(name);
            let is_partial = has_patch_styles && !mesh.patch_indices().all(uses_name);
            let users = || {
                mesh.map_patches(|patch| uses_name(patch).then_some(()))
                    .into()
            };
            in_use.push((name, is_partial.then(users)));
        }
        in_use
    }

    fn lines(&self, materials: &mut MaterialBuilder) -> Vec<LineStyle> {
        let kinds = LINE_KINDS.map(|(kind, setting)| (kind, self.names_in_use(setting)));
        let has_no_visible_lines = kinds.iter().all(|(_, brushes)| brushes.is_empty());
        let mut lines = Vec::new();
        for (kind, brushes) in kinds {
            if !may_have_lines(self.posed, kind) {
                continue;
            }
            let shows_hidden = match kind {
                // An object that has only a hidden brush still has an outline to hide.
                LineKind::Silhouette | LineKind::Crease | LineKind::Border => {
                    has_no_visible_lines || !brushes.is_empty()
                }
                // These describe the surface that is seen.
                LineKind::Suggestive
                | LineKind::ApparentRidge
                | LineKind::Shadow
                | LineKind::Outline => false,
                _ => !brushes.is_empty(),
            };
            if shows_hidden && let Some(brush) = &self.base.hidden {
                lines.extend(self.line(kind, true, &[(brush, None)], materials));
            }
            lines.extend(self.line(kind, false, &brushes, materials));
        }
        lines.shrink_to_fit();
        lines
    }

    /// The style of one set of lines, or `None` without a brush. The first brush gives the lines
    /// their coherence settings and the rate of their pattern.
    fn line(
        &self,
        kind: LineKind,
        is_hidden: bool,
        brushes: &[(&Name, PatchMask)],
        materials: &mut MaterialBuilder,
    ) -> Option<LineStyle> {
        let moment = self.object.moment;
        let named_brushes = brushes
            .iter()
            .map(|(name, patches)| (Some(*name), patches.clone()));
        let mut object = self.object;
        if brushes
            .iter()
            .any(|(name, _)| self.is_prototype_sketch(name))
        {
            // A sketch is as large as it was drawn, however many cuts there have been since.
            object.moment.placement.size = moment.size;
        }
        let mut pens = materials.pens(named_brushes, object);
        for pen in &mut pens {
            if is_hidden {
                pen.layer = pen.layer.min(StrokeLayer::Hidden);
            }
            if kind == LineKind::Outline {
                // An outline runs on from one object to the next, where each of its paths ends.
                pen.brush.taper = 0.0;
                pen.brush.fade = 0.0;
                pen.brush.shortest = 0.0;
            }
            let name = &materials.media[pen.medium as usize].brush;
            if self.is_prototype_sketch(name) {
                pen.brush.width *= self.look.read::<SketchStyle>(Some(name), moment).weight;
            }
        }

        let first = pens.first()?;
        let is_measured_in_space = kind.is_static() && first.levels.lod.arc == ArcLength::InSpace;
        let in_space = is_measured_in_space.then(|| {
            let distance = self.eye.position().distance(self.posed.centre());
            let point_size = self.eye.point_size(distance.max(self.posed.radius()));
            (self.posed.scene_from_mesh.matrix3.into(), point_size)
        });
        let settings = coherence::CoherenceSettings {
            coherence: self.look.read(first.brush.coherence.as_ref(), moment),
            period: f64::from(first.line_period),
            pattern_rate: PatternRate {
                levels: first.levels.clone(),
                arc_length_3d: in_space,
            },
            tapers: Pen::tapers(&pens),
            has_prototypes: pens.iter().any(Pen::synthesizes),
        };
        Some(LineStyle {
            kind,
            is_hidden,
            brush: brushes[0].0.clone(),
            settings,
            pens,
        })
    }

    /// Whether the brush called `name` was made by sketching example strokes.
    fn is_prototype_sketch(&self, name: &str) -> bool {
        let mut sketches = self.sketches.iter().map(|placed| &placed.sketch);
        sketches.any(|sketch| sketch.kind == SketchKind::Prototype && *sketch.name == *name)
    }

    fn hatchings(&self, spacing_scale: f32, materials: &mut MaterialBuilder) -> Vec<HatchStyle> {
        // Only opaque faces are hatched.
        if self.posed.materials.hides_nothing() {
            return Vec::new();
        }
        let moment = self.object.moment;
        let names = self.names_in_use(|style| &style.hatch);
        let mut styles = Vec::with_capacity(names.len());
        for (name, patches) in names {
            let mut hatching: Hatching = self.look.read(Some(name), moment);
            hatching.spacing *= spacing_scale;
            if hatching.lay == look::Lay::Curvature && self.posed.mesh.is_remeshed {
                // Each streamline depends on all those before it, so any change would move them all.
                hatching.lay = look::Lay::Rows;
            }
            let picture = materials.picture(hatching.picture.as_ref(), PictureUse::Tone);
            if picture.is_some() {
                hatching.tone = None;
            }
            let at_time_zero = Moment {
                instance: moment.instance,
                ..Moment::new(0.0, moment.errors)
            };
            let initial: Hatching = self.look.read(Some(name), at_time_zero);
            let mut pens = materials.pens([(hatching.brush.as_ref(), None)], self.object);
            pens.sort_by_key(|pen| pen.layer);
            materials.mark_as_hatching(&pens);
            styles.push(HatchStyle {
                name: name.clone(),
                picture,
                hatching,
                initial_spacing: initial.spacing,
                patches,
                pens,
            });
        }
        styles
    }

    /// The style of a sketch, or `None` for a prototype, which is drawn through its brush.
    ///
    /// The sketch's closures see the object's size relative to the sketch's most distant view.
    fn sketch<'b>(
        &self,
        placed: &'b PlacedSketch,
        materials: &mut MaterialBuilder,
    ) -> Option<StyledSketch<'b>> {
        let sketch = &placed.sketch;
        let size = self.settings.screen_radius / placed.radius;
        let mut object = self.object;
        object.moment.size = size;
        object.moment.placement.size = size;
        let name: Name = sketch.name.as_str().into();
        let style: SketchStyle = self.look.read(Some(&name), object.moment);
        if sketch.kind == SketchKind::Prototype {
            return None;
        }

        let has_own_brush =
            sketch.kind == SketchKind::Lines && style.on.is_none() && style.brush.is_none();
        let brush: Name = match &style.brush {
            Some(brush) => brush.clone(),
            None if has_own_brush => name,
            None => sketch.brush.as_str().into(),
        };
        let mut pens = materials.pens([(Some(&brush), None)], object);
        pens.sort_by_key(|pen| pen.layer);
        if sketch.kind == SketchKind::Structured {
            materials.mark_as_hatching(&pens);
        }
        let spread = placed.as_hatching(|| Hatching {
            tone: (!style.shaded).then_some(1.0),
            ..self.look.read(None, object.moment)
        });

        for pen in &mut pens {
            if has_own_brush && pen.layer == StrokeLayer::Main {
                // The brush's offsets are this sketch's own strokes, kept for use on other lines.
                pen.edit_brush(|brush| brush.offsets = None);
            }
            if !style.loose && pen.brush.squiggle[0] == 0.0 && spread.is_none() {
                // Strokes that were drawn by hand are uneven already.
                pen.edit_brush(|brush| {
                    brush.wiggle = 0.0;
                    brush.pieces = 0.0;
                    brush.straighten = 0.0;
                    brush.overshoot = 0.0;
                });
            }
            if pen.brush.lod.is_none() && sketch.kind != SketchKind::Lines {
                // `shrink` and `grow` take the place of the default policy's width.
                pen.levels.lod.width = 1.0;
            }
            if spread.is_some() {
                pen.levels.lod.width *= style.weight;
            }
        }
        Some(StyledSketch {
            placed,
            style,
            pens,
            spread,
        })
    }

    fn surface(&self, object: &SceneObject, materials: &mut MaterialBuilder) -> Surface {
        let base_paint = materials.paint(self.base, self.object);
        let paint_of = |style: &look::Object| materials.paint(style, self.object);
        Surface {
            object: object.name.clone(),
            posed: self.posed.clone(),
            patches: object.model.patches.clone(),
            base_paint,
            patch_paints: self.settings.patches.map_values(paint_of),
            is_culled: false,
            unlit: self.unlit_patches(&object.model.patches),
        }
    }

    /// How far each of the model's `patches` ignores the light. The look overrides the file.
    fn unlit_patches(&self, patches: &[Patch]) -> UnlitPatches {
        let unlit = |index: usize| {
            // A soft sheet stands for light or for shadow, and so is not shaded itself.
            let is_soft = self.posed.materials.of_patch(index).transparency == Transparency::Soft;
            let of_patch = patches.get(index).map_or(0.0, |patch| patch.unlit);
            let in_file = if is_soft { 1.0 } else { of_patch };
            self.settings.of_patch(index).unlit.unwrap_or(in_file)
        };
        UnlitPatches::new(&self.posed.mesh, unlit)
    }
}
