//! How many compiles this process has the cores and the memory for.

use std::num::NonZero;
use std::path::Path;
use std::{fs, thread};

use crate::util::files::number_after;

/// What a worker may need for a large kernel.
const WORKER_BYTES: u64 = 1 << 30;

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
        let [_, controllers, group] = line.splitn(3, ':').collect::<Vec<_>>()[..] else {
            continue;
        };
        let (mount, files): (&str, &[&str]) = if controllers.is_empty() {
            ("sys/fs/cgroup", &["memory.max", "memory.high"])
        } else if controllers
            .split(',')
            .any(|controller| controller == "memory")
        {
            ("sys/fs/cgroup/memory", &["memory.limit_in_bytes"])
        } else {
            continue;
        };
        for ancestor in Path::new(group.trim_start_matches('/')).ancestors() {
            for file in files {
                limits.extend(number_after(
                    &root.join(mount).join(ancestor).join(file),
                    "",
                ));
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
