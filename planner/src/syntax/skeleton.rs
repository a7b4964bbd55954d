//! What a file's facts are apart from the lines that they are on.

use serde::{Deserialize, Serialize};

use super::{Facts, Stmt};

/// An edit inside a function usually leaves the hash as it is, and only moves the lines.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Skeleton {
    /// Of the facts, with the rank of each line in place of its number.
    pub hash: [u8; 32],
    /// Those that the facts name, in order. The first line stands for the file, and is left out.
    lines: Vec<u32>,
}

impl Skeleton {
    pub fn rank(&self, line: u32) -> Option<u32> {
        match line {
            1 => Some(0),
            _ => self.lines.binary_search(&line).ok().map(|index| index as u32 + 1),
        }
    }

    pub fn line(&self, rank: u32) -> Option<u32> {
        rank.checked_sub(1).map_or(Some(1), |index| self.lines.get(index as usize).copied())
    }
}

impl Facts {
    pub fn with_skeleton(mut self) -> Self {
        let mut skeleton = Skeleton::default();
        self.each_line(&mut |line| skeleton.lines.extend(Some(*line).filter(|&line| line != 1)));
        skeleton.lines.sort_unstable();
        skeleton.lines.dedup();
        let length = std::mem::take(&mut self.lines);
        self.each_line(&mut |line| *line = skeleton.rank(*line).expect("every line is listed"));
        let encoded = postcard::to_allocvec(&self).expect("facts are plain data");
        self.each_line(&mut |rank| *rank = skeleton.line(*rank).expect("every rank is listed"));
        skeleton.hash = blake3::hash(&encoded).into();
        Self { lines: length, skeleton, ..self }
    }

    fn each_line(&mut self, visit: &mut impl FnMut(&mut u32)) {
        let Self {
            body,
            imports,
            outlines,
            hazards,
            doctests,
            damage,
            lines: _,
            is_script: _,
            skeleton: _,
        } = self;
        doctests.iter_mut().chain([body]).for_each(|body| each_line(body, visit));
        imports.iter_mut().for_each(|(imported, _)| visit(&mut imported.line));
        outlines
            .iter_mut()
            .flat_map(|definition| [&mut definition.line, &mut definition.last_line])
            .for_each(&mut *visit);
        hazards.iter_mut().for_each(|hazard| visit(&mut hazard.line));
        damage.iter_mut().for_each(|damage| visit(&mut damage.line));
    }
}

fn each_line(body: &mut [Stmt], visit: &mut impl FnMut(&mut u32)) {
    for statement in body {
        match statement {
            Stmt::Import(imported) => visit(&mut imported.line),
            Stmt::Assign(assign) => visit(&mut assign.line),
            Stmt::Def(def) => {
                visit(&mut def.line);
                each_line(&mut def.body, visit);
            }
            Stmt::Class(class) => {
                visit(&mut class.line);
                each_line(&mut class.body, visit);
            }
            Stmt::For(.., body) | Stmt::With(_, body) | Stmt::Branch(_, body) => {
                each_line(body, visit)
            }
            Stmt::Augment(..) | Stmt::Expr(_) | Stmt::Return(_) | Stmt::Delete(_) => {}
        }
    }
}
