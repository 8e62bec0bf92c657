stowage_test(provision LIBRARIES stowage::driver stowage::fake stowage::manifests stowage::sim Threads::Threads)
# For the random problems.
target_sources(provision_test PRIVATE ../properties/generator.cc ../properties/generator_pods.cc)
