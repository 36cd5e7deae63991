//! What mail clients, forges, terminals and launchers do to a log.

fn each_line(text: &str, change: impl Fn(usize, &str) -> String) -> String {
    text.lines().enumerate().map(|(number, line)| change(number, line) + "\n").collect()
}

pub fn wrapped(text: &str, width: usize) -> String {
    let options = textwrap::Options::new(width)
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .word_separator(textwrap::WordSeparator::AsciiSpace);
    each_line(text, |_, line| textwrap::fill(line, &options))
}

pub fn cut_at(text: &str, column: usize) -> String {
    each_line(text, |_, line| {
        let characters: Vec<char> = line.chars().collect();
        characters.chunks(column).map(String::from_iter).collect::<Vec<_>>().join("\n")
    })
}

pub fn prefixed(text: &str, prefix: &str) -> String {
    each_line(text, |_, line| format!("{prefix}{line}").trim_end().to_owned())
}

pub fn collapsed(text: &str) -> String {
    each_line(text, |_, line| line.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// The forms that keep the spacing within a line, by name.
pub fn forms(text: &str) -> Vec<(&'static str, String)> {
    let stamp =
        |number: usize, line: &str| format!("2024-05-01T10:{:02}:07.{number}Z {line}", number % 60);
    vec![
        (
            "in job output",
            format!("iteration 1\n  0 KSP Residual norm 1.0e+00\n{text}done in 3.5 s\n"),
        ),
        ("quoted", format!("On Monday someone wrote:\n{}", prefixed(text, "> "))),
        ("quoted in an archive", prefixed(text, "&gt;&gt; ")),
        ("indented", prefixed(text, "    ")),
        ("fenced", format!("```\n{text}```\n")),
        ("wrapped", wrapped(text, 76)),
        ("wrapped narrowly", wrapped(text, 64)),
        ("wrapped, then quoted", prefixed(&wrapped(text, 72), "> > ")),
        ("quoted, then wrapped", wrapped(&prefixed(text, "> "), 78)),
        ("double spaced", text.replace('\n', "\r\n\r\n")),
        ("no-break spaces", text.replace("  ", "\u{a0} ")),
        ("Open MPI", prefixed(text, "[1,0]<stdout>:")),
        ("MPICH", prefixed(text, "[0] ")),
        ("Slurm", prefixed(text, "  0: ")),
        ("Slurm, quoted", prefixed(text, "> 000: ")),
        ("time stamps", each_line(text, stamp)),
        ("a container's log", prefixed(text, "\x1b[36msolver_1 |\x1b[0m ")),
    ]
}
