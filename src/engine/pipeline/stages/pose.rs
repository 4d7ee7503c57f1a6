//! The pose stage: animates, deforms, styles and lights the scene, once for all eyes.

use std::cell::RefCell;
use std::sync::Arc;

use foldhash::HashMap;
use glam::{Affine3A, Vec3};

use crate::base::diagnostic::Diagnostic;
use crate::engine::camera::Eye;
use crate::engine::display::EyeSetup;
use crate::engine::drawing::media::{Painting, PaperPin, PaperStock, PatchPaint};
use crate::engine::drawing::{Background, Medium, PostProcess, Surface};
use crate::engine::lighting::shadow_views::ShadowAudience;
use crate::engine::lighting::{self, Lighting, MAX_LIGHTS, SceneLight, UnlitPatches};
use crate::engine::lines::{self, MeshCurve};
use crate::engine::look::{
    Effects, Group, LineKind, Look, LookNode, Moment, Screen, Stereo, TestPattern,
};
use crate::engine::mesh::PatchMap;
use crate::engine::occlusion::Occlusion;
use crate::engine::pipeline::context::FrameContext;
use crate::engine::pipeline::cuts::ShotProgress;
use crate::engine::pipeline::figures::Figures;
use crate::engine::pipeline::materials::MaterialBuilder;
use crate::engine::pipeline::mesh_cache::deform_objects;
use crate::engine::pipeline::object_settings::ObjectSettings;
use crate::engine::pipeline::style::{
    LineStyle, StyledObject, paint_object, sketches_on, style_object,
};
use crate::engine::pipeline::{FrameMode, FrameState, sections};
use crate::engine::scene::{Decals, Occluders, PosedMesh, PosedScene, SceneObject, SceneOverlaps};
use crate::engine::simplify::FocusField;

/// The scene at one instant, with every setting that does not depend on the eye read.
pub struct PreparedScene<'a> {
    /// One eye, or the left and then the right.
    pub eyes: Vec<FrameEye>,
    /// An eye midway between the two. It chooses the levels of detail, so that both switch
    /// together.
    pub center_eye: Eye,
    /// Whether the second eye takes its stroke patterns from the first.
    pub is_stereo_fused: bool,
    /// The objects that some eye may see.
    pub objects: Vec<StyledObject<'a>>,
    /// The meshes of all objects, seen or not.
    pub occluders: Occluders,
    /// The surface of each of the `occluders`.
    pub surfaces: Vec<Surface>,
    pub lighting: Lighting,
    pub focus: FocusField,
    /// The outlines of the shadows on each object. It is empty if no object draws them.
    pub shadow_outlines: Vec<Vec<MeshCurve>>,
    pub background: Background,
    pub stocks: Vec<PaperStock>,
    /// It has no dabs, since those depend on the eye.
    pub painting: Painting,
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
    pub occlusion: Occlusion,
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

