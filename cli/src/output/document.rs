//! Headings, sentences and tables that go to a terminal or to Markdown alike.

use anstyle::Style;

use super::{BOLD, Table, paint, safe, wrap};

const WIDTH: usize = 100;

enum Block {
    Heading(String),
    Sentence(Style, String),
    Item(String),
    Table(Table),
}

/// A result laid out for reading. Text is given raw; each format makes it safe.
#[derive(Default)]
pub struct Document(Vec<Block>);

impl Document {
    /// Starts a section.
    pub fn heading(&mut self, text: impl Into<String>) {
        self.0.push(Block::Heading(text.into()));
    }

    /// Adds a paragraph.
    pub fn sentence(&mut self, text: impl Into<String>) {
        self.styled(Style::new(), text);
    }

    /// Adds a paragraph that stands out.
    pub fn styled(&mut self, style: Style, text: impl Into<String>) {
        self.0.push(Block::Sentence(style, text.into()));
    }

    /// Adds an item of a list.
    pub fn item(&mut self, text: impl Into<String>) {
        self.0.push(Block::Item(text.into()));
    }

    /// Adds a table under its heading, unless it has no rows.
    pub fn table(&mut self, heading: impl Into<String>, table: Table) {
        if !table.is_empty() {
            self.heading(heading);
            self.0.push(Block::Table(table));
        }
    }

    /// For a terminal.
    pub fn text(&self) -> String {
        let wrapped = |text: &str, first| wrap(&safe::terminal(text), WIDTH, first);
        let block = |block: &Block| match block {
            Block::Heading(text) => format!("\n{}\n", paint(BOLD, wrapped(text, "").trim_end())),
            Block::Sentence(style, text) => paint(*style, wrapped(text, "").trim_end()) + "\n",
            Block::Item(text) => wrapped(text, "  - "),
            Block::Table(table) => table.text(),
        };
        self.0.iter().map(block).collect::<String>().trim_start_matches('\n').to_owned()
    }

    /// As Markdown.
    pub fn markdown(&self) -> String {
        let mut text = String::new();
        for (at, block) in self.0.iter().enumerate() {
            let in_list =
                at > 0 && matches!((&self.0[at - 1], block), (Block::Item(_), Block::Item(_)));
            text += if at == 0 || in_list { "" } else { "\n" };
            text += &match block {
                Block::Heading(heading) => format!("### {}\n", safe::markdown(heading)),
                Block::Sentence(style, sentence) if style.is_plain() => {
                    safe::markdown(sentence) + "\n"
                }
                Block::Sentence(_, sentence) => format!("**{}**\n", safe::markdown(sentence)),
                Block::Item(item) => format!("- {}\n", safe::markdown(item)),
                Block::Table(table) => table.markdown(),
            };
        }
        text
    }
}
