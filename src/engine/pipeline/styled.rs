//! Reads each object's style for one frame, patch by patch.

use std::sync::Arc;

use super::Show;
use super::kit::{MaterialBuilder, Wearer};
use crate::engine::camera::Eye;
use crate::engine::coherence::{self, Pacing};
use crate::engine::drawing::Surface;
use crate::engine::drawing::media::Pin;
use crate::engine::look::{
    self, ArcLength, Group, Hatching, LineKind, Look, Moment, Name, Patch, SketchStyle,
};
use crate::engine::marks::{PlacedSketch, SpreadTone};
use crate::engine::mesh::Mesh;
use crate::engine::scene::sketches::SketchKind;
use crate::engine::scene::{Object, PosedMesh, Role, largest_stretch};
use crate::engine::stroke::{Layer, Pen};

pub struct Styled<'a> {
    pub object: &'a Object,
    pub surface: Surface,
    pub size: f32,
    pub detail: f32,
    pub whole_outline: bool,
    pub role: Role,
    /// The hidden lines of a kind come just before its visible ones.
    pub lines: Vec<LineStyle>,
    pub hatchings: Vec<HatchStyle>,
    pub sketches: Vec<Sketched<'a>>,
}

pub struct Sketched<'a> {
    pub laid: &'a PlacedSketch,
    pub style: SketchStyle,
    pub pens: Vec<Pen>,
    /// What is drawn in its place, if it is structured hatching that is spread.
    pub spread: Option<SpreadTone>,
    pub size: f32,
}

pub struct LineStyle {
    pub kind: LineKind,
    pub is_hidden: bool,
    /// The one that gives it its coherence.
    pub brush: Name,
    pub settings: coherence::Settings,
    pub pens: Vec<Pen>,
}

pub struct HatchStyle {
    pub name: Name,
    pub hatching: Hatching,
    /// The spacing at time 0.
    pub first_spacing: f32,
    pub patches: Option<Arc<[bool]>>,
    pub pens: Vec<Pen>,
}

type Choice = fn(&look::Object) -> &Option<Name>;

/// In the order of drawing.
const KINDS: [(LineKind, Choice); 12] = [
    (LineKind::Shadow, |style| &style.shadow_outline),
    (LineKind::Valley, |style| &style.valley),
    (LineKind::Ridge, |style| &style.ridge),
    (LineKind::ApparentRidge, |style| &style.apparent_ridge),
    (LineKind::Suggestive, |style| &style.suggestive),
    (LineKind::Patch, |style| &style.patch_border),
    (LineKind::Marked, |style| &style.marked),
    (LineKind::Intersection, |style| &style.intersection),
    (LineKind::Polyline, |style| &style.polyline),
    (LineKind::Crease, |style| &style.crease),
    (LineKind::Border, |style| &style.border),
    (LineKind::Silhouette, |style| &style.silhouette),
];

/// The style of one object, and those of the patches that differ from it.
struct Outfit<'a> {
    own: look::Object,
    /// One for each patch, or none if none differs.
    patches: Vec<Option<look::Object>>,
    posed: &'a PosedMesh,
    wearer: Wearer<'a>,
    look: &'a Look,
    sketches: &'a [Arc<PlacedSketch>],
    eye: &'a Eye,
}

pub fn style<'a>(
    objects: Vec<(&'a Object, PosedMesh)>,
    Show { look, sketches, .. }: &'a Show,
    moment: Moment,
    eye: &Eye,
    kit: &mut MaterialBuilder,
) -> Vec<Styled<'a>> {
    let styled = |(object, posed): (&'a Object, PosedMesh)| {
        let size = eye.apparent_radius(posed.centre(), posed.rest_radius())
            / object.opening.apparent_radius;
        let wearer = Wearer {
            name: &object.name,
            moment: Moment {
                size,
                instance: object.instance,
                ..moment
            },
            pin: Pin::new(eye, posed.scene_from_mesh.translation.into(), size),
            unit: posed.rest_radius() / largest_stretch(object.opening.view_from_mesh),
        };
        let own: look::Object = look.read(Some(&object.origin), wearer.moment);
        let outfit = Outfit {
            patches: patch_styles(object, &own, look, wearer.moment),
            own,
            posed: &posed,
            wearer,
            look,
            sketches,
            eye,
        };
        Styled {
            lines: outfit.lines(kit),
            hatchings: outfit.hatchings(kit),
            sketches: sketches
                .iter()
                .filter(|laid| *laid.sketch.on == *object.origin && laid.mesh == posed.mesh.id)
                .filter_map(|laid| outfit.sketch(laid, kit))
                .collect(),
            surface: outfit.surface(object, kit),
            detail: outfit.own.detail,
            whole_outline: outfit.own.whole_outline,
            role: Role {
                is_see_through: outfit.own.hidden.is_some(),
                draws_intersections: outfit.own.intersection.is_some(),
            },
            object,
            size,
        }
    };
    objects.into_iter().map(styled).collect()
}

