//! Drawing in SVG.
//!
//! Each shape carries its light colour as an attribute, so that a saved plot stands alone in any
//! viewer, and a class, by which a page's style sheet recolours it for the dark.

mod axis;
pub mod bars;
pub mod chart;

pub use axis::Axis;

use std::fmt::Write;

use textwrap::core::display_width;

use crate::output::safe;

/// A colour, by its job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ink {
    Text,
    /// Ticks, guides and what is only background.
    Muted,
    Grid,
    /// One of [`Ink::SERIES`], counted round.
    Series(usize),
}

impl Ink {
    /// Okabe and Ito's colours, which people with any common colour blindness can tell apart.
    pub const SERIES: [&str; 6] =
        ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];

    /// The attributes that `paint`, `fill` or `stroke`, a shape with it.
    fn on(self, paint: &str) -> String {
        let (class, colour) = match self {
            Self::Text => ("text".to_owned(), "#1c2330"),
            Self::Muted => ("muted".to_owned(), "#5d6878"),
            Self::Grid => ("grid".to_owned(), "#e3e7ed"),
            Self::Series(at) => {
                ((at % Self::SERIES.len()).to_string(), Self::SERIES[at % Self::SERIES.len()])
            }
        };
        format!(r#"class="{paint}-{class}" {paint}="{colour}""#)
    }
}

/// `text` as XML's character data or an attribute's value, with nothing that XML forbids.
pub fn escape(text: &str) -> String {
    minijinja::HtmlEscape(&safe::terminal(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}"))
        .to_string()
}

/// About how many pixels a character takes in 12-pixel Helvetica, and rather more than fewer.
fn advance(character: char) -> f64 {
    match character {
        'M' | 'W' | 'm' | '@' | '%' | '…' => 12.0,
        'A'..='Z' | 'w' | '&' => 8.7,
        'i' | 'j' | 'l' | 't' | 'f' | 'r' | ' ' | '.' | ',' | '(' | ')' | '·' => 4.0,
        _ if character.is_ascii() => 7.0,
        _ => 8.5 * display_width(character.encode_utf8(&mut [0; 4])) as f64,
    }
}

/// About how many pixels a label takes.
pub fn width_of(text: &str) -> f64 {
    safe::terminal(text).chars().map(advance).sum()
}

/// `text`, cut with an ellipsis to fit in `pixels`.
pub fn fit(text: &str, pixels: f64) -> String {
    let text = safe::terminal(text);
    if width_of(&text) <= pixels {
        return text.into_owned();
    }
    let mut used = advance('…');
    let fits = |&character: &char| {
        used += advance(character);
        used <= pixels
    };
    let kept: String = text.chars().take_while(fits).collect();
    if kept.is_empty() { kept } else { kept + "…" }
}

/// Where a label stands against its point.
#[derive(Clone, Copy, Debug)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

/// A finished picture.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Plot {
    /// The stem of its file's name.
    pub name: String,
    /// What it shows.
    pub title: String,
    /// Whether it needs a page's whole width.
    pub wide: bool,
    /// A whole SVG document.
    pub svg: String,
}

/// A picture being drawn, with y running down.
pub struct Canvas {
    width: f64,
    body: String,
}

impl Canvas {
    /// The width of a plot that fills a page.
    pub const WIDE: f64 = 1080.0;
    /// That of one of a pair.
    pub const HALF: f64 = 530.0;

    pub fn new(width: f64) -> Self {
        Self { width, body: String::new() }
    }

    /// Adds markup, in which all text is escaped already.
    pub fn push(&mut self, markup: std::fmt::Arguments) {
        self.body.write_fmt(markup).expect("a string takes any text");
    }

    pub fn text(&mut self, (x, y): (f64, f64), anchor: Anchor, ink: Ink, text: &str) {
        let anchor = ["start", "middle", "end"][anchor as usize];
        let (y, ink, text) = (y + 4.0, ink.on("fill"), escape(text));
        self.push(format_args!(
            r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}" {ink}>{text}</text>"#
        ));
    }

    /// Draws all that `draw` adds under one tooltip.
    pub fn with_tip(&mut self, tip: &str, draw: impl FnOnce(&mut Self)) {
        self.push(format_args!("<g><title>{}</title>", escape(tip)));
        draw(self);
        self.push(format_args!("</g>"));
    }

    /// `dashes` are SVG's lengths of dash and gap, or empty for a solid line.
    pub fn line(&mut self, points: &[(f64, f64)], ink: Ink, width: f64, dashes: &str) {
        let points: Vec<_> = points.iter().map(|(x, y)| format!("{x:.1},{y:.1}")).collect();
        let dashes = if dashes.is_empty() {
            String::new()
        } else {
            format!(r#" stroke-dasharray="{dashes}""#)
        };
        let (points, ink) = (points.join(" "), ink.on("stroke"));
        self.push(format_args!(
            r#"<polyline points="{points}" fill="none" {ink} stroke-width="{width}"{dashes}/>"#
        ));
    }

    pub fn rectangle(&mut self, (x, y): (f64, f64), (width, height): (f64, f64), ink: Ink) {
        let ink = ink.on("fill");
        self.push(format_args!(
            r#"<rect x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}" {ink}/>"#
        ));
    }

    /// A series' mark. Shapes differ as colours do, for print in grey.
    pub fn marker(&mut self, (x, y): (f64, f64), series: usize) {
        const SHAPES: [&str; 5] = [
            "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0z",
            "m-3.6-3.6h7.2v7.2h-7.2z",
            "m0-5l4.8 8.4h-9.6z",
            "m0-5l5 5-5 5-5-5z",
            "m0 5l4.8-8.4h-9.6z",
        ];
        let (shape, ink) = (SHAPES[series % SHAPES.len()], Ink::Series(series).on("fill"));
        self.push(format_args!(r#"<path d="M{x:.1} {y:.1}{shape}" {ink}/>"#));
    }

    /// Lays out a legend from the top, in which `swatch` draws each entry's sample around a point.
    /// Gives the y below it.
    pub fn legend(
        &mut self,
        left: f64,
        names: &[&str],
        swatch: impl Fn(&mut Self, usize, (f64, f64)),
    ) -> f64 {
        let (mut x, mut y) = (left, 12.0);
        for (entry, name) in names.iter().enumerate() {
            let shown = fit(name, self.width - left - 40.0);
            let width = 40.0 + width_of(&shown);
            if x + width > self.width && x > left {
                (x, y) = (left, y + 18.0);
            }
            swatch(self, entry, (x + 10.0, y));
            self.text((x + 26.0, y), Anchor::Start, Ink::Text, &shown);
            x += width;
        }
        if names.is_empty() { 8.0 } else { y + 18.0 }
    }

    pub fn finish(self, height: f64, name: &str, title: &str) -> Plot {
        let (width, body, label) = (self.width, self.body, escape(title));
        let svg = format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height:.0}\" \
             viewBox=\"0 0 {width} {height:.0}\" role=\"img\" aria-label=\"{label}\" \
             font-family=\"Helvetica, Arial, sans-serif\" font-size=\"12\">\
             <rect class=\"fill-paper\" width=\"100%\" height=\"100%\" fill=\"#fff\"/>{body}</svg>\n"
        );
        Plot { name: name.to_owned(), title: title.to_owned(), wide: width > Self::HALF, svg }
    }
}
