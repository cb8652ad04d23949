//! A benchmark's command line, where it was saved with the output.

/// The arguments after `program` on a line such as `$ sudo /usr/bin/fio --name=a`.
pub fn arguments(line: &str, programs: &[&str]) -> Option<Vec<String>> {
    if !programs.iter().any(|program| line.contains(program)) {
        return None;
    }
    let mut words = shlex::split(&line.replace('#', " "))?;
    // `sh -c 'fio ...'` holds the command in one word.
    if let Some(script) = words
        .iter()
        .position(|word| word == "-c")
        .and_then(|index| words.get(index + 1))
        .filter(|script| script.contains(' '))
    {
        words = shlex::split(script)?;
    }
    let start = words
        .iter()
        .position(|word| programs.contains(&word.rsplit(['/', '$']).next().unwrap_or(word)))?;
    Some(words.split_off(start + 1)).filter(|arguments| !arguments.is_empty())
}
