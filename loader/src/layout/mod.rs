//! From a folder to the toolkits under it.

mod folders;
mod read;
mod roots;

use std::path::Path;

use self::folders::Layout;
use crate::Toolkit;
use crate::host::Host;

/// Every toolkit that `folder` holds or stands for, newest first. `reason` is why it was searched.
pub(crate) fn toolkits_under(folder: &Path, reason: &str, host: &Host) -> Vec<Toolkit> {
    let root = roots::enclosing(folder);
    let mut layouts = Vec::new();
    if !root.ends_with("nvidia") {
        layouts.push(Layout::unified(&root, host));
    }
    for other_root in roots::stood_for_by(&root) {
        layouts.push(Layout::unified(&other_root, host));
    }
    for nvidia in roots::wheel_folders(&root) {
        for release in roots::unified_wheels(&nvidia) {
            layouts.push(Layout::unified(&release, host));
        }
        layouts.push(Layout::split_wheels(&nvidia, host));
    }
    layouts
        .into_iter()
        .filter_map(|layout| read::toolkit(layout, reason, host))
        .collect()
}
