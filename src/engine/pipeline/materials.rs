//! Builds the pens, papers and paints of one frame from their settings.
//!
//! - A [`Pen`] is a brush with its settings evaluated for one object in one frame.
//! - A [`Medium`] is the material that the renderer gives to that pen's strokes.
//! - A [`PaperStock`] is a kind of paper: the settings of a [`Sheet`], and its scan if it has one.
//! - A [`PatchPaint`] is the colour and the basecoats of a surface.

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;

use super::Show;
use crate::base::diagnostic::Diagnostic;
use crate::engine::drawing::media::{
    Coat, FrameTiming, MAX_PAINT_STYLES, MAX_STOCKS, Painting, Paper, PaperPin, PaperStock,
    PatchPaint, PictureSource, PictureUse, swatches,
};
use crate::engine::drawing::{Background, Medium};
use crate::engine::look::{
    self, Basecoat, Brush, CopyIndex, Input, LodTable, Modifier, Moment, Name, Page, PaintStyle,
    PointLists, Sheet, ShotPlacement, Synthesis, Technique,
};
use crate::engine::mesh::PatchSet;
use crate::engine::scene::asset::PatchTexture;
use crate::engine::stroke::{MarkovModel, Pen, Stamp, StrokeLayer};

/// The index of the page's own paper stock.
const PAGE_STOCK: usize = 0;

/// The patches that a brush or a hatching applies to. `None` means all.
pub type PatchMask = Option<Arc<PatchSet>>;

/// The object that a pen or a paint is built for.
#[derive(Clone, Copy)]
pub struct ObjectContext<'a> {
    pub name: &'a Name,
    /// The frame's moment, with this object's size and instance.
    pub moment: Moment<'a>,
    /// What a pinned paper follows on this object.
    pub pin: PaperPin,
    /// The length in the scene of one point on screen, where the object has size 1.
    pub point_length: f32,
    /// The distance at which it has size 1, in the models' units. An orthographic view has none.
    pub distance_at_size_1: Option<f32>,
}

/// All that a level of detail can read of an object: its size, its place in the shot, its copy and
/// its point length.
type LodInputs = (f32, ShotPlacement, CopyIndex, f32);

/// The settings that one pen is built from.
struct PenSettings {
    name: Name,
    brush: Brush,
    modifiers: Vec<Modifier>,
    layer: StrokeLayer,
    patches: PatchMask,
}

impl PenSettings {
    /// The length of pattern that the pen needs before it may repeat, in points.
    fn min_line_period(&self) -> f32 {
        /// With fewer highs and lows than this, noise looks regular.
        const MIN_NOISE_CELLS: f32 = 6.0;
        let mut length = self.brush.period;
        for modifier in &self.modifiers {
            if modifier.by == Input::Noise {
                length = length.max(MIN_NOISE_CELLS * modifier.length);
            }
        }
        length
    }
}

/// Builds pens and paints, and gathers the tables of papers and media that they index.
pub struct MaterialBuilder<'a> {
    show: &'a Show,
    moment: Moment<'a>,
    /// How frames of films are chosen. `None` if nothing is drawn, so that none is needed.
    frame_timing: Option<FrameTiming>,
    page: Page,
    /// The name of each stock's sheet.
    sheet_names: Vec<Option<Name>>,
    pub stocks: Vec<PaperStock>,
    pub painting: Painting,
    pub media: Vec<Medium>,
    /// The previous frame's Markov models, which are reused where their examples have not changed.
    cached_markov_models: &'a [Arc<MarkovModel>],
    /// The Markov models that this frame's pens use.
    pub markov_models: Vec<Arc<MarkovModel>>,
    /// The latest stamp of each brush. Most objects draw with the very same brushes.
    stamps: HashMap<Name, Arc<Stamp>>,
    /// The latest table of each level of detail, with the object that it was read for.
    lod_tables: HashMap<Option<Name>, (LodInputs, LodTable)>,
}

