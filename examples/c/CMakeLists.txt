enable_language(C)
stowage_c_program(example_c plan.c)
add_test(NAME example_c COMMAND example_c examples/manifests/shop.yaml WORKING_DIRECTORY ${stowage_SOURCE_DIR})
# A test that passes by its output ignores the exit status, which is how a sanitizer would otherwise fail it.
set_tests_properties(example_c PROPERTIES
  PASS_REGULAR_EXPRESSION " pods\n.* an hour, 0 left out" FAIL_REGULAR_EXPRESSION "Sanitizer|runtime error")
