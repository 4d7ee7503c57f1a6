//! What moves with what: the parents of objects, and the parts and nodes that settings place.
//!
//! All names are looked up here, once for each scene, so that a frame only follows indices.

use foldhash::HashMap;

use super::{Model, ModelInstance};
use crate::engine::look::{Group, Look, Name};

/// Something that has a place in the world, so that it can be a parent or be followed.
#[derive(Clone)]
pub enum Anchor {
    /// A group, or an object that has been removed. `parent` is an index in the scene's parents.
    Shapeless { name: Name, parent: Option<usize> },
    /// The first copy of a model, or one of its branches.
    Model {
        instance: usize,
        branch: Option<usize>,
    },
}

impl Anchor {
    /// The index of the parent that the anchor moves with.
    pub fn carrier(&self, instances: &[ModelInstance]) -> Option<usize> {
        match *self {
            Self::Shapeless { parent, .. } => parent,
            Self::Model { instance, branch } => instances[instance].placements.carrier(branch),
        }
    }
}

/// The index of each parent in [`Look::parents`], which is also its index in the scene's parents.
pub struct ParentIndices<'a> {
    look: &'a Look,
    indices: HashMap<&'a Name, usize>,
}

impl<'a> ParentIndices<'a> {
    pub fn new(look: &'a Look) -> Self {
        let indices = look.parents().iter().zip(0..).collect();
        Self { look, indices }
    }

    fn of_child(&self, child: &str) -> Option<usize> {
        self.indices.get(self.look.parent_of(child)?).copied()
    }

    /// The anchor of every parent, each after those that it moves with.
    pub fn anchors(&self, instances: &[ModelInstance]) -> Vec<Anchor> {
        let anchor = |name: &Name| {
            self.find_anchor(name, instances)
                .unwrap_or_else(|| Anchor::Shapeless {
                    name: name.clone(),
                    parent: None,
                })
        };
        self.look.parents().iter().map(anchor).collect()
    }

    /// The group, model, part or node with this name.
    pub fn find_anchor(&self, name: &Name, instances: &[ModelInstance]) -> Option<Anchor> {
        if let Some(instance) = instances.iter().position(|it| it.name == *name) {
            return Some(Anchor::Model {
                instance,
                branch: None,
            });
        }
        if self.look.defines(Group::Object, name) {
            return Some(Anchor::Shapeless {
                name: name.clone(),
                parent: self.of_child(name),
            });
        }
        instances.iter().enumerate().find_map(|(index, instance)| {
            let rest = name.strip_prefix(&*instance.name)?.strip_prefix('/')?;
            let mut branches = instance.model.branches.iter();
            Some(Anchor::Model {
                instance: index,
                branch: Some(branches.position(|branch| *branch.name == *rest)?),
            })
        })
    }
}

/// A part or a node that has a transform of its own, on top of the one in its file.
pub struct PlacedBranch {
    /// Its full name, such as `car/wheel`.
    pub name: Name,
    pub branch: usize,
    /// The nearest placed branch that holds it, as an index in [`Placements::placed`].
    pub above: Option<usize>,
    /// The parent that it has, or that a branch above it has.
    pub mount: Option<BranchMount>,
}

/// The link from a branch to the parent that a script gives it.
#[derive(Clone, Copy)]
pub struct BranchMount {
    /// The branch that has the parent, as an index in [`Placements::placed`].
    pub child: usize,
    /// The index in the scene's parents.
    pub parent: usize,
    /// Whether the parent is a part or a node, and so replaces the parent in the branch's file.
    pub replaces_file_parent: bool,
}

/// How the settings place one model and its branches. All copies of the model share it.
pub struct Placements {
    /// The whole model's parent, as an index in the scene's parents.
    parent: Option<usize>,
    /// Each comes after those that hold it.
    pub placed: Vec<PlacedBranch>,
    /// For each of the model's branches, the nearest of `placed` that is it or holds it.
    nearest: Vec<Option<usize>>,
}

impl Placements {
    pub fn new(model_name: &Name, model: &Model, parents: &ParentIndices) -> Self {
        let look = parents.look;
        let mut placements = Self {
            parent: parents.of_child(model_name),
            placed: Vec::new(),
            nearest: Vec::new(),
        };
        if look.selected_parts(model_name).next().is_none() {
            return placements;
        }
        for (index, branch) in model.branches.iter().enumerate() {
            let above = branch.above.and_then(|above| placements.nearest[above]);
            let name: Name = format!("{model_name}/{}", branch.name).into();
            if !look.places_part(&name) {
                placements.nearest.push(above);
                continue;
            }
            let child = placements.placed.len();
            let own_mount = parents.of_child(&name).map(|parent| BranchMount {
                child,
                parent,
                replaces_file_parent: !look.defines(Group::Object, &look.parents()[parent]),
            });
            let mount = own_mount.or_else(|| placements.placed[above?].mount);
            placements.nearest.push(Some(child));
            placements.placed.push(PlacedBranch {
                name,
                branch: index,
                above,
                mount,
            });
        }
        placements
    }

    /// The index in `placed` of the nearest branch that is `branch` or holds it.
    pub fn nearest(&self, branch: Option<usize>) -> Option<usize> {
        *self.nearest.get(branch?)?
    }

    pub fn mount(&self, branch: Option<usize>) -> Option<BranchMount> {
        self.placed[self.nearest(branch)?].mount
    }

    /// The index of the parent that a branch moves with or, with `None`, the whole model.
    pub fn carrier(&self, branch: Option<usize>) -> Option<usize> {
        self.mount(branch).map(|it| it.parent).or(self.parent)
    }
}
