//! Makes the pens, papers and paints of one frame from their settings.

use std::path::PathBuf;
use std::sync::Arc;

use super::Show;
use crate::base::diagnostic::Diagnostic;
use crate::engine::drawing::media::{
    Coat, MAX_STOCKS, Paint, Paper, PaperStock, Pin, Purpose, swatches,
};
use crate::engine::drawing::{Background, Medium};
use crate::engine::look::{
    self, Basecoat, Brush, Input, Levels, Lists, Modifier, Moment, Name, Page, Sheet, Synthesis,
};
use crate::engine::scene::asset::Texture;
use crate::engine::stroke::{Layer, Markov, Pen};

/// The object that something is made for.
#[derive(Clone, Copy)]
pub struct Wearer<'a> {
    pub name: &'a Name,
    /// With the object's size.
    pub moment: Moment<'a>,
    pub pin: Pin,
    /// The length of a point on screen, at a place on the object that has size 1.
    pub unit: f32,
}

/// What a pen is made of.
struct Recipe {
    name: Name,
    brush: Brush,
    modifiers: Vec<Modifier>,
    layer: Layer,
    patches: Option<Arc<[bool]>>,
}

impl Recipe {
    /// The length of pattern that it needs before it may repeat.
    fn longest(&self) -> f32 {
        /// With fewer highs and lows than this, noise looks regular.
        const FEWEST_CELLS: f32 = 6.0;
        let noises = self
            .modifiers
            .iter()
            .filter(|modifier| modifier.by == Input::Noise);
        noises
            .map(|noise| FEWEST_CELLS * noise.length)
            .fold(self.brush.period, f32::max)
    }
}

pub struct MaterialBuilder<'a> {
    show: &'a Show,
    moment: Moment<'a>,
    page: Page,
    /// The sheet of each stock. The first is the page's.
    sheets: Vec<Option<Name>>,
    pub stocks: Vec<PaperStock>,
    pub media: Vec<Medium>,
    /// Those of the last frame, and those in use. They only save work.
    known_markovs: &'a [Arc<Markov>],
    pub markovs: Vec<Arc<Markov>>,
    /// Multiplies the spacing of hatching, under load.
    pub sparseness: f32,
}

impl<'a> MaterialBuilder<'a> {
    pub fn new(show: &'a Show, moment: Moment<'a>, known_markovs: &'a [Arc<Markov>]) -> Self {
        let page: Page = show.look.read(None, moment);
        let mut kit = Self {
            show,
            moment,
            page,
            sheets: Vec::new(),
            stocks: Vec::new(),
            media: Vec::new(),
            known_markovs,
            markovs: Vec::new(),
            sparseness: 1.0,
        };
        kit.add_stock(kit.page.paper.clone());
        kit
    }

    fn picture(&self, path: Option<&PathBuf>, purpose: Purpose) -> Option<Texture> {
        self.show.pictures.get(&(path?.clone(), purpose)).cloned()
    }

    fn add_stock(&mut self, name: Option<Name>) -> usize {
        let sheet: Option<Sheet> = name
            .as_ref()
            .map(|name| self.show.look.read(Some(name), self.moment));
        let scan = self.picture(
            sheet.as_ref().and_then(|sheet| sheet.picture.as_ref()),
            Purpose::Sheet,
        );
        self.stocks.push(PaperStock { sheet, scan });
        self.sheets.push(name);
        self.stocks.len() - 1
    }

    /// With no `name`, or no room for another stock, it is the page's.
    fn paper(&mut self, name: Option<&Name>, pin: Pin) -> Paper {
        let stock = match self.sheets.iter().position(|known| known.as_ref() == name) {
            Some(stock) => stock,
            None if name.is_some() && self.stocks.len() < MAX_STOCKS => {
                self.add_stock(name.cloned())
            }
            None if name.is_some() => {
                let limit = format!(
                    "a picture can use {MAX_STOCKS} sheets, so the others are drawn on the page's"
                );
                self.moment.warn(Diagnostic::warning(limit));
                0
            }
            None => 0,
        };
        Paper {
            stock,
            pin: self.stocks[stock]
                .sheet
                .as_ref()
                .filter(|sheet| sheet.pinned)
                .map(|_| pin),
        }
    }

