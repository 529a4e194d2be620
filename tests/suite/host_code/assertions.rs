//! An assertion about kept code is checked, unless it needs what only the host has.

use super::program;
use crate::support::*;

const KEPT: &str = "#include <string>\n#include <type_traits>\n\
                    #ifndef _WIN32\n#include <sys/time.h>\n#endif\n\
                    constexpr int threads = 100; struct Voxel { int x; };";
const VALUE: &str = "threads + sizeof(Voxel)";

#[test]
fn an_assertion_that_names_anything_kept_is_checked() {
    for assertion in [
        "constexpr int limit = 64; static_assert(threads <= limit, \"it fired\");",
        "static_assert(std::is_empty<Voxel>::value, \"it fired\");",
        "static_assert(alignof(Voxel) == sizeof(uint16_t), \"it fired\");",
        "constexpr bool divides(int a, int b) { return b % a == 0; }\n\
         static_assert(divides(32, threads), \"it fired\");",
        "template <class T, int N> struct Tile { T cells[N]; float4 vector; void log(std::string) {} };\n\
         static_assert(sizeof(Tile<Voxel, 4>) == 1, \"it fired\");",
        "struct Limits { static constexpr int most = 64; static const int least = 1; };\n\
         static_assert(threads < Limits::most * Limits::least, \"it fired\");",
        "constexpr int a = 1, b = 2; static_assert(a == b, \"it fired\"); static_assert(threads > a, \"\");",
    ] {
        let request = program(&format!("{KEPT}\n{assertion}"), VALUE);
        fails_with(uncached().compile(request), &["it fired"]);
    }
}

#[test]
fn an_assertion_that_needs_the_host_is_set_aside() {
    let assertions = "
        static_assert(sizeof(std::string) > sizeof(Voxel), \"\");
        struct Model { std::vector<Voxel> voxels; }; static_assert(sizeof(Model) > sizeof(Voxel), \"\");
        using Text = std::string; static_assert(sizeof(Text) > sizeof(Voxel), \"\");
        template <class T> struct Pool { Model model; T t; }; static_assert(sizeof(Pool<Voxel>) > 1, \"\");
        struct Timed { timeval start; }; static_assert(sizeof(Timed) > sizeof(Voxel), \"\");
        struct Named { auto x() { return std::to_string(1); } }; static_assert(sizeof(Named) < threads, \"\");
        Voxel table[4]; static_assert(sizeof(table) == 4 * sizeof(Voxel), \"\");
        int pick(); const int picked[] = {pick()}; static_assert(sizeof(picked) < threads, \"\");
        struct E {}; struct Slim { [[no_unique_address]] E e; }; static_assert(sizeof(Slim) < threads, \"\");
        static_assert(alignof(std::max_align_t) > 0 && BUFSIZ_OF_HOST < threads, \"\");";
    let request = program(&format!("{KEPT}\n{assertions}"), VALUE);
    assert_eq!(value_of(&uncached(), request), 104);
}
