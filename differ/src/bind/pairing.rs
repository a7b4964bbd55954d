//! Pairs the parameters of the two sides: by name where names agree, else by position.

use heck::ToSnakeCase;
use pyrity_corpora::{Param, ParamKind, Reason, fold_name};

use super::Refused;

/// For each Rust parameter, the index of the Python's.
pub fn pair(python: &[Param], rust: &[String]) -> Result<Vec<usize>, Refused> {
    let mut paired = vec![None; rust.len()];
    settle(&mut paired, python, |place, param| rust[place] == param.name);
    settle(&mut paired, python, |place, param| fold_name(&rust[place]) == fold_name(&param.name));
    // Position is certain when as many are left on both sides, optional ones counted or not.
    let required = |paired: &[Option<usize>]| {
        left(paired, python).into_iter().filter(|&index| !python[index].is_optional()).collect()
    };
    let open = |paired: &[Option<usize>]| paired.iter().filter(|index| index.is_none()).count();
    let certain = |paired: &[Option<usize>]| {
        [left(paired, python), required(paired)]
            .into_iter()
            .find(|left: &Vec<usize>| left.len() == open(paired))
    };
    if certain(&paired).is_none() {
        settle(&mut paired, python, |place, param| shares_words(&rust[place], &param.name));
    }
    if let Some(left) = certain(&paired) {
        for (slot, index) in paired.iter_mut().filter(|slot| slot.is_none()).zip(left) {
            *slot = Some(index);
        }
    }
    // Otherwise a position counts only as long as every parameter before it is in its place too.
    for place in 0..rust.len().min(python.len()) {
        if !paired.contains(&Some(place))
            && paired[place].is_none()
            && python[place].kind != ParamKind::Keywords
        {
            paired[place] = Some(place);
        }
        if paired[place] != Some(place) {
            break;
        }
    }
    if let Some(place) = paired.iter().position(Option::is_none) {
        let detail =
            format!("the port's parameter `{}` has no counterpart in the Python", rust[place]);
        return Err(Refused::new(Reason::Signature, detail));
    }
    match required(&paired).first() {
        Some(&index) => Err(Refused::new(
            Reason::Signature,
            format!("the port has no parameter for `{}`", python[index].name),
        )),
        None => Ok(paired.into_iter().flatten().collect()),
    }
}

fn left(paired: &[Option<usize>], python: &[Param]) -> Vec<usize> {
    (0..python.len()).filter(|&index| !paired.contains(&Some(index))).collect()
}

/// Pairs those that fit each other and nothing else.
fn settle(paired: &mut [Option<usize>], python: &[Param], fits: impl Fn(usize, &Param) -> bool) {
    let open = (0..paired.len()).filter(|&place| paired[place].is_none());
    let all =
        open.flat_map(|place| left(paired, python).into_iter().map(move |index| (place, index)));
    let fitting: Vec<_> = all.filter(|&(place, index)| fits(place, &python[index])).collect();
    for &(place, index) in &fitting {
        if fitting.iter().filter(|other| other.0 == place || other.1 == index).count() == 1 {
            paired[place] = Some(index);
        }
    }
}

/// Whether all words of one name are in the other, as `width` is in `width_or_options`.
fn shares_words(a: &str, b: &str) -> bool {
    let (a, b) = (a.to_snake_case(), b.to_snake_case());
    let within = |part: &str, whole: &str| {
        !part.is_empty() && part.split('_').all(|word| whole.split('_').any(|other| other == word))
    };
    within(&a, &b) || within(&b, &a)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parameters_pair_by_name_then_by_a_position_that_is_certain() {
        let rows: &[(&str, &str, Option<&[usize]>)] = &[
            ("a b", "b a", Some(&[1, 0])),
            ("maxLen text", "text max_len", Some(&[1, 0])),
            ("a b", "x y", Some(&[0, 1])),
            ("a b c", "c x y", Some(&[2, 0, 1])),
            ("a b=", "x", Some(&[0])),
            ("a b= c=", "a x", Some(&[0, 1])),
            ("a fill= width=", "a width_or_options", Some(&[0, 2])),
            ("a b= c= d=", "a d x", None),
            ("a b", "a", None),
            ("a", "a b", None),
        ];
        for (python, rust, expected) in rows {
            let param = |name: &str| Param {
                name: name.trim_end_matches('=').into(),
                default: name.ends_with('=').then(Default::default),
                ..Param::default()
            };
            let params: Vec<_> = python.split(' ').map(param).collect();
            let names: Vec<_> = rust.split(' ').map(String::from).collect();
            assert_eq!(
                pair(&params, &names).ok().as_deref(),
                *expected,
                "({python}) with ({rust})"
            );
        }
    }
}
