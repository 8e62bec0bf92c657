stowage_test(properties LIBRARIES stowage::core Threads::Threads)
# The exhaustive search is most of this suite's time.
target_compile_options(properties_test PRIVATE -O1)
set_tests_properties(properties PROPERTIES COST 80) # Long, so it starts early.
stowage_thin_seeds(properties 8)
