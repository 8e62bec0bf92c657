if(TARGET stowage::aws AND TARGET stowage::azure)
  find_package(pugixml REQUIRED)
  stowage_test(compat LIBRARIES stowage::aws stowage::azure stowage::document pugixml::pugixml)
endif()

add_test(NAME compat_files COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/read_stored_files.py $<TARGET_FILE:stowage>)

add_subdirectory(c)
