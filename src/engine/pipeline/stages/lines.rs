//! The lines stage: extracts the lines that one eye sees, tests their visibility, and joins them
//! into paths.

use std::mem;

use rayon::prelude::*;

use super::pose::{FrameEye, PreparedScene};
use crate::engine::lines::{self, IdImage, LineQuery, Path};
use crate::engine::look::{Contours, LineKind, Visibility};
use crate::engine::mesh::Face;
use crate::engine::pipeline::context::FrameContext;
use crate::engine::pipeline::style::{LineStyle, StyledObject};
use crate::engine::pipeline::{FrameMode, FrameState};

/// The paths of each set of lines, in the order of [`PreparedScene::line_styles`].
pub fn find(context: &FrameContext, scene: &PreparedScene, eye: &FrameEye) -> Vec<Vec<Path>> {
    context.timers().paths.time(|| {
        let mut styles = scene.line_styles();
        let needs_id_image = styles.any(|(_, style)| uses_id_image(style, eye));
        let search = LineSearch {
            scene,
            eye,
            previous: context.previous,
            id_image: needs_id_image.then(|| IdImage::new(&eye.camera, &scene.occluders.objects)),
            allows_stochastic: matches!(
                context.mode,
                FrameMode::Draw | FrameMode::Live | FrameMode::Rehearse
            ),
        };

        // The hidden and the visible lines of one kind come from the same search.
        let mut jobs = Vec::new();
        for object in &scene.objects {
            for styles in object.lines.chunk_by(|a, b| a.kind == b.kind) {
                jobs.push((object, styles));
            }
        }
        jobs.par_iter()
            .flat_map_iter(|&(object, styles)| search.find_kind(object, styles))
            .collect()
    })
}

/// Whether visibility comes from an ID image in place of rays. Wide projections have no such image.
fn uses_id_image(style: &LineStyle, eye: &FrameEye) -> bool {
    style.settings.coherence.visibility == Visibility::IdImage
        && eye.camera.wide_projection.is_none()
}

/// What the parallel searches of one eye share.
struct LineSearch<'a> {
    scene: &'a PreparedScene<'a>,
    eye: &'a FrameEye,
    previous: &'a FrameState,
    id_image: Option<IdImage>,
    /// Whether contours may be searched for from the previous frame's. Offline frames search in
    /// full.
    allows_stochastic: bool,
}

impl LineSearch<'_> {
    /// The paths for each of `styles`, which are the styles of one kind of line on one object.
    fn find_kind(
        &self,
        object: &StyledObject,
        styles: &[LineStyle],
    ) -> impl Iterator<Item = Vec<Path>> {
        let index = object.index;
        // The visible style comes last, and its settings win.
        let style = &styles[styles.len() - 1];

        // A sketched stroke replaces the stretch of line that it was drawn over.
        let covered: Vec<_> = object
            .sketches
            .iter()
            .filter(|sketch| sketch.style.weight > 0.0)
            .flat_map(|sketch| &sketch.placed.oversketches)
            .flat_map(|line| line.covered_spans())
            .collect();
        let is_stochastic =
            self.allows_stochastic && style.settings.coherence.contours == Contours::Stochastic;
        let seed_faces = is_stochastic.then(|| self.previous_faces(object, styles));
        let id_image = if uses_id_image(style, self.eye) {
            self.id_image.as_ref()
        } else {
            None
        };
        let shadow_outlines = self.scene.shadow_outlines.get(index);
        let query = LineQuery {
            creases_drawn: object.lines.iter().any(|it| it.kind == LineKind::Crease),
            wants_hidden: styles[0].is_hidden,
            shares_edges: true,
            detail: object.detail,
            model: Some(&object.object.model),
            whole_outline: object.whole_outline,
            shadows: shadow_outlines.map_or(&[], Vec::as_slice),
            covered: &covered,
            seed_faces: seed_faces.as_deref(),
            id_image,
            occlusion: Some(&self.eye.occlusion),
            ..LineQuery::plain(index, style.kind)
        };

        let mut found = lines::find(&self.scene.occluders, &self.eye.camera, query);
        styles.iter().map(move |style| {
            if style.is_hidden {
                mem::take(&mut found.hidden)
            } else {
                mem::take(&mut found.visible)
            }
        })
    }

    /// The faces that these lines crossed in the previous frame.
    fn previous_faces(&self, object: &StyledObject, styles: &[LineStyle]) -> Vec<Face> {
        let mut faces = Vec::new();
        for style in styles {
            let key = object.track_key(self.eye.index, style);
            if let Some(track) = self.previous.tracks.get(&key) {
                let points = track.paths().flat_map(|path| &path.points);
                faces.extend(points.filter_map(|point| point.site?.face()));
            }
        }
        faces
    }
}
