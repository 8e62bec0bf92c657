# Stands in for the project when build_wheel.py is given a module that a build has made already.
cmake_minimum_required(VERSION 3.25)
project(stowage_prebuilt NONE)
add_custom_target(stowage_python)
install(PROGRAMS ${MODULE} DESTINATION stowage COMPONENT python)
