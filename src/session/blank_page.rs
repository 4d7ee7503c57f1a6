//! Explains a page on which nothing shows.

use crate::base::diagnostic::Diagnostic;
use crate::engine::look::{Group, Look, LookNode, ParamKind};
use crate::engine::pipeline::Show;
use crate::engine::scene::SceneObject;

/// What the console says when a run starts from a script that has no code.
pub const EMPTY_SCRIPT_HINT: &str =
    "The page is empty. Try add(\"s\", ball(1).melt(box(1).at(1, sine(0.3), 0))), or :help shapes.";

/// A warning if there are objects, but nothing draws any of them.
pub fn warning(show: &Show) -> Option<Diagnostic> {
    let look = &show.look;
    let is_patch_drawn =
        |name: &str| is_any_set(look, &LookNode::named(Group::Patch, name), |_| true);
    let objects = &show.scene.objects;
    if objects.is_empty()
        || !show.sketches.is_empty()
        || objects.iter().any(|object| is_drawn(object, look))
        || look
            .defined_names(Group::Patch)
            .any(|name| is_patch_drawn(name))
    {
        return None;
    }
    let kind = if objects.iter().all(is_curve) {
        "polyline"
    } else {
        "silhouette"
    };
    let warning = Diagnostic::warning(
        "nothing is drawn, because no object has a brush for its lines, a hatching or a basecoat",
    );
    Some(warning.hint(format!("try all().{kind}(\"ink\"), or preset(\"pencil\")")))
}

fn is_curve(object: &SceneObject) -> bool {
    let topology = &object.part().mesh.rest().topology;
    topology.corners.is_empty() && !topology.wires.is_empty()
}

fn is_drawn(object: &SceneObject, look: &Look) -> bool {
    let node = LookNode::named(Group::Object, &object.settings_name);
    is_any_set(look, &node, |param| {
        param == "polyline" || !is_curve(object)
    })
}

/// Whether `node` names a brush, a hatching or a basecoat, in a parameter that `applies` to it.
fn is_any_set(look: &Look, node: &LookNode, applies: impl Fn(&str) -> bool) -> bool {
    let mut settings = node.group.params().iter().zip(look.settings(node));
    settings.any(|(param, setting)| {
        matches!(param.kind, ParamKind::Name(_) | ParamKind::Names(..))
            && applies(param.name)
            && !setting.value.is_off()
    })
}