impl<'a> MaterialBuilder<'a> {
    pub fn new(
        show: &'a Show,
        moment: Moment<'a>,
        frame_timing: Option<FrameTiming>,
        cached_markov_models: &'a [Arc<MarkovModel>],
    ) -> Self {
        let mut builder = Self {
            show,
            moment,
            frame_timing,
            page: show.look.read(None, moment),
            sheet_names: Vec::new(),
            stocks: Vec::new(),
            painting: Painting::default(),
            media: Vec::new(),
            cached_markov_models,
            markov_models: Vec::new(),
            stamps: HashMap::default(),
            lod_tables: HashMap::default(),
        };
        builder.add_stock(builder.page.paper.clone());
        builder.paint_page();
        builder
    }

    fn paint_page(&mut self) {
        let page = &self.page;
        self.painting.sky = page.sky.clone();
        self.painting.margin = page.margin;
        if page.sky.is_some() || page.sky_paint.is_some() {
            let style = self.show.look.read(page.sky_paint.as_ref(), self.moment);
            self.painting.page_style = Some(self.find_or_add_paint_style(style));
        }
    }

    /// The index of a style of paint. With no room for another, it is that of the last.
    fn find_or_add_paint_style(&mut self, style: PaintStyle) -> usize {
        let styles = &mut self.painting.styles;
        if let Some(index) = styles.iter().position(|known| *known == style) {
            return index;
        }
        if styles.len() < MAX_PAINT_STYLES {
            styles.push(style);
        } else {
            self.moment.warn(Diagnostic::warning(format!(
                "a picture can use {MAX_PAINT_STYLES} different paints at most, so the others are replaced by one of those"
            )));
        }
        styles.len() - 1
    }

    /// The texture of a picture that a setting names, in this frame.
    pub fn picture(&self, path: Option<&PathBuf>, purpose: PictureUse) -> Option<PatchTexture> {
        let video = match self.show.pictures.get(&(path?.clone(), purpose))? {
            PictureSource::Still(texture) => return Some(texture.clone()),
            PictureSource::Moving(video) => video,
        };
        let timing = self.frame_timing?;
        let frame = video.frame(self.moment.clock.time, timing);
        match frame.problem {
            // A film must not be rendered with a wrong picture, but a show must go on.
            Some(error) if timing == FrameTiming::Exact && !error.is_warning() => {
                let mut errors = self.moment.errors.borrow_mut();
                if !errors.contains(&error) {
                    errors.push(error);
                }
            }
            Some(problem) => self.moment.warn(problem.into_warning()),
            None => {}
        }
        frame.texture
    }

    fn add_stock(&mut self, name: Option<Name>) -> usize {
        let sheet: Option<Sheet> = name
            .as_ref()
            .map(|name| self.show.look.read(Some(name), self.moment));
        let scan_path = sheet.as_ref().and_then(|sheet| sheet.picture.as_ref());
        let scan = self.picture(scan_path, PictureUse::Sheet);
        self.stocks.push(PaperStock { sheet, scan });
        self.sheet_names.push(name);
        self.stocks.len() - 1
    }

    /// The index of a sheet's stock. With no `name`, or no room for another stock, it is the
    /// page's.
    fn find_or_add_stock(&mut self, name: Option<&Name>) -> usize {
        if let Some(stock) = self.sheet_names.iter().position(|it| it.as_ref() == name) {
            return stock;
        }
        if name.is_none() {
            return PAGE_STOCK;
        }
        if self.stocks.len() < MAX_STOCKS {
            return self.add_stock(name.cloned());
        }
        self.moment.warn(Diagnostic::warning(format!(
            "a picture can use {MAX_STOCKS} sheets of paper at most, so the others are replaced by the page's paper"
        )));
        PAGE_STOCK
    }

