//! How many compiles this process has the cores and the memory for.

use std::num::NonZero;
use std::path::Path;
use std::{fs, thread};

use crate::util::files::number_after;

/// What a worker may need for a large kernel.
const WORKER_BYTES: u64 = 1 << 30;

/// Where one version of control groups keeps a group's memory limits.
struct Hierarchy {
    mount: &'static str,
    limit_files: &'static [&'static str],
}

const VERSION_1: Hierarchy = Hierarchy {
    mount: "sys/fs/cgroup/memory",
    limit_files: &["memory.limit_in_bytes"],
};
const VERSION_2: Hierarchy = Hierarchy {
    mount: "sys/fs/cgroup",
    limit_files: &["memory.max", "memory.high"],
};

pub(super) fn default_jobs() -> usize {
    let mut jobs = thread::available_parallelism().map_or(1, NonZero::get);
    for bytes in memory_limits(Path::new("/")) {
        jobs = jobs.min((bytes / WORKER_BYTES) as usize);
    }
    jobs.max(1)
}

/// The free memory, and the limit of this process's control group and of each one above it. Slurm and
/// systemd set theirs far below the root.
fn memory_limits(root: &Path) -> Vec<u64> {
    let mut limits = Vec::new();
    if let Some(kib) = number_after(&root.join("proc/meminfo"), "MemAvailable:") {
        limits.push(kib << 10);
    }
    let memberships = fs::read_to_string(root.join("proc/self/cgroup")).unwrap_or_default();
    for line in memberships.lines() {
        // Each line is `id:controllers:group`, and version 2 of control groups names no controller.
        let mut fields = line.splitn(3, ':').skip(1);
        let controllers = fields.next().unwrap_or_default();
        let Some(group) = fields.next() else {
            continue;
        };
        let hierarchy = if controllers.is_empty() {
            VERSION_2
        } else if controllers.split(',').any(|name| name == "memory") {
            VERSION_1
        } else {
            continue;
        };
        for ancestor in Path::new(group.trim_start_matches('/')).ancestors() {
            let folder = root.join(hierarchy.mount).join(ancestor);
            for file in hierarchy.limit_files {
                if let Some(bytes) = number_after(&folder.join(file), "") {
                    limits.push(bytes);
                }
            }
        }
    }
    limits
}

#[cfg(test)]
mod tests {
    use super::memory_limits;
    use crate::util::files::write_new;

    #[test]
    fn the_limit_of_every_group_above_this_process_counts() {
        let root = tempfile::tempdir().unwrap();
        for (path, text) in [
            (
                "proc/self/cgroup",
                "0::/job/step\n3:cpu:/other\n4:memory:/slurm/uid\n",
            ),
            ("sys/fs/cgroup/job/step/memory.max", "max\n"),
            ("sys/fs/cgroup/job/memory.max", "1\n"),
            ("sys/fs/cgroup/memory.max", "2\n"),
            ("sys/fs/cgroup/other/memory.max", "9\n"),
            ("sys/fs/cgroup/memory/slurm/memory.limit_in_bytes", "3\n"),
        ] {
            write_new(&root.path().join(path), text).unwrap();
        }
        assert_eq!(memory_limits(root.path()), [1, 2, 3]);
    }
}
