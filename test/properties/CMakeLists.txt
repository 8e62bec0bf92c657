stowage_test(properties LIBRARIES stowage::core Threads::Threads)
# The exhaustive search is most of this suite's time.
target_compile_options(properties_test PRIVATE -O1)
set_tests_properties(properties PROPERTIES COST 80) # Long, so it starts early.
# The sanitizers make it some thirty times slower. The release build runs every seed.
if(CMAKE_CXX_FLAGS MATCHES -fsanitize)
  set_tests_properties(properties PROPERTIES ENVIRONMENT STOWAGE_ONE_SEED_IN=8)
endif()
