find_package(benchmark REQUIRED)

# Each NAME_bench.cc registers its own benchmarks.
file(GLOB sources CONFIGURE_DEPENDS *_bench.cc)
stowage_program(stowage_bench SOURCES workloads.cc ${sources}
  LIBRARIES benchmark::benchmark fmt::fmt stowage::catalog stowage::core stowage::manifests)
stowage_program(vector_packing SOURCES vector_packing.cc LIBRARIES fmt::fmt stowage::core)

# The benchmarks must keep working, though their times mean nothing here.
add_test(NAME benchmarks
  COMMAND stowage_bench "--benchmark_filter=^(Parse|Compile|Solve/fast).*pods:1000(/|$)|^Everyday/.*nodes:500/"
          --benchmark_min_time=0)
set_tests_properties(benchmarks PROPERTIES FAIL_REGULAR_EXPRESSION "ERROR OCCURRED;Failed to match")
add_test(NAME vector_packing COMMAND vector_packing balanced ${CMAKE_CURRENT_SOURCE_DIR}/three-bins.vbp)
set_tests_properties(vector_packing PROPERTIES PASS_REGULAR_EXPRESSION "total +3 ")

add_subdirectory(race)
add_subdirectory(replay)
