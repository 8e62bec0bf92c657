if(TARGET stowage)
  stowage_test(guides LIBRARIES stowage_cli)
endif()