    fn paper(&mut self, name: Option<&Name>, pin: PaperPin) -> Paper {
        let stock = self.find_or_add_stock(name);
        let sheet = self.stocks[stock].sheet.as_ref();
        let is_pinned = sheet.is_some_and(|sheet| sheet.pinned);
        Paper {
            stock,
            pin: is_pinned.then_some(pin),
        }
    }

    pub fn background(&mut self, pin: PaperPin) -> Background {
        Background {
            color: self.page.background,
            backdrop: self.picture(self.page.backdrop.as_ref(), PictureUse::Backdrop),
            paper: self.paper(None, pin),
        }
    }

    /// The basecoats that `style` asks for.
    pub fn paint(&mut self, style: &look::Object, object: ObjectContext) -> Arc<PatchPaint> {
        let picture = self.picture(style.picture.as_ref(), PictureUse::Surface);
        let mut tinted = None;
        let style = match picture {
            Some(_) => tinted.insert(look::Object {
                tint: 1.0,
                ..style.clone()
            }),
            None => style,
        };
        let is_painted = style.paint.is_some() || style.shadows_only;
        let paint_style: Option<PaintStyle> =
            is_painted.then(|| self.show.look.read(style.paint.as_ref(), object.moment));
        let technique = paint_style
            .as_ref()
            .map_or(Technique::Plain, |it| it.technique);
        // A technique needs a colour to paint, and has a grain of its own that moves with the surface.
        let needs_coat =
            technique != Technique::Plain && style.basecoat.is_empty() && !style.shadows_only;
        let flat_coat = needs_coat.then(|| Name::from("flat"));
        let mut coats = Vec::with_capacity(style.basecoat.len());
        for name in style.basecoat.iter().chain(&flat_coat) {
            let mut settings: Basecoat = self.show.look.read(Some(name), object.moment);
            if technique != Technique::Plain {
                settings.grain = 0.0;
                settings.bleed = 0.0;
            }
            let paper = self.paper(settings.paper.as_ref(), object.pin);
            let is_lowest = coats.is_empty();
            coats.push(Coat::new(
                settings,
                style,
                is_lowest,
                paper,
                object.point_length,
            ));
        }
        Arc::new(PatchPaint {
            color: style.color,
            tint: style.tint,
            picture,
            coats,
            style_index: paint_style.map(|it| self.find_or_add_paint_style(it)),
            shows_only_shadows: style.shadows_only,
        })
    }

    /// For each brush, its pen and then the pens of the brushes under and over it.
    ///
    /// All the pens share one parameterization. Its period, `line_period`, is a multiple of the first
    /// brush's period, and the other brushes' periods are rounded to divide it.
    pub fn pens<'b>(
        &mut self,
        brushes: impl IntoIterator<Item = (Option<&'b Name>, PatchMask)>,
        object: ObjectContext,
    ) -> Vec<Pen> {
        let mut all_settings = Vec::new();
        for (name, patches) in brushes {
            let read = |name, layer| self.read_pen(name, layer, patches.clone(), object.moment);
            let main = self.read_pen(name, StrokeLayer::Main, patches.clone(), object.moment);
            let mut others = Vec::new();
            for name in main.brush.under.iter() {
                others.push(read(Some(name), StrokeLayer::Under));
            }
            for name in main.brush.over.iter() {
                others.push(read(Some(name), StrokeLayer::Over));
            }
            all_settings.push(main);
            all_settings.append(&mut others);
        }
        let Some(first) = all_settings.first() else {
            return Vec::new();
        };
        let period = first.brush.period;
        let min_periods = all_settings.iter().map(PenSettings::min_line_period);
        let line_period = period * (min_periods.fold(0.0, f32::max) / period).round();
        let mut pens = Vec::with_capacity(all_settings.len());
        for settings in all_settings {
            pens.push(self.pen(settings, line_period, object));
        }
        pens
    }

    pub fn mark_as_hatching(&mut self, pens: &[Pen]) {
        for pen in pens {
            self.media[pen.medium as usize].is_hatching = true;
        }
    }

