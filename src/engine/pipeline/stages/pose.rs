//! The pose stage: animates, deforms, styles and lights the scene, once for all eyes.

use std::cell::RefCell;
use std::sync::Arc;

use glam::{Affine3A, Vec3};

use crate::engine::camera::Eye;
use crate::engine::display::EyeSetup;
use crate::engine::drawing::media::{PaperPin, PaperStock};
use crate::engine::drawing::{Background, Medium, PostProcess};
use crate::engine::lighting::shadow_views::ShadowAudience;
use crate::engine::lighting::{self, Lighting, MAX_LIGHTS, SceneLight};
use crate::engine::lines::{self, MeshCurve};
use crate::engine::look::{Effects, LineKind, Look, Moment, Screen, Stereo, TestPattern};
use crate::engine::pipeline::FrameState;
use crate::engine::pipeline::context::FrameContext;
use crate::engine::pipeline::materials::MaterialBuilder;
use crate::engine::pipeline::mesh_cache::deform_objects;
use crate::engine::pipeline::style::{LineStyle, StyledObject, style_object};
use crate::engine::scene::{Decals, Occluders, PosedScene, SceneOverlaps};

/// The scene at one instant, with every setting that does not depend on the eye read.
pub struct PreparedScene<'a> {
    /// One eye, or the left and then the right.
    pub eyes: Vec<FrameEye>,
    /// An eye midway between the two. It chooses the levels of detail, so that both switch
    /// together.
    pub center_eye: Eye,
    /// Whether the second eye takes its stroke patterns from the first.
    pub is_stereo_fused: bool,
    pub objects: Vec<StyledObject<'a>>,
    /// The meshes of `objects`, in the same order.
    pub occluders: Occluders,
    pub lighting: Lighting,
    /// The outlines of the shadows on each object. It is empty if no object draws them.
    pub shadow_outlines: Vec<Vec<MeshCurve>>,
    pub background: Background,
    pub stocks: Vec<PaperStock>,
    pub media: Vec<Medium>,
    pub post_process: PostProcess,
    /// A calibration pattern that replaces the picture.
    pub test_pattern: Option<TestPattern>,
    pub scene_from_display: Affine3A,
}

/// One of the eyes that a frame is drawn for.
pub struct FrameEye {
    /// 0 for the only eye or the left one, and 1 for the right.
    pub index: usize,
    pub camera: Eye,
    pub setup: EyeSetup,
    /// Empty if the frame builds no strokes.
    pub decals: Arc<Decals>,
}

impl<'a> PreparedScene<'a> {
    /// Every set of lines with its object. The later stages keep their results in this order.
    pub fn line_styles(&self) -> impl Iterator<Item = (&StyledObject<'a>, &LineStyle)> {
        self.objects
            .iter()
            .flat_map(|object| object.lines.iter().map(move |style| (object, style)))
    }
}