fn patch_styles(
    object: &Object,
    own: &look::Object,
    look: &Look,
    moment: Moment,
) -> Vec<Option<look::Object>> {
    let styled: Vec<&Name> = look.defined_names(Group::Patch).collect();
    let of_patch = |names: &[Name]| {
        let mut settings = names
            .iter()
            .filter(|name| styled.contains(name))
            .map(|name| look.read::<Patch>(Some(name), moment))
            .peekable();
        settings
            .peek()
            .is_some()
            .then(|| settings.fold(own.clone(), overridden))
    };
    let styles: Vec<_> = object
        .model
        .patches
        .iter()
        .map(|patch| of_patch(&patch.names))
        .collect();
    if styles.iter().any(Option::is_some) {
        styles
    } else {
        Vec::new()
    }
}

fn overridden(style: look::Object, patch: Patch) -> look::Object {
    look::Object {
        color: patch.color.unwrap_or(style.color),
        tint: if patch.color.is_some() {
            0.0
        } else {
            style.tint
        },
        basecoat: if patch.basecoat.is_empty() {
            style.basecoat
        } else {
            patch.basecoat
        },
        hatch: patch.hatch.or(style.hatch),
        silhouette: patch.silhouette.or(style.silhouette),
        crease: patch.crease.or(style.crease),
        border: patch.border.or(style.border),
        suggestive: patch.suggestive.or(style.suggestive),
        ..style
    }
}

/// Spares the work for the kinds that most meshes lack.
fn may_have(mesh: &Mesh, kind: LineKind) -> bool {
    match kind {
        LineKind::Polyline => !mesh.features.polylines.is_empty(),
        LineKind::Border => !mesh.features.borders.is_empty(),
        LineKind::Patch => !mesh.features.patch_borders.is_empty(),
        LineKind::Marked => !mesh.features.marked.is_empty(),
        _ => true,
    }
}