    fn read_pen(
        &self,
        name: Option<&Name>,
        layer: StrokeLayer,
        patches: PatchMask,
        moment: Moment,
    ) -> PenSettings {
        let look = &self.show.look;
        let brush: Brush = look.read(name, moment);
        let modifiers = brush
            .modifiers
            .iter()
            .map(|name| look.read(Some(name), moment))
            .collect();
        PenSettings {
            name: name.cloned().unwrap_or_default(),
            brush,
            modifiers,
            layer,
            patches,
        }
    }

    fn pen(&mut self, settings: PenSettings, line_period: f32, object: ObjectContext) -> Pen {
        let mut brush = settings.brush;
        let repeats = (line_period / brush.period).round().max(1.0);
        brush.period = line_period / repeats;
        let stamp = self.stamp(&settings.name, &brush);
        let medium = self.add_medium(settings.name, &brush, object);
        let levels = self.lod_table(brush.lod.as_ref(), object);

        let mut pen = Pen::new(brush, stamp, levels, medium);
        pen.modifiers = settings.modifiers;
        pen.layer = settings.layer;
        pen.patches = settings.patches;
        pen.line_period = line_period;
        pen.markov = match &pen.brush.offsets {
            Some(examples) if pen.brush.synthesis == Synthesis::Markov => {
                Some(self.markov_model(examples))
            }
            _ => None,
        };
        pen
    }

    fn stamp(&mut self, name: &Name, brush: &Brush) -> Arc<Stamp> {
        if let Some(stamp) = self.stamps.get(name)
            && stamp.is_for(brush)
        {
            return stamp.clone();
        }
        let stamp = Arc::new(Stamp::new(brush, self.moment.clock.time));
        self.stamps.insert(name.clone(), stamp.clone());
        stamp
    }

    /// Reads a level of detail, unless another pen of the same object has just done so.
    fn lod_table(&mut self, name: Option<&Name>, object: ObjectContext) -> LodTable {
        let inputs = (
            object.moment.size,
            object.moment.placement,
            object.moment.instance,
            object.point_length,
        );
        if let Some((known_inputs, table)) = self.lod_tables.get(&name.cloned())
            && *known_inputs == inputs
        {
            return table.clone();
        }
        let table = LodTable::new(
            name,
            &self.show.look,
            object.moment,
            object.point_length,
            object.distance_at_size_1,
        );
        self.lod_tables
            .insert(name.cloned(), (inputs, table.clone()));
        table
    }

    /// Adds the medium of one brush on one object, and returns its index.
    fn add_medium(&mut self, name: Name, brush: &Brush, object: ObjectContext) -> u32 {
        let texture = match &brush.texture {
            Some(look::BrushTexture::BuiltIn(name)) => swatches::built_in(name),
            Some(look::BrushTexture::File(path)) => self.picture(Some(path), PictureUse::Stroke),
            None => None,
        };
        let paper = self.paper(brush.paper.as_ref(), object.pin);
        self.media.push(Medium {
            brush: name,
            object: object.name.clone(),
            color: brush.color.0,
            softness: brush.softness,
            grain: brush.grain,
            dash: brush.dash,
            dashes: brush.dashes.round(),
            texture,
            paper,
            is_plain: false,
            is_hatching: false,
        });
        self.media.len() as u32 - 1
    }

    /// The Markov model of `examples`. It is built only if neither this frame nor the last has it.
    fn markov_model(&mut self, examples: &PointLists) -> Arc<MarkovModel> {
        let find = |models: &[Arc<MarkovModel>]| {
            let found = models.iter().find(|model| model.examples == *examples);
            found.cloned()
        };
        if let Some(model) = find(&self.markov_models) {
            return model;
        }
        let model =
            find(self.cached_markov_models).unwrap_or_else(|| MarkovModel::new(examples).into());
        self.markov_models.push(model.clone());
        model
    }
}
