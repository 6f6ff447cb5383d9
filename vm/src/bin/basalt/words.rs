//! Splits argument files and option variables into words, by the rules in the `java` manual page.

use std::iter::Peekable;
use std::str::Chars;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// Has comments, and escapes inside quotes. A quote ends with its line.
    ArgumentFile,
    Variable,
}

/// `None` if a variable has a quote that is not closed.
pub fn split(text: &str, source: Source) -> Option<Vec<String>> {
    let (mut words, mut word) = (Vec::new(), None::<String>);
    let mut letters = text.chars().peekable();
    while let Some(letter) = letters.next() {
        match letter {
            '#' if source == Source::ArgumentFile => {
                word = None;
                while letters.next_if(|letter| !matches!(letter, '\n' | '\r')).is_some() {}
            }
            '"' | '\'' => read_quoted(&mut letters, letter, word.get_or_insert_default(), source)?,
            _ if letter.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(letter),
        }
    }
    words.extend(word);
    Some(words)
}

fn read_quoted(letters: &mut Peekable<Chars>, quote: char, word: &mut String, source: Source) -> Option<()> {
    let in_file = source == Source::ArgumentFile;
    while let Some(letter) = letters.next_if(|letter| !(in_file && matches!(letter, '\n' | '\r'))) {
        match letter {
            _ if letter == quote => return Some(()),
            '\\' if in_file => match letters.next() {
                Some('\n' | '\r') => while letters.next_if(char::is_ascii_whitespace).is_some() {},
                Some('n') => word.push('\n'),
                Some('r') => word.push('\r'),
                Some('t') => word.push('\t'),
                Some('f') => word.push('\x0c'),
                other => word.extend(other),
            },
            _ => word.push(letter),
        }
    }
    in_file.then_some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn argument_files_have_quotes_comments_and_continuations() {
        let text = "-cp \"a b:\\\r\n   c\\\\d\" # note\r\n-Dk='#\\t' \"\" a\\b 'open\r\nlast";
        let words = split(text, Source::ArgumentFile).unwrap();
        assert_eq!(words, ["-cp", "a b:c\\d", "-Dk=#\t", "", "a\\b", "open", "last"]);
    }

    #[test]
    fn variables_have_only_quotes() {
        assert_eq!(split(" -Da='b \\n' #c", Source::Variable).unwrap(), ["-Da=b \\n", "#c"]);
        assert_eq!(split("-Da='b", Source::Variable), None);
    }
}