/// Prepares the scene, and leaves in `state` all the caches but those of hatching.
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
    let animate = || PosedScene::new(&show.scene, look, moment);
    let posed_scene = timers.pose.time(animate);
    let (mut arrangement, invalid_settings) = show.arrange_eyes(request, &posed_scene, moment);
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
    let (mut posed_objects, meshes) = timers.paths.time(deform);
    for (object, error) in meshes.errors() {
        let node = LookNode::named(Group::Object, show.scene.settings_name_of(object));
        context.report_error(
            error
                .clone()
                .or_at(look.setting(&node.key("shape")).span.as_ref()),
        );
    }
    state.meshes = meshes;
    let section = look.camera(moment).section;
    if let Some(plane) = section.and_then(|it| sections::plane_in_scene(it, request.bounds.sphere))
    {
        let had_objects = !posed_objects.is_empty();
        let cut = || previous.sections.cut(&mut posed_objects, plane);
        state.sections = timers.paths.time(cut);
        if had_objects && posed_objects.is_empty() {
            moment.warn(sections::nothing_left_warning());
        }
    }
    let spheres = posed_objects
        .iter()
        .map(|(_, posed)| (posed.centre(), posed.radius()));
    arrangement.fit_depth_ranges(spheres);
    let center_eye = arrangement.center_eye;
    let target = arrangement.scene_from_display.translation.into();
    let shot = ShotProgress::new(context, &center_eye, target);
    state.is_cut = shot.is_cut;

    // Read the objects' settings, and find what each eye can see.
    let (settings, meshes) = timers
        .pose
        .time(|| read_settings(context, posed_objects, &center_eye, shot));
    let focus = FocusField::new(
        &look.read(None, moment),
        posed_scene.focused,
        center_eye.position(),
        request.bounds.sphere,
    );
    let mut figures = Figures::default();
    let roles = settings
        .iter()
        .map(|it| it.role(figures.number_of(look, it)));
    let occluders = timers
        .paths
        .time(|| Occluders::reusing(meshes.into_iter().zip(roles), previous.object_bvh.as_ref()));
    state.object_bvh = Some(occluders.bvh.clone());
    let mut eyes = Vec::new();
    for (index, (camera, setup)) in arrangement.eyes.into_iter().enumerate() {
        eyes.push(FrameEye {
            index,
            camera,
            setup,
            occlusion: timers.paths.time(|| Occlusion::new(&camera, &occluders)),
            decals: Arc::default(),
        });
    }

    // Style.
    let mut materials = MaterialBuilder::new(
        show,
        moment,
        context.mode.frame_timing(),
        &previous.markov_models,
    );
    let (objects, surfaces) = timers.pose.time(|| {
        let objects = style_seen_objects(
            context,
            &settings,
            &occluders,
            &eyes,
            &center_eye,
            &mut materials,
        );
        let surfaces = all_surfaces(
            context,
            &objects,
            &settings,
            &occluders,
            &center_eye,
            &mut materials,
        );
        (objects, surfaces)
    });
    let scene_radius_pt = center_eye.apparent_radius(Vec3::ZERO, 1.0);
    let background = materials.background(PaperPin::new(&center_eye, Vec3::ZERO, scene_radius_pt));
    state.markov_models = materials.markov_models;

    // Light. Only strokes and surfaces need shadow maps.
    let is_drawn = context.mode.builds_strokes();
    let shading_lights: &[SceneLight] = if is_drawn { &lights } else { &[] };
    let audience = ShadowAudience {
        eye: &center_eye,
        target,
        world_scale: request.bounds.sphere.radius,
    };
    state.shadows = previous.shadows.clone();
    let lighting = timers
        .pose
        .time(|| Lighting::new(shading_lights, audience, &occluders, &mut state.shadows));
    let find_outlines = || shadow_outlines(&objects, &occluders, &lights, audience);
    let shadow_outlines = timers.paths.time(find_outlines);

    // Only strokes and surfaces need decals.
    if is_drawn {
        state.overlaps = timers
            .pose
            .time(|| SceneOverlaps::new(&occluders, &previous.overlaps));
        for eye in &mut eyes {
            let is_seen = |object: usize| eye.occlusion.may_see(object);
            let find = || Decals::new(&occluders.objects, &state.overlaps, &eye.camera, is_seen);
            eye.decals = timers.pose.time(find).into();
        }
    }
    PreparedScene {
        eyes,
        center_eye,
        is_stereo_fused,
        objects,
        occluders,
        surfaces,
        lighting,
        focus,
        shadow_outlines,
        background,
        stocks: materials.stocks,
        painting: materials.painting,
        media: materials.media,
        post_process,
        test_pattern,
        scene_from_display: arrangement.scene_from_display,
    }
}

/// The settings of each object, and its mesh with the materials that they give it.
fn read_settings<'a>(
    context: &FrameContext<'a>,
    objects: Vec<(&'a SceneObject, PosedMesh)>,
    eye: &Eye,
    shot: ShotProgress,
) -> (Vec<ObjectSettings<'a>>, Vec<PosedMesh>) {
    let read = |(object, mut posed): (&'a SceneObject, PosedMesh)| {
        let settings = ObjectSettings::read(context, object, &posed, eye, shot);
        posed.materials = settings.materials(&posed.mesh);
        (settings, posed)
    };
    objects.into_iter().map(read).unzip()
}

