stowage_test(provision LIBRARIES stowage::driver stowage::fake stowage::manifests stowage::sim Threads::Threads)
# For the random problems.
target_sources(provision_test PRIVATE ../properties/generator.cc ../properties/generator_pods.cc)
set_tests_properties(provision PROPERTIES COST 90) # The longest under the sanitizers, so it starts first.
stowage_thin_seeds(provision 4)
