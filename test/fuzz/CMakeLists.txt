option(STOWAGE_FUZZ "Also make each fuzz target a libFuzzer program; see test/fuzz/README.md" OFF)

stowage_test(fuzz LIBRARIES absl::strings Threads::Threads)

# fuzz_target(NAME LIBRARIES...) for NAME.cc, whose seeds fuzz_test replays.
function(fuzz_target name)
  target_link_libraries(fuzz_test PRIVATE ${ARGN})
  if(STOWAGE_FUZZ)
    stowage_program(fuzz_${name} SOURCES ${name}.cc reply_server.cc libfuzzer/entry.cc
      LIBRARIES ${ARGN} absl::strings fmt::fmt stowage::model Threads::Threads)
    target_compile_definitions(fuzz_${name} PRIVATE STOWAGE_FUZZ_TARGET=${name})
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  endif()
endfunction()

if(STOWAGE_FUZZ)
  # Most of the fuzzers' time goes here. Elsewhere, optimising costs more than a short run gains.
  foreach(library document manifests text)
    target_compile_options(stowage_${library} PRIVATE -O1)
  endforeach()
endif()

fuzz_target(aws stowage::aws)
fuzz_target(azure stowage::azure)
fuzz_target(c_api stowage::c stowage::proto protobuf::libprotobuf)
fuzz_target(catalog stowage::catalog)
fuzz_target(config stowage::aws stowage::bootstrap stowage::config stowage::fake_cloud stowage::document stowage::http
  stowage::kube_client stowage::sim)
fuzz_target(formats stowage::catalog stowage::manifests stowage::proto stowage_cli)
fuzz_target(manifests stowage::core stowage::document stowage::manifests)
fuzz_target(selectors stowage::core)
fuzz_target(watch stowage::document stowage::kube_client)