/// Builds the pens and the paints of the objects that may show in the picture.
fn style_seen_objects<'a>(
    context: &FrameContext<'a>,
    all_settings: &[ObjectSettings<'a>],
    occluders: &Occluders,
    eyes: &[FrameEye],
    center_eye: &Eye,
    materials: &mut MaterialBuilder,
) -> Vec<StyledObject<'a>> {
    let show = context.show;
    let state_updates = || context.moment.context.map(|it| it.state_updates());
    // For each set of brushes and other named settings that has been read, whether any of them has
    // a signal with a state.
    let mut has_state: HashMap<u64, bool> = HashMap::default();
    let mut objects = Vec::new();
    for (index, (settings, posed)) in all_settings.iter().zip(&occluders.objects).enumerate() {
        let object = settings.object;
        warn_of_lost_sketches(context, object, posed);
        // Hidden lines show through other objects, and a sketch's levels of detail keep fading.
        let may_show = eyes.iter().any(|eye| eye.occlusion.may_see(index))
            || occluders.roles[index].is_see_through
            || sketches_on(show, object, posed).next().is_some();
        // A signal forgets its state in a frame that does not read it, and each copy has its own.
        let names = settings.hash_of_names(posed);
        let must_be_read = match has_state.get(&names) {
            Some(&has_state) => has_state && object.instance.copies > 1,
            None => true,
        };
        if !may_show && !must_be_read {
            continue;
        }
        let updates_before = state_updates();
        let styled = style_object(context, index, settings, posed, center_eye, materials);
        *has_state.entry(names).or_default() |= state_updates() != updates_before;
        if may_show {
            objects.push(styled);
        }
    }
    objects
}

/// A surface for each of the occluders. Those that are not among the styled `objects` are culled, if
/// they are out of view or the frame is live.
fn all_surfaces<'a>(
    context: &FrameContext<'a>,
    objects: &[StyledObject],
    all_settings: &[ObjectSettings<'a>],
    occluders: &Occluders,
    center_eye: &Eye,
    materials: &mut MaterialBuilder,
) -> Vec<Surface> {
    // Occlusion overlooks gaps that are narrower than a point, which a large picture can show.
    let paints_hidden = context.mode.builds_strokes() && !matches!(context.mode, FrameMode::Live);
    let frustum = center_eye.object_view(Affine3A::IDENTITY);
    let no_paint = Arc::new(PatchPaint::invisible());
    let mut styled = objects.iter().peekable();
    let mut surfaces = Vec::with_capacity(all_settings.len());
    for (index, (settings, posed)) in all_settings.iter().zip(&occluders.objects).enumerate() {
        surfaces.push(match styled.next_if(|object| object.index == index) {
            Some(object) => object.surface.clone(),
            None if paints_hidden && frustum.may_see(posed.centre(), posed.radius()) => {
                paint_object(context, settings, posed, center_eye, materials)
            }
            None => Surface {
                object: settings.object.name.clone(),
                posed: posed.clone(),
                patches: settings.object.model.patches.clone(),
                base_paint: no_paint.clone(),
                patch_paints: PatchMap::default(),
                unlit: UnlitPatches::default(),
                is_culled: true,
            },
        });
    }
    surfaces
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

/// Warns of each sketch that cannot show, because its object gets new faces in every frame.
fn warn_of_lost_sketches(context: &FrameContext, object: &SceneObject, posed: &PosedMesh) {
    if !posed.mesh.is_remeshed {
        return;
    }
    for placed in &context.show.sketches {
        if *placed.sketch.on == *object.settings_name && placed.mesh_id != posed.mesh.id {
            let message = format!(
                "sketch({:?}) is kept, but cannot show while its object gets new faces in every frame",
                placed.sketch.name
            );
            context.moment.warn(Diagnostic::warning(message));
        }
    }
}
