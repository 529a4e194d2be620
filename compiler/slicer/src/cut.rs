//! Which files lose the declarations that no kernel reaches.

use super::declaration::Declaration;
use super::treatment::{Form, Need, Treatment};

/// Which files lose the declarations that no kernel reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cut {
    /// The text is only respelled.
    Nothing,
    /// The toolkit's files and the supplied ones.
    SystemFiles,
    /// The user's too if they have host code. Otherwise they are kept whole, so that their mistakes are reported.
    EverywhereIfHostCode,
    /// All of them.
    Everywhere,
}

/// Makes the declarations that are spared from the `cut` needed whatever mentions them.
pub(super) fn spare(cut: Cut, declarations: &[Declaration<'_>], treatments: &mut [Treatment<'_>]) {
    let spares_users = match cut {
        Cut::Nothing | Cut::SystemFiles => true,
        Cut::EverywhereIfHostCode => !treatments
            .iter()
            .any(|treatment| treatment.is_users_host_code),
        Cut::Everywhere => false,
    };
    for (declaration, treatment) in declarations.iter().zip(treatments) {
        let is_spared = cut == Cut::Nothing || (declaration.is_users && spares_users);
        if is_spared && treatment.need != Need::Kernel {
            treatment.need = Need::Always;
            treatment.owner = None;
            treatment.form = Form::Whole;
        }
    }
}