/// Prepares the scene, and leaves the caches of meshes, overlaps and Markov models in `state`.
pub fn prepare<'a>(context: &FrameContext<'a>, state: &mut FrameState) -> PreparedScene<'a> {
    let &FrameContext {
        show,
        request,
        previous,
        moment,
        ..
    } = context;
    let look = &show.look;
    let timers = context.timers();
    let post_process = read_post_process(context);

    // Animate, and place the eyes and the lights.
    let animate = || PosedScene::new(&show.scene.instances, look, moment);
    let posed_scene = timers.pose.time(animate);
    let (mut arrangement, invalid_settings) =
        show.arrange_eyes(request, &posed_scene.cameras, moment);
    for setting in invalid_settings {
        context.report_error(setting.into_diagnostic(look));
    }
    let test_pattern = look.read::<Screen>(None, moment).pattern;
    let is_stereo_fused = look.read::<Stereo>(None, moment).fused;
    let model_lights = &posed_scene.lights;
    let lights = lighting::lights(
        look,
        moment,
        &arrangement.center_eye,
        model_lights,
        request.bounds,
    );
    if let Some(warning) = Lighting::limit_warning(&lights) {
        moment.warn(warning);
    }

    // Deform.
    let cameras: Vec<Eye> = arrangement.eyes.iter().map(|&(eye, _)| eye).collect();
    let deform = || {
        deform_objects(
            &show.scene,
            &posed_scene,
            request,
            &cameras,
            &previous.meshes,
        )
    };
    let (posed_objects, meshes) = timers.paths.time(deform);
    state.meshes = meshes;
    let spheres = posed_objects
        .iter()
        .map(|(_, posed)| (posed.centre(), posed.radius()));
    arrangement.fit_depth_ranges(spheres);
    let center_eye = arrangement.center_eye;

    // Style.
    let mut materials = MaterialBuilder::new(show, moment, &previous.markov_models);
    let objects: Vec<StyledObject> = timers.pose.time(|| {
        posed_objects
            .into_iter()
            .enumerate()
            .map(|(index, (object, posed))| {
                style_object(context, index, object, &posed, &center_eye, &mut materials)
            })
            .collect()
    });
    let scene_radius_pt = center_eye.apparent_radius(Vec3::ZERO, 1.0);
    let background = materials.background(PaperPin::new(&center_eye, Vec3::ZERO, scene_radius_pt));
    state.markov_models = materials.markov_models;

    // Light. Only strokes and surfaces need shadow maps.
    let occluders = Occluders::new(objects.iter().map(|it| (it.surface.posed.clone(), it.role)));
    let is_drawn = context.mode.builds_strokes();
    let shading_lights: &[SceneLight] = if is_drawn { &lights } else { &[] };
    let audience = ShadowAudience {
        eye: &center_eye,
        target: arrangement.scene_from_display.translation.into(),
        world_scale: request.bounds.sphere.radius,
    };
    let lighting = timers
        .pose
        .time(|| Lighting::new(shading_lights, audience, &occluders));
    let find_outlines = || shadow_outlines(&objects, &occluders, &lights, audience);
    let shadow_outlines = timers.paths.time(find_outlines);

    // Only strokes and surfaces need decals.
    if is_drawn {
        state.overlaps = timers
            .pose
            .time(|| SceneOverlaps::new(&occluders, &previous.overlaps));
    }
    let mut eyes = Vec::new();
    for (index, (camera, setup)) in arrangement.eyes.into_iter().enumerate() {
        let mut decals = Decals::default();
        if is_drawn {
            decals = timers
                .pose
                .time(|| Decals::new(&occluders.objects, &state.overlaps, &camera));
        }
        eyes.push(FrameEye {
            index,
            camera,
            setup,
            decals: decals.into(),
        });
    }
    PreparedScene {
        eyes,
        center_eye,
        is_stereo_fused,
        objects,
        occluders,
        lighting,
        shadow_outlines,
        background,
        stocks: materials.stocks,
        media: materials.media,
        post_process,
        test_pattern,
        scene_from_display: arrangement.scene_from_display,
    }
}

fn read_post_process(context: &FrameContext) -> PostProcess {
    thread_local! {
        /// The effects of a look that sets none.
        static NO_EFFECTS: Effects = {
            let empty_look = Look::new(&[]).expect("no layer is at fault");
            empty_look.read(None, Moment::new(0.0, &RefCell::default()))
        };
    }
    let effects: Effects = context.show.look.read(None, context.moment);
    let has_effects = NO_EFFECTS.with(|none| effects != *none);
    PostProcess {
        effects: has_effects.then_some(effects),
        coarseness: context.request.area_halvings(),
        darkness: context.request.darkness,
        step: context.request.step,
        frame: context.frame_number(),
        ..PostProcess::default()
    }
}

/// The outlines of the shadows on each object, or nothing if no object draws them.
fn shadow_outlines(
    objects: &[StyledObject],
    occluders: &Occluders,
    lights: &[SceneLight],
    audience: ShadowAudience,
) -> Vec<Vec<MeshCurve>> {
    let mut styles = objects.iter().flat_map(|object| &object.lines);
    if !styles.any(|style| style.kind == LineKind::Shadow) {
        return Vec::new();
    }
    // If no light casts shadows, all of them give outlines.
    let any_casts = lights.iter().any(|light| light.casts_shadows);
    let sources: Vec<_> = lights
        .iter()
        .filter(|light| light.casts_shadows || !any_casts)
        .map(|light| light.source)
        .take(MAX_LIGHTS)
        .collect();
    lines::shadows::outlines(occluders, &sources, audience)
}