    pub fn ground(&mut self, pin: Pin) -> Background {
        let backdrop = self.picture(self.page.backdrop.as_ref(), Purpose::Backdrop);
        Background {
            background: self.page.background,
            backdrop,
            paper: self.paper(None, pin),
        }
    }

    pub fn paint(&mut self, style: &look::Object, wearer: Wearer) -> Arc<Paint> {
        let coat = |(index, name): (usize, &Name)| {
            let settings: Basecoat = self.show.look.read(Some(name), wearer.moment);
            let paper = self.paper(settings.paper.as_ref(), wearer.pin);
            Coat::new(settings, style, index == 0, paper)
        };
        Arc::new(Paint {
            color: style.color,
            tint: style.tint,
            coats: style.basecoat.iter().enumerate().map(coat).collect(),
        })
    }

    /// For each brush its pen, and then those of the brushes under and over it. All share one
    /// parameterization. Its period is a multiple of the first brush's, and the others are made to divide it.
    pub fn pens<'b>(
        &mut self,
        brushes: impl Iterator<Item = (Option<&'b Name>, Option<Arc<[bool]>>)>,
        wearer: Wearer,
    ) -> Vec<Pen> {
        let look = &self.show.look;
        let read = |name: Option<&Name>, layer: Layer| {
            let brush: Brush = look.read(name, wearer.moment);
            let modifiers = brush
                .modifiers
                .iter()
                .map(|name| look.read(Some(name), wearer.moment))
                .collect();
            Recipe {
                name: name.cloned().unwrap_or_default(),
                brush,
                modifiers,
                layer,
                patches: None,
            }
        };
        let mut recipes = Vec::new();
        for (name, patches) in brushes {
            let main = read(name, Layer::Main);
            let others = [
                (&main.brush.under, Layer::Under),
                (&main.brush.over, Layer::Over),
            ]
            .into_iter();
            let others: Vec<Recipe> = others
                .flat_map(|(names, layer)| names.iter().map(move |name| read(Some(name), layer)))
                .collect();
            recipes.extend([main].into_iter().chain(others).map(|recipe| Recipe {
                patches: patches.clone(),
                ..recipe
            }));
        }
        let Some(first) = recipes.first().map(|recipe| recipe.brush.period) else {
            return Vec::new();
        };
        let span =
            first * (recipes.iter().map(Recipe::longest).fold(0.0, f32::max) / first).round();
        recipes
            .into_iter()
            .map(|recipe| self.pen(recipe, span, wearer))
            .collect()
    }

    fn pen(
        &mut self,
        Recipe {
            name,
            mut brush,
            modifiers,
            layer,
            patches,
        }: Recipe,
        span: f32,
        wearer: Wearer,
    ) -> Pen {
        let (look, moment) = (&self.show.look, wearer.moment);
        brush.period = span / (span / brush.period).round().max(1.0);
        let texture = brush.texture.as_ref().and_then(|texture| match texture {
            look::Texture::BuiltIn(name) => swatches::built_in(name),
            look::Texture::File(path) => self.picture(Some(path), Purpose::Stroke),
        });
        let medium = Medium {
            brush: name,
            color: brush.color.0,
            object: wearer.name.clone(),
            softness: brush.softness,
            grain: brush.grain,
            dash: brush.dash,
            dashes: brush.dashes.round(),
            paper: self.paper(brush.paper.as_ref(), wearer.pin),
            texture,
            is_plain: false,
        };
        self.media.push(medium);
        let levels = Levels::new(brush.lod.as_ref(), look, moment, wearer.unit);
        let mut pen = Pen::new(
            brush,
            levels,
            self.media.len() as u32 - 1,
            moment.clock.time,
        );
        (pen.modifiers, pen.layer, pen.patches, pen.span) = (modifiers, layer, patches, span);
        pen.markov = pen
            .brush
            .offsets
            .as_ref()
            .filter(|_| pen.brush.synthesis == Synthesis::Markov)
            .map(|lists| self.markov(lists));
        pen
    }

    fn markov(&mut self, examples: &Lists) -> Arc<Markov> {
        let find = |all: &[Arc<Markov>]| {
            all.iter()
                .find(|markov| markov.examples == *examples)
                .cloned()
        };
        find(&self.markovs).unwrap_or_else(|| {
            let markov = find(self.known_markovs).unwrap_or_else(|| Markov::new(examples).into());
            self.markovs.push(markov.clone());
            markov
        })
    }
}
