//! Dealing variants out over programs.
//!
//! Nearly all the time of a small compile goes to its headers, so there are as few programs as will
//! keep every job busy.

/// More would only make images large and results late: the headers are a small part of such a compile.
const MOST_IN_A_PROGRAM: usize = 128;

/// Divides one group's `members` among programs. `all_members` counts those of every group, since
/// they all share the `jobs`.
pub(super) fn deal<T>(members: Vec<T>, all_members: usize, jobs: usize) -> Vec<Vec<T>> {
    let own_jobs = (jobs.min(all_members) * members.len()).div_ceil(all_members);
    let rounds = members.len().div_ceil(own_jobs * MOST_IN_A_PROGRAM);
    let in_a_round = members.len().div_ceil(rounds);
    let mut programs: Vec<Vec<T>> = Vec::new();
    programs.resize_with(rounds * own_jobs, Vec::new);
    for (index, member) in members.into_iter().enumerate() {
        let round = index / in_a_round;
        // Each pass starts one job further on. Otherwise a job could get one value of a parameter
        // only, and with it all the slow variants.
        let within = index % in_a_round;
        let job = (within + within / own_jobs) % own_jobs;
        programs[round * own_jobs + job].push(member);
    }
    programs.retain(|program| !program.is_empty());
    programs
}

#[cfg(test)]
mod tests {
    use super::{MOST_IN_A_PROGRAM, deal};

    fn sizes(members: usize, all_members: usize, jobs: usize) -> Vec<usize> {
        let programs = deal((0..members).collect(), all_members, jobs);
        let mut dealt = programs.concat();
        dealt.sort_unstable();
        assert_eq!(dealt, Vec::from_iter(0..members));
        programs.iter().map(Vec::len).collect()
    }

    #[test]
    fn there_is_a_program_for_each_job() {
        assert_eq!(sizes(256, 256, 16), [16; 16]);
        assert_eq!(sizes(3, 3, 16), [1; 3]);
        assert_eq!(sizes(64, 256, 16), [16; 4]);
        assert_eq!(sizes(4, 256, 16), [4]);
    }

    #[test]
    fn no_program_is_past_the_limit() {
        assert_eq!(sizes(300, 300, 2), [75; 4]);
        let most = sizes(10_000, 10_000, 3).into_iter().max();
        assert!(most.is_some_and(|most| most <= MOST_IN_A_PROGRAM));
    }

    #[test]
    fn each_program_gets_every_value_of_the_last_parameter() {
        for program in deal((0..16).collect(), 16, 4) {
            let mut values: Vec<_> = program.iter().map(|position| position % 4).collect();
            values.sort_unstable();
            assert_eq!(values, [0, 1, 2, 3]);
        }
    }
}
