stowage_test(properties LIBRARIES stowage::core Threads::Threads)
# The exhaustive search is most of this suite's time.
target_compile_options(properties_test PRIVATE -O1)
