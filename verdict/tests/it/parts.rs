//! What `--only` chooses.

use pyrity_corpora::{Api, Kind, Signature};
use pyrity_verdict::Only;

#[test]
fn a_method_is_chosen_with_the_attributes_that_show_what_it_did() {
    let member = |(name, kind): (&str, Kind)| {
        let (name, module, class) = (format!("m.Till.{name}"), "m".into(), Some("m.Till".into()));
        let member =
            Signature { name, module, class, kind, in_scope: true, ..Signature::default() };
        (member.name.clone(), member)
    };
    let members = [("add", Kind::Method), ("clear", Kind::Method), ("cents", Kind::Attribute)];
    let api = Api { functions: members.map(member).into(), ..Api::default() };
    let chosen =
        |name: &str| Vec::from_iter(Only::new(Vec::new(), &api, |it| it == name).functions);
    assert_eq!(chosen("m.Till.add"), ["m.Till.add", "m.Till.cents"]);
    assert_eq!(chosen("m.Till.cents"), ["m.Till.cents"]);
}