impl Outfit<'_> {
    /// Each name that the object or a patch chooses, with the patches that have it if not all do.
    fn chosen(&self, choice: Choice) -> Vec<(&Name, Option<Arc<[bool]>>)> {
        let of_patches: Vec<&Option<Name>> = self
            .patches
            .iter()
            .map(|style| choice(style.as_ref().unwrap_or(&self.own)))
            .collect();
        let mut names: Vec<&Name> = Vec::new();
        for name in [choice(&self.own)]
            .into_iter()
            .chain(of_patches.iter().copied())
            .flatten()
        {
            names.extend((!names.contains(&name)).then_some(name));
        }
        let mask = |name: &Name| {
            of_patches
                .iter()
                .map(|chosen| chosen.as_ref() == Some(name))
                .collect::<Arc<[bool]>>()
        };
        names
            .into_iter()
            .map(|name| (name, Some(mask(name)).filter(|mask| mask.contains(&false))))
            .collect()
    }

    fn lines(&self, kit: &mut MaterialBuilder) -> Vec<LineStyle> {
        let chosen = KINDS.map(|(kind, choice)| (kind, self.chosen(choice)));
        // An object that has only a hidden brush still has an outline to hide.
        let is_bare = chosen.iter().all(|(_, brushes)| brushes.is_empty());
        let mut lines = Vec::new();
        for (kind, brushes) in chosen
            .iter()
            .filter(|(kind, _)| may_have(&self.posed.mesh, *kind))
        {
            let shows_hidden = match kind {
                LineKind::Silhouette | LineKind::Crease | LineKind::Border => {
                    is_bare || !brushes.is_empty()
                }
                // These describe the surface that is seen.
                LineKind::Suggestive | LineKind::ApparentRidge | LineKind::Shadow => false,
                _ => !brushes.is_empty(),
            };
            let hidden = self.own.hidden.as_ref().filter(|_| shows_hidden);
            lines.extend(hidden.and_then(|name| self.line(*kind, true, &[(name, None)], kit)));
            lines.extend(self.line(*kind, false, brushes, kit));
        }
        lines
    }

    /// The first brush gives the line its coherence and its rate.
    fn line(
        &self,
        kind: LineKind,
        is_hidden: bool,
        brushes: &[(&Name, Option<Arc<[bool]>>)],
        kit: &mut MaterialBuilder,
    ) -> Option<LineStyle> {
        let mut pens = kit.pens(
            brushes
                .iter()
                .map(|(name, patches)| (Some(*name), patches.clone())),
            self.wearer,
        );
        pens.iter_mut()
            .filter(|_| is_hidden)
            .for_each(|pen| pen.layer = pen.layer.min(Layer::Hidden));
        for pen in &mut pens {
            let name = &kit.media[pen.medium as usize].brush;
            if self.sketches.iter().any(|laid| {
                laid.sketch.kind == SketchKind::Prototype && *laid.sketch.name == **name
            }) {
                pen.brush.width *= self
                    .look
                    .read::<SketchStyle>(Some(name), self.wearer.moment)
                    .weight;
            }
        }
        let Pen {
            brush,
            levels,
            span,
            ..
        } = pens.first()?;
        let in_space = (kind.is_static() && levels.lod.arc == ArcLength::InSpace).then(|| {
            let distance = self
                .eye
                .position()
                .distance(self.posed.centre())
                .max(self.posed.radius());
            (
                self.posed.scene_from_mesh.matrix3.into(),
                self.eye.point_size(distance),
            )
        });
        let settings = coherence::Settings {
            weights: self.look.read(brush.coherence.as_ref(), self.wearer.moment),
            period: f64::from(*span),
            pacing: Pacing {
                levels: levels.clone(),
                in_space,
            },
            tapers: Pen::tapers(&pens),
            has_prototypes: pens.iter().any(Pen::synthesizes),
        };
        Some(LineStyle {
            brush: brushes[0].0.clone(),
            kind,
            is_hidden,
            settings,
            pens,
        })
    }

    fn hatchings(&self, kit: &mut MaterialBuilder) -> Vec<HatchStyle> {
        let style = |(name, patches): (&Name, Option<Arc<[bool]>>)| {
            let mut hatching: Hatching = self.look.read(Some(name), self.wearer.moment);
            hatching.spacing *= kit.sparseness;
            let first: Hatching = self.look.read(
                Some(name),
                Moment {
                    instance: self.wearer.moment.instance,
                    ..Moment::new(0.0, self.wearer.moment.faults)
                },
            );
            let mut pens = kit.pens([(hatching.brush.as_ref(), None)].into_iter(), self.wearer);
            pens.sort_by_key(|pen| pen.layer);
            HatchStyle {
                name: name.clone(),
                hatching,
                first_spacing: first.spacing,
                patches,
                pens,
            }
        };
        self.chosen(|style| &style.hatch)
            .into_iter()
            .map(style)
            .collect()
    }

    /// Its closures see the size relative to its most distant view. A prototype is drawn by its brush.
    fn sketch<'b>(
        &self,
        laid: &'b PlacedSketch,
        kit: &mut MaterialBuilder,
    ) -> Option<Sketched<'b>> {
        let size = self
            .eye
            .apparent_radius(self.posed.centre(), self.posed.rest_radius())
            / laid.radius;
        let (moment, kind) = (
            Moment {
                size,
                ..self.wearer.moment
            },
            laid.sketch.kind,
        );
        let style: SketchStyle = self
            .look
            .read(Some(&laid.sketch.name.as_str().into()), moment);
        if kind == SketchKind::Prototype {
            return None;
        }
        let has_own_brush =
            kind == SketchKind::Lines && style.on.is_none() && style.brush.is_none();
        let drawn_with = if has_own_brush {
            &laid.sketch.name
        } else {
            &laid.sketch.brush
        };
        let brush = style
            .brush
            .clone()
            .unwrap_or_else(|| drawn_with.as_str().into());
        let mut pens = kit.pens(
            [(Some(&brush), None)].into_iter(),
            Wearer {
                moment,
                ..self.wearer
            },
        );
        pens.sort_by_key(|pen| pen.layer);
        let spread = laid.as_hatching(|| Hatching {
            tone: (!style.shaded).then_some(1.0),
            ..self.look.read(None, moment)
        });
        for pen in &mut pens {
            if has_own_brush && pen.layer == Layer::Main {
                // Those are its own strokes, for other lines.
                pen.rework(|brush| brush.offsets = None);
            }
            if !style.loose && pen.brush.squiggle[0] == 0.0 && spread.is_none() {
                // The hand has given them its own unevenness.
                pen.rework(|it| [it.wiggle, it.pieces, it.straighten, it.overshoot] = [0.0; 4]);
            }
            if pen.brush.lod.is_none() && kind != SketchKind::Lines {
                // `shrink` and `grow` take the place of the default policy's width.
                pen.levels.lod.width = 1.0;
            }
            pen.levels.lod.width *= if spread.is_some() { style.weight } else { 1.0 };
        }
        Some(Sketched {
            laid,
            style,
            pens,
            spread,
            size,
        })
    }

    fn surface(&self, object: &Object, kit: &mut MaterialBuilder) -> Surface {
        let usual = kit.paint(&self.own, self.wearer);
        let paint = |style: &Option<look::Object>| {
            style
                .as_ref()
                .map_or(usual.clone(), |style| kit.paint(style, self.wearer))
        };
        let paints = if self.patches.is_empty() {
            vec![usual]
        } else {
            self.patches.iter().map(paint).collect()
        };
        Surface {
            object: object.name.clone(),
            posed: self.posed.clone(),
            patches: object.model.patches.clone(),
            paints,
        }
    }
}
