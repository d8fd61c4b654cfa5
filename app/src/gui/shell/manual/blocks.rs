//! A chapter's Markdown as a list of blocks to draw.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

pub enum Block {
    Heading {
        level: usize,
        text: String,
    },
    Paragraph(Vec<Span>),
    /// A line of a list, with its bullet or its number.
    Item(String, Vec<Span>),
    Code(String),
    /// Its rows of cells, the titles first.
    Table(Vec<Vec<Vec<Span>>>),
}

#[derive(Clone, Default)]
pub struct Span {
    pub text: String,
    pub is_code: bool,
    pub is_stressed: bool,
    pub link: Option<String>,
}

#[derive(Default)]
struct Reader {
    blocks: Vec<Block>,
    spans: Vec<Span>,
    /// The look of the text that comes next.
    style: Span,
    rows: Vec<Vec<Vec<Span>>>,
    /// There is none in a list of bullets.
    next_number: Option<u64>,
}

pub fn parse(markdown: &str) -> Vec<Block> {
    let mut reader = Reader::default();
    let mut events = Parser::new_ext(markdown, Options::ENABLE_TABLES);
    while let Some(event) = events.next() {
        match event {
            // The pictures are of the window, which the reader has before them.
            Event::Start(Tag::Image { .. }) => {
                _ = events.find(|it| *it == Event::End(TagEnd::Image))
            }
            Event::Start(tag) => reader.start(tag),
            Event::End(tag) => reader.end(tag),
            Event::Text(text) | Event::InlineHtml(text) => reader.add(&text, false),
            Event::Code(text) => reader.add(&text, true),
            Event::SoftBreak | Event::HardBreak => reader.add(" ", false),
            _ => {}
        }
    }
    reader.blocks
}

/// The name by which a link leads to a heading, as GitHub makes it.
pub fn anchor(heading: &str) -> String {
    let is_kept = |it: &char| it.is_alphanumeric() || matches!(it, ' ' | '-' | '_');
    let kept: String = heading.to_lowercase().chars().filter(is_kept).collect();
    kept.replace(' ', "-")
}

impl Reader {
    fn add(&mut self, text: &str, is_code: bool) {
        self.spans.push(Span {
            text: text.to_owned(),
            is_code,
            ..self.style.clone()
        });
    }

    fn start(&mut self, tag: Tag<'_>) {
        match tag {
            Tag::Emphasis | Tag::Strong => self.style.is_stressed = true,
            Tag::Link { dest_url, .. } => self.style.link = Some(dest_url.into_string()),
            Tag::List(first_number) => self.next_number = first_number,
            Tag::TableHead | Tag::TableRow => self.rows.push(Vec::new()),
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Emphasis | TagEnd::Strong => self.style.is_stressed = false,
            TagEnd::Link => self.style.link = None,
            TagEnd::Heading(level) => {
                let text = self.take_text();
                self.blocks.push(Block::Heading {
                    level: level as usize,
                    text,
                });
            }
            TagEnd::CodeBlock => {
                let text = self.take_text();
                self.blocks.push(Block::Code(text.trim_end().to_owned()));
            }
            TagEnd::Paragraph if !self.spans.is_empty() => {
                self.blocks
                    .push(Block::Paragraph(std::mem::take(&mut self.spans)));
            }
            TagEnd::Item if !self.spans.is_empty() => {
                let mark = self
                    .next_number
                    .map_or("•".to_owned(), |it| format!("{it}."));
                self.next_number = self.next_number.map(|it| it + 1);
                self.blocks
                    .push(Block::Item(mark, std::mem::take(&mut self.spans)));
            }
            TagEnd::TableCell => {
                if let Some(row) = self.rows.last_mut() {
                    row.push(std::mem::take(&mut self.spans));
                }
            }
            TagEnd::Table => self
                .blocks
                .push(Block::Table(std::mem::take(&mut self.rows))),
            _ => {}
        }
    }

    fn take_text(&mut self) -> String {
        self.spans.drain(..).map(|span| span.text).collect()
    }
}
