//! What `tracing` and `Output::timings` tell of a request.

use std::time::Duration;

use crate::support::*;

#[test]
fn each_stage_has_a_span_under_the_callers_with_the_reason_for_a_miss() {
    alone(|_| (), trace_misses);
}

fn trace_misses() {
    let folder = Folder::new();
    let compiler = folder.cached();
    folder.write("value.h", "#define VALUE 1");
    let request = storing("#include <value.h>", "VALUE").include_dir(folder.root());
    let first = trace(&folder, || {
        let _entered = tracing::info_span!("caller").entered();
        compiler.submit(&request).wait().unwrap();
    });
    for stage in ["queue", "prepare", "key", "look_up", "compile", "store"] {
        assert_has(
            &first,
            &[&format!("caller:request{{name=\"k.cu\"}}:{stage}")],
        );
    }
    assert_has(
        &first,
        &["miss=nothing is stored", "precompiled_header=none, since"],
    );

    let hit = trace(&folder, || drop(compiler.compile(&request).unwrap()));
    assert_has(&hit, &["look_up"]);
    assert_lacks(&hit, "miss=");

    folder.write("value.h", "#define VALUE 2");
    let clock = storing("", "sizeof __TIME__");
    let edited = trace(&folder, || drop(compiler.compile_all([request, clock])));
    assert_has(
        &edited,
        &["value.h has changed", "not_cached=k.cu uses __DATE__"],
    );
}

#[test]
fn an_output_has_the_timings_of_the_stages_that_it_went_through() {
    let folder = Folder::new();
    let compiler = folder.cached();
    let miss = compiler.compile(storing("", 1)).unwrap().timings();
    for stage in [miss.prepare, miss.look_up, miss.compile, miss.store] {
        assert!(!stage.is_zero(), "{miss:?}");
    }
    let hit = compiler.compile(storing("", 1)).unwrap().timings();
    assert!(!hit.look_up.is_zero());
    assert_eq!([hit.queue, hit.compile, hit.store], [Duration::ZERO; 3]);
}

#[test]
fn equal_jobs_that_fail_are_each_looked_up_a_few_times() {
    const JOBS: usize = 40;

    alone(
        |_| (),
        || {
            let folder = Folder::new();
            let builder = with_workers().cache_dir(folder.path("cache"));
            let compiler = builder.jobs(4).build().unwrap();
            let failing = storing("", "undeclared");
            let traced = trace(&folder, || {
                let jobs: Vec<_> = (0..JOBS).map(|_| compiler.submit(&failing)).collect();
                for job in jobs {
                    fails_with(job.wait(), &["undeclared"]);
                }
            });
            let look_ups = traced.matches("miss=nothing is stored").count();
            assert!((JOBS..=4 * JOBS).contains(&look_ups), "{look_ups}");
        },
    );
}

#[test]
fn threads_with_subscribers_of_their_own_can_share_a_queue() {
    alone(
        |_| (),
        || {
            let compiler = &with_workers().no_cache().jobs(1).build().unwrap();
            std::thread::scope(|scope| {
                for value in 0..6 {
                    scope.spawn(move || {
                        let compile = || drop(compiler.compile(storing("", value)).unwrap());
                        let traced = trace(&Folder::new(), compile);
                        assert_has(traced.lines().last().unwrap(), &[" INFO ", "request{"]);
                    });
                }
            });
        },
    );
}
